// The vector work of tile.h. Highway compiles this file once for each instruction set, and picks
// one when the program runs.
#include <algorithm>
#include <climits>
#include <ranges>
#include <utility>

#include "audit/routing/tile.h"
#include "audit/routing/turns.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audit/routing/tile_simd.cc"
// clang-format off
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ibaudit::routing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<uint8_t, 64>;
using Shorts = hn::CappedTag<uint16_t, 32>;
using Ints = hn::CappedTag<uint32_t, 16>;
using Words = hn::CappedTag<uint64_t, LidSet::kWords>;
using Link = SwitchGraph::Link;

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

// LidSet's own operators leave it to the compiler to find the vectors, which the hottest loops
// cannot.
HWY_INLINE bool IsEmpty(const LidSet& set) {
  auto any = hn::Zero(Words());
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) any = hn::Or(any, Part(set, w));
  return hn::AllTrue(Words(), hn::Eq(any, hn::Zero(Words())));
}

// Sorts a set of LIDs by the port that one switch sends them out of. A set for each port would not
// fit in cache, so a port's set is the meet of two: for its low three bits, and for the others.
class ExitSorter {
 public:
  HWY_INLINE void Sort(const Tile& tile, SwitchIndex at, const LidSet& lids) {
    Sort(&tile.planes[at * tile.port_bits], tile.port_bits, lids);
  }

  // The same for any number that is sliced into `bits` planes.
  HWY_INLINE void Sort(const LidSet* planes, int bits, const LidSet& lids) {
    Split(lids, planes, kLowBits, low_.data());
    Split(lids, planes + kLowBits, bits - kLowBits, high_.data());
  }

  HWY_INLINE hn::Vec<Words> Leaving(PortNum port, size_t word) const {
    return hn::And(Part(low_[port.value % low_.size()], word),
                   Part(high_[port.value / low_.size()], word));
  }

  HWY_INLINE LidSet Leaving(PortNum port) const {
    LidSet lids;
    for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words()))
      SetPart(lids, w, Leaving(port, w));
    return lids;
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

// One past the last port stands for every entry that names no port: 255, unread, or too high.
HWY_INLINE hn::Vec<Bytes> Nowhere(const Tile& tile, SwitchIndex at) {
  return hn::Set(Bytes(), tile.graph.port_count(at) + 1);
}

void SliceTables(Tile& tile) {
  // Each table is an allocation of its own, so the hardware cannot guess the next one.
  constexpr int kPrefetchAhead = 6;
  alignas(64) std::array<uint8_t, kTileLids> all_entries;
  alignas(64) std::array<uint8_t, kTileLids> row;
  all_entries.fill(kNoRoute.value);
  const size_t first = tile.first_lid;
  const int switches = tile.graph.size();
  for (SwitchIndex at = 0; at < switches; ++at) {
    const SwitchIndex later = std::min(at + kPrefetchAhead, switches - 1);
    const auto nowhere = Nowhere(tile, at);
    LidSet& forwarded = tile.forwarded[at];
    HWY_UNROLL(8)
    for (size_t block = 0; block < kTileLids; block += 64) {
      Prefetch(tile.graph.block(later, first + block));
      const uint8_t* const from = tile.graph.block(at, first + block);
      for (size_t i = 0; i < 64; i += hn::Lanes(Bytes())) {
        const auto entries = hn::LoadU(Bytes(), from + i);
        uint8_t* const all = &all_entries[block + i];
        hn::Store(hn::And(entries, hn::Load(Bytes(), all)), Bytes(), all);
        hn::Store(hn::Min(entries, nowhere), Bytes(), &row[block + i]);
      }
      forwarded.words[block / 64] =
          BytesOtherThan(&row[block], nowhere) & tile.owned.words[block / 64];
    }
    LidSet* const planes = &tile.planes[at * tile.port_bits];
    for (int bit = 0, bits = tile.port_bits; bit < bits; ++bit) {
      const auto mask = hn::Set(Bytes(), 1 << bit);
      HWY_UNROLL(8)
      for (int w = 0; w < LidSet::kWords; ++w) planes[bit].words[w] = BytesWith(&row[64 * w], mask);
    }
  }
  for (int w = 0; w < LidSet::kWords; ++w) {
    tile.routed.words[w] = BytesOtherThan(&all_entries[64 * w], hn::Set(Bytes(), kNoRoute.value));
  }
}

