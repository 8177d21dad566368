// The fast path of the unicast audit. A tile is the part of every switch's table that covers 512
// consecutive LIDs, small enough to stay in cache. One bit stands for each LID, so one vector
// operation follows a cable for all 512 at once. Nothing here assumes a shape or sound tables: the
// tile proves which routes are delivered, and leaves every other route to a RouteTree.
//
//   Tile tile(graph);  // one for each thread
//   LoadTile(tile, first_lid, destinations);
//   SpreadDelivery(tile, histogram);
//   ... walk what tile.delivered lacks, and Erase() the entries of flows that loop ...
//   CollectTurns(tile, host_turns, other_turns);

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "audit/switch_graph.h"
#include "audit/turn_set.h"

namespace ibaudit {

inline constexpr int kTileLids = 512;

// Some of a tile's LIDs, by their offset in it.
struct alignas(64) LidSet {
  static constexpr int kWords = kTileLids / 64;

  std::array<uint64_t, kWords> words{};

  void insert(int offset) { words[offset / 64] |= uint64_t{1} << (offset % 64); }
  void erase(int offset) { words[offset / 64] &= ~(uint64_t{1} << (offset % 64)); }
  bool contains(int offset) const { return (words[offset / 64] >> (offset % 64) & 1) != 0; }
};

struct Tile {
  // Longer routes are rare, and a RouteTree follows them at less cost.
  static constexpr int kMaxLinks = 32;
  // Delivered host pairs by the switch-to-switch links that they cross.
  using Histogram = std::array<uint64_t, kMaxLinks + 1>;

  // The padding keeps one LID's entries from crowding into a few cache sets.
  struct alignas(64) Row {
    std::array<uint8_t, kTileLids + 64> ports;
  };

  explicit Tile(const SwitchGraph& switch_graph);

  // Stands in a row for every entry that names no port: 255, unread, or a port that is not there.
  uint8_t Nowhere(SwitchIndex at) const { return graph.port_count(at) + 1; }
  // Keeps an entry out of CollectTurns().
  void Erase(SwitchIndex at, int offset) { rows[at].ports[offset] = Nowhere(at); }

  const SwitchGraph& graph;
  std::vector<absl::Span<const uint8_t>> tables;
  // Switches with the same neighbours come together, so that those neighbours stay in cache.
  std::vector<SwitchIndex> visiting_order;

  // Set by LoadTile().
  int first_lid = 0;
  absl::Span<const Destination> destinations;
  LidSet owned;                   // by exactly one port
  LidSet hosts;                   // those of `owned` that belong to hosts
  LidSet routed;                  // some switch has an entry
  std::vector<Row> rows;          // by switch; only `owned` LIDs lead anywhere
  std::vector<LidSet> forwarded;  // by switch: the LIDs whose entry names a port
  int plane_count = 0;            // bits in a port number
  std::vector<LidSet> planes;     // by switch and bit: the LIDs whose exit port has that bit

  // Set by SpreadDelivery(): by switch, the LIDs that are proven to reach their owner from it.
  std::vector<LidSet> delivered;

  // Scratch, by switch.
  std::vector<LidSet> wave;
  std::vector<LidSet> next_wave;
  std::vector<uint8_t> marks;
};

// `destinations` are those from `first_lid`, a multiple of kTileLids, to the tile's end.
void LoadTile(Tile& tile, int first_lid, absl::Span<const Destination> destinations);

// Works back from each LID's owner, one link at a time, and adds to `histogram`.
void SpreadDelivery(Tile& tile, Tile::Histogram& histogram);

// Adds the turns that traffic between hosts takes to `host_turns`, and the rest to `other_turns`.
void CollectTurns(Tile& tile, TurnSet& host_turns, TurnSet& other_turns);

}  // namespace ibaudit
