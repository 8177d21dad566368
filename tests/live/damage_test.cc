// A routed fat tree of 128 hosts, damaged from ibsim's console.

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "tests/live/live_check.h"
#include "tests/support/full_count.h"
#include "tools/sim/paths.h"

namespace ibaudit::live {
namespace {

class LiveDamage : public testing::Test {
 protected:
  static constexpr int kHostPairs = 128 * 127;

  LiveCheck RouteAndCheck() const {
    lab.Route({"-R", "ftree"});
    LiveCheck check(lab);
    EXPECT_EQ(check.exit_code(), 0) << check;
    EXPECT_EQ(check.HostPairs("delivered"), kHostPairs);
    return check;
  }

  // `rate` is a percentage, and may be followed by an attribute ID.
  void LoseAtEverySwitch(const std::string& rate) const {
    std::vector<std::string> commands;
    for (const NodeId id : clean.fabric().switches()) {
      commands.push_back(
          absl::StrCat("Error \"", clean.fabric().node(id).description, "\" ", rate));
    }
    lab.Console(commands);
  }

  void ExpectAsClean(const LiveCheck& check) const {
    SCOPED_TRACE(check);
    EXPECT_EQ(check.exit_code(), 0);
    EXPECT_GT(check.report()["stats"]["retries"], 0) << "nothing was lost";
    EXPECT_EQ(check.report()["unicast"], clean.report()["unicast"]);
    EXPECT_EQ(check.report()["findings"], clean.report()["findings"]);
    ASSERT_EQ(check.fabric().counts(), clean.fabric().counts());
    for (const NodeId id : clean.fabric().switches()) {
      const Node& read = check.fabric().node(id);
      const Node& truth = clean.fabric().node(id);
      EXPECT_TRUE(read.ports == truth.ports && *read.lft == *truth.lft && *read.mft == *truth.mft)
          << truth.description;
    }
  }

  static void ExpectUnreadAndBlameless(const LiveCheck& check) {
    SCOPED_TRACE(check);
    EXPECT_EQ(check.exit_code(), 3);
    EXPECT_FALSE(check.Findings("unread").empty());
    EXPECT_TRUE(check.Findings("error").empty());
    EXPECT_TRUE(check.Findings("black-hole").empty());
    EXPECT_EQ(check.HostPairs("black_hole"), 0);
  }

  void ExpectDuplicate(const std::string& kind, const std::vector<std::string>& places) const {
    const LiveCheck check(lab);
    SCOPED_TRACE(check);
    EXPECT_EQ(check.exit_code(), 1);
    EXPECT_EQ(check.fabric().counts(), clean.fabric().counts());
    ASSERT_EQ(check.Findings(kind).size(), 1);
    for (const std::string& place : places) {
      EXPECT_TRUE(absl::StrContains(check.Findings(kind)[0].dump(), place)) << place;
    }
  }

