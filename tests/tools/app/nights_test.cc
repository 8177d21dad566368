// The shipped binary, night after night.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "audit/change/what_if.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/naive_diff.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"
#include "tools/app/waivers.h"

namespace ibaudit::app {
namespace {

using audit::change::RemoveParts;

class Nights : public testing::Test {
 protected:
  std::string Snapshot(const Fabric& fabric) const {
    std::ostringstream bytes;
    formats::WriteSnapshot(fabric, bytes);
    return dir.Write("tonight.ibsnap", bytes.str());
  }

  RunResult Night(const Fabric& fabric, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"check", Snapshot(fabric), "--quiet", "--history", history});
    return RunIbaudit(flags);
  }

  // Runs `script` in bash, where "$@" is a healthy night.
  RunResult NightInShell(const std::string& script) const {
    return RunProgram({"bash", "-c", script, "bash", IbauditPath(), "check",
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

  nlohmann::json FindingOf(const std::string& kind) const {
    const nlohmann::json report = Report();
    for (const auto& finding : report["findings"]) {
      if (finding["kind"] == kind) return finding;
    }
    ADD_FAILURE() << "no " << kind;
    return {{"id", ""}, {"waiver_line", ""}};
  }

  std::vector<std::string> Waive(const std::string& line) const {
    return {"--waivers", dir.Write("waivers", line)};
  }

  Fabric WithHoles(std::initializer_list<const char*> hosts) const {
    TestFabric net = healthy;
    for (const char* host : hosts) net.Entry("spine0", host, 255);
    return net.Build();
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
  EXPECT_TRUE(absl::StrContains(run.out, "causes: 1 new") &&
              absl::StrContains(run.out, " was port 3"))
      << run;
  const nlohmann::json first = Report()["findings"][0];

  run = Night(broken.Build());
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, testing::MatchesRegex("FAIL  since [0-9-]+: spine0 has no entry [^\n]*\n"));
  EXPECT_EQ(StatusOf("black-hole"), "ongoing");
  for (const char* field : {"id", "first_seen", "details"})
    EXPECT_EQ(Report()["findings"][0][field], first[field]);

  broken.EditLft("spine0").MarkUnread(Lid(0), Lid(63), Unread::kNoReply);
  run = Night(broken.Build());
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_EQ(StatusOf("black-hole"), "ongoing, unconfirmed");
  EXPECT_EQ(StatusOf("unread"), "new");
  EXPECT_TRUE(absl::StrContains(run.out, "1 unconfirmed") && !absl::StrContains(run.out, "fixed"))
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

TEST_F(Nights, AMachineIsWaivedByKindAndHostlistOrByItsCause) {
  for (const int leaf : {0, 1, 2}) {
    for (const int host : {0, 1}) {
      healthy.NodeOf(absl::StrCat("h", leaf, "-", host)).description =
          absl::StrCat("gpu0", host + 1, " mlx5_", leaf);
    }
  }
  const auto without = [&](std::initializer_list<const char*> hosts) {
    std::vector<audit::change::Part> parts;
    for (const char* host : hosts) parts.push_back({healthy.Id(host)});
    return RemoveParts(healthy.Build(), parts).fabric;
  };
  const Fabric one_off = without({"h0-0", "h1-0", "h2-0"});
  const Fabric more_off = without({"h0-0", "h1-0", "h2-0", "h2-1"});
  Night(healthy.Build());
  EXPECT_THAT(Night(one_off).out, testing::HasSubstr("gpu01 has lost 3 adapter ports"));
  const std::string of_cause = Report()["causes"][0]["waiver_line"];
  const std::string bare = Report()["causes"][0]["id"].get<std::string>() + " 2999-01-01 repair";
  for (const std::string& line :
       {of_cause, bare, std::string("host-lost gpu[01,03-04] 2999-01-01 repair")}) {
    EXPECT_EQ(Night(one_off, Waive(line)).exit_code, 0) << line;
    EXPECT_EQ(Report()["waived_causes"].size(), 1);
    EXPECT_EQ(Night(more_off, Waive(line)).exit_code, 1) << line;
  }
  EXPECT_EQ(Night(one_off, Waive("switch-lost gpu01 never x\nhost-lost gpu1 never x")).exit_code,
            1);
  EXPECT_EQ(Report()["unused_waivers"].size(), 2);
  Night(healthy.Build());
  EXPECT_EQ(Report()["history"]["fixed_causes"][0]["message"], "gpu01 has lost 3 adapter ports");
}

TEST_F(Nights, ACauseDoesNotGrowByWhatTheBaselineSaysOfIt) {
  for (const std::string fault : {"pulled-cables=1", "slow-links=1"}) {
    const TempDir folder;
    const std::string faulty = "fat-tree:8," + fault;
    const std::string line =
        RunIbaudit({"check", "--sim", faulty, "--json", "-"}).Json()["causes"][0]["waiver_line"];
    RunIbaudit({"check", "--sim", "fat-tree:8", "--history", folder.path()});
    const RunResult run = RunIbaudit({"check", "--sim", faulty, "--history", folder.path(),
                                      "--fail-on", "warning", "--waivers", dir.Write("w", line)});
    EXPECT_EQ(run.exit_code, 0) << run;
  }
}

TEST_F(Nights, TheNotesOfAWaivedCauseAreMutedWithIt) {
  const Fabric without = RemoveParts(healthy.Build(), {{healthy.Id("h1-0")}}).fabric;
  Night(healthy.Build());
  Night(without);
  ASSERT_EQ(FindingOf("ownerless-entries")["cause"], FindingOf("host-lost")["cause"]);
  const RunResult run = Night(without, Waive("host-lost h1-0 2999-01-01 repair"));
  EXPECT_EQ(run.out, "");
  EXPECT_EQ(Report()["findings"].size(), 0);
  EXPECT_EQ(Report()["waived"].size(), 2);
}

TEST_F(Nights, ASwitchThatIsWaivedForEverStaysWaivedWhileTheTablesAreStale) {
  TestFabric gone = healthy;
  gone.data = RemoveParts(healthy.Build(), {{healthy.Id("spine0")}}).fabric.data();
  Night(healthy.Build());
  EXPECT_EQ(Night(gone.Build()).exit_code, 1);
  const std::string line = Report()["causes"][0]["id"].get<std::string>() + " never retired";
  for (int night = 0; night < 3; ++night) {
    const RunResult run = Night(gone.Build(), Waive(line));
    EXPECT_EQ(run.exit_code, 0) << run;
    EXPECT_EQ(Report()["waived_causes"][0]["message"], "switch spine0 is gone");
  }
  // Once the SM has rerouted, the loss is forgotten and the line can go.
  EXPECT_EQ(Night(gone.RouteShortestPaths().Build(), Waive(line)).exit_code, 0);
  EXPECT_EQ(Night(gone.Build()).exit_code, 0);
}

TEST_F(Nights, AWhatIfDoesNotHideASwitchThatIsGoneAlready) {
  const auto what_if = [&](const Fabric& fabric) {
    return RunIbaudit({"check", Snapshot(fabric), "--without", "spine1"});
  };
  EXPECT_EQ(what_if(healthy.Build()).exit_code, 0);
  const RunResult run = what_if(RemoveParts(healthy.Build(), {{healthy.Id("leaf2")}}).fabric);
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, testing::HasSubstr("the switch behind spine0 port 3 is gone")) << run;
}

TEST_F(Nights, ACableThatCameBackIsFixedWhateverElseIsUnread) {
  TestFabric pulled = healthy;
  pulled.data.Disconnect(pulled.Ref("leaf0", 3));
  Night(pulled.Build());
  healthy.EditLft("leaf2").MarkUnread(Lid(0), Lid(63), Unread::kNoReply);
  Night(healthy.Build());
  EXPECT_EQ(Report()["history"]["fixed_causes"][0]["kind"], "cable-down");
  EXPECT_EQ(StatusOf("black-hole"), "fixedfixed");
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
    EXPECT_THAT(run.out, testing::MatchesRegex("INCOMPLETE  [^\n]*\n"));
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
  EXPECT_TRUE(absl::StrContains(grown.out,
                                "has grown: pairs 4 -> 8; switch-pairs 3 -> 6; now also to h2-1"))
      << grown;
  EXPECT_EQ(waived(large).exit_code, 1);
  EXPECT_EQ(waived(small).exit_code, 0);
  EXPECT_EQ(waived(healthy.Build()).exit_code, 0);
  EXPECT_EQ(waived(large).exit_code, 1);
  EXPECT_EQ(waived(large, "both retired").exit_code, 0);
}

TEST_F(Nights, ARunWithoutWaiversDoesNotResetALimit) {
  const std::string id = RunIbaudit({"check", Snapshot(WithHoles({"h2-0"})), "--json", "-"})
                             .Json()["findings"][0]["id"];
  const Fabric grown = WithHoles({"h2-0", "h2-1"});
  EXPECT_EQ(Night(WithHoles({"h2-0"}), Waive(id + " never known")).exit_code, 0);
  EXPECT_EQ(Night(grown, Waive(id + " never known")).exit_code, 1);
  EXPECT_EQ(Night(grown).exit_code, 1);
  EXPECT_EQ(Night(grown, Waive(id + " never known")).exit_code, 1);
  EXPECT_EQ(Night(WithHoles({"h2-1"}), Waive(id + " never known")).exit_code, 1);
}

TEST_F(Nights, ThePastedLineCoversItsExtentAndNoMoreWithoutAHistory) {
  const auto check = [&](const Fabric& fabric, const std::string& line) {
    return RunIbaudit({"check", Snapshot(fabric), "--quiet", "--waivers", dir.Write("w", line)});
  };
  const RunResult shown = Night(WithHoles({"h2-0", "h2-1"}));
  const nlohmann::json hole = FindingOf("black-hole");
  const std::string line = hole["waiver_line"];
  // The text breaks the line, and it reads the same when it is pasted so.
  const std::string pasted = shown.out.substr(shown.out.find("waive  ") + 5);
  EXPECT_EQ(std::ranges::count(pasted, '\n'), 2) << shown;
  EXPECT_EQ(ParseWaivers("w", pasted).value(), ParseWaivers("w", line).value());
  EXPECT_EQ(check(WithHoles({"h2-0", "h2-1"}), line).exit_code, 0);
  EXPECT_EQ(check(WithHoles({"h2-1"}), line).exit_code, 0);
  EXPECT_EQ(check(WithShuffledLids(WithHoles({"h2-0", "h2-1"}), 1), line).exit_code, 0);
  EXPECT_EQ(check(WithHoles({"h1-0"}), line).exit_code, 1);
  EXPECT_EQ(check(WithHoles({"h1-0", "h2-0", "h2-1"}), line).exit_code, 1);

  const RunResult bare = check(WithHoles({"h2-0"}), hole["id"].get<std::string>() + " never known");
  EXPECT_EQ(bare.exit_code, 3);
  EXPECT_TRUE(absl::StrContains(bare.out, "1 waived") &&
              absl::StrContains(bare.out, " never {severity=error pairs=4 "))
      << bare;
}

TEST_F(Nights, AWaiverTellsHostsWithFactoryNamesApart) {
  for (Node& node : healthy.data.nodes) {
    if (!node.is_switch()) node.description = "MT4123 ConnectX6 Mellanox Technologies";
  }
  Night(WithHoles({"h2-0"}));
  const std::string line = FindingOf("black-hole")["waiver_line"];
  EXPECT_EQ(Night(WithHoles({"h2-0"}), Waive(line)).exit_code, 0);
  EXPECT_EQ(Night(WithHoles({"h2-1"}), Waive(line)).exit_code, 1);
}

TEST_F(Nights, GrowthIsNewsButReadingAllAgainIsNot) {
  Night(WithHoles({"h2-0"}));
  const RunResult grown = Night(WithHoles({"h2-0", "h2-1"}));
  EXPECT_TRUE(absl::StrContains(grown.out, "pairs 4 -> 8; switch-pairs 3 -> 6; now also to h2-1") &&
              absl::StrContains(grown.out, "4 host pairs no longer delivered"))
      << grown;
  TestFabric partly = healthy;
  partly.data = WithHoles({"h2-0", "h2-1"}).data();
  partly.EditLft("leaf0").MarkUnread(Lid(0), Lid(63), Unread::kNoReply);
  Night(partly.Build());
  EXPECT_THAT(Night(WithHoles({"h2-0", "h2-1"})).out, testing::StartsWith("FAIL  since"));
  EXPECT_THAT(Night(WithHoles({"h2-1"})).out, testing::StartsWith("FAIL  since"));
}

TEST_F(Nights, AStateWithoutExtentsKeepsItsFindingsAndLimits) {
  Night(WithHoles({"h2-0"}));
  const std::string line = FindingOf("black-hole")["id"].get<std::string>() + " never known";
  const auto night = [&](const Fabric& fabric) {
    Night(WithHoles({"h2-0"}), Waive(line));
    nlohmann::json state = nlohmann::json::parse(ReadFile(history + "/latest/state.json"));
    state.erase("cables");
    for (const char* list : {"findings", "waiver_limits"}) {
      for (auto& item : state[list]) item.erase("extent");
    }
    WriteFile(history + "/latest/state.json", state.dump());
    return Night(fabric, Waive(line)).exit_code;
  };
  EXPECT_EQ(night(WithHoles({"h2-0"})), 0);
  EXPECT_EQ(Report()["waived"][0]["status"], "ongoing");
  EXPECT_EQ(night(WithHoles({"h2-0", "h2-1"})), 1);
  EXPECT_EQ(night(WithHoles({"h2-1"})), 1);
}

TEST_F(Nights, ALossStaysOpenUntilItIsRepairedOrWaivedForEver) {
  for (const char* name : {"leaf2", "spine1"}) healthy.NodeOf(name).ports.resize(8);
  healthy.Host("wide", "leaf2", 7, /*lmc=*/1).RouteShortestPaths();
  for (Port* end : {&healthy.PortOf("leaf0", 4), &healthy.PortOf("spine1", 1)}) {
    end->width = Width::k4x;
    end->speed = Speed::kHdr;
  }
  using Edit = void (*)(TestFabric&);
  const struct {
    const char* kind;
    int exit_code;
    Edit edit;
  } cases[] = {
      {"switch-lost", 1,
       [](TestFabric& n) { n.data = RemoveParts(n.Build(), {{n.Id("spine1")}}).fabric.data(); }},
      {"cable-lost", 0, [](TestFabric& n) { n.data.Disconnect(n.Ref("leaf0", 4)); }},
      {"cable-moved", 0,
       [](TestFabric& n) {
         n.data.Disconnect(n.Ref("leaf0", 4));
         n.Cable("leaf0", 4, "spine1", 7);
       }},
      {"link-slower", 0,
       [](TestFabric& n) {
         n.PortOf("leaf0", 4).width = n.PortOf("spine1", 1).width = Width::k2x;
       }},
      {"lmc-lowered", 1, [](TestFabric& n) { n.PortOf("wide", 1).lmc = 0; }}};
  for (const auto& [kind, exit_code, edit] : cases) {
    SCOPED_TRACE(kind);
    history = dir.Path(kind);
    TestFabric changed = healthy;
    edit(changed);
    const Fabric worse = changed.RouteShortestPaths().Build();
    Night(healthy.Build());
    const RunResult first = Night(worse);
    EXPECT_EQ(first.exit_code, exit_code);
    EXPECT_THAT(first.out, testing::HasSubstr(FindingOf(kind)["cause"].get<std::string>()));
    const std::string id = FindingOf(kind)["id"];
    EXPECT_EQ(std::ranges::count(Night(worse).out, '\n'), exit_code);
    EXPECT_EQ(Night(worse, {"--fail-on", "warning"}).exit_code, 1);
    EXPECT_EQ(StatusOf(kind), "ongoing");

    EXPECT_EQ(Night(healthy.Build()).out, "");
    EXPECT_EQ(StatusOf(kind), "fixed");

    Night(worse, Waive(id + " never on purpose"));
    EXPECT_EQ(Night(worse).exit_code, 0);
    EXPECT_EQ(StatusOf(kind), "");
    EXPECT_EQ(StatusOf("cable-lost"), "");
  }
}

TEST_F(Nights, ACableIsNeitherLostNorRepairedWhileItIsOutOfSight) {
  TestFabric pulled = healthy;
  pulled.data.Disconnect(pulled.Ref("leaf0", 4));
  TestFabric unread = pulled.RouteShortestPaths();
  unread.PortOf("leaf0", 4).peer_unread = Unread::kNoReply;
  const Fabric without_spine = RemoveParts(healthy.Build(), {{healthy.Id("spine1")}}).fabric;
  const std::pair<Fabric, const char*> nights[] = {{healthy.Build(), ""},
                                                   {unread.Build(), ""},
                                                   {pulled.Build(), "new"},
                                                   {unread.Build(), "ongoing, unconfirmed"},
                                                   {without_spine, "ongoing, unconfirmed"},
                                                   {pulled.Build(), "ongoing"},
                                                   {healthy.Build(), "fixed"}};
  for (const auto& [fabric, status] : nights) {
    Night(fabric);
    EXPECT_EQ(StatusOf("cable-lost"), status);
  }
}

TEST_F(Nights, HostsThatLoseTheirLidsFailEveryNight) {
  TestFabric stuck = healthy;
  stuck.PortOf("h1-0", 1).lid = Lid(0);
  stuck.PortOf("h1-0", 1).state = PortState::kInit;
  Night(healthy.Build());
  const RunResult run = Night(stuck.Build());
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(absl::StrContains(run.out, "10 host pairs no longer")) << run;
  EXPECT_EQ(Night(stuck.Build()).exit_code, 1);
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
  for (const char* state : {"{\"form", R"({"format":"ibaudit-run","version":2})",
                            R"({"format":"ibaudit-run","version":4294967297,)"
                            R"("time":"2026-01-01T00:00:00Z","findings":[],"absent":[]})"}) {
    WriteFile(history + "/latest/state.json", state);
    const RunResult run = Night(healthy.Build());
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_TRUE(absl::StrContains(run.err, "state.json: it ")) << run;
  }
}

}  // namespace
}  // namespace ibaudit::app
