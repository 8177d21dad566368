// --hosts, --drain, `traffic` and the rails of `trace`, as a user runs them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/railed_fabric.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

class JobCommands : public testing::Test {
 protected:
  // Two units of four hosts with two rails. All traffic between leaves crosses spine0.
  JobCommands() : net_(RailedFabric(2, 2, 4)) {
    for (Node& node : net_.data.nodes) {
      for (Port& port : node.ports)
        std::tie(port.width, port.speed) = std::pair(Width::k4x, Speed::kHdr);
    }
    net_.RouteShortestPaths();
  }

  std::string Save(const std::string& name = "now.ibsnap") {
    std::ostringstream out;
    formats::WriteSnapshot(net_.Build(), out);
    return dir_.Write(name, out.str());
  }
  RunResult Run(const std::string& line) {
    Save();
    return RunIbaudit(absl::StrSplit(line, ' '), {.directory = dir_.path()});
  }
  nlohmann::json Report(const std::string& line) { return Run(line + " --json -").Json(); }
  static std::multiset<std::string> Kinds(const nlohmann::json& findings) {
    std::multiset<std::string> kinds;
    for (const auto& finding : findings) kinds.insert(finding["kind"].get<std::string>());
    return kinds;
  }
  void SlowDown(const std::string& node, int port) {
    net_.PortOf(node, port).width = net_.data.port(*net_.PortOf(node, port).peer).width =
        Width::k1x;
  }

  TempDir dir_;
  TestFabric net_;
};

using KindSet = std::multiset<std::string>;
using ::testing::HasSubstr;

TEST_F(JobCommands, OnlyTheJobsPairsAndFindingsCount) {
  net_.Entry("leaf0-0", "gpu7 mlx5_0", 255);
  SlowDown("gpu6 mlx5_1", 1);
  SlowDown("leaf0-1", 8);  // to spine1, which no route takes
  net_.Entry("spine1", "gpu0 mlx5_0", 255);
  nlohmann::json report = Report("check now.ibsnap --hosts gpu[0-2].cluster.org,GPU5");
  EXPECT_EQ(report["verdict"], "pass");
  EXPECT_EQ(report["unicast"]["host_pairs"]["total"], 8 * 7);
  EXPECT_EQ(Kinds(report["findings"]), KindSet());

  dir_.Write("hostfile", "\xEF\xBB\xBF# the job\r\ngpu0\r\ngpu0\r\n\"gpu6\"; gpu7\r\n");
  report = Report("check now.ibsnap --hosts @hostfile");
  EXPECT_EQ(report["verdict"], "fail");
  EXPECT_EQ(report["unicast"]["host_pairs"]["black_hole"], 1);
  EXPECT_EQ(Kinds(report["findings"]), (KindSet{"black-hole", "slow-link"}));

  SlowDown("leaf0-1", 7);
  EXPECT_EQ(Kinds(Report("check now.ibsnap --hosts gpu[0-1]")["findings"]), KindSet{"slow-link"});
}

TEST_F(JobCommands, ACreditLoopOfOtherHostsStillCounts) {
  const nlohmann::json report = Report("check --sim ring:5 --hosts h0,h1");
  EXPECT_EQ(report["verdict"], "fail");
  EXPECT_EQ(report["unicast"]["host_pairs"]["total"], 2);
  EXPECT_EQ(Kinds(report["findings"]).count("credit-loop"),
            Kinds(Report("check --sim ring:5")["findings"]).count("credit-loop"));
}

TEST_F(JobCommands, AMissingHostIsAnErrorUnlessItMayBeUnread) {
  for (const std::string command : {"check", "diff now.ibsnap", "traffic"}) {
    const RunResult run = Run(command + " now.ibsnap --hosts gpu[6-9]");
    EXPECT_EQ(run.exit_code, 1) << run;
    EXPECT_THAT(run.out, HasSubstr("gpu[8-9] are not in the fabric"));
  }
  net_.PortOf("leaf1-0", 5).peer_unread = Unread::kNoReply;
  EXPECT_EQ(Run("check now.ibsnap --hosts gpu[6-9]").exit_code, 3);
  EXPECT_EQ(Run("check now.ibsnap --hosts gpu[6-7]").exit_code, 0);
}