void SortAllExits(Tile& tile) {
  tile.leaving.resize(tile.graph.channel_count());
  ExitSorter sorter;
  for (SwitchIndex at = 0; at < tile.graph.size(); ++at) {
    sorter.Sort(tile, at, tile.owned);
    LidSet* const by_port = &tile.leaving[tile.graph.channel(at, PortNum(0))];
    for (int port = 0; port <= tile.graph.port_count(at); ++port)
      by_port[port] = sorter.Leaving(PortNum(port));
  }
}

LidSet FindGroup(const uint16_t* entries, uint16_t group) {
  LidSet found;
  for (size_t i = 0; i < kTileLids; i += hn::Lanes(Shorts())) {
    found.words[i / 64] |=
        BitsOf(Shorts(), hn::Eq(hn::LoadU(Shorts(), entries + i), hn::Set(Shorts(), group)))
        << (i % 64);
  }
  return found;
}

// Reassigned LIDs make each entry a load from anywhere in the table. With four tables interleaved,
// one load fetches four.
void FindDifferences(const SwitchGraph& before, const SwitchGraph& after,
                     absl::Span<const Lid> lid_after, bool keeps_lids,
                     absl::Span<TablePair> pairs) {
  const size_t lanes = hn::Lanes(Bytes());
  const auto nth = [&](size_t i) -> TablePair& { return pairs[std::min(i, pairs.size() - 1)]; };
  const auto entries = [&](const SwitchGraph& graph, SwitchIndex at, size_t lid) HWY_ATTR {
    return hn::LoadU(Bytes(), graph.block(at, lid / 64 * 64) + lid % 64);
  };
  const auto new_entries = [&](size_t i, size_t lid)
                               HWY_ATTR { return entries(after, nth(i).after, lid); };
  std::array<uint32_t, kMaxUnicastLid + 1> interleaved;
  const size_t top = keeps_lids ? 0 : after.fabric().top_lid().value + 1;
  for (size_t lid = 0; lid < top; lid += lanes) {
    hn::StoreInterleaved4(new_entries(0, lid), new_entries(1, lid), new_entries(2, lid),
                          new_entries(3, lid), Bytes(),
                          reinterpret_cast<uint8_t*>(&interleaved[lid]));
  }
  std::array<uint32_t, kTileLids> gathered;
  for (size_t first = 0; first < lid_after.size(); first += kTileLids) {
    if (!keeps_lids) {
      HWY_UNROLL(16)
      for (size_t i = 0; i < kTileLids; ++i) gathered[i] = interleaved[lid_after[first + i].value];
    }
    for (size_t i = 0; i < kTileLids; i += lanes) {
      const size_t lid = first + i;
      const auto compare = [&](size_t n, hn::Vec<Bytes> is) HWY_ATTR {
        const auto unequal = hn::Ne(entries(before, nth(n).before, lid), is);
        nth(n).differing[first / kTileLids].words[i / 64] |= BitsOf(Bytes(), unequal) << (i % 64);
      };
      if (keeps_lids) {
        for (size_t n = 0; n < pairs.size(); ++n) compare(n, new_entries(n, lid));
        continue;
      }
      hn::Vec<Bytes> a;
      hn::Vec<Bytes> b;
      hn::Vec<Bytes> c;
      hn::Vec<Bytes> d;
      hn::LoadInterleaved4(Bytes(), reinterpret_cast<const uint8_t*>(&gathered[i]), a, b, c, d);
      compare(0, a);
      compare(1, b);
      compare(2, c);
      compare(3, d);
    }
  }
}

HWY_INLINE void PrefetchPlanes(const Tile& tile, SwitchIndex at) {
  Prefetch(&tile.planes[at * tile.port_bits], tile.port_bits * sizeof(LidSet));
}

