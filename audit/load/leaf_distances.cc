#include "audit/load/leaf_distances.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tbb/parallel_for.h"

namespace ibaudit {
namespace {

constexpr size_t kSearchesAtOnce = 64;

}  // namespace

std::vector<SwitchIndex> ListLeaves(const SwitchGraph& graph) {
  std::vector<SwitchIndex> leaves;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (!graph.hosts(at).empty()) leaves.push_back(at);
  }
  return leaves;
}

LeafDistances::LeafDistances(const SwitchGraph& graph)
    : graph_(graph),
      leaves_(ListLeaves(graph)),
      rank_(graph.size(), -1),
      distances_(leaves_.size() * leaves_.size()),
      sums_(leaves_.size()) {
  for (int i = 0; i < std::ssize(leaves_); ++i) rank_[leaves_[i]] = i;
  tbb::parallel_for(size_t{0}, leaves_.size(), kSearchesAtOnce,
                    [&](size_t first) { SearchFrom(first); });
}

// Breadth first from 64 leaves at once: bit i of a mask stands for leaf `first_leaf` + i.
void LeafDistances::SearchFrom(size_t first_leaf) {
  std::vector<uint64_t> seen(graph_.size());
  std::vector<uint64_t> arriving(graph_.size());
  std::vector<std::pair<SwitchIndex, uint64_t>> level;
  for (size_t i = 0; i < std::min(kSearchesAtOnce, leaves_.size() - first_leaf); ++i) {
    const SwitchIndex leaf = leaves_[first_leaf + i];
    seen[leaf] = uint64_t{1} << i;
    level.emplace_back(leaf, seen[leaf]);
  }
  std::vector<SwitchIndex> reached;
  for (uint16_t distance = 1; !level.empty(); ++distance) {
    reached.clear();
    for (const auto& [at, searches] : level) {
      for (const SwitchGraph::Link& link : graph_.links(at)) {
        const uint64_t fresh = searches & ~seen[link.to];
        if (fresh == 0) continue;
        if (arriving[link.to] == 0) reached.push_back(link.to);
        arriving[link.to] |= fresh;
        seen[link.to] |= fresh;
      }
    }
    level.clear();
    for (SwitchIndex at : reached) {
      level.emplace_back(at, std::exchange(arriving[at], 0));
      if (rank_[at] < 0) continue;
      for (uint64_t rest = level.back().second; rest != 0; rest &= rest - 1) {
        const size_t origin = first_leaf + std::countr_zero(rest);
        distances_[origin * leaves_.size() + rank_[at]] = distance;
        sums_[origin] += distance * graph_.hosts(at).size();
      }
    }
  }
}

}  // namespace ibaudit
