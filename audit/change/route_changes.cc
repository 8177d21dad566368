#include "audit/change/route_changes.h"

#include <algorithm>
#include <array>
#include <bit>

#include "audit/change/alignment.h"
#include "audit/load/leaf_distances.h"
#include "audit/load/tile_walker.h"
#include "audit/load/tiles.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit {
namespace {

Columns DifferingColumns(const TileRow& a, const TileRow& b) {
  static_assert(std::endian::native == std::endian::little);
  using Words = std::array<uint64_t, kTileWidth / 8>;
  const auto a_words = std::bit_cast<Words>(a);
  const auto b_words = std::bit_cast<Words>(b);
  constexpr uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
  Columns differing = 0;
  for (size_t i = 0; i < a_words.size(); ++i) {
    // Eight columns at once: a bit for each byte that is not zero, packed by one multiplication.
    const uint64_t bytes = a_words[i] ^ b_words[i];
    const uint64_t nonzero = (((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits;
    differing |= (nonzero * 0x0002040810204081) >> 56 << (8 * i);
  }
  return differing;
}

template <typename Predicate>
Columns ColumnsWhere(Columns among, Predicate holds) {
  Columns found = 0;
  for (; among != 0; among &= among - 1) {
    const int column = std::countr_zero(among);
    found |= Columns{holds(column)} << column;
  }
  return found;
}

// One fabric's half of a tile.
struct TileSide {
  struct Outcomes {
    Columns delivered = 0;
    Columns unknown = 0;
  };

  TileSide(const SwitchGraph& switch_graph, const LeafDistances& distances)
      : graph(switch_graph), walker(switch_graph, &distances) {}

  void Follow(const CopiedTile& next_tile) {
    tile = next_tile;
    walker.Follow(tile);
    const Columns all = ~Columns{0} >> (kTileWidth - tile.destinations.size());
    present = ColumnsWhere(all, [&](int i) { return tile.destinations[i] != nullptr; });
    hosts = ColumnsWhere(present, [&](int i) { return tile.destinations[i]->is_host; });
    duplicates = ColumnsWhere(present, [&](int i) { return tile.destinations[i]->duplicate; });
  }

  Outcomes From(const Entrance& entrance) const {
    const Columns followed = hosts & ~duplicates;
    Outcomes outcomes{.unknown = duplicates};
    if (entrance.kind == Entrance::Kind::kUnreadLink) outcomes.unknown = present;
    if (entrance.kind == Entrance::Kind::kOtherHost) {
      outcomes.delivered = ColumnsWhere(
          followed, [&](int i) { return tile.destinations[i]->owner == entrance.other_host; });
    }
    if (entrance.kind == Entrance::Kind::kLeaf) {
      const TileWalker::Failures failures = walker.failures(entrance.leaf);
      outcomes.delivered = followed & ~failures.undelivered;
      outcomes.unknown |= failures.unknown;
    }
    return outcomes;
  }

  bool IsRead(SwitchIndex at, int column) const {
    if (tile.exits[at][column] != kNoRoute.value) return true;
    const auto& lft = graph.node(at).lft;
    return lft && lft->Lookup(tile.destinations[column]->lid);
  }

  const SwitchGraph& graph;
  TileWalker walker;
  CopiedTile tile;
  Columns present = 0;
  Columns hosts = 0;
  Columns duplicates = 0;
};

// One for each thread.
class TileComparer {
 public:
  TileComparer(const Alignment& alignment, const LeafDistances& distances_before,
               const LeafDistances& distances_after)
      : alignment_(alignment),
        before_(alignment.before, distances_before),
        after_(alignment.after, distances_after),
        diverges_(alignment.before.size()),
        own_columns_(alignment.groups.size()),
        entries_(alignment.before.size()) {}

  void Compare(const CopiedTile& before, const CopiedTile& after) {
    before_.Follow(before);
    after_.Follow(after);
    diverges_anywhere_ = 0;
    for (SwitchIndex at = 0; at < alignment_.before.size(); ++at) {
      CompareEntries(at);
      diverges_anywhere_ |= diverges_[at];
    }
    if (diverges_anywhere_ != 0) SpreadDivergenceUpstream();
    CountPairs();
  }

  void AddTo(RouteChanges& changes) const {
    before_.walker.AddTo(changes.before);
    after_.walker.AddTo(changes.after);
    for (size_t at = 0; at < entries_.size(); ++at) changes.entries[at] += entries_[at];
    for (auto count : {&PairChanges::compared, &PairChanges::moved, &PairChanges::broken,
                       &PairChanges::fixed, &PairChanges::unknown, &PairChanges::gone}) {
      changes.pairs.*count += pairs_.*count;
    }
  }

 private:
  void CompareEntries(SwitchIndex at) {
    const SwitchIndex other = alignment_.switch_after[at];
    if (other == kNoSwitch) {
      diverges_[at] = ~Columns{0};
      return;
    }
    const TileRow& exits = before_.tile.exits[at];
    const TileRow& other_exits = after_.tile.exits[other];
    const Columns shared = before_.present & after_.present;
    diverges_[at] = DifferingColumns(exits, other_exits) & shared;

    const Columns changed = diverges_[at] & ~before_.duplicates & ~after_.duplicates;
    if (changed != 0) {
      const Columns routed =
          DifferingColumns(exits, no_routes_) & DifferingColumns(other_exits, no_routes_);
      entries_[at] +=
          std::popcount((changed & routed) | ColumnsWhere(changed & ~routed, [&](int i) {
                          return before_.IsRead(at, i) && after_.IsRead(other, i);
                        }));
    }
    if (const PortSet& recabled = alignment_.recabled[at]; !recabled.empty()) {
      diverges_[at] |=
          ColumnsWhere(shared, [&](int i) { return recabled.contains(PortNum(exits[i])); });
    }
  }

  bool DivergesLater(SwitchIndex at, int column) const {
    const SwitchIndex next = alignment_.before.next(at, PortNum(before_.tile.exits[at][column]));
    return next != kNoSwitch && (diverges_[next] >> column & 1) != 0;
  }

  void SpreadDivergenceUpstream() {
    for (const TileWalker::Transit transit : before_.walker.transits()) {
      diverges_[transit.at] |= Columns{DivergesLater(transit.at, transit.column)} << transit.column;
    }
  }

  // Of `delivered`, which is delivered in both.
  Columns Moved(const SourceGroup& group, Columns delivered) const {
    if (!group.same_cable) return delivered;
    if (group.before.kind != Entrance::Kind::kLeaf) return 0;
    const SwitchIndex leaf = group.before.leaf;
    const Columns in_doubt = delivered & diverges_anywhere_ & ~diverges_[leaf];
    return (delivered & diverges_[leaf]) |
           ColumnsWhere(in_doubt, [&](int i) { return DivergesLater(leaf, i); });
  }

  void CountPairs() {
    // A host makes no pair with the LIDs that it alone owns.
    std::ranges::fill(own_columns_, 0);
    for (Columns rest = before_.hosts & ~before_.duplicates; rest != 0; rest &= rest - 1) {
      const int column = std::countr_zero(rest);
      const auto owner = alignment_.group_of_host.find(before_.tile.destinations[column]->owner);
      if (owner != alignment_.group_of_host.end()) {
        own_columns_[owner->second] |= Columns{1} << column;
      }
    }
    for (size_t i = 0; i < alignment_.groups.size(); ++i) {
      const SourceGroup& group = alignment_.groups[i];
      const auto pairs_in = [&](Columns columns) -> uint64_t {
        if (columns == 0) return 0;
        return uint64_t{alignment_.group_sizes[i]} * std::popcount(columns) -
               std::popcount(columns & own_columns_[i]);
      };
      const TileSide::Outcomes was = before_.From(group.before);
      const TileSide::Outcomes is = after_.From(group.after);
      const Columns compared =
          group.after.kind == Entrance::Kind::kAbsent ? 0 : before_.hosts & after_.hosts;
      const Columns known = compared & ~was.unknown & ~is.unknown;
      pairs_.compared += pairs_in(compared);
      pairs_.unknown += pairs_in(compared & ~known);
      pairs_.moved += pairs_in(Moved(group, known & was.delivered & is.delivered));
      pairs_.broken += pairs_in(known & was.delivered & ~is.delivered);
      pairs_.fixed += pairs_in(known & ~was.delivered & is.delivered);
      pairs_.gone += pairs_in(was.delivered & ~compared);
    }
  }

  const Alignment& alignment_;
  TileSide before_;
  TileSide after_;
  TileRow no_routes_ = [] {
    TileRow row;
    row.fill(kNoRoute.value);
    return row;
  }();
  // By switch of the old fabric: where its route leaves by another cable, there or, for a switch in
  // transit, further on.
  std::vector<Columns> diverges_;
  Columns diverges_anywhere_ = 0;
  std::vector<Columns> own_columns_;  // by source group
  std::vector<uint32_t> entries_;
  PairChanges pairs_;
};

}  // namespace

RouteChanges CompareRoutes(const SwitchGraph& before, const SwitchGraph& after) {
  const Alignment alignment(before, after);
  const LeafDistances distances_before(before);
  const LeafDistances distances_after(after);
  tbb::enumerable_thread_specific<TileComparer> comparers(
      [&] { return TileComparer(alignment, distances_before, distances_after); });
  TileBatch tiles_before(before);
  TileBatch tiles_after(after);
  ForEachBatch(alignment.destinations_before.size(), [&](size_t first, size_t count) {
    tiles_before.Copy({&alignment.destinations_before[first], count});
    tiles_after.Copy({&alignment.destinations_after[first], count});
    tbb::parallel_for(0, tiles_before.size(), [&](int i) {
      comparers.local().Compare(tiles_before.tile(i), tiles_after.tile(i));
    });
  });
  RouteChanges changes{.entries = std::vector<uint32_t>(before.size()),
                       .before = Traffic(before),
                       .after = Traffic(after)};
  for (const TileComparer& comparer : comparers) comparer.AddTo(changes);
  return changes;
}

}  // namespace ibaudit
