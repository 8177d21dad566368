// What the readers of plans take, and what they say of a mistake.

#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cabling/plan_builder.h"
#include "cabling/read/ibnl.h"
#include "cabling/read/load_plan.h"
#include "cabling/read/plan_readers.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::cabling {
namespace {

// Each is a file, and words of what reading it must give.
using PlanReadings = std::vector<std::pair<std::string, std::string>>;

constexpr char kEveryColumn[] =
    "StartDevice,StartPort,EndDevice,EndPort,Speed,Width,StartGuid,StartType\n";
constexpr char kOneChipTop[] = "TOPSYSTEM T\nNODE SW 8 MT1 U1\n";

// The error, or else the cables, remarks and conflicts.
std::string ReadingOf(const absl::StatusOr<Plan>& plan) {
  if (!plan.ok()) return std::string(plan.status().message());
  std::string text;
  for (const PlanCable& cable : plan->cables) {
    absl::StrAppend(&text, plan->EndName(cable.a), " -- ", plan->EndName(cable.b), " ",
                    Name(cable.rate.width), " ", Name(cable.rate.speed), "\n");
  }
  return text + absl::StrJoin(plan->remarks, "\n") + absl::StrJoin(plan->conflicts, "\n");
}

testing::AssertionResult ReadsAs(const absl::StatusOr<Plan>& plan, const std::string& words) {
  if (absl::StrContains(ReadingOf(plan), words)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << words << "\" in: " << ReadingOf(plan);
}

TEST(PlanFiles, RowsOfATable) {
  std::string too_many_ports;
  for (int i = 0; i <= kMaxPorts; ++i) absl::StrAppend(&too_many_ports, "h,,s", i, ",1\n");
  const PlanReadings readings = {
      {"a,7.00,b,\"8,0\",HDR,4", "a port 7 -- b port 8 4x HDR"},
      {"a,1,b,1,2x NDR\nb,1,a,1", "a port 1 -- b port 1 2x NDR"},
      {"h,,a,1\na,1,h,", "h -- a port 1 ? ?\n"},
      {"\"19\"\" a\",1,b,1", "19\" a port 1 -- b port 1"},
      {"#a,0,b,0\na,1,b,1", "a port 1 -- b port 1"},
      {"a\xC2\xA0,1,b,1\r\"c\",1,d,1\r", "a port 1 -- b port 1 ? ?\nc port 1 -- d port 1"},
      {"a,1,b,1\nTo Port,To Node,Port A,Node A\n2,c,3,d", "d port 3 -- c port 2"},
      {"a,1,b,1\na,2,-,-", "p:3: rows such as this, with one end only, were taken as spare"},
      {"a,1,b,1,fast", "p:2: the speed \"fast\" is not known"},
      {"a,1,b,1,,3", "p:2: the width \"3\" is not known"},
      {"", "the plan has no cables: p"},
      {"a,,b,", "p:2: the row names no port"},
      {",1,b,1", "p:2: StartDevice is empty"},
      {"a,1/2/x,b,1", "p:2: \"1/2/x\" is not a port of a: write the number from 1 to 254 that"},
      {"a,IB1/21,b,1", "a port 1/21 -- b port 1"},
      {"a,Blade 1_Port 2/x,b,1", "p:2: \"Blade 1_Port 2/x\" is not a port of a"},
      {"a,1,b,1,,,1.2E+15", "p:2: \"1.2E+15\" is not a GUID"},
      {"a,1,b,1,,,0xfg", "p:2: \"0xfg\" is not a GUID"},
      {"a,1,b,1,,,00000000000000001", "p:2: \"00000000000000001\" is not a GUID"},
      {"a,1,b,1,,,0x1\na,2,b,2,,,0x2", "p:3: a has the GUID 0x0000000000000002 here and 0x0"},
      {"a,1,b,1,,,,CA\na,2,b,2,,,,Switch", "p:3: a is planned as two kinds of node"},
      {"a,1,b,1,HDR\nb,1,a,1,EDR", "p:3: the cable at a port 1 has another width or speed at p:2"},
      {"a,1,b,1\na,1,c,1", "p:3: a port 1 is cabled to c port 1 here, but to b port 1 at p:2"},
      {std::string(256, 'a') + ",1,b,1", "p:2: a name is longer than the limit of 255 bytes"},
      {too_many_ports, "p:256: h has more than 254 ports"}};
  for (const auto& [rows, words] : readings) {
    EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"p", kEveryColumn + rows}}), words));
  }
}

TEST(PlanFiles, RatesOfATable) {
  const std::vector<std::pair<const char*, std::optional<PlannedRate>>> rates = {
      {"4X fdr10", PlannedRate{Width::k4x, Speed::kFdr10}},
      {"4x", PlannedRate{Width::k4x}},
      {"HDR 100", PlannedRate{.speed = Speed::kHdr, .gbps = 100}},
      {"200 Gb/s", PlannedRate{.gbps = 200}},
      {"400,000", PlannedRate{.gbps = 400}},
      {"1G", std::nullopt},
      {"nan", std::nullopt}};
  for (const auto& [text, rate] : rates) EXPECT_TRUE(ParseCableRate(text) == rate) << text;
}