// Visits the switches up the ranking, then down it, and so on while `visit(at, sweep)` returns true
// for some. From sweep `first_lazy` on, it visits only those that are due. Returns the last sweep
// that did anything, or `limit` if it stopped there.
HWY_INLINE int Sweep(Tile& tile, int first_lazy, int limit, auto prefetch, auto visit) {
  constexpr size_t kAhead = 3;
  const absl::Span<const SwitchIndex> order = tile.graph.lowest_first();
  int last_busy = 0;
  for (int sweep = 0; sweep <= last_busy + 1; ++sweep) {
    if (sweep == limit) return limit;
    for (size_t i = 0; i < order.size(); ++i) {
      const auto nth = [&](size_t n) { return order[sweep % 2 == 0 ? n : order.size() - 1 - n]; };
      if (sweep >= first_lazy && tile.due[nth(i)] < sweep) continue;
      if (i + kAhead < order.size()) prefetch(nth(i + kAhead), sweep);
      if (visit(nth(i), sweep)) last_busy = sweep;
    }
  }
  return last_busy;
}

// Gives `at` the LIDs that it forwards over `links` to a switch that has them. With kHopBits, each
// comes with one hop more than it has there, and `too_long` is set if that does not fit.
template <int kHopBits>
HWY_INLINE bool Pull(Tile& tile, SwitchIndex at, absl::Span<const Link> links, ExitSorter& sorter,
                     bool& too_long) {
  LidSet gained;
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
    SetPart(gained, w, hn::AndNot(Part(tile.reached[at], w), Part(tile.forwarded[at], w)));
  }
  if (IsEmpty(gained)) return false;
  sorter.Sort(tile, at, gained);

  // A count plus one is never zero, so its planes also tell which LIDs a switch has.
  constexpr int kPlanes = std::max(kHopBits, 1);
  LidSet* const planes = kHopBits > 0 ? tile.hop_planes.data() : tile.reached.data();
  LidSet overflow;
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
    std::array<LidSet, kPlanes> pulled;
    auto any = hn::Zero(Words());
    for (int bit = 0; bit < kPlanes; bit += 3) {
      // Vectors cannot be kept in an array on every instruction set, hence three names.
      constexpr int kStride = kHopBits > 0 ? 1 : 0;
      auto a = hn::Zero(Words());
      auto b = a;
      auto c = a;
      for (const Link& link : links) {
        const auto leaving = sorter.Leaving(link.port, w);
        const LidSet* const there = &planes[link.to * kPlanes + bit];
        a = hn::OrAnd(a, leaving, Part(there[0], w));
        b = hn::OrAnd(b, leaving, Part(there[kStride], w));
        c = hn::OrAnd(c, leaving, Part(there[2 * kStride], w));
      }
      SetPart(pulled[bit], w, a);
      SetPart(pulled[bit + kStride], w, b);
      SetPart(pulled[bit + 2 * kStride], w, c);
      any = hn::Or(any, hn::Or3(a, b, c));
    }
    SetPart(gained, w, any);
    SetPart(tile.reached[at], w, hn::Or(Part(tile.reached[at], w), any));
    auto carry = any;
    for (int bit = 0; bit < kHopBits; ++bit) {
      LidSet& own = planes[at * kPlanes + bit];
      SetPart(own, w, hn::Or(Part(own, w), hn::Xor(Part(pulled[bit], w), carry)));
      carry = hn::And(Part(pulled[bit], w), carry);
    }
    SetPart(overflow, w, carry);
  }
  too_long |= kHopBits > 0 && !IsEmpty(overflow);
  return !IsEmpty(gained);
}

// A sweep up the ranking extends routes by links that lead down, and a sweep down by links that
// lead up. So the first two prove every route that goes up and then down, and cross each link once.
template <int kHopBits>
int PullUntilSettled(Tile& tile, int limit, bool& too_long) {
  ExitSorter sorter;
  std::ranges::fill(tile.due, -1);
  const auto prefetch = [&](SwitchIndex at, int sweep) HWY_ATTR {
    const absl::Span<const Link> links = tile.links_down_and_up[sweep % 2][at];
    if (links.empty()) return;
    PrefetchPlanes(tile, at);
    Prefetch(links.data(), links.size() * sizeof(Link) + 64);
    Prefetch(&tile.forwarded[at]);
    Prefetch(&tile.reached[at]);
    if (kHopBits > 0) Prefetch(&tile.hop_planes[at * kHopBits], kHopBits * sizeof(LidSet));
  };
  return Sweep(tile, 3, limit, prefetch, [&](SwitchIndex at, int sweep) HWY_ATTR {
    const absl::Span<const Link> links = tile.links_down_and_up[sweep % 2][at];
    if (links.empty() || too_long || !Pull<kHopBits>(tile, at, links, sorter, too_long))
      return false;
    for (const Link& link : sweep < 2 ? absl::Span<const Link>() : tile.graph.links(at)) {
      tile.due[link.to] = sweep + 1;
    }
    return true;
  });
}