TEST_F(JobCommands, BadListsAreRefused) {
  dir_.Write("empty", "# nobody\n");
  for (const auto& [list, why] : {std::pair("gpu[1-", "bracket"),
                                  {"gpu[3-1]", "backwards"},
                                  {"gpu[a-c]", "numbers and ranges"},
                                  {"n[0-99999999999999999999999]", "65,536 names"},
                                  {"a[0-999]b[0-999]c[0-999]", "65,536 names"},
                                  {",", "no host"},
                                  {"@empty", "no host"},
                                  {"@absent", "absent"}}) {
    const RunResult run = Run(absl::StrCat("check now.ibsnap --hosts ", list));
    EXPECT_EQ(run.exit_code, 2) << run;
    EXPECT_THAT(run.err, HasSubstr(why));
  }
  dir_.Write("hostfile", "gpu1\n");
  EXPECT_EQ(Run("check now.ibsnap --hosts @hostfile --drain hostfile").exit_code, 2);
  EXPECT_EQ(ReadFile(dir_.Path("hostfile")), "gpu1\n");
}

TEST_F(JobCommands, AJobsRunLeavesTheNightsAsTheyWere) {
  const std::string night = "check now.ibsnap --history nights";
  net_.Entry("leaf0-0", "gpu7 mlx5_0", 255);
  Run(night);
  net_.Entry("leaf0-1", "gpu6 mlx5_1", 255);
  const nlohmann::json job = Report(night + " --hosts gpu[0-1]");
  EXPECT_EQ(job["verdict"], "pass");
  EXPECT_EQ(job["history"]["fixed"].size(), 0);
  EXPECT_EQ(job["history"]["changes"]["pairs_gone"], 0);

  const nlohmann::json next = Report(night);
  EXPECT_EQ(next["history"]["changes"]["pairs_broken"], 4);
  EXPECT_EQ(next["findings"][0]["status"], "new");
  EXPECT_EQ(next["findings"][1]["status"], "ongoing");
}

TEST_F(JobCommands, AJobMayHaveAHistoryOfItsOwn) {
  const std::string night = "check now.ibsnap --history nights --hosts gpu[0,7,9]";
  net_.Entry("leaf0-0", "gpu7 mlx5_0", 255).Entry("leaf0-1", "gpu6 mlx5_1", 255);
  Run(night);
  const nlohmann::json again = Report(night);
  ASSERT_EQ(Kinds(again["findings"]), (KindSet{"black-hole", "host-not-found"}));
  for (const auto& finding : again["findings"]) EXPECT_EQ(finding["status"], "ongoing");
  // To a run over all hosts, one has grown and the other was never told.
  const nlohmann::json whole = Report("check now.ibsnap --history nights");
  ASSERT_EQ(Kinds(whole["findings"]), (KindSet{"black-hole", "black-hole"}));
  for (const auto& finding : whole["findings"]) EXPECT_EQ(finding["status"], "new");
  EXPECT_EQ(whole["history"]["fixed"].size() + whole["history"]["unconfirmed"].size(), 0);
}

