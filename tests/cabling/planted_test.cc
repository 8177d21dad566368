// Changes planted in a tree of 1,024 hosts must be reported exactly, whatever names it has.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cabling/match/match.h"
#include "cabling/read/load_plan.h"
#include "formats/write/writers.h"
#include "tests/support/full_count.h"
#include "tools/sim/spec.h"

namespace ibaudit::cabling {
namespace {

enum class Naming { kGuids, kAll, kHostsOnly, kAnchorOnly };

// A kind, and the devices that the finding is about.
using Cause = std::pair<std::string, std::set<std::string>>;

Cause CauseOf(const CablingFault& fault) {
  Cause cause{fault.finding.kind, {fault.names.begin(), fault.names.end()}};
  for (const auto* cables : {&fault.planned, &fault.found}) {
    for (const NamedCable& cable : *cables) {
      if (fault.names.empty()) cause.second.insert({cable.from.device, cable.to.device});
    }
  }
  return cause;
}

// fat-tree:16, with spare ports on every node.
FabricData RoomyTree() {
  FabricData data = sim::BuildSimFabric("fat-tree:16").value().data();
  for (Node& node : data.nodes) {
    node.lft = nullptr;
    node.mft = nullptr;
    node.ports.resize(node.is_switch() ? 21 : 3);
  }
  return data;
}

// Changes are independent: no node takes part in two.
class Planter {
 public:
  Planter(const FabricData& tree, Naming naming, NodeId anchor, int seed)
      : data(tree), naming_(naming), random_(seed), used_({anchor, Peer(UplinkOf(anchor)).node}) {
    for (size_t i = 0; i < tree.nodes.size(); ++i) {
      (tree.nodes[i].is_switch() ? switches_ : hosts_).push_back(NodeId(i));
    }
  }

  void Plant(int kind) {
    // Without names, nothing tells one host from another.
    if (naming_ == Naming::kAnchorOnly && kind >= 10) kind -= 10;
    while (!TryToPlant(kind)) continue;
  }
  static constexpr int kKinds = 15;

  Fabric Build() {
    std::vector<NodeId> moved(data.nodes.size());
    FabricData kept;
    for (size_t i = 0; i < data.nodes.size(); ++i) {
      Node& node = data.nodes[i];
      if (std::ranges::none_of(node.ports,
                               [](const Port& port) { return port.peer.has_value(); })) {
        continue;
      }
      if (naming_ == Naming::kAnchorOnly || (node.is_switch() && naming_ == Naming::kHostsOnly)) {
        node.description = "Quantum Mellanox Technologies";
      }
      moved[i] = NodeId(kept.nodes.size());
      kept.nodes.push_back(node);
    }
    for (Node& node : kept.nodes) {
      for (Port& port : node.ports) {
        if (port.peer) port.peer->node = moved[port.peer->node.value];
      }
    }
    return Fabric(std::move(kept));
  }

  FabricData data;
  std::vector<Cause> planted;

 private:
  PortRef UplinkOf(NodeId host) const { return {host, PortNum(1)}; }
  PortRef Peer(PortRef end) const { return *data.port(end).peer; }
  NodeId AnyOf(const std::vector<NodeId>& nodes) { return nodes[random_() % nodes.size()]; }
  PortRef Spare(NodeId node, int nth = 0) const { return {node, PortNum(17 + nth)}; }
  PortRef CabledPort(const std::vector<NodeId>& nodes, bool to_switch) {
    while (true) {
      const NodeId node = AnyOf(nodes);
      const PortRef end{node, PortNum(1 + random_() % data.node(node).port_count())};
      if (data.port(end).peer && data.node(Peer(end).node).is_switch() == to_switch) return end;
    }
  }
  void Join(PortRef a, PortRef b) {
    data.Disconnect(a);
    data.Disconnect(b);
    data.Connect(a, b);
  }
  std::vector<NodeId> WithNeighbours(NodeId node) const {
    std::vector<NodeId> nodes = {node};
    for (const Port& port : data.node(node).ports) {
      if (port.peer) nodes.push_back(port.peer->node);
    }
    return nodes;
  }

  // Takes `nodes` if all are free, and expects a finding about the first `named` of them.
  bool Claim(const std::string& kind, const std::vector<NodeId>& nodes, size_t named = 99) {
    if (std::ranges::any_of(nodes, [&](NodeId node) { return used_.contains(node); })) return false;
    used_.insert(nodes.begin(), nodes.end());
    planted.push_back({kind, {}});
    for (size_t i = 0; i < std::min(named, nodes.size()); ++i) {
      planted.back().second.insert(data.node(nodes[i]).description);
    }
    return true;
  }

  NodeId AddStranger(NodeType type) {
    const Guid guid(0xabc0000000000000 + data.nodes.size());
    const std::string name = absl::StrCat("stranger", data.nodes.size());
    const bool unnamed = naming_ == Naming::kAnchorOnly ||
                         (type == NodeType::kSwitch && naming_ == Naming::kHostsOnly);
    planted.back().second = {unnamed ? absl::StrCat("0x", absl::Hex(guid.value)) : name};
    return data.AddNode(type, guid, type == NodeType::kSwitch ? 20 : 1, name);
  }

  bool Swap(PortRef a, PortRef b) {
    const PortRef far_a = Peer(a);
    const PortRef far_b = Peer(b);
    if (std::set({a, b, far_a, far_b}).size() < 4 ||
        !Claim("swapped-cables", {a.node, b.node, far_a.node, far_b.node})) {
      return false;
    }
    Join(a, far_b);
    Join(b, far_a);
    return true;
  }

  bool Move(PortRef kept, PortRef to, const std::string& kind = "wrong-cable") {
    if (kept.node == to.node || !Claim(kind, {kept.node, Peer(kept).node, to.node})) return false;
    Join(kept, to);
    return true;
  }