Tile::Spread SpreadFromOwners(Tile& tile) {
  constexpr int kMostSweeps = 40;
  std::ranges::fill(tile.reached, LidSet());
  tile.hop_planes.assign(tile.graph.size() * tile.hop_bits, LidSet());
  for (const Destination& destination : tile.destinations) {
    const SwitchIndex home = destination.home;
    if (home == kNoSwitch || tile.graph.entry(home, destination.lid) != destination.home_port)
      continue;
    tile.reached[home].insert(tile.offset(destination.lid));
    tile.hop_planes[home * tile.hop_bits].insert(tile.offset(destination.lid));
  }
  bool too_long = false;
  const int last = tile.hop_bits == 3 ? PullUntilSettled<3>(tile, kMostSweeps, too_long)
                                      : PullUntilSettled<6>(tile, kMostSweeps, too_long);
  if (too_long && std::exchange(tile.hop_bits, 6) == 3) return SpreadFromOwners(tile);
  if (too_long || last == kMostSweeps) return Tile::Spread::kUnfinished;
  return last < 2 ? Tile::Spread::kUpThenDown : Tile::Spread::kWithValleys;
}

void SpreadReached(Tile& tile) {
  bool too_long = false;
  PullUntilSettled<0>(tile, INT_MAX, too_long);
}

void CountHostPairs(const Tile& tile, std::map<int, uint64_t>& histogram) {
  std::array<uint64_t, 64> pairs{};
  ExitSorter sorter;
  for (const SwitchIndex leaf : tile.graph.leaves()) {
    const LidSet lids = tile.reached[leaf] & tile.hosts;
    int left = lids.size();
    sorter.Sort(&tile.hop_planes[leaf * tile.hop_bits], tile.hop_bits, lids);
    for (int value = 1; left > 0; ++value) {
      const int count = sorter.Leaving(PortNum(value)).size();
      pairs[value] += tile.graph.hosts(leaf).size() * count;
      left -= count;
    }
  }
  // A host sends nothing to itself.
  for (const Destination& destination : tile.destinations) {
    pairs[1] -= destination.is_host && destination.home != kNoSwitch &&
                tile.reached[destination.home].contains(tile.offset(destination.lid));
  }
  for (int value = 1; value < 64; ++value) {
    if (pairs[value] > 0) histogram[value + 1] += pairs[value];
  }
}

// The LIDs among `lids` that leave a switch by one port.
HWY_INLINE LidSet LeavingBy(const Tile& tile, SwitchIndex at, PortNum port, const LidSet& lids) {
  const LidSet* const planes = &tile.planes[at * tile.port_bits];
  LidSet leaving;
  for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
    auto part = Part(lids, w);
    for (int bit = 0; bit < tile.port_bits; ++bit) {
      const auto wanted = hn::Set(Words(), uint64_t{0} - (port.value >> bit & 1));
      part = hn::AndNot(hn::Xor(Part(planes[bit], w), wanted), part);
    }
    SetPart(leaving, w, part);
  }
  return leaving;
}

// Adds up what the links of a tile's routes carry.
class LoadSpreader {
 public:
  LoadSpreader(Tile& tile, absl::Span<LinkLoad> by_channel)
      : tile_(tile), graph_(tile.graph), by_channel_(by_channel.data()) {}