TEST_F(JobCommands, DiffAndWhatIfKeepToTheJob) {
  Save("old.ibsnap");
  EXPECT_EQ(Report("check now.ibsnap --without gpu[1-2],spine1")["what_if"]["without"].size(), 5);
  EXPECT_EQ(Run("check now.ibsnap --without leaf1-0 --hosts gpu[0-3]").exit_code, 0);
  const nlohmann::json cut =
      Report("check now.ibsnap --without leaf1-0 --hosts gpu[3-4] --drain d");
  EXPECT_EQ(cut["what_if"]["pairs_gone"], 6);
  EXPECT_EQ(ReadFile(dir_.Path("d")), "gpu4\n");

  net_.Entry("leaf0-0", "gpu7 mlx5_0", 255).data.Disconnect(net_.Ref("gpu5 mlx5_0", 1));
  const nlohmann::json apart = Report("diff old.ibsnap now.ibsnap --hosts gpu[0-4]");
  EXPECT_EQ(apart["verdict"], "pass") << apart["findings"];
  EXPECT_EQ(apart["changes"]["pairs_compared"], 10 * 9);
  const nlohmann::json hit = Report("diff old.ibsnap now.ibsnap --hosts gpu[0,5,7]");
  EXPECT_EQ(hit["changes"]["pairs_broken"], 1);
  EXPECT_EQ(Kinds(hit["findings"]), (KindSet{"black-hole", "host-lost"}));
}

TEST_F(JobCommands, TheDrainListHoldsOnlyPlainNames) {
  EXPECT_EQ(Run("check now.ibsnap --drain list").exit_code, 0);
  EXPECT_EQ(ReadFile(dir_.Path("list")), "");

  for (const char* lost : {"gpu4 mlx5_0", "gpu5 mlx5_0", "gpu6 mlx5_0", "gpu7 mlx5_0"})
    net_.Entry("leaf1-0", lost, 255);
  net_.NodeOf("gpu6 mlx5_0").description = "$(reboot) mlx5_0";
  net_.NodeOf("gpu7 mlx5_0").description = "all mlx5_0";
  RunResult run = Run("check now.ibsnap --drain list");
  EXPECT_EQ(ReadFile(dir_.Path("list")), "gpu[4-5]\n");
  EXPECT_THAT(run.out, HasSubstr("4 of 10 hosts: gpu[4-5]"));
  EXPECT_THAT(run.out, testing::ContainsRegex("usable name: 0x[0-9a-f]+ \"all mlx5_0\""));

  net_.EditLft("spine0") = Lft(Lid(1));
  for (const std::string flag : {"--all", "--quiet"}) {
    EXPECT_THAT(Run("check now.ibsnap --drain list " + flag).out,
                testing::ContainsRegex("repair the fabric instead.*the file names none"));
    EXPECT_EQ(ReadFile(dir_.Path("list")), "");
  }
  EXPECT_EQ(Report("check now.ibsnap --drain list")["drain"]["hosts"], "");
}

TEST_F(JobCommands, AMachineThatLostARailIsDrainedAndCounted) {
  for (const std::string rail : {" mlx5_0", " mlx5_1"})
    net_.NodeOf("gpu5" + rail).description = "gpu5.example.com" + rail;
  EXPECT_EQ(Run("check now.ibsnap --history nights").exit_code, 0);
  for (const char* lost : {"gpu1 mlx5_1", "gpu5 mlx5_0", "gpu5 mlx5_1"})
    net_.data.Disconnect(net_.Ref(lost, 1));
  EXPECT_EQ(Run("check now.ibsnap --history nights --drain list").exit_code, 1);
  EXPECT_EQ(ReadFile(dir_.Path("list")), "gpu[1,5]\n");
  // The list that Slurm takes also serves in a waiver.
  dir_.Write("waivers", "host-lost gpu[1,5] 2999-01-01 in repair\n");
  EXPECT_EQ(Run("check now.ibsnap --history nights --waivers waivers").exit_code, 0);
  dir_.Write("waivers", "host-gone gpu[1,5] 2999-01-01 in repair\n");
  EXPECT_THAT(Run("check now.ibsnap --waivers waivers").err, HasSubstr("no kind of finding"));

  EXPECT_EQ(Run("check now.ibsnap --hosts gpu[0-1] --expect-hosts 4").exit_code, 1);
  EXPECT_EQ(Run("check now.ibsnap --hosts gpu[2-3] --expect-hosts 4").exit_code, 0);
}

