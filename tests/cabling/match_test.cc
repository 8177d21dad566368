#include "cabling/match/match.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "audit/core/verdict.h"
#include "cabling/read/load_plan.h"
#include "formats/load.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::cabling {
namespace {

using Texts = std::vector<std::string>;

constexpr char kCableHeader[] = "StartDevice,StartPort,EndDevice,EndPort,Speed\n";
constexpr char kTwoLeaves[] = "a,1,h1,1\na,2,h2,1\nb,1,h3,1\nb,2,h4,1\na,8,b,8\n";
constexpr char kBoxDefinition[] = R"(SYSTEM LEAF
NODE SW 8 MT1 U1
  1 -> P1
  8 -> UP
SYSTEM LEAF:12x
NODE SW 8 MT1 U1
  2 -12x-> P1
  8 -> UP
TOPSYSTEM Box,Crate
SUBSYSTEM LEAF leaf1
  P1 -> L1/P1
  UP -> leaf2 UP
SUBSYSTEM LEAF leaf2
  P1 -> L2/P1
)";

TestFabric TwoLeaves() {
  TestFabric net;
  net.Switch("a").Switch("b").Cable("a", 8, "b", 8);
  net.Host("h1", "a", 1).Host("h2", "a", 2).Host("h3", "b", 1).Host("h4", "b", 2);
  return net;
}

absl::StatusOr<Plan> TablePlan(const std::string& rows) {
  return LoadPlanTexts({{"plan.csv", kCableHeader + rows}});
}
absl::StatusOr<Plan> BoxPlan(const std::string& topo) {
  return LoadPlanTexts({{"plan.topo", topo}, {"Box.ibnl", kBoxDefinition}});
}

Texts CablesOf(const absl::StatusOr<Plan>& plan) {
  if (!plan.ok()) return {std::string(plan.status().message())};
  Texts cables;
  for (const PlanCable& cable : plan->cables) {
    cables.push_back(plan->EndName(cable.a) + " -- " + plan->EndName(cable.b));
  }
  return cables;
}

Texts Reported(const absl::StatusOr<Plan>& plan, const TestFabric& net) {
  const MatchResult result = MatchPlan(plan.value(), net.Build()).value();
  Texts texts;
  for (const CablingFault& fault : result.faults) {
    texts.push_back(fault.finding.kind + ": " + fault.finding.message);
  }
  return texts;
}

TEST(CsvPlan, ReadsWhatSpreadsheetsSave) {
  const std::string sheet =
      "\xEF\xBB\xBF"
      "Hall 2, cabling;;\r\n\r\nnotes;END PORT;#Fields:Start Device;startport;EndDevice\r\n;;;;\r\n"
      "\"x;\ny\"; Port 3 ;n1;n1 ib0;sw\r\n;Blade 02_Port 1/7;sw;P4;core\r\n;mlx5_1/2;SW;5;'=n2";
  EXPECT_EQ(CablesOf(LoadPlanTexts({{"a.csv", sheet}})),
            (Texts{"n1 ib0 -- sw port 3", "sw port 4 -- core port Blade 02_Port 1/7",
                   "sw port 5 -- =n2 mlx5_1 port 2"}));
}

TEST(CsvPlan, NamesTheLineOfAMistake) {
  for (const char* row : {"a,1/2/x,b,1", "a,255,b,1", ",1,b,1", "a,1,a,1", "a,1,\"b,1"}) {
    EXPECT_TRUE(absl::StartsWith(CablesOf(TablePlan(row))[0], "plan.csv:2: ")) << row;
  }
}

TEST(CsvPlan, RefusesAQuoteThatHidesRows) {
  for (const char* rows :
       {"a,1,h1,1,,\"3m\na,2,h2,1\na,3,h3,1,,19\" rack\n", "a,1,h1,1,,\"\na,2,h2,1,,\"\n"}) {
    EXPECT_TRUE(absl::StartsWith(CablesOf(TablePlan(rows))[0],
                                 "plan.csv:2: a quote opens here and takes in"))
        << rows;
  }
  EXPECT_EQ(CablesOf(TablePlan("a,1,h1,1,,\"red, 3m\nrack 4\",\"1,2,3,4\"\n")),
            Texts{"a port 1 -- h1 port 1"});
}

