// The vector kernels of tile.h. Highway compiles this file once for each instruction set, and picks
// one when the program runs.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "audit/unicast/tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audit/unicast/tile_simd.cc"
// clang-format off
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "hwy/cache_control.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ibaudit::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<uint8_t, 64>;
using Ints = hn::CappedTag<uint32_t, 16>;
using Words = hn::CappedTag<uint64_t, LidSet::kWords>;

template <typename Tag>
HWY_INLINE uint64_t BitsOf(Tag tag, hn::Mask<Tag> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// The mask for the lanes from `offset` on.
template <typename Tag>
HWY_INLINE hn::Mask<Tag> MaskOf(Tag tag, const LidSet& set, size_t offset) {
  const uint64_t bits = set.words[offset / 64] >> (offset % 64);
  return hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits));
}

// Bit i tells whether byte i of the 64 has `bit`.
HWY_INLINE uint64_t BytesWith(const uint8_t* block, hn::Vec<Bytes> bit) {
  uint64_t found = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(Bytes())) {
    found |= BitsOf(Bytes(), hn::TestBit(hn::Load(Bytes(), block + i), bit)) << i;
  }
  return found;
}

// Bit i tells whether byte i of the 64 is not `value`.
HWY_INLINE uint64_t BytesOtherThan(const uint8_t* block, hn::Vec<Bytes> value) {
  uint64_t found = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(Bytes())) {
    found |= BitsOf(Bytes(), hn::Ne(hn::Load(Bytes(), block + i), value)) << i;
  }
  return found;
}

HWY_INLINE hn::Vec<Words> Part(const LidSet& set, size_t word) {
  return hn::Load(Words(), &set.words[word]);
}

HWY_INLINE void SetPart(LidSet& set, size_t word, hn::Vec<Words> part) {
  hn::Store(part, Words(), &set.words[word]);
}

HWY_INLINE bool IsEmpty(const LidSet& set) {
  auto any = hn::Zero(Words());
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) any = hn::Or(any, Part(set, w));
  return hn::AllTrue(Words(), hn::Eq(any, hn::Zero(Words())));
}

HWY_INLINE LidSet Without(const LidSet& set, const LidSet& removed) {
  LidSet rest;
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
    SetPart(rest, w, hn::AndNot(Part(removed, w), Part(set, w)));
  }
  return rest;
}

HWY_INLINE void AddTo(LidSet& set, const LidSet& added) {
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
    SetPart(set, w, hn::Or(Part(set, w), Part(added, w)));
  }
}

// Sorts a set of LIDs by the port that one switch sends them out of. A set for each port would not
// fit in cache, so a port's set is the meet of two: for its low three bits, and for the others.
class ExitSorter {
 public:
  HWY_INLINE void Sort(const Tile& tile, SwitchIndex at, const LidSet& lids) {
    const LidSet* planes = &tile.planes[at * tile.plane_count];
    Split(lids, planes, kLowBits, low_.data());
    Split(lids, planes + kLowBits, tile.plane_count - kLowBits, high_.data());
  }

  HWY_INLINE hn::Vec<Words> Leaving(PortNum port, size_t word) const {
    return hn::And(Part(low_[port.value % low_.size()], word),
                   Part(high_[port.value / low_.size()], word));
  }

 private:
  static constexpr int kLowBits = 3;

  static HWY_INLINE void Split(const LidSet& lids, const LidSet* planes, int bits, LidSet* sets) {
    for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
      SetPart(sets[0], w, Part(lids, w));
      for (int bit = 0; bit < bits; ++bit) {
        const auto plane = Part(planes[bit], w);
        for (int value = 0; value < 1 << bit; ++value) {
          const auto both = Part(sets[value], w);
          SetPart(sets[value], w, hn::AndNot(plane, both));
          SetPart(sets[value + (1 << bit)], w, hn::And(plane, both));
        }
      }
    }
  }

  std::array<LidSet, 1 << kLowBits> low_;
  std::array<LidSet, 256 / (1 << kLowBits)> high_;
};