  // A leaf's hosts all send the same LIDs over the same links, so the first link takes sets. Most
  // engines send the same set from each leaf to a switch, and that part is added only once.
  HWY_INLINE void TakeFromLeaves(SwitchIndex at) {
    size_t count = 0;
    int all_hosts = 0;
    LidSet any;
    LidSet common = tile_.hosts;
    for (const Link& link : graph_.links(at)) {
      const uint16_t hosts = tile_.host_counts[link.to];
      if (hosts == 0) continue;
      const LidSet& lids = sets_[count] =
          LeavingBy(tile_, link.to, link.far_port, tile_.passed[link.to]);
      for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
        SetPart(any, w, hn::Or(Part(any, w), Part(lids, w)));
        SetPart(common, w, hn::And(Part(common, w), Part(lids, w)));
      }
      LinkLoad* const load = &by_channel_[graph_.channel(link.to, link.far_port)];
      Prefetch(load);
      feeders_[count++] = {load, hosts};
      all_hosts += hosts;
    }
    AddSenders(common, all_hosts);
    const int common_size = common.size();
    for (size_t i = 0; i < count; ++i) {
      const auto [load, hosts] = feeders_[i];
      LidSet& own = sets_[i];
      for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words()))
        SetPart(own, w, hn::AndNot(Part(common, w), Part(own, w)));
      int size = common_size;
      if (!IsEmpty(own)) {
        size += own.size();
        AddSenders(own, hosts);
      }
      load->pairs += static_cast<uint64_t>(hosts) * size;
      load->lids += size;
    }
    Forward(at, any, senders_);
  }

  // Beyond the first link the routes to a LID have mostly met, and few entries are left to follow.
  // It clears `senders`.
  HWY_INLINE void Forward(SwitchIndex at, const LidSet& lids, Tile::Senders& senders) {
    const Channel port0 = graph_.channel(at, PortNum(0));
    const LidSet* const planes = &tile_.planes[at * tile_.port_bits];
    const LidSet fresh = lids - tile_.passed[at];
    tile_.passed[at] |= lids;
    lids.ForEach([&](int offset) {
      const uint16_t hosts = std::exchange(senders[offset], 0);
      links_crossed[offset] += hosts;
      // The planes are nearer than the table.
      Channel exit = port0;
      for (int bit = 0; bit < tile_.port_bits; ++bit)
        exit += int{planes[bit].contains(offset)} << bit;
      const SwitchIndex next = graph_.next(exit);
      if (next == kNoSwitch) return;
      by_channel_[exit].pairs += hosts;
      by_channel_[exit].lids += fresh.contains(offset);
      tile_.senders[next][offset] += hosts;
      tile_.arriving[next].insert(offset);
    });
  }

  HWY_INLINE void PrefetchExits(SwitchIndex at) const {
    const size_t ports = graph_.port_count(at) + 1;
    PrefetchPlanes(tile_, at);
    Prefetch(graph_.next_by_port(at).data(), ports * sizeof(SwitchIndex));
    Prefetch(&by_channel_[graph_.channel(at, PortNum(0))], ports * sizeof(LinkLoad));
    Prefetch(&tile_.passed[at]);
  }

  std::array<uint64_t, kTileLids> links_crossed{};

 private:
  HWY_INLINE void AddSenders(const LidSet& lids, int hosts) {
    const auto weight = hn::Set(Shorts(), hosts);
    HWY_UNROLL(16)
    for (size_t i = 0; i < kTileLids; i += hn::Lanes(Shorts())) {
      const auto more = hn::IfThenElseZero(MaskOf(Shorts(), lids, i), weight);
      hn::Store(hn::Add(hn::Load(Shorts(), &senders_[i]), more), Shorts(), &senders_[i]);
    }
  }

  Tile& tile_;
  const SwitchGraph& graph_;
  LinkLoad* by_channel_;
  // Of the links from leaves to one switch.
  std::array<LidSet, 256> sets_;
  std::array<std::pair<LinkLoad*, int>, 256> feeders_;  // the load, and the leaf's hosts
  Tile::Senders senders_{};
};