TEST(TopoPlan, LinesMayEndInCr) {
  const std::string box = absl::StrReplaceAll(kBoxDefinition, {{"\n", "\r"}});
  EXPECT_EQ(CablesOf(LoadPlanTexts({{"p.topo", "HCA h\r P1 -> Box c L1/P1\r"}, {"Box.ibnl", box}})),
            CablesOf(BoxPlan("HCA h\n P1 -> Box c L1/P1\n")));
}

TEST(CsvPlan, OnlyAHostWithoutPortsMayLeaveThemOut) {
  EXPECT_EQ(CablesOf(TablePlan("a,1,h1,\n")), Texts{"a port 1 -- h1"});
  EXPECT_EQ(CablesOf(TablePlan("a,,h1,1\na,2,h2,1\n")),
            Texts{"plan.csv:3: a has a port in some rows and none in others: fill them all in"});
}

TEST(TopoPlan, AppliesAliasesAndModifiers) {
  const auto plan = BoxPlan("HCA h\n P1 -> Box c L1/P1\n\ncrate c CFG: leaf1=12x, leaf2=R\n");
  EXPECT_EQ(CablesOf(plan), Texts{"h port P1 -- c port L1/P1"});
  EXPECT_EQ(plan->cables[0].b.port, PortNum(2));
  EXPECT_EQ(CablesOf(BoxPlan("Box c CFG: leaf2=R\n L2/P1 -> HCA h P1\n")),
            Texts{"plan.topo:2: c (Box) has no port L2/P1 with this CFG"});
}

TEST(TopoPlan, RefusesABoardThatHoldsItself) {
  const auto plan =
      LoadPlanTexts({{"p.topo", "T t\n P1 -> HCA h P1\n"},
                     {"T.ibnl", "SYSTEM A\nSUBSYSTEM A a\nTOPSYSTEM T\nSUBSYSTEM A a"}});
  EXPECT_EQ(CablesOf(plan), Texts{"p.topo:1: the boards of t nest deeper than 8 levels"});
}

TEST(Match, TellsAChassisLinkFromACable) {
  TestFabric net;
  net.Switch("MF0;c:Box/L01/U1").Switch("MF0;c:Box/L02/U1");
  net.Host("h1", "MF0;c:Box/L01/U1", 1);
  const auto plan = BoxPlan("Box c\n L1/P1 -> HCA h1 P1\n");
  EXPECT_EQ(Reported(plan, net),
            Texts{"chassis-link: the internal link at c/leaf1/U1 port 8 is missing"});
  net.data.nodes.erase(net.data.nodes.begin() + 1);
  net.data.nodes[0].ports[1].peer->node = NodeId(1);
  EXPECT_EQ(Reported(plan, net), Texts{"missing-node: board c/leaf2 is missing"});
}

TEST(Match, WhatLiesBehindAnUnreadPortIsNotMissing) {
  TestFabric net;
  net.Switch("a").Host("h1", "a", 1).Host("h2", "a", 2);
  EXPECT_EQ(Reported(TablePlan(kTwoLeaves), net),
            Texts{"missing-node: switch b is missing, with 2 more behind it"});
  net.PortOf("a", 8).peer_unread = Unread::kNoReply;
  const MatchResult result = MatchPlan(*TablePlan(kTwoLeaves), net.Build()).value();
  ASSERT_EQ(result.faults.size(), 1);
  EXPECT_EQ(audit::Judge(FindingsOf(result)), audit::Verdict::kIncomplete);
  EXPECT_EQ(result.summary.unknown_nodes, 3);
  EXPECT_EQ(result.summary.unknown_cables, 3);
}

TEST(Match, DoesNotGuessBetweenEqualReadings) {
  TestFabric net;
  net.Switch("a").Switch("b").Cable("a", 8, "b", 8);
  net.Host("h1", "a", 1).Host("h4", "a", 2).Host("h3", "b", 1).Host("h2", "b", 2);
  net.NodeOf("a").description = net.NodeOf("b").description = "";
  const Texts reported = Reported(TablePlan(kTwoLeaves), net);
  ASSERT_EQ(reported.size(), 1);
  EXPECT_TRUE(absl::StartsWith(reported[0], "ambiguous-match: cannot tell which node is a, b"));
  const auto anchored =
      MatchPlan(*TablePlan(kTwoLeaves), net.Build(), {{"a", "1", net.GuidOf("a")}});
  ASSERT_EQ(anchored->faults.size(), 1);
  EXPECT_EQ(anchored->faults[0].finding.kind, "swapped-cables");
}