TEST(PlanFiles, LinesOfATopo) {
  const std::string definition =
      "SYSTEM A\nNODE SW 8 MT1 U1\n 1 -> P1\nTOPSYSTEM T\nSUBSYSTEM A a\n P1 -> L1/P1\n";
  const PlanReadings readings = {
      {" P2-4x-10G->HCA h U1/P1", "s port P2 -- h port P1 4x QDR"},
      {" P2 -> HCA h mlx5_0/1", "s port P2 -- h mlx5_0 port 1"},
      {" P2 -3x-> HCA h P1", "p:3: \"3x\" before the arrow is no width"},
      {" P2 -> HCA h", "p:3: expected PORT -> TYPE NAME PORT"},
      {"switch", "p:3: expected TYPE NAME [CFG:"},
      {"T t and more", "p:3: expected TYPE NAME [CFG:"},
      {"T t CFG a=R", "p:3: expected TYPE NAME [CFG:"},
      {"T t CFG: a", "p:3: expected CFG: BOARD=MODIFIER"},
      {"T t CFG: b=R", "p:3: CFG names the board b, which t does not have"},
      {"T t CFG: a=12x", "p:3: the definition of t has no SYSTEM A:12x for its board a"},
      {"T s", "p:3: s has the type T here, but SW at p:1"},
      {" P2 -> T t L1/P9", "p:3: t (T) has no port L1/P9"},
      {" L1/P1 -> HCA h P1", "p:3: no .ibnl file defines the type SW, so s has no port L1/P1"},
      {" P2 -> SW s P2", "p:3: s port P2 is cabled to itself"},
      {std::string(65 << 10, 'x'), "p:3: the line is longer than the limit"}};
  for (const auto& [line, words] : readings) {
    EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"p", "SW s\n P1 -> HCA g P1\n" + line}, {"d", definition}}),
                        words));
  }
  EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"p", "P1 -> HCA h P1\n"}}),
                      "p:1: a cable comes before the first TYPE NAME line"));
  EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"c", absl::StrCat(kEveryColumn, "T1,l1/p1,h,1")},
                                     {"p", "T t1 CFG: a=R"},
                                     {"d", definition}}),
                      "c:2: \"l1/p1\" is not a port of T1"));
  EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"c", absl::StrCat(kEveryColumn, "T1,l1/p1,h,1")},
                                     {"p", "T t1\nSW s\n P1 -> HCA g P1"},
                                     {"d", definition}}),
                      "t1 port L1/P1 -- h port 1"));
}

TEST(PlanFiles, LinesOfADefinition) {
  const std::string top = kOneChipTop;
  const PlanReadings readings = {
      {top + "U1=isChaBma\n 3 -4x-> P1", "t port P1 -- h port P1"},
      {"TOPSYSTEM T\n", "d:1: the file ends without a TOPSYSTEM that has a NODE"},
      {"NODE SW 8 MT1 U1\n" + top, "d:1: SYSTEM or TOPSYSTEM must come first"},
      {"TOPSYSTEM T\n 1 -> P1", "d:2: NODE or SUBSYSTEM must come first"},
      {top + top, "d:3: a second TOPSYSTEM"},
      {top + "NODE SW 8 MT1 U1", "d:3: this section has two parts called U1"},
      {top + "NODE RT 8 MT1 U2", "d:3: expected SYSTEM, TOPSYSTEM, SUBSYSTEM"},
      {top + " 1 ->", "d:3: expected PORT -> CONNECTOR"},
      {top + " 1 -7G-> P1", "d:3: \"7G\" before the arrow"},
      {top + " 1 -> U2 1\n 2 -> P1", "d:3: this section has no NODE or SUBSYSTEM called U2"},
      {top + " 1 -> U2 1\nSYSTEM B", "d:3: this section has no NODE or SUBSYSTEM called U2"},
      {top + " 9 -> P1", "p:1: the definition of t wires port 9 of U1, which has 8 ports"},
      {top + " 1 -> U1 9", "p:1: the definition of t wires port 9 of U1"},
      {top + " 1 -> U1 1", "p:1: t port 1 is cabled to itself"},
      {top + std::string(1025, 'x'), "d:3: the line is too long for a definition"},
      {top + std::string(65 << 10, 'x'), "d:3: the line is longer than the limit"}};
  for (const auto& [definition, words] : readings) {
    EXPECT_TRUE(
        ReadsAs(LoadPlanTexts({{"p", "T t\n P1 -> HCA h P1\n"}, {"d", definition}}), words));
  }
}

