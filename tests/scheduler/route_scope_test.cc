// The partial sweep of one route.

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "tests/scheduler/sweep_rig.h"
#include "tools/sim/paths.h"
#include "tools/sim/table_editor.h"

namespace ibaudit::scheduler {
namespace {

// The GUIDs and exits along the route from the owner of one LID to another.
std::vector<std::pair<Guid, PortNum>> HopsBetween(const Fabric& fabric, Lid from, Lid to) {
  std::vector<std::pair<Guid, PortNum>> hops;
  const std::vector<PortRef> route =
      sim::FollowRoute(fabric.data(), fabric.Owners(from).at(0), to).value();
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
  sim::TableEditor(data).lft(net.Id("leaf0")).Set(lost, kNoRoute);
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

TEST(RouteScope, ADirectedRouteEndsWhereItCannotGoOn) {
  // By the wrong port of the local host, port 0, a port that is not there, an empty one, a host.
  const std::pair<std::vector<int>, size_t> nodes_read[] = {
      {{2}, 2}, {{1, 0}, 2}, {{1, 4}, 2}, {{1, 3, 1}, 2}, {{1, 2, 1, 1}, 4}};
  for (const auto& [exits, nodes] : nodes_read) {
    const std::vector<PortNum> path(exits.begin(), exits.end());
    SweepRig rig("chain:3");
    EXPECT_EQ(rig.Sweep({.route = RouteScope{path, path}}).nodes().size(), nodes) << exits.back();
  }
}

TEST(RouteScope, AnEndThatIsNotThereOrALidThatIsNoGroupReadsNoTable) {
  const std::vector<PortNum> nowhere = {PortNum(2)};
  const std::vector<PortNum> first_switch = {PortNum(1)};
  for (const RouteScope& route :
       {RouteScope{nowhere, first_switch}, RouteScope{first_switch, nowhere},
        RouteScope{first_switch, first_switch, Lid(5)}}) {
    const Fabric fabric = SweepRig("chain:3,groups=1").Sweep({.route = route});
    ASSERT_EQ(fabric.counts().switches, 1);
    const Node& node = fabric.node(fabric.switches()[0]);
    EXPECT_FALSE(node.lft->Lookup(Lid(1)).has_value());
    EXPECT_TRUE(!node.mft || !node.mft->IsRead(kFirstGroup));
  }
}

TEST(RouteScope, ATreeIsUnreadAtASwitchThatHidesItsTableSizes) {
  const Fabric truth = sim::BuildSimFabric("chain:3,groups=1").value();
  SweepRig rig(truth, {.mutes = {{Named(truth, "sw1"), sim::SimAttribute::kSwitchInfo}}});
  const std::vector<PortNum> first_switch = {PortNum(1)};
  const Fabric fabric = rig.Sweep({.route = RouteScope{first_switch, first_switch, kFirstGroup}});
  EXPECT_TRUE(fabric.node(Named(fabric, "sw0")).mft->IsRead(kFirstGroup));
  EXPECT_EQ(fabric.node(Named(fabric, "sw1")).mft->unread(), Unread::kNoReply);
  EXPECT_EQ(fabric.counts().switches, 2);
}

}  // namespace
}  // namespace ibaudit::scheduler
