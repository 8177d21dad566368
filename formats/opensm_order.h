// The order of nodes in OpenSM's dumps.

#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::formats {

// OpenSM sorts GUIDs as they come off the wire, so on x86-64 and Arm by their last byte first.
inline uint64_t OpenSmSortKey(Guid guid) { return __builtin_bswap64(guid.value); }

inline std::vector<NodeId> NodesInOpenSmOrder(const Fabric& fabric) {
  std::vector<NodeId> order;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) order.push_back(id);
  std::ranges::stable_sort(order, {},
                           [&](NodeId id) { return OpenSmSortKey(fabric.node(id).guid); });
  return order;
}

}  // namespace ibaudit::formats
