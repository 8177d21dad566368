// The readers, the writers and trace, against the programs whose formats they share.

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/live/live_check.h"
#include "tests/support/lab.h"

namespace ibaudit::live {
namespace {

// The counts, and the findings about routes without the words around them.
nlohmann::json RouteFacts(const nlohmann::json& report) {
  const std::set<std::string> kinds = {"black-hole", "forwarding-loop", "misdelivery", "unread",
                                       "unrouted-switch-pairs"};
  nlohmann::json facts = {{"verdict", report["verdict"]},
                          {"unicast", report["unicast"]},
                          {"groups", report["multicast"]["groups"]}};
  for (const char* count : {"switches", "cas", "host_ports", "links"}) {
    facts[count] = report["fabric"][count];
  }
  for (const nlohmann::json& finding : report["findings"]) {
    if (!kinds.contains(finding["kind"])) continue;
    facts["findings"].push_back(
        {finding["id"], finding.value("pairs", 0), finding.value("lids", nlohmann::json())});
  }
  return facts;
}

nlohmann::json FactsOfFiles(std::vector<std::string> paths) {
  paths.insert(paths.begin(), {"check", "--json", "-"});
  return RouteFacts(RunIbaudit(paths).Json());
}

// A fat tree of 16 hosts, all in one multicast group. The parameter is the LMC.
class LiveFiles : public testing::TestWithParam<int> {
 protected:
  LiveFiles() {
    std::vector<Guid> members;
    members.reserve(16);
    for (int host = 0; host < 16; ++host) members.emplace_back(0x100001 + 2 * host);
    sm_flags_ = {"-l", absl::StrCat(GetParam()), "-S",
                 lab_.dir().Write("groups", SaGroupLines(Lid(0xC001), members))};
    lab_.Route(sm_flags_);
  }

  std::string Keep(const std::string& name, const RunResult& run) {
    EXPECT_EQ(run.exit_code, 0) << run;
    return lab_.dir().Write(name, run.out);
  }
  std::string Dump(const std::string& what) { return Keep(what, lab_.Ibaudit({"dump", what})); }

  // At leaf0-0, one host loses its entry and another is sent to the wrong host.
  void LoadFaultyTables() {
    std::string tables;
    bool in_leaf = false;
    for (const absl::string_view row : absl::StrSplit(ReadFile(Dump("lfts")), '\n')) {
      std::string line(row);
      if (absl::StartsWith(line, "Unicast")) in_leaf = absl::StrContains(line, "'leaf0-0'");
      if (in_leaf && absl::EndsWith(line, "'h3-1-1'")) continue;
      if (in_leaf && absl::EndsWith(line, "'h2-0-0'")) line.replace(7, 3, "002");
      tables += line + "\n";
    }
    std::vector<std::string> flags = sm_flags_;
    flags.insert(flags.end(), {"-R", "file", "-U", lab_.dir().Write("faulty", tables)});
    lab_.Route(flags);
  }

  void ExpectAllSourcesAgree() {
    const nlohmann::json live = RouteFacts(LiveCheck(lab_).report());
    EXPECT_EQ(live["unicast"]["host_pairs"]["total"], 240 << GetParam());
    EXPECT_EQ(FactsOfFiles({lab_.dumps()}), live);
    EXPECT_EQ(FactsOfFiles({Keep("topo", lab_.Run({"ibnetdiscover"})),
                            Keep("fts", lab_.Run({"dump_fts"})),
                            Keep("mc", lab_.Run({"dump_fts", "-M"}))}),
              live);
    EXPECT_EQ(FactsOfFiles({Keep("ports", lab_.Run({"ibnetdiscover", "-p"})),
                            Keep("fts", lab_.Run({"dump_fts", "-n"})),
                            Keep("mc", lab_.Run({"dump_fts", "-n", "-M"}))}),
              live);
  }