std::array<uint64_t, kTileLids> SpreadLoads(Tile& tile, absl::Span<LinkLoad> by_channel) {
  const SwitchGraph& graph = tile.graph;
  tile.senders.resize(graph.size());
  tile.arriving.assign(graph.size(), LidSet());
  tile.passed.assign(graph.size(), LidSet());
  for (const SwitchIndex leaf : graph.leaves()) tile.passed[leaf] = tile.reached[leaf] & tile.hosts;

  LoadSpreader spreader(tile, by_channel);
  const absl::Span<const SwitchIndex> takers = tile.next_to_leaves;
  for (size_t i = 0; i < takers.size(); ++i) {
    const SwitchIndex later = takers[std::min(i + 1, takers.size() - 1)];
    spreader.PrefetchExits(later);
    Prefetch(graph.links(later).data(), graph.links(later).size() * sizeof(Link));
    spreader.TakeFromLeaves(takers[i]);
  }

  const auto prefetch = [&](SwitchIndex at, int /*sweep*/) HWY_ATTR {
    if (IsEmpty(tile.arriving[at])) return;
    PrefetchPlanes(tile, at);
    tile.arriving[at].ForEach([&](int offset) { Prefetch(&tile.senders[at][offset]); });
  };
  Sweep(tile, INT_MAX, INT_MAX, prefetch, [&](SwitchIndex at, int /*sweep*/) HWY_ATTR {
    if (IsEmpty(tile.arriving[at])) return false;
    spreader.Forward(at, std::exchange(tile.arriving[at], LidSet()), tile.senders[at]);
    return true;
  });
  return spreader.links_crossed;
}

// Leaves in `passed`, for each switch, the host LIDs that some host sends to through it.
void SpreadHostTraffic(Tile& tile) {
  const SwitchGraph& graph = tile.graph;
  tile.arriving.assign(graph.size(), LidSet());
  tile.passed.assign(graph.size(), LidSet());
  for (const SwitchIndex leaf : graph.leaves()) tile.arriving[leaf] = tile.hosts;
  for (const Destination& destination : tile.destinations) {
    if (destination.home != kNoSwitch && graph.SourceCount(destination.home, destination) == 0) {
      tile.arriving[destination.home].erase(tile.offset(destination.lid));
    }
  }
  ExitSorter sorter;
  const auto prefetch = [&](SwitchIndex at, int /*sweep*/) HWY_ATTR { PrefetchPlanes(tile, at); };
  Sweep(tile, INT_MAX, INT_MAX, prefetch, [&](SwitchIndex at, int /*sweep*/) HWY_ATTR {
    const LidSet fresh = tile.arriving[at] - tile.passed[at];
    if (IsEmpty(fresh)) return false;
    tile.passed[at] |= fresh;
    sorter.Sort(tile, at, fresh);
    for (const Link& link : graph.links(at)) {
      LidSet& there = tile.arriving[link.to];
      for (size_t w = 0; w < LidSet::kWords; w += hn::Lanes(Words())) {
        SetPart(there, w, hn::Or(Part(there, w), sorter.Leaving(link.port, w)));
      }
    }
    return true;
  });
}

