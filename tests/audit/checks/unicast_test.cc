#include <gtest/gtest.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "audit/change/what_if.h"
#include "audit/checks/audit.h"
#include "audit/core/kinds.h"
#include "tests/support/findings.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::audit::checks {
namespace {

// Hosts are on ports 1 and 2 of each leaf, and every route between leaves uses spine0.
TestFabric RoutedLeaves() { return TestFabric::LeafSpine(3, 2, 2).RouteShortestPaths(); }

Finding UnicastFinding(const TestFabric& net, absl::string_view kind) {
  return OnlyFinding(Audit(net.Build()).findings, kind);
}

TEST(Unicast, SoundTablesPass) {
  const AuditResult result = Audit(RoutedLeaves().Build());
  EXPECT_EQ(Judge(result.findings), Verdict::kPass);
  EXPECT_EQ(result.unicast.hop_histogram, (std::map<int, uint64_t>{{2, 6}, {4, 24}}));
}

TEST(Unicast, MissingEntriesOfOneSwitchAreOneCause) {
  TestFabric net = RoutedLeaves().Entry("spine0", "h2-0", 255).Entry("spine0", "h2-1", 255);
  const Finding hole = UnicastFinding(net, kinds::kBlackHole);
  EXPECT_EQ(hole.message, "spine0 has no entry for h2-0 (LID 10) and 1 more LID");
  EXPECT_EQ(hole.pairs, 8);
  EXPECT_EQ(hole.sources, "h[0-1]-[0-1]");
  EXPECT_EQ(hole.destinations, "h2-[0-1]");
  EXPECT_EQ(hole.suspects.at(0).shortest_path_port, PortNum(3));
}

TEST(Unicast, ALoopBlamesTheEntryThatLeadsAway) {
  TestFabric net = RoutedLeaves().Entry("leaf2", "h2-0", 3);
  const Finding loop = UnicastFinding(net, kinds::kForwardingLoop);
  EXPECT_EQ(loop.places.at(0).name, "leaf2");
  ASSERT_EQ(loop.suspects.size(), 1);
  EXPECT_EQ(loop.suspects[0].shortest_path_port, PortNum(1));
  EXPECT_EQ(loop.cycle.size(), 2);
  EXPECT_EQ(loop.pairs, 5);
  EXPECT_EQ(loop.sources, "h[0-1]-[0-1], h2-1");
}

TEST(Unicast, APacketHandedBackToItsSourceIsMisdelivered) {
  TestFabric net = RoutedLeaves().Entry("leaf0", "h2-0", 1);
  const Finding wrong = UnicastFinding(net, kinds::kMisdelivery);
  EXPECT_EQ(wrong.message, "leaf0 port 1 hands h0-0 the packets for h2-0 (LID 10)");
  EXPECT_EQ(wrong.pairs, 2);
}

TEST(Unicast, AHostLinkInInitIsOneCauseForBothDirections) {
  TestFabric net = RoutedLeaves();
  net.PortOf("h1-0", 1).state = PortState::kInit;
  const Finding hole = UnicastFinding(net, kinds::kBlackHole);
  EXPECT_EQ(hole.pairs, 10);
  EXPECT_EQ(hole.places.at(0).name, "leaf1");
}

TEST(Unicast, ARouteOutOfAPortWithoutAPeerNamesItsState) {
  TestFabric net = RoutedLeaves().Entry("leaf0", "h2-0", 2);
  net.data.Disconnect(net.Ref("leaf0", 2));
  EXPECT_EQ(UnicastFinding(net, kinds::kBlackHole).message,
            "leaf0 port 2 is down, yet is the route to h2-0 (LID 10)");
  net.PortOf("leaf0", 2).state = PortState::kInit;
  EXPECT_EQ(UnicastFinding(net, kinds::kBlackHole).message,
            "leaf0 port 2 is not Active, yet is the route to h2-0 (LID 10)");
}

TEST(Unicast, SeverityFollowsTheEndsOfThePairs) {
  TestFabric net = RoutedLeaves().Entry("spine1", "spine0", 255);
  EXPECT_EQ(UnicastFinding(net, kinds::kUnroutedSwitchPairs).severity, Severity::kNote);
  net.Entry("spine1", "h0-0", 255);
  EXPECT_EQ(UnicastFinding(net, kinds::kBlackHole).severity, Severity::kWarning);
}

TEST(Unicast, AnUnreadEntryIsNoBlackHole) {
  TestFabric net = RoutedLeaves();
  net.EditLft("spine0").MarkUnread(net.LidOf("h2-0"), net.LidOf("h2-0"), Unread::kNoReply);
  const AuditResult result = Audit(net.Build());
  EXPECT_EQ(result.unicast.host_pairs[routing::Outcome::kUnknown], 4);
  EXPECT_EQ(Judge(result.findings), Verdict::kIncomplete);
}

TEST(Unicast, EntriesForALidWithoutAnOwnerAreANote) {
  TestFabric net = RoutedLeaves();
  net.data.Disconnect(net.Ref("h2-1", 1));
  EXPECT_EQ(UnicastFinding(net, kinds::kOwnerlessEntries).lids, std::vector{net.LidOf("h2-1")});
}

TEST(Unicast, ADeadPortNamesOnlyTheHostsThatLoseTraffic) {
  // Only leaf0's packets for h2-0 go through spine1, whose entries for all of leaf2 are as dead.
  TestFabric net = RoutedLeaves().Entry("leaf0", "h2-0", 4);
  net.data.Disconnect(net.Ref("spine1", 3));
  const Finding hole = Audit(net.Build()).findings.at(0);
  EXPECT_EQ(hole.message, "spine1 port 3 is down, yet is the route to h2-0 (LID 10)");
  EXPECT_EQ(hole.destinations, "h2-0");
}

TEST(Unicast, SharpNodesCountAsTheirSwitches) {
  TestFabric net =
      TestFabric::LeafSpine(3, 2, 2).AggregationNode("spine0").AggregationNode("spine1");
  net.NodeOf("spine1-sharp").device_id = 0;
  net.NodeOf("spine1-sharp").description = "Mellanox Technologies Aggregation Node";
  net.RouteShortestPaths()
      .Entry("spine0", "spine1-sharp", 255)
      .Entry("spine1", "spine0-sharp", 255);
  const AuditResult result = Audit(net.Build(), {.expected_hosts = 6});
  EXPECT_EQ(Judge(result.findings, {}, Severity::kWarning), Verdict::kPass);
  EXPECT_EQ(result.unicast.host_pairs.total(), 30);
  EXPECT_EQ(result.unicast.switch_pairs[routing::Outcome::kBlackHole], 4);
  EXPECT_EQ(Judge(Audit(net.Build(), {.expected_hosts = 7}).findings), Verdict::kFail);

  const Finding hole = UnicastFinding(net.Entry("leaf0", "spine1-sharp", 255), kinds::kBlackHole);
  EXPECT_EQ(hole.severity, Severity::kWarning);
  EXPECT_EQ(hole.message, "leaf0 has no entry for spine1 SHARP node (LID 13)");
}

TEST(Unicast, WhatHasNoPathUpAndThenDownIsOneNote) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  net.data.Disconnect(net.Ref("leaf2", 4));
  net.RouteShortestPaths().Entry("leaf2", "spine1", 255);
  net.Entry("spine1", "h2-0", 255).Entry("spine1", "h2-1", 255);
  EXPECT_EQ(Judge(Audit(net.Build()).findings, {}, Severity::kWarning), Verdict::kPass);
  EXPECT_EQ(UnicastFinding(net, kinds::kUnroutedSwitchPairs).host_switch_pairs, 4);

