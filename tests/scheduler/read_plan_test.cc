// Reads that follow a sweep, and the partial sweep of one route.

#include <gtest/gtest.h>

#include <utility>

#include "audit/credit/lane_maps.h"
#include "tests/scheduler/sweep_rig.h"
#include "tools/sim/paths.h"
#include "tools/sim/table_editor.h"

namespace ibaudit {
namespace {

constexpr Lid kFirstGroup(0xC000);

// A script that makes the edit once a first sweep of `truth` is over.
SimScript AfterTheSweep(const Fabric& truth, std::function<void(FabricData&)> edit) {
  SweepRig rehearsal(truth);
  rehearsal.Sweep();
  return {.changes = {{rehearsal.simulator->stats().smps, std::move(edit)}}};
}

ReadPlan AllPaths(const Fabric& fabric) {
  ReadPlan plan;
  for (const PortRef source : fabric.host_ports()) {
    PathQuery& query = plan.paths.emplace_back(PathQuery{source});
    for (const PortRef other : fabric.host_ports()) {
      if (other != source) query.destinations.push_back(fabric.port(other).lid);
    }
  }
  return plan;
}

TEST(ReadPlan, SeesWhatChangedAndSharesTheRest) {
  const Fabric truth = BuildSimFabric("fat-tree:4,groups=1").value();
  const NodeId same = Named(truth, "leaf1-0");
  const NodeId edited = Named(truth, "leaf2-0");
  SweepRig rig(truth, AfterTheSweep(truth, [&](FabricData& data) {
                 Lft longer(Lid(200));
                 longer.Set(Lid(190), PortNum(3));
                 data.node(edited).lft = std::make_shared<Lft>(longer);
                 TableEditor(data).mft(edited).Remove(kFirstGroup, PortNum(1));
                 data.port({edited, PortNum(2)}).state = PortState::kArmed;
               }));
  const Fabric first = rig.Sweep();
  const Fabric second = rig.Read(first, {.lft_blocks = {{same, 0}, {edited, 0}, {same, 700}},
                                         .mft_blocks = {{same, 0}, {edited, 0}, {same, 511}},
                                         .ports = {{edited, PortNum(2)}}});
  EXPECT_EQ(Portrait(first), Portrait(truth));
  EXPECT_EQ(Portrait(second), Portrait(rig.truth()));
  EXPECT_EQ(second.node(same).lft, first.node(same).lft);
  EXPECT_EQ(second.node(same).mft, first.node(same).mft);
}

TEST(ReadPlan, ASecondReadThatFailsOrFindsAnotherSwitchIsUnread) {
  const Fabric truth = BuildSimFabric("chain:4,groups=1").value();
  const NodeId near = Named(truth, "sw1");
  const NodeId asked = Named(truth, "sw2");
  const PortRef cable = *truth.port({near, PortNum(2)}).peer;
  ASSERT_EQ(cable.node, asked);
  for (const Unread why : {Unread::kNoReply, Unread::kChanged}) {
    SweepRig rig(truth, AfterTheSweep(truth, [&](FabricData& data) {
                   data.Disconnect(cable);
                   if (why == Unread::kNoReply) return;
                   data.Connect({near, PortNum(2)}, {Named(truth, "sw3"), PortNum(2)});
                 }));
    const Fabric fabric = rig.Read(
        rig.Sweep(), {.lft_blocks = {{asked, 0}}, .mft_blocks = {{asked, 0}}, .ports = {cable}});
    EXPECT_EQ(fabric.node(asked).lft->unread(), why);
    EXPECT_EQ(fabric.node(asked).mft->unread(), why);
    EXPECT_EQ(fabric.port(cable).info_unread, why);
  }
}

TEST(ReadPlan, ReadsTheTurnsOfSwitchesAndHosts) {
  FabricData data = BuildSimFabric("ring:3").value().data();
  const Fabric healthy(data);
  const Turn through{Named(healthy, "sw1"), PortNum(3), PortNum(2)};
  const Turn from_host{healthy.host_ports()[1].node, PortNum(0), PortNum(1)};
  const SlToVl lanes = {1, 15, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7};
  for (const Turn& turn : {through, from_host}) {
    data.node(turn.node).sl_to_vl =
        std::make_shared<SlToVlTable>(SlToVlTable{{{turn.in, turn.out}, lanes}});
  }
  SweepRig rig{Fabric(data)};
  Fabric fabric = rig.Read(rig.Sweep(), {.turns = {through, from_host}});
  fabric = rig.Read(fabric, {.turns = {{through.node, PortNum(1), PortNum(2)}}});
  EXPECT_EQ(fabric.node(through.node).sl_to_vl->size(), 2U);
  for (const Turn& turn : {through, from_host}) {
    EXPECT_EQ(fabric.node(turn.node).sl_to_vl->at({turn.in, turn.out}), lanes);
  }
}

TEST(ReadPlan, TheAuditAndTheReaderAgreeOnWhichPortsHaveNoMap) {
  const Fabric ring = BuildSimFabric("ring:3").value();
  const Turn turn{Named(ring, "sw1"), PortNum(3), PortNum(2)};
  constexpr SlToVl kReal = {kDropVl};
  const struct {
    const char* port;
    uint32_t capabilities;
    uint8_t lanes;
    Unread port0;
    bool has_map;
  } cases[] = {{"one lane and no claim", kSimExtendedSpeeds, 1, Unread::kNo, false},
               {"one lane and a claim", kSimSlMapping, 1, Unread::kNo, true},
               {"several lanes and no claim", kSimExtendedSpeeds, 8, Unread::kNo, true},
               {"one lane and an unread claim", kSimSlMapping, 1, Unread::kNoReply, true}};
  for (const auto& [port, capabilities, lanes, port0, has_map] : cases) {
    FabricData data = ring.data();
    Node& node = data.node(turn.node);
    node.ports[0].capability_mask = capabilities;
    node.ports[0].info_unread = port0;
    node.port(turn.out).operational_vls = lanes;
    node.sl_to_vl = std::make_shared<SlToVlTable>(SlToVlTable{{{turn.in, turn.out}, kReal}});
    SweepRig rig{Fabric(data)};
    const Fabric swept = rig.Sweep();

    LaneMaps maps(swept);
    maps.Find(turn);
    ReadPlan wanted;
    maps.AddMissingTo(wanted);
    EXPECT_EQ(wanted.empty(), !has_map) << port;
    const Fabric read = rig.Read(swept, {.turns = {turn}});
    EXPECT_EQ(LaneMaps(read).Find(turn), has_map ? kReal : SlToVl{}) << port;
  }
}

TEST(ReadPlan, MapsThatNeverComeAreUnreadAndNotAbsent) {
  const Fabric ring = BuildSimFabric("ring:3").value();
  const Turn turn{Named(ring, "sw1"), PortNum(3), PortNum(2)};
  SweepRig rig(ring, {.mutes = {{turn.node, SimAttribute::kSlToVl}}});
  const Fabric fabric = rig.Read(rig.Sweep(), {.turns = {turn}});
  ASSERT_TRUE(fabric.has_sl_to_vl());
  EXPECT_TRUE(fabric.node(turn.node).sl_to_vl->empty());
}

TEST(ReadPlan, PathSlsTakeOneQueryASourceOrWithoutRmppOneAPair) {
  for (const auto& [spec, queries] :
       {std::pair("ring:6,dateline", 6U), std::pair("ring:6,dateline,rmpp=no", 31U)}) {
    SweepRig rig(spec);
    const ReadPlan plan = AllPaths(rig.truth());
    const Fabric fabric = rig.Read(rig.Sweep(), plan);
    int on_sl_1 = 0;
    for (const PathQuery& query : plan.paths) {
      const Guid source = fabric.port(query.source).guid;
      const auto real = rig.truth().data().path_sls.find(source);
      for (const Lid lid : query.destinations) {
        const bool crosses =
            real != rig.truth().data().path_sls.end() && real->second->Entry(lid) == 1;
        EXPECT_EQ(fabric.data().path_sls.at(source)->Entry(lid), crosses ? 1 : 0);
        on_sl_1 += crosses ? 1 : 0;
      }
    }
    EXPECT_GT(on_sl_1, 0);
    EXPECT_NEAR(rig.sweeper.stats().sa_queries, queries, queries > 6 ? 1 : 0);
  }
}

TEST(ReadPlan, KeepsToTheLimitOfQueriesAndAsksNoAbsentSa) {
  SweepRig limited("ring:6", {.sa = {.max_queries = 4}});
  const ReadPlan plan = AllPaths(limited.truth());
  const Fabric fabric = limited.Read(limited.Read(limited.Sweep(), plan), plan);
  EXPECT_EQ(limited.simulator->stats().sa_queries, 4U);
  EXPECT_EQ(fabric.data().path_sls.size(), 4U);

  SweepRig absent("ring:6,sms=0");
  EXPECT_TRUE(absent.Read(absent.Sweep(), plan).data().path_sls.empty());
  EXPECT_EQ(absent.simulator->stats().sa_queries, 0U);
}

TEST(ReadPlan, MembersNeedTheRightKey) {
  const ReadPlan plan{.group_sls = {kFirstGroup}, .group_members = {kFirstGroup}};
  for (const char* rmpp : {"yes", "no"}) {
    SweepRig rig(std::string("fat-tree:4,groups=1,members=9,rmpp=") + rmpp, {.sa = {.key = 1}});
    EXPECT_EQ(rig.Read(rig.Sweep(), plan).data().groups, rig.truth().data().groups) << rmpp;
  }
  const std::map<std::optional<uint64_t>, Unread> outcomes = {
      {std::nullopt, Unread::kNo}, {0, Unread::kRefused}, {2, Unread::kNoReply}};
  for (const auto& [key, why] : outcomes) {
    SweepRig rig("fat-tree:4,groups=1", {.sa = {.key = key}});
    const MulticastGroup group = rig.Read(rig.Sweep(), plan).data().groups.at(kFirstGroup);
    EXPECT_EQ(group, (MulticastGroup{.sl = 0, .members_unread = why}));
    EXPECT_LT(rig.seconds(), 15);
  }
}

TEST(ReadPlan, AListOfGroupsThatIsCutOrMissingIsRemarkedOn) {
  const auto sweep = [](const char* spec) {
    return SweepRig(spec).Sweep({.sa_groups = true}).data();
  };
  const FabricData whole = sweep("fat-tree:4,groups=5");
  EXPECT_EQ(whole.groups.size(), 5U);
  EXPECT_TRUE(whole.remarks.empty());
  EXPECT_EQ(sweep("fat-tree:4,groups=5,rmpp=no").remarks.at(0).kind, Remark::Kind::kNote);
  EXPECT_EQ(sweep("fat-tree:4,groups=5,sms=0").remarks.at(0).kind, Remark::Kind::kUnread);
}

TEST(ReadPlan, ABrokenSaChannelLeavesItsPartUnread) {
  SweepRig rig("ring:6,groups=1", {.sa = {.key = 1}});
  rig.sa_channel = absl::UnavailableError("no agent");
  ReadPlan plan = AllPaths(rig.truth());
  plan.group_members = {kFirstGroup};
  const FabricData data = rig.Read(rig.Sweep(), plan).data();
  EXPECT_TRUE(data.path_sls.empty());
  EXPECT_EQ(data.groups.at(kFirstGroup).members_unread, Unread::kNoReply);
  EXPECT_EQ(data.remarks.at(0).text, "could not ask the SA: no agent");
}

TEST(ReadPlan, TheGraceAfterAStopIsBounded) {
  const Fabric ring = BuildSimFabric("ring:3").value();
  const NodeId mute = Named(ring, "sw1");
  bool stop = false;
  SweepRig rig(ring, {.mutes = {{mute, SimAttribute::kLft}}}, "",
               {.interrupted = [&] { return stop; }});
  const Fabric fabric = rig.Sweep();
  stop = true;
  const double before = rig.seconds();
  rig.Read(fabric, {.lft_blocks = {{mute, 0}}});
  EXPECT_NEAR(rig.seconds() - before, 2.5, 0.6);
}

// The GUIDs and exits along the route from the owner of one LID to another.
std::vector<std::pair<Guid, PortNum>> HopsBetween(const Fabric& fabric, Lid from, Lid to) {
  std::vector<std::pair<Guid, PortNum>> hops;
  const std::vector<PortRef> route =
      FollowRoute(fabric.data(), fabric.Owners(from).at(0), to).value();
  hops.reserve(route.size());
  for (const PortRef exit : route) hops.emplace_back(fabric.node(exit.node).guid, exit.port);
  return hops;
}

TEST(RouteScope, ReadsOneRouteBothWaysAndLittleElse) {
  SweepRig rig("fat-tree:8");
  const Fabric& truth = rig.truth();
  const Lid a = truth.port(truth.host_ports()[40]).lid;
  const Lid b = truth.port(truth.host_ports()[100]).lid;
  const Fabric fabric = rig.Sweep({.route = RouteScope{a, b, {}, /*both_ways=*/true}});
  EXPECT_EQ(HopsBetween(fabric, a, b), HopsBetween(truth, a, b));
  EXPECT_EQ(HopsBetween(fabric, b, a), HopsBetween(truth, b, a));
  EXPECT_LT(rig.simulator->stats().smps, 130U);
  EXPECT_EQ(fabric.node(fabric.switches()[0]).lft->unread(), Unread::kNotAsked);
}

TEST(RouteScope, FindsAnEndThatNoTableLeadsTo) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  FabricData data = Servable(net, "h0-0").data();
  const Lid lost = net.LidOf("h2-1");
  TableEditor(data).lft(net.Id("leaf0")).Set(lost, kNoRoute);
  SweepRig rig{Fabric(data)};
  const std::vector<PortNum> neighbour = {PortNum(1), PortNum(2)};
  const Fabric fabric = rig.Sweep({.route = RouteScope{lost, neighbour}});
  EXPECT_EQ(fabric.counts(), rig.truth().counts());
  EXPECT_EQ(HopsBetween(fabric, lost, net.LidOf("h0-1")).size(), 3U);
}

TEST(RouteScope, FollowsAMulticastTree) {
  SweepRig rig("fat-tree:4,groups=1");
  const Fabric& truth = rig.truth();
  const Lid a = truth.port(truth.host_ports()[5]).lid;
  const Fabric fabric = rig.Sweep({.route = RouteScope{a, a, kFirstGroup}});
  EXPECT_EQ(fabric.counts().cas, 16);
  for (const NodeId id : truth.switches()) {
    const PortSet ports = truth.node(id).mft->Ports(kFirstGroup);
    if (ports.empty()) continue;
    const Node& node = fabric.node(fabric.FindNode(truth.node(id).guid).value());
    EXPECT_EQ(node.mft->Ports(kFirstGroup), ports);
  }
}

}  // namespace
}  // namespace ibaudit
