#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "audit/checks/audit.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "tests/support/findings.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::audit::checks {
namespace {

constexpr int kLaneRingSize = 5;

// Shortest paths on a ring of five close one cycle in each direction.
TestFabric LaneRing() {
  TestFabric net = TestFabric::Ring(kLaneRingSize).RouteShortestPaths();
  net.data.managers = {{{net.PortOf("h0", 1).guid, SubnetManager::State::kMaster}}};
  return net;
}

// Traffic from h0 gets SL 1, which cuts both cycles.
void GiveCuttingSls(TestFabric& net) {
  for (int source = 0; source < kLaneRingSize; ++source) {
    net.data.path_sls[net.PortOf(absl::StrCat("h", source), 1).guid] =
        std::make_shared<PathSls>(std::vector<uint8_t>(64, source == 0 ? 1 : 0));
  }
}

void GiveMap(Node& node, SlToVl map) {
  auto table = std::make_shared<SlToVlTable>();
  for (int in = 0; in <= node.port_count(); ++in) {
    for (int out = 1; out <= node.port_count(); ++out) (*table)[{PortNum(in), PortNum(out)}] = map;
  }
  node.sl_to_vl = table;
}

void GiveAllMaps(TestFabric& net, SlToVl map) {
  for (Node& node : net.data.nodes) GiveMap(node, map);
}

Verdict VerdictOnLanes(const TestFabric& net, const AuditOptions& options = {}) {
  return Judge(Audit(net.Build(), options).findings);
}

TEST(Lanes, WithoutSlsACycleIsOnlyACandidate) {
  const AuditResult result = Audit(LaneRing().Build());
  const std::vector<Finding> loops = FindingsOfKind(result.findings, kinds::kCreditLoop);
  ASSERT_EQ(loops.size(), 2);
  EXPECT_EQ(loops[0].severity, Severity::kWarning);
  EXPECT_EQ(loops[0].cycle.size(), kLaneRingSize);
  EXPECT_EQ(Judge(result.findings), Verdict::kIncomplete);
  // Only the two hosts that are two links away close a turn.
  ASSERT_EQ(result.wanted.paths.size(), kLaneRingSize);
  EXPECT_EQ(result.wanted.paths[0].destinations.size(), 2);
}

TEST(Lanes, WithoutMapsOnlyPortsThatMayMapKeepSlsApart) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  for (const auto& [capabilities, verdict] :
       {std::pair(0x48, Verdict::kPass), std::pair(0x08, Verdict::kFail)}) {
    for (Node& node : net.data.nodes) node.ports[0].capability_mask = capabilities;
    EXPECT_EQ(VerdictOnLanes(net), verdict);
  }
}

TEST(Lanes, WithNoSmNothingIsWanted) {
  TestFabric net = LaneRing();
  net.data.managers->clear();
  EXPECT_TRUE(Audit(net.Build()).wanted.empty());
}

TEST(Lanes, WithoutACycleNothingIsWanted) {
  TestFabric net = LaneRing();
  net.data.Disconnect(net.Ref("s0", 2));
  EXPECT_TRUE(Audit(net.RouteShortestPaths().Build()).wanted.empty());
}

TEST(Lanes, OneSlMakesTheCycleAnErrorOnItsLane) {
  TestFabric net = LaneRing();
  GiveAllMaps(net, {0, 0, 0, 2});
  const Finding loop =
      FindingsOfKind(Audit(net.Build(), {.sl = 3}).findings, kinds::kCreditLoop).at(0);
  EXPECT_EQ(loop.severity, Severity::kError);
  EXPECT_EQ(loop.cycle.at(0).vl, 2);
}

TEST(Lanes, SlsBreakACycleOnlyIfTheMapsKeepThemApart) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  EXPECT_FALSE(Audit(net.Build()).wanted.turns.empty());
  GiveAllMaps(net, {0, 1});
  EXPECT_TRUE(Audit(net.Build()).lanes_break_cycle);
  EXPECT_EQ(VerdictOnLanes(net), Verdict::kPass);
  GiveAllMaps(net, {0, 0});
  EXPECT_EQ(VerdictOnLanes(net), Verdict::kFail);
}

TEST(Lanes, OneUnreadMapOrSlLeavesItUndecided) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  GiveAllMaps(net, {0, 1});
  TestFabric without_map = net;
  without_map.NodeOf("s2").sl_to_vl = nullptr;
  EXPECT_EQ(VerdictOnLanes(without_map), Verdict::kIncomplete);
  net.data.path_sls.erase(net.PortOf("h0", 1).guid);
  EXPECT_EQ(VerdictOnLanes(net), Verdict::kIncomplete);
}

