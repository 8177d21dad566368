// The fewest working links between any two leaves, a leaf being a switch with a host.

#pragma once

#include <cstdint>
#include <vector>

#include "audit/switch_graph.h"

namespace ibaudit {

// Ascending.
std::vector<SwitchIndex> ListLeaves(const SwitchGraph& graph);

class LeafDistances {
 public:
  // Runs on TBB.
  explicit LeafDistances(const SwitchGraph& graph);

  // In the order of ListLeaves(). Meaningless for a leaf that no path reaches.
  const uint16_t* From(SwitchIndex leaf) const { return &distances_[rank_[leaf] * leaves_.size()]; }
  // The sum of those, each taken once for every host of its leaf.
  uint64_t SumOverHosts(SwitchIndex leaf) const { return sums_[rank_[leaf]]; }

 private:
  void SearchFrom(size_t first_leaf);

  const SwitchGraph& graph_;
  std::vector<SwitchIndex> leaves_;
  std::vector<int> rank_;  // by switch: its place in leaves_, or -1
  std::vector<uint16_t> distances_;
  std::vector<uint64_t> sums_;
};

}  // namespace ibaudit