void LoadRows(Tile& tile) {
  // Each table is an allocation of its own, so the hardware cannot guess the next one.
  constexpr int kPrefetchAhead = 4;
  alignas(64) std::array<uint8_t, kTileLids> all_entries;
  all_entries.fill(kNoRoute.value);
  const size_t first = tile.first_lid;
  for (SwitchIndex at = 0; at < tile.graph.size(); ++at) {
    const auto table = tile.tables[at];
    const auto later = tile.tables[std::min(at + kPrefetchAhead, tile.graph.size() - 1)];
    const auto nowhere = hn::Set(Bytes(), tile.Nowhere(at));
    uint8_t* row = tile.rows[at].ports.data();
    for (size_t i = 0; i < kTileLids; i += hn::Lanes(Bytes())) {
      if (first + i < later.size()) hwy::Prefetch(&later[first + i]);
      const auto entries = first + i < table.size() ? hn::LoadU(Bytes(), &table[first + i])
                                                    : hn::Set(Bytes(), kNoRoute.value);
      hn::Store(hn::And(entries, hn::Load(Bytes(), &all_entries[i])), Bytes(), &all_entries[i]);
      const auto owned = MaskOf(Bytes(), tile.owned, i);
      hn::Store(hn::IfThenElse(owned, hn::Min(entries, nowhere), nowhere), Bytes(), row + i);
    }
    LidSet* planes = &tile.planes[at * tile.plane_count];
    for (int bit = 0, bits = tile.plane_count; bit < bits; ++bit) {
      const auto mask = hn::Set(Bytes(), 1 << bit);
      HWY_UNROLL(8)
      for (int w = 0; w < LidSet::kWords; ++w) planes[bit].words[w] = BytesWith(row + 64 * w, mask);
    }
    LidSet& forwarded = tile.forwarded[at];
    for (int w = 0; w < LidSet::kWords; ++w)
      forwarded.words[w] = BytesOtherThan(row + 64 * w, nowhere);
  }
  for (int w = 0; w < LidSet::kWords; ++w) {
    tile.routed.words[w] = BytesOtherThan(&all_entries[64 * w], hn::Set(Bytes(), kNoRoute.value));
  }
}

// The LIDs, not yet delivered from `at`, that it forwards to a switch of the wave that has them.
HWY_INLINE LidSet Joining(const Tile& tile, SwitchIndex at, ExitSorter& sorter) {
  LidSet joining;
  const LidSet open = Without(tile.forwarded[at], tile.delivered[at]);
  if (IsEmpty(open)) return joining;
  sorter.Sort(tile, at, open);
  const LidSet* wave = tile.wave.data();
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
    auto part = hn::Zero(Words());
    for (const SwitchGraph::Link& link : tile.graph.links(at)) {
      part = hn::OrAnd(part, sorter.Leaving(link.port, w), Part(wave[link.to], w));
    }
    SetPart(joining, w, part);
  }
  return joining;
}

HWY_INLINE uint64_t HostPairsFrom(const Tile& tile, SwitchIndex at, const LidSet& lids) {
  const uint64_t sources = tile.graph.hosts(at).size();
  if (sources == 0) return 0;
  uint64_t count = 0;
  for (int w = 0; w < LidSet::kWords; ++w)
    count += hwy::PopCount(lids.words[w] & tile.hosts.words[w]);
  return sources * count;
}

// Wave k holds, for each switch, the LIDs that it delivers over exactly k links.
void SpreadDeliveryWaves(Tile& tile, Tile::Histogram& histogram) {
  std::fill(tile.wave.begin(), tile.wave.end(), LidSet());
  for (const Destination& destination : tile.destinations) {
    const int offset = destination.lid.value - tile.first_lid;
    const SwitchIndex home = destination.home;
    if (home == kNoSwitch || tile.rows[home].ports[offset] != destination.home_port.value) continue;
    tile.wave[home].insert(offset);
    if (destination.is_host) histogram[0] += tile.graph.SourceCount(home, destination);
  }
  tile.delivered = tile.wave;

  ExitSorter sorter;
  bool spreading = true;
  for (int links = 1; spreading && links <= Tile::kMaxLinks; ++links) {
    spreading = false;
    for (const SwitchIndex at : tile.visiting_order) {
      const LidSet joining = Joining(tile, at, sorter);
      tile.next_wave[at] = joining;
      if (IsEmpty(joining)) continue;
      spreading = true;
      AddTo(tile.delivered[at], joining);
      histogram[links] += HostPairsFrom(tile, at, joining);
    }
    std::swap(tile.wave, tile.next_wave);
  }
}

// Leaves in tile.wave, for each switch, the host LIDs that some host sends to through it.
void SpreadHostTraffic(Tile& tile) {
  const SwitchGraph& graph = tile.graph;
  std::vector<LidSet>& passing = tile.wave;
  std::vector<LidSet>& arriving = tile.next_wave;
  std::vector<SwitchIndex> queue;
  for (const SwitchIndex at : tile.visiting_order) {
    tile.marks[at] = !graph.hosts(at).empty();
    passing[at] = {};
    arriving[at] = tile.marks[at] ? tile.hosts : LidSet();
    if (tile.marks[at]) queue.push_back(at);
  }
  for (const Destination& destination : tile.destinations) {
    if (destination.home != kNoSwitch && graph.SourceCount(destination.home, destination) == 0) {
      arriving[destination.home].erase(destination.lid.value - tile.first_lid);
    }
  }

  ExitSorter sorter;
  for (size_t i = 0; i < queue.size(); ++i) {
    const SwitchIndex at = queue[i];
    tile.marks[at] = 0;
    const LidSet fresh = Without(arriving[at], passing[at]);
    if (IsEmpty(fresh)) continue;
    AddTo(passing[at], fresh);
    sorter.Sort(tile, at, fresh);
    for (const SwitchGraph::Link& link : graph.links(at)) {
      LidSet& there = arriving[link.to];
      for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
        SetPart(there, w, hn::Or(Part(there, w), sorter.Leaving(link.port, w)));
      }
      if (std::exchange(tile.marks[link.to], 1) == 0) queue.push_back(link.to);
    }
  }
}

