#include <gtest/gtest.h>

#include "audit/audit.h"
#include "audit/kinds.h"
#include "tests/support/findings.h"
#include "tests/support/test_fabric.h"

namespace ibaudit {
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
  EXPECT_EQ(Judge(result.findings, Severity::kWarning), Verdict::kPass);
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

TEST(Multicast, ASplitIsAnErrorOnlyIfTheSaNamedTheMembers) {
  TestFabric net = RingWithTree();
  net.EditMft("s1").Remove(Lid(kMlid), PortNum(2));
  const Finding split = MulticastFinding(net, kinds::kMulticastBlackHole);
  EXPECT_EQ(split.message, "members of group 0xc001 are not reached: s1 port 2 is not in the mask");
  EXPECT_EQ(split.destinations, "h2");
  EXPECT_EQ(split.severity, Severity::kWarning);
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
    EXPECT_EQ(result.not_checked.back(),
              "members of 1 multicast group: the SA names none in this fabric");
  }
}

}  // namespace
}  // namespace ibaudit
