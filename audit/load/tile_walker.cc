#include "audit/load/tile_walker.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "audit/route_tree.h"

namespace ibaudit {

TileWalker::TileWalker(const SwitchGraph& graph, const LeafDistances* distances)
    : graph_(graph),
      distances_(distances),
      leaves_(ListLeaves(graph)),
      failures_(graph.size()),
      cells_(graph.size()),
      first_hop_lids_(graph.channel_count()),
      transit_loads_(graph.channel_count()) {}

void TileWalker::Follow(const CopiedTile& tile) {
  tile_ = tile;
  columns_.clear();
  for (size_t column = 0; column < tile.destinations.size(); ++column) {
    const Destination* destination = tile.destinations[column];
    if (destination != nullptr && destination->is_host && !destination->duplicate) {
      columns_.push_back(column);
    }
  }
  transits_.clear();
  undelivered_ = 0;
  for (SwitchIndex leaf : leaves_) FollowFromLeaf(leaf);
  PassOnTransits();
  if (distances_ != nullptr) CountLongRoutes();
  for (const Transit transit : transits_) cells_[transit.at][transit.column] = {};
}

void TileWalker::FollowFromLeaf(SwitchIndex leaf) {
  const TileRow& exits = tile_.exits[leaf];
  const int ports = graph_.port_count(leaf);
  const Channel port0 = graph_.channel(leaf, PortNum(0));
  const auto hosts = static_cast<uint16_t>(graph_.hosts(leaf).size());
  // In locals, as the compiler must assume that Walk() moves the members.
  uint16_t* const lids_by_port = &first_hop_lids_[port0];
  auto* const cells = cells_.data();
  Failures failures;
  const auto note = [&](Fate fate, size_t column) {
    failures.undelivered |= Columns{!fate.delivered()} << column;
    failures.unknown |= Columns{fate.value == Fate::kUnknown} << column;
  };
  for (const size_t column : columns_) {
    const int port = exits[column];
    const SwitchIndex next = port <= ports ? graph_.next(port0 + port) : kNoSwitch;
    if (next == kNoSwitch) [[unlikely]] {
      note(End(leaf, column), column);
      continue;
    }
    Cell& cell = cells[next][column];
    if (cell.fate.value == Fate::kUnvisited) Walk(next, column);
    if (cell.fate.delivered()) [[likely]] {
      cell.sources += hosts;
      ++lids_by_port[port];
    } else {
      note(cell.fate, column);
    }
  }
  failures_[leaf] = failures;
  undelivered_ |= failures.undelivered;
}

void TileWalker::Walk(SwitchIndex start, int column) {
  const auto first_new = std::ssize(transits_);
  Fate fate;
  for (SwitchIndex at = start;;) {
    cells_[at][column].fate.value = Fate::kOnPath;
    transits_.push_back({static_cast<uint32_t>(at), static_cast<uint32_t>(column)});
    const SwitchIndex next = graph_.next(at, PortNum(tile_.exits[at][column]));
    if (next == kNoSwitch) {
      fate = End(at, column);
      break;
    }
    fate = cells_[next][column].fate;
    if (fate.value == Fate::kOnPath) fate.value = Fate::kBroken;
    if (fate.value != Fate::kUnvisited) {
      fate.value += fate.delivered();
      break;
    }
    at = next;
  }
  std::reverse(transits_.begin() + first_new, transits_.end());
  for (auto step = transits_.begin() + first_new; step != transits_.end(); ++step) {
    cells_[step->at][column].fate = fate;
    fate.value += fate.delivered();
  }
}

TileWalker::Fate TileWalker::End(SwitchIndex at, int column) const {
  const Outcome outcome = OutcomeOf(
      WhyRouteEnds(graph_, *tile_.destinations[column], at, PortNum(tile_.exits[at][column])));
  if (outcome == Outcome::kDelivered) return {0};
  return {outcome == Outcome::kUnknown ? Fate::kUnknown : Fate::kBroken};
}

// Upstream first, so that a cell has all its sources before it hands them on.
void TileWalker::PassOnTransits() {
  links_crossed_.fill(0);
  for (const Transit transit : std::views::reverse(transits_)) {
    const SwitchIndex at = transit.at;
    const Cell cell = cells_[at][transit.column];
    links_crossed_[transit.column] += cell.sources;
    if (!cell.fate.delivered() || cell.fate.value == 0) continue;
    const Channel exit = graph_.channel(at, PortNum(tile_.exits[at][transit.column]));
    transit_loads_[exit].pairs += cell.sources;
    transit_loads_[exit].lids += graph_.hosts(at).empty();
    cells_[graph_.next(exit)][transit.column].sources += cell.sources;
  }
}

void TileWalker::CountLongRoutes() {
  // No route is shorter than the shortest, so if the sums agree, every route is a shortest one.
  std::vector<std::pair<size_t, const uint16_t*>> in_doubt;
  for (const size_t column : columns_) {
    const SwitchIndex home = tile_.destinations[column]->home;
    if (home == kNoSwitch) continue;
    if ((undelivered_ >> column & 1) != 0 ||
        links_crossed_[column] != distances_->SumOverHosts(home)) {
      in_doubt.emplace_back(column, distances_->From(home));
    }
  }
  // A few columns at a time, so that their rows of distances are read as streams.
  constexpr size_t kStreams = 32;
  for (size_t first = 0; first < in_doubt.size(); first += kStreams) {
    const auto streams = absl::MakeConstSpan(in_doubt).subspan(first, kStreams);
    for (size_t rank = 0; rank < leaves_.size(); ++rank) {
      const SwitchIndex leaf = leaves_[rank];
      for (const auto& [column, distances] : streams) {
        const SwitchIndex next = graph_.next(leaf, PortNum(tile_.exits[leaf][column]));
        if (next == kNoSwitch || !cells_[next][column].fate.delivered()) continue;
        const int extra_hops = cells_[next][column].fate.value + 1 - distances[rank];
        if (extra_hops == 0) continue;
        long_routes_.Add(graph_.hosts(leaf).size(),
                         {extra_hops, tile_.destinations[column]->lid, leaf});
      }
    }
  }
}

void TileWalker::AddTo(Traffic& traffic) const {
  for (Channel channel = 0; channel < graph_.channel_count(); ++channel) {
    const uint64_t hosts = graph_.hosts(graph_.switch_of(channel)).size();
    LinkLoad& load = traffic.by_channel[channel];
    load.pairs += hosts * first_hop_lids_[channel] + transit_loads_[channel].pairs;
    load.lids += first_hop_lids_[channel] + transit_loads_[channel].lids;
  }
  traffic.long_routes.Add(long_routes_.pairs, long_routes_.worst);
}

}  // namespace ibaudit
