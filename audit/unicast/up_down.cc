#include "audit/unicast/up_down.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "audit/tiers.h"

namespace ibaudit {

bool UpDownPaths::Join(SwitchIndex from, SwitchIndex to) const {
  std::call_once(searched_, [this] { Search(); });
  return (reaches_[cluster_[from]][cluster_[to] / 64] >> (cluster_[to] % 64) & 1) != 0;
}

void UpDownPaths::Search() const {
  const Tiers tiers(graph_.fabric());
  const auto tier = [&](SwitchIndex at) { return tiers.of(graph_.id(at)); };
  std::vector<SwitchIndex> lowest_first(graph_.size());
  std::iota(lowest_first.begin(), lowest_first.end(), 0);
  std::ranges::stable_sort(lowest_first, {}, tier);

  // Clusters are numbered from the lowest tier up, so a link leads down if its number falls.
  cluster_.assign(graph_.size(), -1);
  std::vector<SwitchIndex> by_cluster;
  int clusters = 0;
  for (const SwitchIndex first : lowest_first) {
    if (cluster_[first] >= 0) continue;
    cluster_[first] = clusters++;
    by_cluster.push_back(first);
    for (size_t i = by_cluster.size() - 1; i < by_cluster.size(); ++i) {
      for (const SwitchGraph::Link& link : graph_.links(by_cluster[i])) {
        if (tier(link.to) != tier(first) || cluster_[link.to] >= 0) continue;
        cluster_[link.to] = cluster_[first];
        by_cluster.push_back(link.to);
      }
    }
  }

  reaches_.assign(clusters, std::vector<uint64_t>(clusters / 64 + 1));
  for (int i = 0; i < clusters; ++i) reaches_[i][i / 64] = uint64_t{1} << (i % 64);
  const auto take_over = [&](SwitchIndex at, auto is_ahead) {
    std::vector<uint64_t>& row = reaches_[cluster_[at]];
    for (const SwitchGraph::Link& link : graph_.links(at)) {
      if (!is_ahead(cluster_[link.to], cluster_[at])) continue;
      std::ranges::transform(row, reaches_[cluster_[link.to]], row.begin(), std::bit_or());
    }
  };
  for (const SwitchIndex at : by_cluster) take_over(at, std::less());
  for (const SwitchIndex at : std::views::reverse(by_cluster)) take_over(at, std::greater());
}

}  // namespace ibaudit
