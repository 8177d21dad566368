// The shipped binary, night after night.

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "audit/change/what_if.h"
#include "fabric/formats/snapshot.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit {
namespace {

class Nights : public testing::Test {
 protected:
  std::string Snapshot(const Fabric& fabric) const {
    std::ostringstream bytes;
    WriteSnapshot(fabric, bytes);
    return dir.Write("tonight.ibsnap", bytes.str());
  }

  RunResult Night(const Fabric& fabric, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"check", Snapshot(fabric), "--quiet", "--history", history});
    return RunIbaudit(flags);
  }

  // Runs `script` in bash, where "$@" is a healthy night.
  RunResult NightInShell(const std::string& script) const {
    return RunProgram({"bash", "-c", script, "bash", IBAUDIT_BINARY, "check",
                       Snapshot(healthy.Build()), "--history", history});
  }

  nlohmann::json Report() const {
    return nlohmann::json::parse(ReadFile(history + "/latest/report.json"));
  }

  std::string StatusOf(const std::string& kind) const {
    const nlohmann::json report = Report();
    std::string text;
    for (const auto& [list, suffix] : {std::pair(report["findings"], ""),
                                       {report["history"]["fixed"], ""},
                                       {report["history"]["unconfirmed"], ", unconfirmed"}}) {
      for (const auto& finding : list) {
        if (finding["kind"] == kind) text += finding["status"].get<std::string>() + suffix;
      }
    }
    return text;
  }

  // The files of the finished runs.
  std::map<std::string, std::string> Stored() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(history)) {
      const std::string path = entry.path();
      if (entry.is_regular_file() && !absl::StrContains(path, "/.ibaudit-"))
        files[path] = ReadFile(path);
    }
    return files;
  }

  TempDir dir;
  std::string history = dir.Path("history");
  TestFabric healthy = TestFabric::LeafSpine(3, 2, 2).RouteShortestPaths();
};

TEST_F(Nights, HealthyBrokenStillBrokenUnreadRepaired) {
  RunResult run = Night(healthy.Build());
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_EQ(run.out, "");

  TestFabric broken = healthy;
  run = Night(broken.Entry("spine0", "h2-0", 255).Build());
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(StatusOf("black-hole"), "new");
  EXPECT_TRUE(absl::StrContains(run.out, "findings: 1 new") &&
              absl::StrContains(run.out, " was port 3"))
      << run;
  const nlohmann::json first = Report()["findings"][0];

  run = Night(broken.Build());
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(run.out, "");
  EXPECT_EQ(StatusOf("black-hole"), "ongoing");
  for (const char* field : {"id", "first_seen", "details"})
    EXPECT_EQ(Report()["findings"][0][field], first[field]);

  broken.EditLft("spine0").MarkUnread(Lid(0), Lid(63), Unread::kNoReply);
  run = Night(broken.Build());
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_EQ(StatusOf("black-hole"), "ongoing, unconfirmed");
  EXPECT_EQ(StatusOf("unread"), "new");
  EXPECT_TRUE(absl::StrContains(run.out, "Unconfirmed") && !absl::StrContains(run.out, "Fixed"))
      << run;

  run = Night(healthy.Build());
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.out, "");
  EXPECT_EQ(StatusOf("black-hole"), "fixed");
  EXPECT_EQ(StatusOf("unread"), "fixed");
}

TEST_F(Nights, AHostIsLostUntilItReturnsOrIsWaived) {
  const Fabric without = RemoveParts(healthy.Build(), {{healthy.Id("h1-0")}}).fabric;
  Night(healthy.Build());
  for (const char* status : {"new", "ongoing", "ongoing"}) {
    EXPECT_EQ(Night(without).exit_code, 1);
    EXPECT_EQ(StatusOf("host-lost"), status);
  }
  const std::string id = Report()["findings"][0]["id"];
  const auto waived = [&](const std::string& until) {
    return Night(without, {"--waivers", dir.Write("waivers", id + " " + until + " in repair")});
  };
  EXPECT_EQ(waived("2999-01-01").exit_code, 0);
  const RunResult expired = waived("2001-01-01");
  EXPECT_EQ(expired.exit_code, 1);
  EXPECT_TRUE(absl::StrContains(expired.out, "expired 2001-01-01: in repair")) << expired;

  EXPECT_EQ(Night(healthy.Build()).exit_code, 0);
  EXPECT_EQ(StatusOf("host-lost"), "fixed");
  EXPECT_EQ(waived("never").exit_code, 0);
  EXPECT_EQ(Night(without).exit_code, 0);
}

TEST_F(Nights, AWaiverDecidesNothing) {
  TestFabric twins = healthy;
  twins.PortOf("h0-0", 1).lid = twins.LidOf("h1-0");
  for (const Fabric& fabric : {TestFabric::LeafSpine(3, 2, 2).Build(), twins.Build()}) {
    Night(fabric);
    const nlohmann::json findings = Report()["findings"];
    std::string lines;
    for (const auto& finding : findings) lines += finding["id"].get<std::string>() + " never x\n";
    const RunResult run = Night(fabric, {"--waivers", dir.Write("waivers", lines)});
    EXPECT_EQ(run.exit_code, 3) << run;
    EXPECT_EQ(run.out, "");
  }
}

