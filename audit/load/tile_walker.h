// Follows the routes from every host to a tile's destinations, and adds up what each link carries.
//
//   TileWalker walker(graph, distances);  // one for each thread
//   walker.Follow(tile);
//   if (walker.fates(leaf)[column].delivered()) ...
//   walker.AddTo(traffic);  // once, after the last tile
//
// It takes a switch's 64 columns together, so that the switch's ports and counters stay in the
// first cache. Each switch is visited at most twice for a destination: as a source and in transit.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "audit/load/leaf_distances.h"
#include "audit/load/tiles.h"
#include "audit/load/traffic.h"
#include "audit/switch_graph.h"

namespace ibaudit {

// What becomes of a route, in two bytes.
struct Fate {
  static constexpr uint16_t kBroken = 0xFFFC;
  static constexpr uint16_t kUnknown = 0xFFFD;
  static constexpr uint16_t kOnPath = 0xFFFE;
  static constexpr uint16_t kUnvisited = 0xFFFF;

  // The links to the destination's switch, or one of the above.
  uint16_t value = kUnvisited;

  bool delivered() const { return value < kBroken; }
};

class TileWalker {
 public:
  // A switch that some route enters from another switch.
  struct Transit {
    uint32_t at : 26;
    uint32_t column : 6;
  };

  // Without `distances`, no route counts as long.
  TileWalker(const SwitchGraph& graph, const LeafDistances* distances);

  void Follow(const CopiedTile& tile);

  // The columns that were followed: those of a host's LID that is no duplicate.
  absl::Span<const uint8_t> columns() const { return columns_; }
  // For a switch that has hosts, and those columns.
  const std::array<Fate, kTileWidth>& fates(SwitchIndex leaf) const { return fates_[leaf]; }
  // A bit for each of those columns that is not delivered.
  uint64_t undelivered(SwitchIndex leaf) const { return undelivered_[leaf]; }
  // On a delivered route, each comes after the one that it forwards to.
  absl::Span<const Transit> transits() const { return transits_; }

  void AddTo(Traffic& traffic) const;

 private:
  struct Cell {
    Fate fate;
    uint16_t sources = 0;  // hosts whose delivered packets enter here from another switch
  };
  struct TransitLoad {
    uint32_t pairs = 0;
    uint32_t lids = 0;  // but for those that the switch's own hosts send
  };

  void FollowFromLeaf(SwitchIndex leaf);
  void Walk(SwitchIndex start, int column);
  Fate End(SwitchIndex at, int column) const;
  void PassOnTransits();
  void CountLongRoutes();

  const SwitchGraph& graph_;
  const LeafDistances* distances_;
  std::vector<SwitchIndex> leaves_;
  CopiedTile tile_;
  std::vector<uint8_t> columns_;
  std::vector<std::array<Fate, kTileWidth>> fates_;
  std::vector<uint64_t> undelivered_;
  std::vector<std::array<Cell, kTileWidth>> cells_;
  std::vector<Transit> transits_;

  // Both by channel.
  std::vector<uint16_t> first_hop_lids_;
  std::vector<TransitLoad> transit_loads_;
  LongRoutes long_routes_;
};

}  // namespace ibaudit
