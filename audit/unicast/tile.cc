#include "audit/unicast/tile.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ibaudit {

Tile::Tile(const SwitchGraph& switch_graph)
    : graph(switch_graph),
      tables(graph.size()),
      visiting_order(graph.size()),
      rows(graph.size()),
      forwarded(graph.size()),
      plane_count(std::max<int>(std::bit_width(graph.max_port_count() + 1U), 3)),
      planes(graph.size() * plane_count),
      delivered(graph.size()),
      wave(graph.size()),
      next_wave(graph.size()),
      marks(graph.size()) {
  std::vector<SwitchIndex> lowest_neighbour(graph.size(), graph.size());
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (const auto& lft = graph.node(at).lft) tables[at] = lft->entries();
    for (const SwitchGraph::Link& link : graph.links(at)) {
      lowest_neighbour[at] = std::min(lowest_neighbour[at], link.to);
    }
  }
  std::iota(visiting_order.begin(), visiting_order.end(), 0);
  std::stable_sort(visiting_order.begin(), visiting_order.end(), [&](SwitchIndex a, SwitchIndex b) {
    return lowest_neighbour[a] < lowest_neighbour[b];
  });
}

}  // namespace ibaudit