TEST(Lanes, MulticastClosesACycleOnTheSlOfItsGroup) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  GiveAllMaps(net, {0, 1, 2});
  net.Multicast("s0", 0xC000, {1, 2})
      .Multicast("s1", 0xC000, {2, 3})
      .Multicast("s2", 0xC000, {1, 3});
  EXPECT_EQ(Audit(net.Build()).wanted.group_sls, std::vector{Lid(0xC000)});
  net.data.groups[Lid(0xC000)].sl = 2;
  EXPECT_TRUE(FindingsOfKind(Audit(net.Build()).findings, kinds::kCreditLoop).empty());
  net.data.groups[Lid(0xC000)].sl = 0;
  EXPECT_EQ(OnlyFinding(Audit(net.Build()).findings, kinds::kCreditLoop).scope, Scope::kMulticast);
}

TEST(Lanes, OnlyAnSlInUseCanBeDropped) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  GiveAllMaps(net, {0, 1, kDropVl});
  EXPECT_EQ(VerdictOnLanes(net, {.check_lanes = true}), Verdict::kPass);
  GiveMap(net.NodeOf("s1"), {0, kDropVl});
  const Finding drop =
      OnlyFinding(Audit(net.Build(), {.check_lanes = true}).findings, kinds::kLaneDrop);
  EXPECT_EQ(drop.message,
            "traffic on SL 1 is mapped to VL 15, which drops it, at s1 port 1 and 1 more port");
}

TEST(Lanes, MapsThatAreThereAreHeldToSl0AndTheSlsKnownInUse) {
  TestFabric net = TestFabric::LeafSpine(2, 2, 1).RouteShortestPaths();
  GiveAllMaps(net, {0, kDropVl});
  EXPECT_EQ(VerdictOnLanes(net), Verdict::kPass);
  EXPECT_EQ(VerdictOnLanes(net, {.sl = 1}), Verdict::kFail);
  GiveMap(net.NodeOf("spine1"), {kDropVl});  // which no host's route crosses
  EXPECT_EQ(VerdictOnLanes(net), Verdict::kPass);

  TestFabric with_path = net;
  with_path.data.path_sls[net.PortOf("h0-0", 1).guid] =
      std::make_shared<PathSls>(std::vector<uint8_t>(64, 1));
  EXPECT_EQ(VerdictOnLanes(with_path), Verdict::kFail);

  GiveMap(net.NodeOf("spine0"), {kDropVl});
  EXPECT_EQ(OnlyFinding(Audit(net.Build()).findings, kinds::kUnread).message,
            "SL 0 is dropped at spine0 port 1 and 1 more port, and the SLs in use are unknown");
  EXPECT_EQ(VerdictOnLanes(net, {.sl = 0}), Verdict::kFail);
}

TEST(Lanes, ASampleIsATurnInUseAndMustBeAnswered) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 1).RouteShortestPaths();
  const auto turn = [&](const char* node, int in, int out) {
    return Turn{net.Id(node), PortNum(in), PortNum(out)};
  };
  EXPECT_THAT(routing::SampleTurns(routing::SwitchGraph(net.Build())),
              testing::UnorderedElementsAre(turn("spine0", 1, 2), turn("leaf0", 1, 2),
                                            turn("leaf1", 1, 2)));
  net.NodeOf("spine0").sl_to_vl = std::make_shared<SlToVlTable>();
  EXPECT_EQ(VerdictOnLanes(net), Verdict::kIncomplete);
}

TEST(Lanes, APassThatRestsOnPathSlsSaysSo) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  GiveAllMaps(net, {0, 1});
  EXPECT_EQ(OnlyFinding(Audit(net.Build()).findings, kinds::kNeedsPathSls).severity,
            Severity::kWarning);

  // Maps that move a packet to another lane for the rest of its way need no SL.
  for (int at = 0; at < kLaneRingSize; ++at) {
    Node& node = net.NodeOf(absl::StrCat("s", at));
    SlToVlTable table = *node.sl_to_vl;
    for (auto& [turn, map] : table) map.fill(turn.first == PortNum(1) ? 0 : 1);
    node.sl_to_vl = std::make_shared<SlToVlTable>(table);
  }
  EXPECT_EQ(Judge(Audit(net.Build()).findings, {}, Severity::kWarning), Verdict::kPass);
}

TEST(Lanes, WithSamplesAndNoSmTheMapsOfACycleAreReadForLater) {
  TestFabric net = LaneRing();
  net.data.managers->clear();
  GiveMap(net.NodeOf("s0"), {});
  EXPECT_FALSE(Audit(net.Build()).wanted.turns.empty());
}

TEST(Lanes, AHostsOwnLaneMustBeOperational) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  GiveAllMaps(net, {0, 1});
  net.PortOf("h0", 1).operational_vls = 1;
  const Finding drop =
      OnlyFinding(Audit(net.Build(), {.check_lanes = true}).findings, kinds::kLaneDrop);
  EXPECT_EQ(drop.places.at(0).name, "h0");
}