void CopyRows(Tile& tile) {
  tile.rows.resize(tile.graph.size());
  for (SwitchIndex at = 0; at < tile.graph.size(); ++at) {
    const auto nowhere = Nowhere(tile, at);
    for (size_t i = 0; i < kTileLids; i += hn::Lanes(Bytes())) {
      const uint8_t* const block = tile.graph.block(at, tile.first_lid + i / 64 * 64);
      hn::Store(hn::Min(hn::LoadU(Bytes(), block + i % 64), nowhere), Bytes(), &tile.rows[at][i]);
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
  next_rows.fill(tile.rows[0].data());
  const auto taken = hn::Set(Bytes(), 1);

  for (const SwitchIndex at : tile.graph.lowest_first()) {
    const auto links = tile.graph.links(at);
    const Channel first_channel = tile.graph.channel(at, PortNum(0));
    uint64_t* const host_bits = host_turns.exits(first_channel).data();
    uint64_t* const other_bits = other_turns.exits(first_channel).data();
    const Tile::Row* const rows = tile.rows.data();
    for (const Link link : links) {
      next_rows[link.port.value] = rows[link.to].data();
      for (size_t i = 0; i < 2 * kHalfRow; i += hn::Lanes(Bytes())) {
        hn::Store(hn::Zero(Bytes()), Bytes(), &matrix[link.port.value * 2 * kHalfRow + i]);
      }
      Prefetch(&host_bits[link.port.value * kWords]);
      Prefetch(&other_bits[link.port.value * kWords]);
    }

    const uint8_t* const row = rows[at].data();
    const LidSet counted = tile.reached[at];
    const LidSet from_hosts = tile.passed[at];
    for (size_t i = 0; i < kTileLids; i += hn::Lanes(Ints())) {
      const auto ports = hn::PromoteTo(Ints(), hn::Load(hn::Rebind<uint8_t, Ints>(), row + i));
      const auto half =
          hn::IfThenZeroElse(MaskOf(Ints(), from_hosts, i), hn::Set(Ints(), kHalfRow));
      const auto start = hn::Add(hn::Mul(ports, hn::Set(Ints(), 2 * kHalfRow)), half);
      hn::Store(hn::IfThenElseZero(MaskOf(Ints(), counted, i), start), Ints(), &half_rows[i]);
    }
    for (size_t block = 0; block < kTileLids; block += 16) {
      HWY_UNROLL(16)
      for (size_t i = block; i < block + 16; ++i)
        matrix[size_t{half_rows[i]} + next_rows[row[i]][i]] = 1;
    }

    for (const Link link : links) {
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
  // With few links a switch, as in a torus, there are fewer turns to try than entries to note.
  constexpr size_t kFewLinks = 8;
  if (tile.sorted_links.size() <= kFewLinks * tile.graph.size()) {
    SortAllExits(tile);
    for (SwitchIndex at = 0; at < tile.graph.size(); ++at) {
      host_turns.AddFromSets(tile, at, tile.reached[at] & tile.passed[at]);
      other_turns.AddFromSets(tile, at, tile.reached[at] - tile.passed[at]);
    }
    return;
  }
  CopyRows(tile);
  constexpr std::array kByWidth = {CollectTurnsOfWidth<1>, CollectTurnsOfWidth<2>,
                                   CollectTurnsOfWidth<3>, CollectTurnsOfWidth<4>};
  kByWidth[TurnSet::WordsFor(tile.graph) - 1](tile, host_turns, other_turns);
}

}  // namespace ibaudit::routing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ibaudit::routing {

HWY_EXPORT(SliceTables);
HWY_EXPORT(SortAllExits);
HWY_EXPORT(FindGroup);
HWY_EXPORT(FindDifferences);
HWY_EXPORT(SpreadFromOwners);
HWY_EXPORT(SpreadReached);
HWY_EXPORT(CountHostPairs);
HWY_EXPORT(SpreadLoads);
HWY_EXPORT(CollectTileTurns);

void CompareTables(const SwitchGraph& before, const SwitchGraph& after,
                   absl::Span<const Lid> lid_after, bool keeps_lids, absl::Span<TablePair> pairs) {
  HWY_DYNAMIC_DISPATCH(FindDifferences)(before, after, lid_after, keeps_lids, pairs);
}

LidSet EntriesOfGroup(const uint16_t* entries, uint16_t group) {
  return HWY_DYNAMIC_DISPATCH(FindGroup)(entries, group);
}

void Tile::Slice() { HWY_DYNAMIC_DISPATCH(SliceTables)(*this); }

void Tile::SortByChannel() { HWY_DYNAMIC_DISPATCH(SortAllExits)(*this); }

Tile::Spread Tile::SpreadDelivery() { return HWY_DYNAMIC_DISPATCH(SpreadFromOwners)(*this); }

void Tile::CountHops(std::map<int, uint64_t>& histogram) const {
  HWY_DYNAMIC_DISPATCH(CountHostPairs)(*this, histogram);
}

std::array<uint64_t, kTileLids> Tile::AddLoads(absl::Span<LinkLoad> by_channel) {
  return HWY_DYNAMIC_DISPATCH(SpreadLoads)(*this, by_channel);
}

void Tile::SpreadUpstream() { HWY_DYNAMIC_DISPATCH(SpreadReached)(*this); }

void Tile::CollectTurns(TurnSet& host_turns, TurnSet& other_turns) {
  HWY_DYNAMIC_DISPATCH(CollectTileTurns)(*this, host_turns, other_turns);
}

}  // namespace ibaudit::routing
#endif
