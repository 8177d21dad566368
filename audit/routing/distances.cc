#include "audit/routing/distances.h"

#include <bit>
#include <utility>

#include "tbb/parallel_for.h"

namespace ibaudit::routing {

Distances::Distances(const SwitchGraph& graph, absl::Span<const SwitchIndex> origins)
    : batches_((origins.size() + kBatch - 1) / kBatch) {
  tbb::parallel_for(size_t{0}, batches_.size(), [&](size_t batch) {
    batches_[batch] = Search(graph, origins.subspan(batch * kBatch, kBatch));
  });
}

Distances::Batch Distances::Search(const SwitchGraph& graph,
                                   absl::Span<const SwitchIndex> origins) {
  Batch::value_type unreachable;
  unreachable.fill(kUnreachable);
  Batch distances(graph.size(), unreachable);
  std::vector<uint64_t> seen(graph.size());
  std::vector<uint64_t> arriving(graph.size());
  std::vector<SwitchIndex> reached;
  const auto arrive = [&](SwitchIndex at, uint64_t searches) {
    if (searches == 0) return;
    if (arriving[at] == 0) reached.push_back(at);
    arriving[at] |= searches;
  };
  for (size_t i = 0; i < origins.size(); ++i) arrive(origins[i], uint64_t{1} << i);

  std::vector<std::pair<SwitchIndex, uint64_t>> level;
  for (int distance = 0; !reached.empty() && distance < kUnreachable; ++distance) {
    level.clear();
    for (const SwitchIndex at : reached) {
      seen[at] |= level.emplace_back(at, std::exchange(arriving[at], 0)).second;
    }
    reached.clear();
    for (const auto& [at, searches] : level) {
      for (uint64_t rest = searches; rest != 0; rest &= rest - 1)
        distances[at][std::countr_zero(rest)] = distance;
      for (const SwitchGraph::Link& link : graph.links(at))
        arrive(link.to, searches & ~seen[link.to]);
    }
  }
  return distances;
}

}  // namespace ibaudit::routing