TEST(Lanes, SlsAreWantedOnlyWhereAMapDropsSome) {
  TestFabric net = LaneRing();
  net.data.Disconnect(net.Ref("s0", 2));
  net.RouteShortestPaths();
  GiveAllMaps(net, {});
  EXPECT_TRUE(Audit(net.Build(), {.check_lanes = true}).wanted.empty());
  GiveMap(net.NodeOf("s3"), {0, kDropVl});
  const AuditResult result = Audit(net.Build(), {.check_lanes = true});
  EXPECT_FALSE(result.wanted.paths.empty());
  EXPECT_EQ(Judge(result.findings), Verdict::kIncomplete);
}

TEST(Lanes, TheMapsThatWereReadAreEvidenceForALoop) {
  TestFabric net = LaneRing();
  const auto turns = [&] {
    return FindingsOfKind(Audit(net.Build(), {.sl = 0}).findings, kinds::kCreditLoop)
        .at(0)
        .evidence.turns;
  };
  EXPECT_TRUE(turns().empty());
  GiveAllMaps(net, {});
  // Each step's flow crosses three switches.
  EXPECT_EQ(turns().size(), 3 * kLaneRingSize);
}

TEST(Lanes, DropsAreNotJudgedWithoutTheMaps) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 1).RouteShortestPaths();
  const auto audit = [&] { return Audit(net.Build(), {.sl = 0, .check_lanes = true}); };
  EXPECT_EQ(std::ranges::count(audit().coverage.not_checked, "SL-to-VL drops (--lanes)"), 1);
  GiveAllMaps(net, {});
  EXPECT_EQ(std::ranges::count(audit().coverage.not_checked, "SL-to-VL drops (--lanes)"), 0);
  net.NodeOf("spine0").sl_to_vl = nullptr;
  EXPECT_EQ(OnlyFinding(audit().findings, kinds::kUnread).message,
            "some SL2VL tables in use could not be read");
  // Ports with one lane that do not claim to map have no table to read.
  for (Port& port : net.NodeOf("spine0").ports) port.operational_vls = 1;
  EXPECT_EQ(Judge(audit().findings), Verdict::kPass);
}

TEST(Lanes, TheSlOfAGroupCanBeDropped) {
  TestFabric net = LaneRing();
  GiveCuttingSls(net);
  GiveAllMaps(net, {0, 1, 2});
  GiveMap(net.NodeOf("s1"), {0, 1, kDropVl});
  net.Multicast("s0", 0xC000, {1, 2}).Multicast("s1", 0xC000, {1, 3});
  net.data.groups[Lid(0xC000)].sl = 2;
  EXPECT_EQ(
      OnlyFinding(Audit(net.Build(), {.check_lanes = true}).findings, kinds::kLaneDrop).message,
      "traffic on SL 2 is mapped to VL 15, which drops it, at s1 port 1 and 1 more port");
}

// Sixty switches with `hosts` each, that send everything one way round.
Fabric OneWayRing(int hosts) {
  constexpr int kSwitches = 60;
  const auto name = [](int at) { return absl::StrCat("s", at % kSwitches); };
  TestFabric net;
  for (int at = 0; at < kSwitches; ++at) net.Switch(name(at), hosts + 2);
  for (int at = 0; at < kSwitches; ++at) {
    net.Cable(name(at), hosts + 1, name(at + 1), hosts + 2);
    for (int port = 1; port <= hosts; ++port)
      net.Host(absl::StrCat("h", at, "-", port), name(at), port);
  }
  const Lid top(kSwitches * (hosts + 1));
  for (int at = 0; at < kSwitches; ++at) {
    Node& node = net.NodeOf(name(at));
    Lft lft(top);
    for (Lid lid(1); lid <= top; ++lid.value) lft.Set(lid, PortNum(hosts + 1));
    lft.Set(node.ports[0].lid, PortNum(0));
    for (int port = 1; port <= hosts; ++port)
      lft.Set(net.data.port(*node.ports[port].peer).lid, PortNum(port));
    node.lft = std::make_shared<Lft>(lft);
  }
  net.data.managers = {{{net.PortOf("h0-1", 1).guid, SubnetManager::State::kMaster}}};
  return net.Build();
}

TEST(Exhaustion, ACycleWithMorePathsThanAnSaCouldGiveStaysUndecided) {
  EXPECT_EQ(Audit(OneWayRing(2)).wanted.paths.size(), 120);
  const AuditResult result = Audit(OneWayRing(250));
  EXPECT_TRUE(result.wanted.paths.empty());
  EXPECT_TRUE(OnlyFinding(result.findings, kinds::kCreditLoop).undecided);
}

}  // namespace
}  // namespace ibaudit::audit::checks
