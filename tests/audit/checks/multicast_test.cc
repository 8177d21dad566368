#include "audit/checks/multicast.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/checks/audit.h"
#include "audit/core/kinds.h"
#include "audit/routing/multicast/rings.h"
#include "tests/support/findings.h"
#include "tests/support/naive_flood.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::audit::checks {
namespace {

constexpr int kMlid = 0xC001;

// A tree s0 - s1 - s2 in a ring of three, with each switch's host as a member.
TestFabric RingWithTree(int mlid = kMlid,
                        TestFabric net = TestFabric::Ring(3).RouteShortestPaths()) {
  return net.Multicast("s0", mlid, {1, 2})
      .Multicast("s1", mlid, {1, 2, 3})
      .Multicast("s2", mlid, {1, 3});
}

void NameAllMembers(TestFabric& net) {
  auto& members = net.data.groups[Lid(kMlid)].members.emplace();
  for (const char* host : {"h0", "h1", "h2"}) members.push_back({net.PortOf(host, 1).guid});
}

Finding MulticastFinding(const TestFabric& net, absl::string_view kind) {
  return OnlyFinding(Audit(net.Build()).findings, kind);
}

TEST(Multicast, ASoundTreeHasNoFinding) {
  const AuditResult result = Audit(RingWithTree().Build());
  EXPECT_TRUE(result.multicast == MulticastSummary{.groups = 1});
  EXPECT_EQ(Judge(result.findings, {}, Severity::kWarning), Verdict::kPass);
}

TEST(Multicast, ARingOfMasksIsALoop) {
  TestFabric net = RingWithTree().Multicast("s2", kMlid, {2}).Multicast("s0", kMlid, {3});
  const Finding loop = MulticastFinding(net, kinds::kMulticastLoop);
  EXPECT_EQ(loop.severity, Severity::kError);
  EXPECT_EQ(loop.cycle.size(), 3);
}

TEST(Multicast, ASecondWayToAMemberIsADuplicate) {
  TestFabric net = RingWithTree().Multicast("s0", kMlid, {3});
  net.EditMft("s2").Remove(Lid(kMlid), PortNum(3));
  EXPECT_EQ(MulticastFinding(net, kinds::kMulticastDuplicate).severity, Severity::kWarning);
}

TEST(Multicast, ALoopbackPlugGivesTheOnlyReceiverASecondCopy) {
  TestFabric net;
  net.Switch("s").Host("receiver", "s", 1).Host("sender", "s", 2).Cable("s", 3, "s", 3);
  net.RouteShortestPaths().Multicast("s", kMlid, {1, 3});
  net.data.groups[Lid(kMlid)].members = {
      {{net.PortOf("receiver", 1).guid}, {net.PortOf("sender", 1).guid, /*join_state=*/4}}};
  EXPECT_EQ(Audit(net.Build()).multicast.with_duplicates, 1);
}

TEST(Multicast, ASplitIsAnErrorOnlyIfTheSaNamedTheMembers) {
  TestFabric net = RingWithTree();
  net.EditMft("s1").Remove(Lid(kMlid), PortNum(2));
  const Finding split = MulticastFinding(net, kinds::kMulticastBlackHole);
  EXPECT_EQ(split.message, "members of group 0xc001 are not reached: s1 port 2 is not in the mask");
  EXPECT_EQ(split.destinations, "h2");
  EXPECT_EQ(split.severity, Severity::kWarning);
  EXPECT_EQ(Judge(Audit(net.Build()).findings), Verdict::kIncomplete);
  NameAllMembers(net);
  EXPECT_EQ(MulticastFinding(net, kinds::kMulticastBlackHole).severity, Severity::kError);
}

TEST(Multicast, ANamedMemberMissingFromItsMaskIsAnError) {
  TestFabric net = RingWithTree();
  net.EditMft("s1").Remove(Lid(kMlid), PortNum(1));
  EXPECT_EQ(Judge(Audit(net.Build()).findings), Verdict::kPass);
  NameAllMembers(net);
  EXPECT_EQ(MulticastFinding(net, kinds::kMulticastBlackHole).destinations, "h1");
}

TEST(Multicast, OneBadPortIsOneFindingForAllGroups) {
  TestFabric net = RingWithTree(kMlid + 1, RingWithTree());
  net.Multicast("s0", kMlid, {4}).Multicast("s0", kMlid + 1, {4});
  EXPECT_EQ(MulticastFinding(net, kinds::kMulticastDeadEnd).lids,
            (std::vector{Lid(kMlid), Lid(kMlid + 1)}));
}

TEST(Multicast, BehindAnUnreadMaskNothingIsBlamed) {
  TestFabric net = RingWithTree();
  NameAllMembers(net);
  net.EditMft("s1").MarkUnread(Lid(kMlid), Lid(kMlid), Unread::kNoReply);
  const AuditResult result = Audit(net.Build());
  EXPECT_TRUE(result.multicast ==
              (MulticastSummary{.groups = 1, .unknown = 1, .with_named_members = 1}));
  EXPECT_EQ(Judge(result.findings), Verdict::kIncomplete);
}

TEST(Multicast, MembersThatWereAskedForInVainLeaveItIncomplete) {
  TestFabric net = RingWithTree();
  net.data.groups[Lid(kMlid)].members_unread = Unread::kNoReply;
  const AuditResult result = Audit(net.Build(), {.check_members = true});
  EXPECT_EQ(Judge(result.findings), Verdict::kIncomplete);
  EXPECT_TRUE(result.wanted.empty());
}

TEST(Multicast, MembersAreWantedOnlyOnRequest) {
  const Fabric fabric = RingWithTree().Build();
  EXPECT_TRUE(Audit(fabric).wanted.empty());
  EXPECT_EQ(Audit(fabric, {.check_members = true}).wanted.group_members, std::vector{Lid(kMlid)});
}

TEST(Multicast, MasksStandInWhereTheSaNamesNobodyInTheFabric) {
  using Members = std::vector<MulticastGroup::Member>;
  for (const Members& members : {Members(), Members{{Guid(0xABCDEF)}}}) {
    TestFabric net = RingWithTree().Multicast("s2", kMlid, {2}).Multicast("s0", kMlid, {3});
    net.data.groups[Lid(kMlid)].members = members;
    const AuditResult result = Audit(net.Build(), {.check_members = true});
    EXPECT_EQ(result.multicast.with_loop, 1);
    EXPECT_THAT(
        result.coverage.not_checked,
        testing::Contains("members of 1 multicast group: the SA names none in this fabric"));
  }
}

TEST(Multicast, OnlyASplitRestsOnTheMasksOfOtherSwitches) {
  TestFabric net = RingWithTree();
  NameAllMembers(net);
  TestFabric split = net;
  net.EditMft("s1").Remove(Lid(kMlid), PortNum(1));
  EXPECT_EQ(MulticastFinding(net, kinds::kMulticastBlackHole).evidence.mft_blocks,
            (std::vector<BlockRef>{{net.Id("s1"), 0}}));
  split.EditMft("s1").Remove(Lid(kMlid), PortNum(2));
  const ReadList evidence = MulticastFinding(split, kinds::kMulticastBlackHole).evidence;
  EXPECT_EQ(std::set(evidence.mft_blocks.begin(), evidence.mft_blocks.end()).size(), 3);
}

TEST(Multicast, AStrayBitLeavesAFewWaysIntoItsRing) {
  TestFabric net = TestFabric::LeafSpine(6, 2, 1);
  net.Multicast("spine0", kMlid, {1, 2, 3, 4, 5, 6});
  for (int leaf = 0; leaf < 5; ++leaf) net.Multicast(absl::StrCat("leaf", leaf), kMlid, {1, 2});
  net.Multicast("leaf5", kMlid, {1});
  const auto ways_in = [&] {
    const routing::SwitchGraph graph(net.Build());
    const routing::GroupGraph group(graph, Lid(kMlid), routing::ListGroups(graph).at(Lid(kMlid)));
    std::vector<std::string> names;
    for (const int stop : routing::FirstStopsAmongRings(group)) {
      names.push_back(
          stop == routing::GroupGraph::kNoStop ? "" : graph.node(group.stops[stop].at).description);
    }
    return std::multiset(names.begin(), names.end());
  };
  EXPECT_TRUE(ways_in().empty());
  net.Multicast("leaf0", kMlid, {3}).Multicast("leaf1", kMlid, {3});
  EXPECT_EQ(ways_in(), (std::multiset<std::string>{"", "leaf0", "leaf1", "spine0", "spine0",
                                                   "spine0", "spine0", "spine1"}));
}

// Damaged trees seldom have many components, or rings that are no loop. Random bits do.
TestFabric WithRandomMasks(uint64_t seed) {
  std::mt19937_64 random(seed);
  TestFabric net = seed % 2 == 0 ? TestFabric::LeafSpine(4, 2, 1) : TestFabric::LeafSpine(3, 3, 2);
  const uint64_t percent = 35 + random() % 50;
  std::vector<MulticastGroup::Member> members;
  for (const Node& node : std::vector(net.data.nodes)) {
    if (!node.is_switch()) {
      members.push_back({node.ports[1].guid, static_cast<uint8_t>(random() % 2 == 0 ? 1 : 4)});
      continue;
    }
    net.Multicast(node.description, kMlid, {});
    for (int port = 1; port <= node.port_count(); ++port) {
      if (random() % 100 < percent) net.Multicast(node.description, kMlid, {port});
    }
  }
  if (seed % 3 != 0) net.data.groups[Lid(kMlid)].members = members;
  if (seed % 7 == 0) net.PortOf("h1-0", 1).state = PortState::kInit;
  if (seed % 5 == 0) net.PortOf("spine1", 1).info_unread = Unread::kNoReply;
  return net;
}

TEST(Multicast, RandomMasksGetTheVerdictsOfANaiveFlood) {
  int duplicates = 0;
  int all_reached = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const Fabric fabric = WithRandomMasks(seed).Build();
    const MulticastSummary summary = FollowTrees(routing::SwitchGraph(fabric)).summary;
    ASSERT_TRUE(summary == FloodAllNaively(fabric).summary) << "seed " << seed;
    duplicates += summary.with_duplicates;
    all_reached += summary.with_unreached_members + summary.unknown == 0;
  }
  EXPECT_GT(duplicates, 0);
  EXPECT_GT(all_reached, 0);
}

}  // namespace
}  // namespace ibaudit::audit::checks
