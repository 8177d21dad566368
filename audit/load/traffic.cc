#include "audit/load/traffic.h"

#include <tuple>

#include "audit/load/leaf_distances.h"
#include "audit/load/tile_walker.h"
#include "audit/load/tiles.h"
#include "tbb/enumerable_thread_specific.h"

namespace ibaudit {

void LongRoutes::Add(uint64_t more_pairs, const Example& example) {
  pairs += more_pairs;
  if (std::tie(worst.extra_hops, example.lid, example.leaf) <
      std::tie(example.extra_hops, worst.lid, worst.leaf)) {
    worst = example;
  }
}

Traffic MeasureTraffic(const SwitchGraph& graph) {
  const LeafDistances distances(graph);
  tbb::enumerable_thread_specific<TileWalker> walkers(
      [&] { return TileWalker(graph, &distances); });
  ForEachHostTile(graph, [&](const CopiedTile& tile) { walkers.local().Follow(tile); });
  Traffic traffic(graph);
  for (const TileWalker& walker : walkers) walker.AddTo(traffic);
  return traffic;
}

}  // namespace ibaudit