TEST_F(JobCommands, TrafficFindsTheSharedLinksAndABetterRing) {
  const nlohmann::json ring = Report("traffic now.ibsnap --hosts gpu[0,4,1,5,2,6]")["traffic"];
  EXPECT_EQ(ring["pattern"], "ring");
  EXPECT_EQ(ring["flows"], 12);
  EXPECT_EQ(ring["links"].size(), 8);
  EXPECT_EQ(ring["max_flows"], 3);
  EXPECT_EQ(ring["even_flows"], 2);
  EXPECT_DOUBLE_EQ(ring["slowest_share"], 1.0 / 3);
  EXPECT_EQ(ring["worst"][0]["sources"], "gpu[4-6]");
  EXPECT_EQ(ring["worst"][0]["destinations"], "gpu[0-2]");
  const std::string better = ring["better_order"]["hosts"];
  const nlohmann::json then = Report("traffic now.ibsnap --hosts " + better)["traffic"];
  EXPECT_EQ(then["flows"], 12);
  EXPECT_EQ(then["max_flows"], 1);
  EXPECT_EQ(then["better_order"], nullptr);

  const nlohmann::json all =
      Report("traffic now.ibsnap --hosts gpu[0-7] --pattern all-to-all")["traffic"];
  EXPECT_EQ(all["flows"], 16 * 14);
  EXPECT_EQ(all["max_flows"], 4 * 11);
  EXPECT_DOUBLE_EQ(all["host_link_share"], 1.0 / 14);
}

TEST_F(JobCommands, TrafficWeighsRatesAndComparesRoutings) {
  Save("old.ibsnap");
  SlowDown("leaf1-1", 7);
  const RunResult run = Run("traffic now.ibsnap --hosts gpu[0-7] --against old.ibsnap");
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("can expect 25% of line rate (100% before)"));
  EXPECT_THAT(run.out, HasSubstr("leaf1-1 port 7 -> spine0: 1 flow on 50 Gb/s"));
  EXPECT_THAT(run.out, HasSubstr("static routes and a model"));

  net_.Entry("leaf0-0", "gpu4 mlx5_0", 255);
  EXPECT_THAT(Run("traffic now.ibsnap --hosts gpu[0-7] --against old.ibsnap").out,
              HasSubstr("FAIL  ring of 8 hosts: 1 of 16 flows broken\n"));
  net_.NodeOf("leaf0-0").lft = nullptr;
  EXPECT_EQ(Run("traffic now.ibsnap --hosts gpu[0-7]").exit_code, 3);
  EXPECT_EQ(Run("traffic now.ibsnap --hosts gpu0").exit_code, 2);
}

TEST_F(JobCommands, TrafficTakesFlowsOfTheUsersOwn) {
  dir_.Write("flows", absl::StrCat("source,destination\r\ngpu0 gpu4 # both rails\r\n",
                                   "gpu1 mlx5_0 -> gpu4 mlx5_0\r\n",
                                   net_.LidOf("gpu2 mlx5_0").value, ";\"gpu4\"\r\n"));
  const nlohmann::json traffic = Report("traffic now.ibsnap --flows flows")["traffic"];
  EXPECT_EQ(traffic["flows"], 4);
  EXPECT_EQ(traffic["max_flows"], 3);
  dir_.Write("flows", "Rank,Destination,Note,Source\n0,gpu4,,gpu0\n");
  EXPECT_THAT(Report("traffic now.ibsnap --flows flows")["traffic"]["links"].back()["from"]["name"],
              "leaf0-1");
  dir_.Write("flows",
             "sep=,\nThe weekly report,\nLast week\ngpu1 gpu5\nsource,destination\ngpu0,gpu4\n");
  const RunResult titled = Run("traffic now.ibsnap --flows flows --json -");
  EXPECT_EQ(titled.exit_code, 0);
  EXPECT_EQ(titled.Json()["traffic"]["flows"], 4);
  dir_.Write("flows", "gpu0 gpu4 17\nsource,destination\ngpu1,gpu5\n");
  EXPECT_THAT(Run("traffic now.ibsnap --flows flows").out, HasSubstr("gpu0 gpu4 17 is not in"));
  dir_.Write("flows", "gpu0 gpu4\ngpu0 gpu4 17\n");
  EXPECT_THAT(Run("traffic now.ibsnap --flows flows").err, HasSubstr("flows:2: "));
  dir_.Write("flows", "gpu0 gpu4\ngpu0,gpu4 mlx5_9\n");
  EXPECT_EQ(Run("traffic now.ibsnap --flows flows").exit_code, 1);
}