  bool Remove(NodeId node) {
    const std::vector<NodeId> nodes = WithNeighbours(node);
    if (!Claim("missing-node", nodes, 1)) return false;
    for (int port = 1; port <= data.node(node).port_count(); ++port) {
      data.Disconnect({node, PortNum(port)});
    }
    return true;
  }

  bool Degrade(PortRef end, bool width) {
    if (!Claim(width ? "wrong-width" : "wrong-speed", {end.node, Peer(end).node})) return false;
    for (const PortRef ref : {end, Peer(end)}) {
      if (width) data.port(ref).width = Width::k1x;
      if (!width) data.port(ref).speed = Speed::kSdr;
    }
    return true;
  }

  bool TryToPlant(int kind) {
    const PortRef trunk = CabledPort(switches_, true);
    const PortRef host = CabledPort(hosts_, true);
    const NodeId other = AnyOf(switches_);
    switch (kind) {
      case 0:
        return Swap(trunk,
                    CabledPort(random_() % 2 == 0 ? switches_ : std::vector{trunk.node}, true));
      case 1:
        return Move(trunk, Spare(random_() % 2 == 0 ? other : Peer(trunk).node));
      case 2:
        if (!Claim("missing-cable", {trunk.node, Peer(trunk).node})) return false;
        data.Disconnect(trunk);
        return true;
      case 3:
        if (!Claim("extra-cable", {trunk.node, other})) return false;
        Join(Spare(trunk.node), Spare(other, 1));
        return true;
      case 4:
        return Remove(host.node);
      case 5:
        return Remove(trunk.node);
      case 6: {
        if (!Claim("extra-node", {trunk.node, other})) return false;
        const bool is_switch = random_() % 2 == 0;
        const NodeId added = AddStranger(is_switch ? NodeType::kSwitch : NodeType::kCa);
        Join({added, PortNum(1)}, Spare(trunk.node));
        if (is_switch) Join({added, PortNum(2)}, Spare(other, 1));
        return true;
      }
      case 7:
      case 8:
        return Degrade(random_() % 2 == 0 ? trunk : host, kind == 7);
      case 9:
        return Move(Peer(host), {host.node, PortNum(2)}, "wrong-host-port");
      case 10:
        return Swap(host, CabledPort(hosts_, true));
      case 11:
        return Swap(Peer(host), CabledPort({Peer(host).node}, random_() % 2 == 0));
      case 12:
        return Move(host, Spare(random_() % 2 == 0 ? other : Peer(host).node));
      case 13:
        return Replace(naming_ != Naming::kHostsOnly && random_() % 2 == 0 ? trunk.node
                                                                           : host.node);
      default:
        return SplitLeaf(host, Peer(CabledPort(hosts_, true)).node);
    }
  }

  bool Replace(NodeId id) {
    if (!Claim("replaced-node", WithNeighbours(id), 1)) return false;
    Node& node = data.node(id);
    node.guid.value += 0x5000000000;
    for (Port& port : node.ports) port.guid = Guid();
    if (naming_ != Naming::kGuids) node.description = absl::StrCat("spare", id.value);
    return true;
  }

  bool SplitLeaf(PortRef host, NodeId to) {
    const NodeId leaf = Peer(host).node;
    const PortRef mate = Peer(CabledPort({leaf}, false));
    if (mate == host || to == leaf || !Claim("split-leaf", {host.node, mate.node, leaf, to})) {
      return false;
    }
    Join(host, Spare(to));
    Join(mate, Spare(to, 1));
    return true;
  }

  Naming naming_;
  std::mt19937 random_;
  std::set<NodeId> used_;
  std::vector<NodeId> switches_;
  std::vector<NodeId> hosts_;
};

class PlantedChanges : public testing::TestWithParam<Naming> {};

TEST_P(PlantedChanges, AreReportedExactly) {
  const Naming naming = GetParam();
  const Fabric tree(RoomyTree());
  std::ostringstream csv;
  WriteCsvPlan(tree, csv);
  Plan plan = LoadPlanTexts({{"plan.csv", csv.str()}}).value();
  for (PlanNode& node : plan.nodes) {
    if (naming != Naming::kGuids) node.guid = Guid();
  }
  std::set<std::string> kinds;
  for (int seed = 0; seed < 60 / kThinning; ++seed) {
    std::mt19937 random(seed);
    const NodeId anchor = tree.host_ports()[random() % tree.host_ports().size()].node;
    Planter planter(tree.data(), naming, anchor, seed);
    for (int change = 0; change < (seed < 10 ? seed : 10); ++change) {
      planter.Plant(static_cast<int>(random() % Planter::kKinds));
    }
    std::vector<Anchor> anchors;
    if (naming == Naming::kAnchorOnly) {
      anchors.push_back({tree.node(anchor).description, "1", tree.node(anchor).guid});
    }
    const MatchResult result = MatchPlan(plan, planter.Build(), anchors).value();
    std::vector<Cause> reported;
    for (const CablingFault& fault : result.faults) {
      reported.push_back(CauseOf(fault));
      kinds.insert(fault.finding.kind);
    }
    std::ranges::sort(reported);
    std::ranges::sort(planter.planted);
    ASSERT_EQ(reported, planter.planted) << "seed " << seed;
  }
  EXPECT_EQ(kinds.size(), naming == Naming::kAnchorOnly ? 9 : 11);
}

INSTANTIATE_TEST_SUITE_P(Match, PlantedChanges,
                         testing::Values(Naming::kGuids, Naming::kAll, Naming::kHostsOnly,
                                         Naming::kAnchorOnly));

}  // namespace
}  // namespace ibaudit::cabling