TEST(PlanFiles, ThatAreNoPlans) {
  const PlanReadings readings = {
      {"title\nStartDevice,StartPort,EndDevice\n", "p:2: the header has no column EndPort"},
      {"Dear support,\n", "p is no .topo plan, and no CSV with the columns"},
      {std::string("PK\3\4\24\0", 6), "save a spreadsheet as CSV"},
      {"SW 1 8 0xa 4x SDR - SW 2 1 0xb ( 'a' - 'b' )\n", "the file is cut or lost lines"}};
  for (const auto& [bytes, words] : readings) {
    EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"p", bytes}}), words));
  }
}

TEST(PlanFiles, OnDisk) {
  const TempDir dir;
  const std::string topo = dir.Write("p", "T t\r\n P1 -> HCA h P1\r\n");
  dir.Write("types/T.ibnl", absl::StrCat(kOneChipTop, " 3 -> P1"));
  EXPECT_EQ(LoadPlanFiles({topo}, {dir.Path("types")})->cables.at(0).a.port, PortNum(3));
  EXPECT_TRUE(ReadsAs(LoadPlanFiles({topo}, {dir.Path("none")}), "cannot read the folder"));
  EXPECT_TRUE(ReadsAs(LoadPlanFiles({dir.Path("none")}, {}), "none: No such file"));
  dir.Write("types/U.ibnl", std::string(1, '\0'));
  EXPECT_TRUE(ReadsAs(LoadPlanFiles({topo}, {dir.Path("types")}), "U.ibnl is not UTF-8 text"));
  std::filesystem::resize_file(dir.Write("big", kEveryColumn), kMaxPlanFileBytes + 1);
  EXPECT_TRUE(ReadsAs(LoadPlanFiles({dir.Path("big")}, {}), "larger than the limit of 64 MiB"));
  EXPECT_EQ(LoadPlanFiles({SourcePath("tests/data/formats")}, {})->cables.size(), 7);
}

TEST(PlanFiles, PastTheLimitOfPorts) {
  std::string rows = kEveryColumn;
  for (size_t i = 0; i <= kMaxPlanPorts / 510; ++i) {
    absl::StrAppend(&rows, "a", i, ",254,b", i, ",254\n");
  }
  EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"p", rows}}), "more ports than the limit of 2,000,000"));
}

TEST(PlanFiles, AKnownGoodFabricKeepsTwinsApartAndUnreadPortsUnknown) {
  TestFabric net;
  net.Switch("s").Host("h1", "s", 1).Host("h2", "s", 2).Host("h3", "s", 3);
  net.NodeOf("h1").description = net.NodeOf("h2").description = net.NodeOf("h3").description = "h";
  net.NodeOf("h3").guid = net.GuidOf("h2");
  net.PortOf("s", 8).peer_unread = Unread::kNoReply;
  PlanBuilder builder;
  builder.At("p", 0);
  ASSERT_TRUE(builder.AddFabric(net.Build()).ok());
  const Plan plan = std::move(builder).Finish();
  EXPECT_EQ(plan.nodes.size(), 4);
  EXPECT_TRUE(ReadsAs(plan, " #2 port 1 -- s port 3"));
  EXPECT_TRUE(plan.port({PlanNodeId(0), PortNum(8)}).unknown);
}

TEST(PlanFiles, PastTheLimitOfNodes) {
  std::string topo = "SW s\n P1 -> HCA h P1\n";
  PlanBuilder builder;
  builder.At("p", 0);
  for (size_t i = 0; i < kMaxPlanNodes; ++i) {
    absl::StrAppend(&topo, "SW ", i, "\n");
    ASSERT_TRUE(builder.AddNode({.name = absl::StrCat(i)}).ok());
  }
  EXPECT_EQ(builder.AddNode({.name = "x"}).status().message(),
            "p: more nodes than the limit of 100,000");
  EXPECT_TRUE(ReadsAs(LoadPlanTexts({{"p", topo}}), "more systems than the limit of 100,000"));
}

TEST(PlanFiles, PastTheLimitOfParts) {
  SystemLibrary library;
  library.Add({"d", absl::StrCat(kOneChipTop, " 1 -> P1\n")});
  PlanBuilder builder;
  builder.At("p", 1);
  int64_t steps = 3;
  const Netlist& netlist = *library.Find("T").value();
  EXPECT_TRUE(AssembleSystem(netlist, "a", {}, steps, builder).ok());
  EXPECT_EQ(AssembleSystem(netlist, "b", {}, steps, builder).status().message(),
            "p:1: the systems have more parts and wires than the limit of 10,000,000");
}

TEST(PlanFiles, DefinitionsAreFoundThroughTheEnvironment) {
  const TempDir dir;
  dir.Write("types/T.ibnl", absl::StrCat(kOneChipTop, " 9 -> P1\n"));
  const RunResult run =
      RunIbaudit({"match", dir.Write("p", "T t\n P1 -> HCA h P1\n"), "--sim", "fat-tree:4"},
                 {.env = {{"IBDM_IBNL_PATH", dir.Path("none") + ":" + dir.Path("types")}}});
  EXPECT_TRUE(absl::StrContains(run.err, "the definition of t wires port 9")) << run;
}

}  // namespace
}  // namespace ibaudit::cabling