TEST_F(Nights, AWaiverIsSuspendedWhileItsFindingIsLarger) {
  TestFabric broken = healthy;
  const Fabric small = broken.Entry("spine0", "h2-0", 255).Build();
  const Fabric large = broken.Entry("spine0", "h2-1", 255).Build();
  Night(small);
  const std::string id = Report()["findings"][0]["id"];
  const auto waived = [&](const Fabric& fabric, const std::string& reason = "retired") {
    return Night(fabric, {"--waivers", dir.Write("waivers", id + " never " + reason)});
  };
  EXPECT_EQ(waived(small).exit_code, 0);
  EXPECT_TRUE(absl::StrContains(ReadFile(history + "/latest/report.txt"), "1 cause (all waived)"));
  const RunResult grown = waived(large);
  EXPECT_TRUE(absl::StrContains(grown.out, "suspended: it was waived at 4 pairs")) << grown;
  EXPECT_EQ(waived(large).exit_code, 1);
  EXPECT_EQ(waived(small).exit_code, 0);
  EXPECT_EQ(waived(healthy.Build()).exit_code, 0);
  EXPECT_EQ(waived(large).exit_code, 1);
  EXPECT_EQ(waived(large, "both retired").exit_code, 0);
}

TEST_F(Nights, OnlyAGapInTheTopologyHidesALostHost) {
  FabricData data = RemoveParts(healthy.Build(), {{healthy.Id("h1-0")}}).fabric.data();
  data.remarks = {{Remark::Kind::kUnread, "a file is cut short"}};
  Night(healthy.Build());
  EXPECT_EQ(Night(Fabric(data)).exit_code, 1);
  EXPECT_EQ(StatusOf("host-lost"), "new");
  for (Node& node : data.nodes) {
    if (node.description == "spine0") node.ports.emplace_back().peer_unread = Unread::kNotInInput;
  }
  EXPECT_EQ(Night(Fabric(data)).exit_code, 3);
}

TEST_F(Nights, NothingIsFixedByNotLooking) {
  TestFabric aliased = healthy;
  const auto give_alias = [&](const char* host, Guid alias) {
    const Guid own = aliased.PortOf(host, 1).guid;
    aliased.data.guid_tables[own].entries = {own, alias};
  };
  for (const char* host : {"h0-0", "h1-0"}) give_alias(host, Guid(0xa11a5));
  Night(aliased.Build(), {"--expect-hosts", "7"});
  Night(healthy.Build());
  EXPECT_EQ(StatusOf("too-few-hosts"), "ongoing, unconfirmed");
  EXPECT_EQ(StatusOf("duplicate-guid"), "ongoing, unconfirmed");
  give_alias("h0-0", Guid(0xa11a6));
  Night(aliased.Build(), {"--expect-hosts", "6"});
  EXPECT_EQ(StatusOf("too-few-hosts"), "fixed");
  EXPECT_EQ(StatusOf("duplicate-guid"), "fixed");
}

TEST_F(Nights, AnUnwritableReportLosesNoRun) {
  const RunResult run = Night(healthy.Build(), {"--prometheus", dir.Path("missing/x.prom")});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_TRUE(absl::StrContains(run.err, "x.prom")) << run;
  EXPECT_EQ(Report()["verdict"], "pass");
}

TEST_F(Nights, PruningSparesOtherFiles) {
  Night(healthy.Build());
  const std::string inside = std::filesystem::canonical(history + "/latest") / "notes.txt";
  const std::vector<std::string> others = {inside, history + "/old.ibsnap",
                                           history + "/2001-01-01T000000Z-000001/report.txt"};
  for (const std::string& path : others) WriteFile(path, "mine");
  for (int night = 0; night < 3; ++night)
    EXPECT_EQ(Night(healthy.Build(), {"--keep", "2"}).exit_code, 0);
  EXPECT_EQ(Stored().size(), 2 * 4 + others.size());
  for (const std::string& path : others) EXPECT_EQ(ReadFile(path), "mine");
}

TEST_F(Nights, OverlappingRunsAreAllKept) {
  const RunResult run = NightInShell(R"(for i in 1 2 3 4; do "$@" & done; wait)");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(Stored().size(), 4 * 4);
}

// A limit on file size fails a write as a full disk does, or by default kills in mid-write.
TEST_F(Nights, AFullDiskOrAKillLosesNoEarlierRun) {
  Night(healthy.Build());
  const auto before = Stored();
  for (const std::string limit : {"0", "1"}) {
    const std::string night = "ulimit -c 0 -f " + limit + R"(; "$@" --keep 1 >/dev/null 2>&1)";
    EXPECT_EQ(NightInShell("trap '' XFSZ; " + night).exit_code, 2);
    EXPECT_NE(NightInShell(night).exit_code, 0);
    EXPECT_EQ(Stored(), before);
  }
  NightInShell(R"(for ms in 002 005 008 012 016 020 030 050; do timeout -s KILL 0.$ms "$@"; done)");
  EXPECT_EQ(Night(healthy.Build()).exit_code, 0);
  const auto after = Stored();
  EXPECT_EQ(after.size() % 4, 0);
  for (const auto& [path, content] : before) EXPECT_EQ(after.at(path), content);
}

TEST_F(Nights, ADamagedOrNewerStateIsNamed) {
  Night(healthy.Build());
  for (const char* state : {"{\"form", R"({"format":"ibaudit-run","version":2})"}) {
    WriteFile(history + "/latest/state.json", state);
    const RunResult run = Night(healthy.Build());
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_TRUE(absl::StrContains(run.err, "state.json: it ")) << run;
  }
}

}  // namespace
}  // namespace ibaudit
