// The entries of every switch for any 64 destinations, copied side by side.
//
// Following one destination reads a byte from each table, and misses the cache and the TLB at each.
// A batch reads each table once for thousands of destinations, whatever their LIDs, so two fabrics
// whose LIDs differ can be laid out in the same order.
//
//   ForEachHostTile(graph, [&](const CopiedTile& tile) { Use(tile.exits[leaf][column]); });

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "audit/switch_graph.h"

namespace ibaudit {

inline constexpr int kTileWidth = 64;

// A bit for each column of a tile.
using Columns = uint64_t;

// A switch's exit port for each column. kNoRoute where unread, and in columns without destination.
struct alignas(kTileWidth) TileRow : std::array<uint8_t, kTileWidth> {};

struct CopiedTile {
  absl::Span<const Destination* const> destinations;  // by column; any may be null
  absl::Span<const TileRow> exits;                    // by switch
};

class TileBatch {
 public:
  explicit TileBatch(const SwitchGraph& graph) : graph_(graph) {}

  // Runs on TBB. `destinations` must outlive the use of the tiles.
  void Copy(absl::Span<const Destination* const> destinations);

  int size() const {
    return static_cast<int>((destinations_.size() + kTileWidth - 1) / kTileWidth);
  }
  CopiedTile tile(int index) const;

 private:
  const SwitchGraph& graph_;
  absl::Span<const Destination* const> destinations_;
  std::vector<TileRow> rows_;  // by tile, then switch
};

// Cuts `total` destinations into runs that are worth a pass over the tables.
void ForEachBatch(size_t total, absl::FunctionRef<void(size_t first, size_t count)> visit);

// Those that host pairs can have, by LID.
std::vector<const Destination*> HostDestinations(const SwitchGraph& graph);

// Calls `visit`, from several threads at once, with the tiles of HostDestinations().
void ForEachHostTile(const SwitchGraph& graph, absl::FunctionRef<void(const CopiedTile&)> visit);

}  // namespace ibaudit