  Lab lab_{LabNet("fat-tree:4")};
  std::vector<std::string> sm_flags_;
};

TEST_P(LiveFiles, TheSweepAndEveryDumpAgree) {
  ExpectAllSourcesAgree();
  LoadFaultyTables();
  const LiveCheck check(lab_);
  EXPECT_EQ(check.HostPairs("black_hole"), 2 << GetParam());
  EXPECT_EQ(check.HostPairs("misdelivered"), 2 << GetParam());
  ExpectAllSourcesAgree();
}

TEST_P(LiveFiles, TraceEqualsIbtracert) {
  const Fabric fabric = LiveCheck(lab_).fabric();
  std::mt19937 random(1);
  const auto any_lid = [&](bool hosts_only) {
    while (true) {
      const Lid lid(1 + random() % fabric.top_lid().value);
      if (fabric.Owners(lid).empty()) continue;
      if (!hosts_only || !fabric.node(fabric.Owners(lid)[0].node).is_switch()) return lid;
    }
  };
  const std::vector<std::vector<std::string>> modes = {
      {}, {"-n"}, {"-m", "0xc001"}, {"-n", "-m", "0xc001"}};
  for (const std::vector<std::string>& mode : modes) {
    const auto run = [&](const std::string& program, std::vector<std::string> words) {
      words.insert(words.begin(), mode.begin(), mode.end());
      words.insert(words.begin(), program);
      const RunResult result = program == "trace" ? lab_.Ibaudit(words) : lab_.Run(words);
      EXPECT_EQ(result.exit_code, 0) << result;
      return result.out;
    };
    const bool multicast = mode.size() > 1;
    std::string pairs;
    std::string theirs;
    for (int count = 0; count < (mode.size() == 3 ? 10 : 200);) {
      const Lid from = any_lid(multicast);
      const Lid to = any_lid(multicast);
      if (multicast && fabric.Owners(from)[0] == fabric.Owners(to)[0]) continue;
      const std::vector<std::string> pair = {absl::StrCat(from.value), absl::StrCat(to.value)};
      absl::StrAppend(&pairs, pair[0], " ", pair[1], "\n");
      // ibtracert -m takes the switches of one pair for a circle in the next, so each has a run.
      if (multicast) theirs += run("ibtracert", pair);
      // A single pair takes another way: only its route is read.
      if (++count > 5) continue;
      EXPECT_EQ(run("trace", pair), run("ibtracert", pair));
    }
    const std::vector<std::string> all = {"--ports-file", lab_.dir().Write("pairs", pairs)};
    const std::string ours = run("trace", all);
    if (multicast) {
      EXPECT_EQ(ours.substr(0, ours.rfind('\n', ours.size() - 2) + 1), theirs);
    } else {
      EXPECT_EQ(ours, run("ibtracert", all));
    }
  }
}

TEST_P(LiveFiles, DumpsEqualOpenSms) {
  EXPECT_EQ(ReadFile(Dump("subnet-lst")), ReadFile(lab_.dumps() + "/opensm-subnet.lst"));
  EXPECT_EQ(ReadFile(Dump("mcfdbs")), ReadFile(lab_.dumps() + "/opensm.mcfdbs"));
  EXPECT_EQ(ReadFile(Dump("fdbs")), ReadFile(lab_.dumps() + "/opensm.fdbs"));

  std::string switch_rows;
  for (const absl::string_view row :
       absl::StrSplit(ReadFile(Dump("lid-matrix")), '\n', absl::SkipEmpty())) {
    if (absl::StrContains(row, "guid 0x00000000002")) absl::StrAppend(&switch_rows, row, "\n");
  }
  EXPECT_EQ(switch_rows, ReadFile(lab_.dumps() + "/opensm-lid-matrix.dump"));
}

// ibdmchk takes an LMC to hold for switches too, and then stops at their missing LIDs.
using LiveIbdmchk = LiveFiles;
INSTANTIATE_TEST_SUITE_P(Lmc, LiveIbdmchk, testing::Values(0));

TEST_P(LiveIbdmchk, CountsTheSamePaths) {
  // It crashes after its verdict, so its output must not wait in a buffer.
  const RunResult run =
      RunProgram({"stdbuf", "-oL", "ibdmchk", "-s", Dump("subnet-lst"), "-f", Dump("fdbs"), "-m",
                  Dump("mcfdbs"), "-l", absl::StrCat(GetParam())},
                 {.directory = lab_.dir().path()});
  const int pairs = LiveCheck(lab_).HostPairs("delivered");
  EXPECT_TRUE(absl::StrContains(run.out, absl::StrCat("Scanned:", pairs, " CA to CA paths")))
      << run;
  EXPECT_FALSE(absl::StrContains(run.out, "-E-")) << run;
}

TEST_P(LiveFiles, ACopyInANewIbsimAuditsTheSame) {
  LoadFaultyTables();
  const Lab copy(ReadFile(Dump("ibsim")));
  std::vector<std::string> flags = sm_flags_;
  flags.insert(flags.end(), {"-R", "file", "-U", Dump("lfts")});
  copy.Route(flags);
  const LiveCheck original(lab_);
  EXPECT_EQ(original.exit_code(), 1);
  EXPECT_EQ(RouteFacts(LiveCheck(copy).report()), RouteFacts(original.report()));
}

INSTANTIATE_TEST_SUITE_P(Lmc, LiveFiles, testing::Values(0, 2));

// Each attribute that the programs ask for, lost at a host or at a switch.
TEST(LiveCaptures, WhatTimedOutIsUnread) {
  const Lab lab(LabNet("fat-tree:4"));
  lab.Route({"-l", "2"});
  const auto verdict_of = [&](const std::string& programs) {
    const RunResult run = lab.Run({"sh", "-c", absl::StrCat("{ ", programs, "; } 2>&1")});
    const nlohmann::json facts = FactsOfFiles({lab.dir().Write("capture", run.out)});
    for (const nlohmann::json& finding : facts.value("findings", nlohmann::json::array())) {
      EXPECT_TRUE(absl::StartsWith(finding[0].get<std::string>(), "unread")) << finding;
    }
    return facts["verdict"];
  };
  const std::vector<std::string> captures = {"ibnetdiscover; dump_fts; dump_fts -M",
                                             "ibnetdiscover -p; dump_fts -n; dump_fts -n -M"};
  for (const std::string& programs : captures) EXPECT_EQ(verdict_of(programs), "pass");
  const std::vector<std::pair<const char*, int>> losses = {
      {"h1-0-0", 0x11},  {"h1-0-0", 0x15},  {"leaf1-0", 0x11}, {"leaf1-0", 0x12},
      {"leaf1-0", 0x15}, {"leaf1-0", 0x19}, {"leaf1-0", 0x1B}};
  for (const auto& [node, attribute] : losses) {
    SCOPED_TRACE(absl::StrCat(node, " ", attribute));
    lab.Console({absl::StrCat("Error \"", node, "\" 100 ", attribute)});
    for (const std::string& programs : captures) EXPECT_EQ(verdict_of(programs), "incomplete");
    lab.Console({absl::StrCat("Error \"", node, "\" 0")});
  }
}

TEST(LiveDumpFts, ItsOmissionsAreNoErrorOfTheFabric) {
  // 63 hosts make the top LID 64, and one of them sits on a port past 127.
  std::string hosts;
  std::string net = "Switch 130 \"s\"\n";
  for (int host = 1; host <= 63; ++host) {
    const int port = host == 5 ? 129 : host;
    absl::StrAppend(&hosts, "Hca 1 \"h", host, "\"\n[1] \"s\"[", port, "]\n\n");
    absl::StrAppend(&net, "[", port, "] \"h", host, "\"[1]\n");
  }
  const Lab lab(hosts + net);
  lab.Route();
  const nlohmann::json facts =
      FactsOfFiles({lab.dir().Write("topo", lab.Run({"ibnetdiscover"}).out),
                    lab.dir().Write("fts", lab.Run({"dump_fts", "-n"}).out)});
  EXPECT_EQ(facts["verdict"], "incomplete");
  EXPECT_EQ(facts["unicast"]["host_pairs"]["unknown"], 2 * 62);
  EXPECT_EQ(facts["unicast"]["host_pairs"]["delivered"], 61 * 62);
  // With -a, only the top LID is still omitted.
  const nlohmann::json with_all = FactsOfFiles(
      {lab.dir().Path("topo"), lab.dir().Write("fts", lab.Run({"dump_fts", "-n", "-a"}).out)});
  EXPECT_EQ(with_all["unicast"]["host_pairs"]["unknown"], 62);
}

}  // namespace
}  // namespace ibaudit::live