  // The same entry is a fault once a host's packet needs it.
  EXPECT_EQ(UnicastFinding(net.Entry("leaf0", "h2-0", 4), kinds::kBlackHole).pairs, 2);
}

// As a sweep finds it: the node and the hosts behind it are not there, and its cables are down.
Fabric WithoutNode(const TestFabric& net, const std::string& name) {
  return change::RemoveParts(net.Build(), {change::Part{net.Id(name)}}).fabric;
}

TEST(Unicast, ADeadSwitchIsCutOff) {
  const TestFabric net = RoutedLeaves();
  const std::vector<Finding> findings = Audit(WithoutNode(net, "leaf2")).findings;
  const Finding leaf = OnlyFinding(findings, kinds::kCutOff);
  EXPECT_EQ(leaf.severity, Severity::kError);
  EXPECT_EQ(leaf.lids, (std::vector{net.LidOf("leaf2"), net.LidOf("h2-0"), net.LidOf("h2-1")}));
  EXPECT_EQ(leaf.places.size(), 2);
  EXPECT_EQ(FindingsOfKind(findings, kinds::kOwnerlessEntries).size(), 0);
  // No host's route crosses spine1.
  EXPECT_EQ(OnlyFinding(Audit(WithoutNode(net, "spine1")).findings, kinds::kCutOff).places.size(),
            3);

  TestFabric two;
  two.Switch("a").Switch("b").Cable("a", 3, "b", 3);
  two.Host("h1", "a", 1).Host("h2", "a", 2).Host("h3", "b", 1).RouteShortestPaths();
  EXPECT_EQ(OnlyFinding(Audit(WithoutNode(two, "b")).findings, kinds::kCutOff).message,
            "a part of the fabric is gone: 2 LIDs are still routed to a port 3, which is down");
}