TEST(Match, SwitchesWithEachOthersNamesAreOneFinding) {
  TestFabric net = TestFabric::LeafSpine(2, 2, 2);
  std::swap(net.NodeOf("leaf0").description, net.NodeOf("leaf1").description);
  std::string rows;
  for (const char* leaf : {"0", "1"}) {
    rows +=
        absl::StrReplaceAll("leaf@,1,h@-0,1\nleaf@,2,h@-1,1\nleaf@,3,spine0,#\nleaf@,4,spine1,#\n",
                            {{"@", leaf}, {"#", *leaf == '0' ? "1" : "2"}});
  }
  EXPECT_EQ(Reported(TablePlan(rows), net),
            Texts{"swapped-nodes: leaf0 and leaf1 have changed places: each has the cables of the "
                  "other"});
}

TEST(Match, AHostsPortsMayBeAdapters) {
  TestFabric net;
  net.Switch("a").Host("n mlx5_0", "a", 1).Host("n mlx5_1", "a", 2);
  net.Host("Mellanox Technologies Aggregation Node", "a", 8);
  EXPECT_EQ(Reported(TablePlan("n,1,a,1\nn,2,a,2\n"), net), Texts{});
  EXPECT_EQ(Reported(TablePlan("n,2,a,1\nn,1,a,2\n"), net),
            Texts{"swapped-cables: the cables in a port 2 and a port 1 are swapped"});
}

TEST(Match, SeesSwappedHostsWhenOneSideHasDomains) {
  const Texts swapped = {"swapped-cables: the cables in a port 2 and a port 1 are swapped"};
  TestFabric qualified;
  qualified.Switch("a")
      .Host("h2.ib.example.org mlx5_0", "a", 1)
      .Host("h1.ib.example.org mlx5_0", "a", 2);
  EXPECT_EQ(Reported(TablePlan("a,1,h1,1\na,2,h2,1\n"), qualified), swapped);
  EXPECT_EQ(Reported(TablePlan("a,1,h2,1\na,2,h1,1\n"), qualified), Texts{});
  TestFabric plain;
  plain.Switch("a").Host("h2 mlx5_0", "a", 1).Host("h1 mlx5_0", "a", 2);
  EXPECT_EQ(Reported(TablePlan("a,1,h1.example.org,1\na,2,h2.example.org,1\n"), plain), swapped);
  TestFabric twins;
  twins.Switch("a").Host("h.x", "a", 1).Host("h.y", "a", 2);
  EXPECT_EQ(Reported(TablePlan("a,1,h.y,1\na,2,h.x,1\n"), twins), swapped);
}

TEST(Match, ACutPortListHidesTheHigherPorts) {
  const Fabric cut =
      formats::LoadFabricTexts({{"p", "SW 1 8 0xa 4x SDR - SW 2 1 0xb ( 'a' - 'b' )\n"}}, {})
          .value();
  const MatchResult result = MatchPlan(*TablePlan("a,8,b,1\nb,2,c,1\nc,2,h,1\n"), cut).value();
  EXPECT_EQ(audit::Judge(FindingsOf(result)), audit::Verdict::kIncomplete);
  EXPECT_EQ(result.summary.unknown_nodes, 2);
}

TEST(Match, OnlyGuidsThatWereReadShowAReplacement) {
  const auto replaced = [](const std::string& plan, const std::string& fabric) {
    const MatchResult result = MatchPlan(LoadPlanTexts({{"plan", plan}}).value(),
                                         formats::LoadFabricTexts({{"fabric", fabric}}, {}).value())
                                   .value();
    return std::ranges::count_if(result.faults, [](const CablingFault& fault) {
      return fault.finding.kind == "replaced-node";
    });
  };
  const auto sample = [](const char* name) {
    return ReadFile(absl::StrCat(SourcePath("tests/data/formats/"), name));
  };
  const std::string lst = sample("opensm-subnet.lst");
  const std::string ports = sample("ibnetdiscover-p.txt");
  EXPECT_EQ(replaced(lst, ports), 0);
  EXPECT_EQ(replaced(ports, lst), 0);
  EXPECT_EQ(replaced(RunIbaudit({"dump", "plan", "-i", "-"}, {.input = lst}).out, ports), 0);
  EXPECT_EQ(replaced(lst, absl::StrReplaceAll(ports, {{"00100001", "00900001"}})), 1);
  const std::string hardware = absl::StrReplaceAll(lst, {{"GUID:00000", "GUID:0002c"}});
  EXPECT_EQ(replaced(sample("net"), hardware), 0);
  EXPECT_EQ(replaced(hardware, sample("net")), 0);
}

