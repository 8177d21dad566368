#include "audit/tiers.h"

#include <algorithm>

#include "fabric/names.h"

namespace ibaudit {
namespace {

// A SHARP node is part of its switch, spines included.
int HostsOnSwitch(const Fabric& fabric, NodeId id) {
  return static_cast<int>(std::ranges::count_if(fabric.node(id).ports, [&](const Port& port) {
    if (!port.peer) return false;
    const Node& peer = fabric.node(port.peer->node);
    return !peer.is_switch() && !IsSharpNode(peer);
  }));
}

// The switches with hosts, but for spines that carry a management node or two: those have few
// hosts, and a third or more of their cables to switches lead to ones with twice as many.
std::vector<NodeId> FindLeaves(const Fabric& fabric) {
  std::vector<int> hosts(fabric.nodes().size());
  for (NodeId id : fabric.switches()) hosts[id.value] = HostsOnSwitch(fabric, id);

  std::vector<NodeId> leaves;
  for (NodeId id : fabric.switches()) {
    if (hosts[id.value] == 0) continue;
    int to_switches = 0;
    int to_fuller = 0;
    for (const Port& port : fabric.node(id).ports) {
      if (!port.peer || !fabric.node(port.peer->node).is_switch()) continue;
      ++to_switches;
      if (hosts[port.peer->node.value] >= 2 * hosts[id.value]) ++to_fuller;
    }
    if (to_fuller == 0 || 3 * to_fuller < to_switches) leaves.push_back(id);
  }
  return leaves;
}

}  // namespace

Tiers::Tiers(const Fabric& fabric) : tier_of_node_(fabric.nodes().size(), kNone) {
  std::vector<NodeId> queue = FindLeaves(fabric);
  for (NodeId leaf : queue) tier_of_node_[leaf.value] = 0;
  for (size_t i = 0; i < queue.size(); ++i) {
    count_ = of(queue[i]) + 1;
    for (const Port& port : fabric.node(queue[i]).ports) {
      if (!port.peer) continue;
      const NodeId far = port.peer->node;
      if (!fabric.node(far).is_switch() || of(far) != kNone) continue;
      tier_of_node_[far.value] = count_;
      queue.push_back(far);
    }
  }
}

}  // namespace ibaudit