TEST_F(JobCommands, ANameOfSeveralDomainsIsRefused) {
  net_.NodeOf("gpu2 mlx5_0").description = "db.east mlx5_0";
  net_.NodeOf("gpu3 mlx5_0").description = "db.west mlx5_0";
  dir_.Write("flows", "gpu0, db mlx5_0\n");
  for (const char* line :
       {"check now.ibsnap --hosts gpu0,db", "traffic now.ibsnap --hosts gpu0,db",
        "diff now.ibsnap now.ibsnap --hosts gpu0,db", "traffic now.ibsnap --flows flows"}) {
    const RunResult run = Run(line);
    EXPECT_EQ(run.exit_code, 2) << line;
    EXPECT_THAT(run.err, HasSubstr("db is the name of 2 hosts (db.east, db.west)")) << line;
  }
  EXPECT_EQ(Run("check now.ibsnap --hosts gpu0,db.west").exit_code, 0);
}

TEST_F(JobCommands, AHostThatLacksARailIsNamed) {
  net_.data.Disconnect(net_.Ref("gpu2 mlx5_1", 1));
  for (const std::string command : {"check", "traffic"}) {
    EXPECT_THAT(Run(command + " now.ibsnap --hosts gpu[0-7]").out,
                HasSubstr("other hosts: gpu2\n"));
    EXPECT_THAT(Run(command + " now.ibsnap --hosts gpu[3-7]").out,
                testing::Not(HasSubstr("Rails")));
  }
}

TEST_F(JobCommands, TraceFollowsEachRail) {
  const auto by_lids = [&](const char* rail) {
    return Run(absl::StrCat("trace -i now.ibsnap ", net_.LidOf(absl::StrCat("gpu0 ", rail)).value,
                            " ", net_.LidOf(absl::StrCat("gpu5 ", rail)).value))
        .out;
  };
  net_.Entry("spine0", "gpu5 mlx5_1", 255);
  const RunResult run = Run("trace -i now.ibsnap gpu0 gpu5");
  EXPECT_EQ(run.exit_code, 1) << run;
  EXPECT_EQ(run.out, by_lids("mlx5_0") + by_lids("mlx5_1"));
}

TEST_F(JobCommands, ADrainLeavesNoPairAtRisk) {
  for (const std::string fabric : {"adaptive-holes=2", "adaptive-loops=2"}) {
    const std::string check = "check --sim fat-tree:4," + fabric;
    const std::string hosts = Report(check + " --drain drain.txt")["drain"]["hosts"];
    ASSERT_NE(hosts, "");
    EXPECT_EQ(
        Report(absl::StrCat(check, " --without ", hosts))["adaptive"]["host_pairs"]["at_risk"], 0);
  }
}

TEST_F(JobCommands, GroupsAndAnLmcAddOnlyTheLinksThatTheJobMayTake) {
  for (const std::string spread : {"adaptive", "lmc=1"}) {
    const std::string check = "check --fail-on warning --sim fat-tree:4,slow-links=1," + spread;
    EXPECT_EQ(Run(check + " --hosts h3-0-0,h3-1-0").exit_code, 0) << spread;
    EXPECT_EQ(Run(check + " --hosts h[0-3]-[0-1]-[0-1]").exit_code, 1) << spread;
  }
}

}  // namespace
}  // namespace ibaudit::cli