TEST(Unicast, AnLmcRangeThatLeavesByTwoDownPortsWasBehindASwitch) {
  TestFabric net;
  net.Switch("a").Switch("b").Cable("a", 3, "b", 3).Cable("a", 4, "b", 4);
  net.Host("h1", "a", 1, /*lmc=*/2).Host("h2", "a", 2, 2).Host("h3", "b", 1, 2);
  net.RouteShortestPaths().Entry("a", "h3", 4);
  EXPECT_EQ(Judge(Audit(WithoutNode(net, "b")).findings), Verdict::kFail);
}

TEST(Unicast, ARebootedSwitchDoesNotHideThatMoreIsGoneBehindIt) {
  TestFabric net;
  net.Switch("a").Switch("b").Switch("c").Cable("a", 3, "b", 3).Cable("b", 4, "c", 4);
  net.Host("h1", "a", 1).Host("h2", "a", 2);
  const auto verdict = [](TestFabric copy, bool c_dies) {
    copy.RouteShortestPaths().EditLft("b") = Lft(Lid(0));
    copy.PortOf("b", 0).lid = Lid(0);
    copy.PortOf("a", 3).state = copy.PortOf("b", 3).state = PortState::kInit;
    return Judge(Audit(c_dies ? WithoutNode(copy, "c") : copy.Build()).findings);
  };
  EXPECT_EQ(verdict(net, false), Verdict::kPass);
  EXPECT_EQ(verdict(net.Host("h3", "c", 1), true), Verdict::kIncomplete);
}

TEST(Unicast, ADeadLeafIsCutOffThoughOneNeighbourHadACableForEachOfItsLids) {
  TestFabric net;
  net.Switch("a").Switch("b").Switch("c").Cable("a", 2, "b", 2).Cable("a", 3, "c", 3);
  net.Cable("b", 4, "c", 4).Cable("b", 5, "c", 5);
  net.Host("h1", "a", 1).Host("h2", "b", 1).Host("h3", "c", 1);
  net.RouteShortestPaths().Entry("b", "h3", 5);
  EXPECT_EQ(Judge(Audit(WithoutNode(net, "c")).findings), Verdict::kFail);
}

TEST(Unicast, ADeadSwitchIsCutOffThoughOneNeighbourSentItOnlyItsOwnLid) {
  TestFabric net;
  net.Switch("x").Switch("a").Switch("b").Switch("c").Switch("hub").Host("h1", "hub", 7);
  net.Host("h2", "hub", 8).Cable("x", 1, "a", 2).Cable("x", 2, "b", 2).Cable("x", 3, "c", 2);
  net.Cable("hub", 1, "a", 1).Cable("hub", 2, "b", 1).Cable("hub", 3, "c", 1);
  net.RouteShortestPaths().Entry("a", "b", 2).Entry("b", "a", 2);
  EXPECT_EQ(OnlyFinding(Audit(WithoutNode(net, "x")).findings, kinds::kCutOff).places.size(), 3);
}

