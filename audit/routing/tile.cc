#include "audit/routing/tile.h"

#include <algorithm>
#include <bit>
#include <iterator>

namespace ibaudit::routing {
namespace {

using BitSquare = std::array<uint64_t, 64>;

// Exchanges bit j of word i with bit i of word j, by swapping ever smaller corners.
void Transpose(BitSquare& square) {
  uint64_t low = UINT32_MAX;
#pragma GCC unroll 6
  for (int width = 32; width > 0; width /= 2, low ^= low << width) {
    for (int first = 0; first < 64; first += 2 * width) {
      for (int i = first; i < first + width; ++i) {
        const uint64_t swapped = (square[i] >> width ^ square[i + width]) & low;
        square[i] ^= swapped << width;
        square[i + width] ^= swapped;
      }
    }
  }
}

}  // namespace

void ListBySwitch(const SwitchSets& by_lid, absl::Span<LidSet> by_switch) {
  std::ranges::fill(by_switch, LidSet());
  for (size_t w = 0; w < LidSet::kWords; ++w) {
    const auto sets = absl::MakeConstSpan(by_lid).subspan(64 * w, 64);
    if (std::ranges::none_of(sets, std::identity())) continue;
    for (size_t first = 0; first < by_switch.size(); first += 64) {
      BitSquare square;
      std::ranges::transform(sets, square.begin(), [&](const SwitchSet* set) {
        return set == nullptr ? 0 : set->word(first / 64);
      });
      Transpose(square);
      for (size_t at = first; at < std::min(first + 64, by_switch.size()); ++at)
        by_switch[at].words[w] = square[at - first];
    }
  }
}

int TileCount(const SwitchGraph& graph) {
  size_t top = graph.fabric().top_lid().value;
  for (SwitchIndex at = 0; at < graph.size(); ++at) top = std::max(top, graph.table(at).size());
  return static_cast<int>(std::min<size_t>(top, kMaxUnicastLid) / kTileLids + 1);
}

absl::Span<const Destination> DestinationsOfTile(const SwitchGraph& graph, int number) {
  const absl::Span<const Destination> all = graph.destinations();
  const auto found = std::ranges::equal_range(all, number, {}, [](const Destination& destination) {
    return destination.lid.value / kTileLids;
  });
  return {found.data(), found.size()};
}

Tile::Tile(const SwitchGraph& switch_graph)
    : graph(switch_graph),
      port_bits(std::max<int>(std::bit_width(graph.max_port_count() + 1U), 3)),
      planes(graph.size() * port_bits),
      forwarded(graph.size()),
      reached(graph.size()),
      due(graph.size()) {
  host_counts.reserve(graph.size());
  for (SwitchIndex at = 0; at < graph.size(); ++at) host_counts.push_back(graph.hosts(at).size());
  std::ranges::copy_if(graph.lowest_first(), std::back_inserter(next_to_leaves), [&](auto at) {
    return !graph.table(at).empty() && std::ranges::any_of(graph.links(at), [&](auto link) {
      return host_counts[link.to] > 0;
    });
  });
  sorted_links.reserve(graph.channel_count());
  for (const bool up : {false, true}) {
    links_down_and_up[up].resize(graph.size());
    for (const SwitchIndex at : graph.lowest_first()) {
      const size_t first = sorted_links.size();
      // A cable from a switch to itself delivers nothing.
      for (const SwitchGraph::Link& link : graph.links(at)) {
        if (link.to != at && (graph.rank(link.to) > graph.rank(at)) == up)
          sorted_links.push_back(link);
      }
      links_down_and_up[up][at] = absl::MakeConstSpan(sorted_links).subspan(first);
    }
  }
}

void Tile::Load(int number) {
  first_lid = number * kTileLids;
  destinations = DestinationsOfTile(graph, number);
  owned = hosts = {};
  for (const Destination& destination : destinations) {
    if (destination.duplicate) continue;
    owned.insert(offset(destination.lid));
    if (destination.is_host) hosts.insert(offset(destination.lid));
  }
  Slice();
}

LidSet Tile::Leaving(SwitchIndex at, PortNum port) const {
  LidSet lids = owned;
  for (int bit = 0; bit < port_bits; ++bit) {
    const LidSet& plane = planes[at * port_bits + bit];
    lids = (port.value >> bit & 1) != 0 ? lids & plane : lids - plane;
  }
  return lids;
}

std::vector<SwitchSet> Tile::SwitchesLacking(const LidSet& lids) const {
  std::vector<SwitchSet> by_lid(kTileLids);
  lids.ForEach([&](int offset) { by_lid[offset] = SwitchSet(graph.size()); });
  for (SwitchIndex first = 0; first < graph.size(); first += 64) {
    for (int w = 0; w < LidSet::kWords; ++w) {
      if (lids.words[w] == 0) continue;
      BitSquare square{};
      for (SwitchIndex at = first; at < std::min(first + 64, graph.size()); ++at)
        square[at - first] = ~reached[at].words[w];
      Transpose(square);
      for (uint64_t rest = lids.words[w]; rest != 0; rest &= rest - 1) {
        const int bit = std::countr_zero(rest);
        by_lid[64 * w + bit].set_word(first / 64, square[bit]);
      }
    }
  }
  return by_lid;
}

}  // namespace ibaudit::routing