TEST(Match, APortPlannedTwiceIsUndecided) {
  EXPECT_EQ(Reported(TablePlan(absl::StrCat(kTwoLeaves, "a,8,b,7\n")), TwoLeaves()),
            Texts{"incomplete-plan: 3 ports cannot be checked: the plan contradicts itself"});
}

TEST(Match, ComparesARateInGigabits) {
  TestFabric net;
  net.Switch("a").Host("h", "a", 1);
  for (Port* port : {&net.PortOf("a", 1), &net.PortOf("h", 1)}) {
    port->width = Width::k2x;
    port->speed = Speed::kHdr;
  }
  EXPECT_EQ(Reported(TablePlan("a,1,h,1,HDR100"), net), Texts{});
  EXPECT_EQ(Reported(TablePlan("a,1,h,1,200000"), net),
            Texts{"wrong-width: the cable at a port 1 runs at 2x HDR 100 Gb/s, not 200 Gb/s"});
}

TEST(MatchCommand, ReportsAndMerges) {
  const TempDir dir;
  const auto on_tree = [](Texts arguments) {
    arguments.insert(arguments.end(), {"--sim", "fat-tree:4"});
    return RunIbaudit(arguments);
  };
  const std::string csv = on_tree({"dump", "plan"}).out;
  EXPECT_EQ(on_tree({"match", dir.Write("same.csv", csv)}).exit_code, 0);

  const std::string renamed =
      dir.Write("named.csv", absl::StrReplaceAll(csv, {{"leaf0-0", "top"}}));
  EXPECT_TRUE(
      absl::StrContains(on_tree({"match", renamed, "--write-names", "-"}).out, " \"top\"\n"));
  EXPECT_TRUE(
      absl::StrContains(on_tree({"trace", "h0-0-0", "h0-0-1", "--plan", renamed}).out, "\"top\""));

  const std::string more = dir.Write("more.csv", absl::StrCat(kCableHeader, "=x,3,y,1\n"));
  const RunResult list = on_tree({"match", renamed, more, "--csv", "-"});
  EXPECT_EQ(list.exit_code, 1);
  EXPECT_TRUE(absl::StrContains(list.out, "\nerror,missing-node,'=x,")) << list;
  const RunResult check = on_tree({"check", "--plan", renamed, "--plan", more, "--json", "-"});
  EXPECT_EQ(check.exit_code, 1);
  EXPECT_EQ(check.Json()["findings"][0]["kind"], "missing-node");
  EXPECT_EQ(check.Json()["cabling"]["cables"]["matching"], 48);
}

TEST(MatchCommand, PairsRhinoAndNamesItsMissingBoards) {
  std::string rhino;
  for (const std::string& folder : IbnlFolders({})) rhino = folder + "RhinoBased512";
  const auto match = [&](const char* listing) {
    return RunIbaudit({"match", rhino + ".topo", "-i", rhino + listing, "--json", "-"}).Json();
  };
  nlohmann::json whole = match(".lst");
  EXPECT_EQ(whole["verdict"], "pass");
  EXPECT_EQ(whole["nodes"]["paired"], 728);
  EXPECT_EQ(whole["cables"]["matching"], 2752);
  nlohmann::json cut = match(".no_sp2-3.lst");
  ASSERT_EQ(cut["findings"].size(), 1);
  EXPECT_EQ(cut["findings"][0]["names"][0], "SL2-3");
  EXPECT_EQ(cut["findings"][0]["boards"].size(), 14);
  EXPECT_EQ(cut["nodes"]["missing"], 18);
}

}  // namespace
}  // namespace ibaudit::cabling