TEST(Unicast, ADownPortThatCarriesALiveLidHadNoHost) {
  TestFabric net;
  net.Switch("x").Switch("a").Switch("b").Switch("y").Host("h1", "a", 7, /*lmc=*/1);
  net.Host("h2", "a", 8, 1).Cable("x", 1, "a", 1).Cable("x", 2, "b", 1);
  net.Cable("y", 1, "a", 2).Cable("y", 2, "b", 2).RouteShortestPaths();
  EXPECT_EQ(OnlyFinding(Audit(WithoutNode(net, "x")).findings, kinds::kCutOff).places.size(), 2);
}

TEST(Unicast, TracesThatFitBothADeadSwitchAndAHostBehindADeadCableAreUndecided) {
  TestFabric net;
  net.Switch("a").Switch("b").Switch("x").Host("h1", "a", 7).Host("h2", "a", 8);
  net.Cable("a", 1, "b", 1).Cable("a", 2, "x", 1).Cable("b", 2, "x", 2).RouteShortestPaths();
  // Only a's port carries more than x's own LID.
  TestFabric dead_switch = net;
  EXPECT_EQ(Judge(Audit(WithoutNode(dead_switch.Entry("a", "b", 2), "x")).findings),
            Verdict::kIncomplete);

  // x's end of the cable carries only the LID of the host that is off.
  net.Entry("x", "a", 2).Entry("x", "h1", 2);
  net.data.Disconnect(net.Ref("a", 2));
  net.data.Disconnect(net.Ref("h2", 1));
  EXPECT_EQ(Judge(Audit(net.Build()).findings), Verdict::kIncomplete);
}

TEST(Unicast, ADeadCableToASilentSwitchCutsNothingOff) {
  TestFabric net;
  net.Switch("a").Switch("b").Cable("a", 3, "b", 3).Cable("a", 4, "b", 4);
  net.Host("h1", "a", 1).Host("h2", "a", 2).Host("h3", "b", 1).Host("h4", "b", 2);
  net.Host("h5", "b", 5).RouteShortestPaths().Entry("a", "b", 4).Entry("a", "h3", 4);
  FabricData data = WithoutNode(net, "b").data();
  data.port(net.Ref("a", 4)).peer_unread = Unread::kNoReply;
  EXPECT_EQ(Judge(Audit(Fabric(data)).findings), Verdict::kIncomplete);
}

TEST(Unicast, TheLidOfARebootedSwitchIsNotCutOffWherePortStatesAreMissing) {
  TestFabric net;
  net.Switch("a").Switch("b").Switch("stub").Host("h1", "a", 1).Host("h2", "a", 2);
  net.Cable("a", 3, "b", 3).Cable("a", 4, "stub", 4).Cable("a", 5, "stub", 5);
  net.RouteShortestPaths().EditLft("b") = Lft(Lid(0));
  net.PortOf("b", 0).lid = Lid(0);
  net.data.Disconnect(net.Ref("stub", 4));
  EXPECT_EQ(FindingsOfKind(Audit(net.Build()).findings, kinds::kCutOff).size(), 0);
}

TEST(Unicast, ASpineWhoseLeavesAreAllDeadDoesNotPass) {
  TestFabric net = TestFabric::LeafSpine(1, 1, 2).AggregationNode("spine0");
  EXPECT_EQ(Judge(Audit(WithoutNode(net.RouteShortestPaths(), "leaf0")).findings), Verdict::kFail);
}

TEST(Unicast, AHostThatIsOffIsNoSecondSwitchBesideOtherOutages) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  net.RouteShortestPaths().data.Disconnect(net.Ref("h2-0", 1));
  EXPECT_EQ(OnlyFinding(Audit(WithoutNode(net, "spine0")).findings, kinds::kCutOff).lids,
            std::vector{net.LidOf("spine0")});
  // Its routes meet both cables.
  net.data.Disconnect(net.Ref("leaf0", 3));
  net.data.Disconnect(net.Ref("leaf2", 3));
  EXPECT_EQ(FindingsOfKind(Audit(net.Build()).findings, kinds::kCutOff).size(), 0);
}

