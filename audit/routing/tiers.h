// The level of each switch in a tree, inferred from the cables alone: 0 for a leaf, 1 for what
// leaves are cabled to, and so on. In a torus or a ring every switch with hosts is a leaf.
//
//   Tiers tiers(fabric);
//   if (tiers.of(far) > tiers.of(near)) ++uplinks;

#pragma once

#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::routing {

class Tiers {
 public:
  // The tier of a host, and of a switch that no cables join to any host.
  static constexpr int kNone = -1;

  Tiers() = default;
  explicit Tiers(const Fabric& fabric);

  int of(NodeId node) const { return tier_of_node_[node.value]; }
  // One more than the highest tier.
  int count() const { return count_; }

 private:
  // `queue` starts with the leaves.
  void CountUpFrom(const Fabric& fabric, std::vector<NodeId> queue);

  std::vector<int> tier_of_node_;
  int count_ = 0;
};

}  // namespace ibaudit::routing