  const Lab lab{LabNet("fat-tree:8")};
  const LiveCheck clean = RouteAndCheck();
};

TEST_F(LiveDamage, LossChangesNothing) {
  for (const char* rate : {"1", "5", "30 25"}) {
    SCOPED_TRACE(rate);
    LoseAtEverySwitch(rate);
    for (int run = 0; run < RunCount(2, 20); ++run) ExpectAsClean(LiveCheck(lab));
  }
}

TEST_F(LiveDamage, HeavyLossIsRightOrIncomplete) {
  LoseAtEverySwitch("30");
  for (int run = 0; run < RunCount(1, 20); ++run) {
    const LiveCheck check(lab);
    check.exit_code() == 0 ? ExpectAsClean(check) : ExpectUnreadAndBlameless(check);
  }
}

TEST_F(LiveDamage, AMuteLeafIsUnread) {
  lab.Console({R"(Error "leaf5-2" 100)"});
  const LiveCheck check(lab);
  ExpectUnreadAndBlameless(check);
  EXPECT_EQ(check.HostPairs("delivered"), 124 * 123);
  EXPECT_TRUE(absl::StrContains(nlohmann::json(check.Findings("unread")).dump(), "agg5-0"))
      << check;
}

TEST_F(LiveDamage, AnUnreadableTableIsUnread) {
  lab.Console({R"(Error "leaf5-2" 100 25)"});
  const LiveCheck check(lab);
  ExpectUnreadAndBlameless(check);
  EXPECT_EQ(check.HostPairs("unknown"), kHostPairs - 124 * 123);
  EXPECT_TRUE(absl::StrContains(nlohmann::json(check.Findings("unread")).dump(), "leaf5-2"));
}

TEST_F(LiveDamage, APulledUplinkIsBlamedAtBothEnds) {
  const Fabric& before = clean.fabric();
  const PortRef up{clean.Id("leaf3-1"), PortNum(6)};
  using PairsByPort = std::map<std::pair<std::string, int>, int>;
  PairsByPort expected;
  int broken = 0;
  for (const PortRef source : before.host_ports()) {
    for (const PortRef destination : before.host_ports()) {
      if (source == destination) continue;
      const auto route = sim::FollowRoute(before.data(), source, before.port(destination).lid);
      for (const PortRef exit : route.value()) {
        if (exit != up && exit != before.port(up).peer) continue;
        ++expected[{FormatGuid(before.node(exit.node).guid), exit.port.value}];
        ++broken;
      }
    }
  }
  ASSERT_EQ(expected.size(), 2);

  lab.Console({R"(Unlink "leaf3-1"[6])"});
  const LiveCheck check(lab);
  SCOPED_TRACE(check);
  EXPECT_EQ(check.exit_code(), 1);
  EXPECT_EQ(check.HostPairs("black_hole"), broken);
  EXPECT_EQ(check.HostPairs("delivered"), kHostPairs - broken);
  PairsByPort blamed;
  for (const nlohmann::json& error : check.Findings("error")) {
    EXPECT_EQ(error["kind"], "black-hole");
    blamed[{error["switch"], error["port"]}] += error["pairs"].get<int>();
  }
  EXPECT_EQ(blamed, expected);
}

TEST_F(LiveDamage, ADuplicateSwitchGuidIsFoundInBothPlaces) {
  const std::string guid = FormatGuid(clean.NodeNamed("leaf2-1").guid);
  lab.Console({R"(Guid "leaf6-3" )" + guid, R"(Guid "leaf6-3"[0] )" + guid});
  ExpectDuplicate("duplicate-guid", {"leaf2-1", "leaf6-3"});
}

TEST_F(LiveDamage, ADuplicateHostGuidIsFoundInBothPlaces) {
  const Node& original = clean.NodeNamed("h2-1-0");
  lab.Console({R"(Guid "h6-3-2" )" + FormatGuid(original.guid),
               R"(Guid "h6-3-2"[1] )" + FormatGuid(original.ports[1].guid)});
  ExpectDuplicate("duplicate-guid", {"h2-1-0", "leaf2-1", "h6-3-2", "leaf6-3"});
}

TEST_F(LiveDamage, ADuplicateLidIsFoundInBothPlaces) {
  lab.Console(
      {absl::StrCat(R"(Baselid "h6-3-2"[1] )", clean.NodeNamed("h2-1-0").ports[1].lid.value)});
  ExpectDuplicate("duplicate-lid", {"h2-1-0", "h6-3-2"});
}

TEST(LiveChain, WhatLiesPastTheHopLimitIsUnread) {
  const Lab lab(LabNet("chain:70"));
  // From the middle, OpenSM reaches both ends.
  lab.Route({}, {.env = {{"SIM_HOST", "h35"}}});
  const LiveCheck check(lab);
  SCOPED_TRACE(check);
  EXPECT_EQ(check.exit_code(), 3);
  EXPECT_EQ(check.fabric().counts().switches, 63);
  EXPECT_TRUE(check.Findings("error").empty());
  EXPECT_TRUE(absl::StrContains(nlohmann::json(check.Findings("unread")).dump(), "63 hops"));
}

}  // namespace
}  // namespace ibaudit::live
