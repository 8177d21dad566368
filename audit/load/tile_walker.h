// Follows the routes from every host to a tile's destinations, and adds up what each link carries.
//
//   TileWalker walker(graph, distances);  // one for each thread
//   walker.Follow(tile);
//   if (walker.failures(leaf).undelivered != 0) ...
//   walker.AddTo(traffic);  // once, after the last tile
//
// It takes a switch's 64 columns together, so that the switch's ports and counters stay in the
// first cache. Each switch is visited at most twice for a destination: as a source and in transit.
// Where a route goes and why it ends are SwitchGraph::next() and WhyRouteEnds(), as in the audit.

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

class TileWalker {
 public:
  // Among the columns that are followed: those of a host's LID that is no duplicate.
  struct Failures {
    Columns undelivered = 0;
    Columns unknown = 0;  // some of the undelivered
  };
  // A switch that some route enters from another switch.
  struct Transit {
    uint32_t at : 26;
    uint32_t column : 6;
  };

  // Without `distances`, no route counts as long.
  TileWalker(const SwitchGraph& graph, const LeafDistances* distances);

  void Follow(const CopiedTile& tile);

  // For a switch that has hosts.
  Failures failures(SwitchIndex leaf) const { return failures_[leaf]; }
  Columns undelivered_from_some_leaf() const { return undelivered_; }
  // On a delivered route, each comes after the one that it forwards to.
  absl::Span<const Transit> transits() const { return transits_; }

  void AddTo(Traffic& traffic) const;

 private:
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
  std::vector<uint8_t> columns_;  // those that are followed
  std::vector<Failures> failures_;
  Columns undelivered_ = 0;
  std::vector<std::array<Cell, kTileWidth>> cells_;
  std::vector<Transit> transits_;
  // By column: the links between switches that its delivered pairs cross, added up.
  std::array<uint64_t, kTileWidth> links_crossed_{};

  // Over all tiles. The first two are by channel.
  std::vector<uint16_t> first_hop_lids_;
  std::vector<TransitLoad> transit_loads_;
  LongRoutes long_routes_;
};

}  // namespace ibaudit