TEST(Unicast, NothingIsCutOffWhereACutLeavesNoHostInSight) {
  TestFabric net;
  net.Switch("a").Host("h1", "a", 1, /*lmc=*/1).Host("h2", "a", 2, 1).RouteShortestPaths();
  net.data.Disconnect(net.Ref("h1", 1));
  net.data.Disconnect(net.Ref("h2", 1));
  net.PortOf("a", 2).peer_unread = Unread::kNotInInput;
  EXPECT_EQ(Judge(Audit(net.Build()).findings), Verdict::kIncomplete);
}

TEST(Unicast, HostsThatAreOffAreNotCutOff) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2).Switch("edge").AggregationNode("leaf0");
  net.NodeOf("leaf1").ports.emplace_back();
  net.Cable("edge", 8, "leaf1", 5).Host("a", "edge", 1, /*lmc=*/2).Host("b", "edge", 2, 2);
  net.RouteShortestPaths();
  for (const char* host : {"h2-0", "h2-1", "a"}) net.data.Disconnect(net.Ref(host, 1));
  EXPECT_EQ(Judge(Audit(net.Build()).findings, {}, Severity::kWarning), Verdict::kPass);
  // Their LIDs now also meet a dead cable.
  net.data.Disconnect(net.Ref("leaf0", 3));
  EXPECT_EQ(FindingsOfKind(Audit(net.Build()).findings, kinds::kCutOff).size(), 0);
}

TEST(Unicast, WhatMayLieBehindAnUnreadPortIsNotCutOff) {
  FabricData data = WithoutNode(RoutedLeaves(), "leaf2").data();
  data.port({Fabric(data).switches()[0], PortNum(3)}).peer_unread = Unread::kNoReply;
  EXPECT_EQ(Judge(Audit(Fabric(data)).findings), Verdict::kIncomplete);
}

TEST(Unicast, ALoopForALidWithoutAnOwnerIsAWarning) {
  TestFabric net = RoutedLeaves().Entry("leaf2", "h2-1", 3);
  net.data.Disconnect(net.Ref("h2-1", 1));
  const Finding loop = UnicastFinding(net, kinds::kForwardingLoop);
  EXPECT_EQ(loop.severity, Severity::kWarning);
  EXPECT_EQ(loop.lids, std::vector{net.LidOf("h2-1")});
  EXPECT_EQ(loop.cycle.size(), 2);
}

TEST(Unicast, IdsOutliveNewLids) {
  const auto id_with_lid = [](int lid) {
    TestFabric net = TestFabric::LeafSpine(3, 2, 2).LooseHost("spare");
    net.PortOf("h2-0", 1).lid = Lid(lid);
    return UnicastFinding(net.RouteShortestPaths().Entry("leaf2", "h2-0", 3),
                          kinds::kForwardingLoop)
        .id;
  };
  EXPECT_EQ(id_with_lid(10), id_with_lid(12));
}

TEST(Unicast, OneMoreFindingCarriesThePairsPastTheLimit) {
  constexpr int kLeaves = 11;
  constexpr int kHosts = 100;
  TestFabric net = TestFabric::LeafSpine(kLeaves, 1, kHosts).RouteShortestPaths();
  for (int leaf = 0; leaf < kLeaves; ++leaf) {
    Lft& lft = net.EditLft(absl::StrCat("leaf", leaf));
    for (int host = 0; host < kHosts; ++host) {
      lft.Set(net.LidOf(absl::StrCat("h", leaf, "-", host)), PortNum((host + 1) % kHosts + 1));
    }
  }
  const std::vector<Finding> wrong =
      FindingsOfKind(Audit(net.Build()).findings, kinds::kMisdelivery);
  ASSERT_EQ(wrong.size(), kMaxFindingsOfAKind + 1);
  EXPECT_EQ(wrong.back().pairs, 100 * (kLeaves * kHosts - 1));
}

}  // namespace
}  // namespace ibaudit::audit::checks
