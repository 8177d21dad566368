#include "formats/write/hop_counts.h"

#include <algorithm>

#include "tbb/parallel_for.h"

namespace ibaudit::formats {

HopCounts::HopCounts(const Fabric& fabric)
    : fabric_(fabric),
      index_(fabric.nodes().size(), -1),
      between_switches_(fabric.switches().size()) {
  const int count = static_cast<int>(fabric.switches().size());
  for (int i = 0; i < count; ++i) index_[fabric.switches()[i].value] = i;
  std::vector<std::vector<int>> neighbours(count);
  for (int i = 0; i < count; ++i) {
    for (const Port& port : fabric.node(fabric.switches()[i]).ports) {
      if (port.peer && index_[port.peer->node.value] >= 0) {
        neighbours[i].push_back(index_[port.peer->node.value]);
      }
    }
  }
  tbb::parallel_for(0, count, [&](int start) {
    std::vector<uint8_t>& hops = between_switches_[start];
    hops.assign(count, kNoPath);
    hops[start] = 0;
    std::vector<int> queue = {start};
    for (size_t i = 0; i < queue.size() && hops[queue[i]] + 1 < kNoPath; ++i) {
      for (const int next : neighbours[queue[i]]) {
        if (hops[next] != kNoPath) continue;
        hops[next] = hops[queue[i]] + 1;
        queue.push_back(next);
      }
    }
  });
}

int HopCounts::From(NodeId from_switch, PortRef owner) const {
  const bool is_host = index_[owner.node.value] < 0;
  const int home = index_[(is_host ? *fabric_.port(owner).peer : owner).node.value];
  if (home < 0) return kNoPath;
  return std::min(between_switches_[index_[from_switch.value]][home] + (is_host ? 1 : 0), kNoPath);
}

int HopCounts::Through(PortRef exit, PortRef owner) const {
  if (exit == owner) return 0;
  if (!fabric_.node(exit.node).has_port(exit.port) || !fabric_.port(exit).peer) return kNoPath;
  const PortRef peer = *fabric_.port(exit).peer;
  if (peer == owner) return 1;
  return index_[peer.node.value] < 0 ? kNoPath : std::min(From(peer.node, owner) + 1, kNoPath);
}

}  // namespace ibaudit::formats