// Notes each entry's turn with a plain store into a matrix of bytes, which is much cheaper than
// setting a bit, and packs the matrix once for each switch.
template <size_t kWords>
void CollectTurnsOfWidth(Tile& tile, TurnSet& host_turns, TurnSet& other_turns) {
  // A row for each exit port: the next switch's exits for host traffic, then those for the rest.
  constexpr size_t kHalfRow = 64 * kWords;
  constexpr size_t kPorts = 64 * kWords;
  alignas(64) std::array<uint8_t, kPorts * 2 * kHalfRow> matrix;
  alignas(64) std::array<uint32_t, kTileLids> half_rows;
  // Ports that lead to no switch keep an old row; what they note is dropped.
  std::array<const uint8_t*, kPorts> next_rows;
  next_rows.fill(tile.rows[0].ports.data());
  const auto taken = hn::Set(Bytes(), 1);

  for (const SwitchIndex at : tile.visiting_order) {
    const auto links = tile.graph.links(at);
    const Channel first_channel = tile.graph.channel(at, PortNum(0));
    uint64_t* const host_bits = host_turns.exits(first_channel).data();
    uint64_t* const other_bits = other_turns.exits(first_channel).data();
    const Tile::Row* const rows = tile.rows.data();
    for (const SwitchGraph::Link link : links) {
      next_rows[link.port.value] = rows[link.to].ports.data();
      for (size_t i = 0; i < 2 * kHalfRow; i += hn::Lanes(Bytes())) {
        hn::Store(hn::Zero(Bytes()), Bytes(), &matrix[link.port.value * 2 * kHalfRow + i]);
      }
      hwy::Prefetch(&host_bits[link.port.value * kWords]);
      hwy::Prefetch(&other_bits[link.port.value * kWords]);
    }
    const uint8_t* const row = rows[at].ports.data();
    const LidSet from_hosts = tile.wave[at];
    for (size_t i = 0; i < kTileLids; i += hn::Lanes(Ints())) {
      const auto ports = hn::PromoteTo(Ints(), hn::Load(hn::Rebind<uint8_t, Ints>(), row + i));
      const auto half =
          hn::IfThenZeroElse(MaskOf(Ints(), from_hosts, i), hn::Set(Ints(), kHalfRow));
      hn::Store(hn::Add(hn::Mul(ports, hn::Set(Ints(), 2 * kHalfRow)), half), Ints(),
                &half_rows[i]);
    }
    for (size_t block = 0; block < kTileLids; block += 16) {
      HWY_UNROLL(16)
      for (size_t i = block; i < block + 16; ++i)
        matrix[size_t{half_rows[i]} + next_rows[row[i]][i]] = 1;
    }
    for (const SwitchGraph::Link link : links) {
      const size_t port = link.port.value;
      for (size_t w = 0; w < kWords; ++w) {
        const uint8_t* const exits = &matrix[port * 2 * kHalfRow + 64 * w];
        host_bits[port * kWords + w] |= BytesWith(exits, taken);
        other_bits[port * kWords + w] |= BytesWith(exits + kHalfRow, taken);
      }
    }
  }
}

void CollectTileTurns(Tile& tile, TurnSet& host_turns, TurnSet& other_turns) {
  if (tile.graph.size() == 0) return;
  SpreadHostTraffic(tile);
  constexpr std::array kByWidth = {CollectTurnsOfWidth<1>, CollectTurnsOfWidth<2>,
                                   CollectTurnsOfWidth<3>, CollectTurnsOfWidth<4>};
  kByWidth[TurnSet::WordsFor(tile.graph) - 1](tile, host_turns, other_turns);
}

}  // namespace ibaudit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ibaudit {

HWY_EXPORT(LoadRows);
HWY_EXPORT(SpreadDeliveryWaves);
HWY_EXPORT(CollectTileTurns);

void LoadTile(Tile& tile, int first_lid, absl::Span<const Destination> destinations) {
  tile.first_lid = first_lid;
  tile.destinations = destinations;
  tile.owned = tile.hosts = {};
  for (const Destination& destination : destinations) {
    if (destination.duplicate) continue;
    tile.owned.insert(destination.lid.value - first_lid);
    if (destination.is_host) tile.hosts.insert(destination.lid.value - first_lid);
  }
  HWY_DYNAMIC_DISPATCH(LoadRows)(tile);
}

void SpreadDelivery(Tile& tile, Tile::Histogram& histogram) {
  HWY_DYNAMIC_DISPATCH(SpreadDeliveryWaves)(tile, histogram);
}

void CollectTurns(Tile& tile, TurnSet& host_turns, TurnSet& other_turns) {
  HWY_DYNAMIC_DISPATCH(CollectTileTurns)(tile, host_turns, other_turns);
}

}  // namespace ibaudit
#endif
