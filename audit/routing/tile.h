// The bit-parallel kernel. A tile is the part of every switch's table that covers 512 consecutive
// LIDs, with one bit for each LID, so one vector operation follows a link for all of them at once.
// Its primitive is the set of LIDs that leave by a link. Nothing here assumes a shape or sound
// tables: the tile proves which routes are delivered, and leaves every other route to a RouteTree.
//
//   Tile tile(graph);  // one for each thread
//   tile.Load(number);
//   if (tile.SpreadDelivery() != Tile::Spread::kUnfinished) Use(tile.reached[at]);
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::routing {

class TurnSet;

inline constexpr int kTileLids = 512;

// Some of a tile's LIDs, by their offset in it.
struct alignas(64) LidSet {
  static constexpr int kWords = kTileLids / 64;

  std::array<uint64_t, kWords> words{};

  void insert(int offset) { words[offset / 64] |= uint64_t{1} << (offset % 64); }
  void erase(int offset) { words[offset / 64] &= ~(uint64_t{1} << (offset % 64)); }
  bool contains(int offset) const { return (words[offset / 64] >> (offset % 64) & 1) != 0; }

  bool empty() const {
    uint64_t any = 0;
#pragma GCC unroll 8
    for (const uint64_t word : words) any |= word;
    return any == 0;
  }

  int size() const {
    int count = 0;
#pragma GCC unroll 8
    for (const uint64_t word : words) count += std::popcount(word);
    return count;
  }

  // The lowest offset of a set that is not empty.
  int first() const {
    int word = 0;
    while (words[word] == 0) ++word;
    return 64 * word + std::countr_zero(words[word]);
  }

  void ForEach(auto visit) const {
    for (int word = 0; word < kWords; ++word) {
      for (uint64_t rest = words[word]; rest != 0; rest &= rest - 1)
        visit(64 * word + std::countr_zero(rest));
    }
  }

  LidSet Combine(const LidSet& other, auto combine) const {
    LidSet result;
#pragma GCC unroll 8
    for (int w = 0; w < kWords; ++w) result.words[w] = combine(words[w], other.words[w]);
    return result;
  }
  LidSet operator&(const LidSet& other) const { return Combine(other, std::bit_and()); }
  LidSet operator|(const LidSet& other) const { return Combine(other, std::bit_or()); }
  LidSet operator-(const LidSet& other) const {
    return Combine(other, [](uint64_t a, uint64_t b) { return a & ~b; });
  }
  LidSet& operator|=(const LidSet& other) { return *this = *this | other; }
};

// A set of switches for each of a tile's LIDs, or null for none.
using SwitchSets = std::array<const SwitchSet*, kTileLids>;
// The same the other way round: for each switch, the LIDs whose sets hold it.
void ListBySwitch(const SwitchSets& by_lid, absl::Span<LidSet> by_switch);

// A switch in an old fabric and in a new one.
struct TablePair {
  static constexpr size_t kAtOnce = 4;
  SwitchIndex before;
  SwitchIndex after;
  std::vector<LidSet> differing;  // by tile of old LIDs
};
// Adds to `differing`, for up to kAtOnce switches, the LIDs whose entries differ. `lid_after` gives
// the new LID of each old one, in whole tiles; with `keeps_lids` it is taken to be the same.
void CompareTables(const SwitchGraph& before, const SwitchGraph& after,
                   absl::Span<const Lid> lid_after, bool keeps_lids, absl::Span<TablePair> pairs);

// The offsets at which a run of kTileLids adaptive entries holds `group`.
LidSet EntriesOfGroup(const uint16_t* entries, uint16_t group);

// How many tiles it takes to cover every LID that has an owner or an entry.
int TileCount(const SwitchGraph& graph);

// The destinations of the tile with that number.
absl::Span<const Destination> DestinationsOfTile(const SwitchGraph& graph, int number);

// What the delivered host pairs put on one direction of a cable.
struct LinkLoad {
  uint64_t pairs = 0;
  uint32_t lids = 0;  // distinct destinations

  friend bool operator==(const LinkLoad&, const LinkLoad&) = default;
};

struct Tile {
  // How sets of LIDs spread from their owners back to the switches that send to them.
  enum class Spread {
    kUpThenDown,  // every route that was proven climbs the ranking and then descends it
    kWithValleys,
    kUnfinished,  // some routes are so long or winding that a RouteTree follows them at less cost
  };

  explicit Tile(const SwitchGraph& switch_graph);

  // Load() slices the tables' entries for LIDs from `number` * kTileLids on.
  void Load(int number);
  int offset(Lid lid) const { return lid.value - first_lid; }

  // The owned LIDs that leave a switch by a port that it has.
  LidSet Leaving(SwitchIndex at, PortNum port) const;

  // SortByChannel() leaves in `leaving` those LIDs for every channel.
  void SortByChannel();

  // SpreadDelivery() leaves in `reached` the LIDs that each switch delivers.
  Spread SpreadDelivery();
  // SwitchesLacking() then gives for each of `lids`, by offset, the switches that do not.
  std::vector<SwitchSet> SwitchesLacking(const LidSet& lids) const;
  // CountHops() then adds the delivered host pairs, by the cables that they cross.
  void CountHops(std::map<int, uint64_t>& histogram) const;
  // AddLoads() then adds those pairs to each channel that they leave by, and returns by LID how
  // many links between switches they cross in all.
  std::array<uint64_t, kTileLids> AddLoads(absl::Span<LinkLoad> by_channel);

  // SpreadUpstream() adds to each switch's `reached` the LIDs of the switches on its routes.
  void SpreadUpstream();
  // CollectTurns() adds the turns of the routes in `reached`: those that traffic between hosts
  // takes to `host_turns`, and the rest to `other_turns`.
  void CollectTurns(TurnSet& host_turns, TurnSet& other_turns);

  const SwitchGraph& graph;
  // By switch: its links to switches of lower rank, and to those of higher.
  std::array<std::vector<absl::Span<const SwitchGraph::Link>>, 2> links_down_and_up;
  std::vector<SwitchGraph::Link> sorted_links;
  std::vector<uint16_t> host_counts;        // by switch
  std::vector<SwitchIndex> next_to_leaves;  // the switches that a leaf has a link to

  // Set by Load().
  int first_lid = 0;
  absl::Span<const Destination> destinations;
  LidSet owned;                   // by exactly one port
  LidSet hosts;                   // those of `owned` that belong to hosts
  LidSet routed;                  // some switch has an entry
  int port_bits = 0;              // in a port number, or in one past the last port
  std::vector<LidSet> planes;     // by switch and bit: the LIDs whose exit port has that bit
  std::vector<LidSet> forwarded;  // by switch: the owned LIDs whose entry names a port

  std::vector<LidSet> reached;  // by switch
  // By switch and bit: the delivered LIDs whose number of links, plus one, has that bit.
  int hop_bits = 3;
  std::vector<LidSet> hop_planes;

  // Working memory, mostly by switch, each part taken when it is first needed.
  std::vector<int> due;  // the last sweep in which the switch may have something to do
  std::vector<LidSet> arriving;
  std::vector<LidSet> leaving;  // by channel
  std::vector<LidSet> passed;
  struct alignas(64) Senders : std::array<uint16_t, kTileLids> {};
  std::vector<Senders> senders;
  // The padding keeps one LID's entries from crowding into a few cache sets.
  struct alignas(64) Row : std::array<uint8_t, kTileLids + 64> {};
  std::vector<Row> rows;

 private:
  void Slice();
};

}  // namespace ibaudit::routing
