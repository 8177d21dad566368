#include "audit/routing/tiers.h"

#include <algorithm>

namespace ibaudit::routing {
namespace {

// A SHARP node is part of its switch, spines included.
int HostsOnSwitch(const Fabric& fabric, NodeId id) {
  return static_cast<int>(std::ranges::count_if(fabric.node(id).ports, [&](const Port& port) {
    return port.peer && fabric.IsHost(port.peer->node);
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

std::vector<NodeId> NeighbourSwitches(const Fabric& fabric, NodeId id) {
  std::vector<NodeId> switches;
  for (const Port& port : fabric.node(id).ports) {
    if (port.peer && fabric.node(port.peer->node).is_switch()) switches.push_back(port.peer->node);
  }
  std::ranges::sort(switches);
  switches.erase(std::unique(switches.begin(), switches.end()), switches.end());
  return switches;
}

// A leaf without hosts is as far from the other leaves as a core is, but is cabled like them.
bool IsCabledLikeALeaf(const Fabric& fabric, const Tiers& tiers, NodeId id) {
  const std::vector<NodeId> own = NeighbourSwitches(fabric, id);
  for (NodeId other : NeighbourSwitches(fabric, own.front())) {
    if (tiers.of(other) != 0) continue;
    const std::vector<NodeId> theirs = NeighbourSwitches(fabric, other);
    const size_t shared =
        std::ranges::count_if(own, [&](NodeId n) { return std::ranges::binary_search(theirs, n); });
    return 2 * shared > std::max(own.size(), theirs.size());
  }
  return false;
}

}  // namespace

Tiers::Tiers(const Fabric& fabric) {
  std::vector<NodeId> leaves = FindLeaves(fabric);
  CountUpFrom(fabric, leaves);
  const size_t with_hosts = leaves.size();
  for (NodeId id : fabric.switches()) {
    if (of(id) == 2 && IsCabledLikeALeaf(fabric, *this, id)) leaves.push_back(id);
  }
  if (leaves.size() > with_hosts) CountUpFrom(fabric, leaves);
}

void Tiers::CountUpFrom(const Fabric& fabric, std::vector<NodeId> queue) {
  tier_of_node_.assign(fabric.nodes().size(), kNone);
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

}  // namespace ibaudit::routing
