#include "audit/routing/divergence.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "audit/routing/choices.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

// Compares tables a switch at a time. Reassigned LIDs scatter a tile over the whole new table, so
// that table has to stay in cache.
class TableComparer {
 public:
  TableComparer(const SwitchGraph& before, const SwitchGraph& after, const RouteMapping& mapping)
      : before_(before),
        after_(after),
        mapping_(mapping),
        shared_(TileCount(before)),
        keeps_lids_(shared_.size(), true) {
    for (const Destination& destination : before.destinations()) {
      const Lid lid = destination.lid;
      const Destination* other = after.FindDestination(mapping.lid_after[lid.value]);
      if (other == nullptr || other->duplicate || destination.duplicate) continue;
      shared_[lid.value / kTileLids].insert(lid.value % kTileLids);
      if (other->lid != lid) keeps_lids_[lid.value / kTileLids] = false;
    }
  }

  // Returns by tile the LIDs whose entries differ, or nothing if none does.
  std::vector<LidSet> Compare(SwitchIndex at, uint32_t& changed_entries) const {
    const SwitchIndex other = mapping_.switch_after[at];
    std::vector<LidSet> differing;
    if (other == kNoSwitch) return shared_;
    Table old_copy;
    Table new_copy;
    const uint8_t* const old_table = Whole(before_.table(at), old_copy);
    const uint8_t* const new_table = Whole(after_.table(other), new_copy);
    std::array<uint8_t, kTileLids> gathered;
    for (size_t tile = 0; tile < shared_.size(); ++tile) {
      const size_t first = tile * kTileLids;
      const Lid* const new_lids = &mapping_.lid_after[first];
      if (!keeps_lids_[tile]) {
#pragma GCC unroll 16
        for (int i = 0; i < kTileLids; ++i) gathered[i] = new_table[new_lids[i].value];
      }
      const LidSet lids =
          shared_[tile] & DifferingEntries(old_table + first,
                                           keeps_lids_[tile] ? new_table + first : gathered.data());
      if (lids.empty()) continue;
      differing.resize(shared_.size());
      differing[tile] = lids;
      changed_entries += CountRead(at, other, first, lids);
    }
    return differing;
  }

 private:
  using Table = std::array<uint8_t, kMaxUnicastLid + 1>;

  // The entries for every unicast LID. The copy also streams the table into the cache.
  static const uint8_t* Whole(absl::Span<const uint8_t> table, Table& copy) {
    std::fill(std::ranges::copy(table, copy.begin()).out, copy.end(), kNoRoute.value);
    return copy.data();
  }

  int CountRead(SwitchIndex at, SwitchIndex other, size_t first, const LidSet& lids) const {
    const auto& old_lft = before_.node(at).lft;
    const auto& new_lft = after_.node(other).lft;
    if (!old_lft || !new_lft) return 0;
    int count = lids.size();
    if (old_lft->unread() == Unread::kNo && new_lft->unread() == Unread::kNo) return count;
    lids.ForEach([&](int offset) {
      count -= !old_lft->Lookup(Lid(first + offset)) ||
               !new_lft->Lookup(mapping_.lid_after[first + offset]);
    });
    return count;
  }

  const SwitchGraph& before_;
  const SwitchGraph& after_;
  const RouteMapping& mapping_;
  // Both by tile.
  std::vector<LidSet> shared_;
  std::vector<bool> keeps_lids_;
};

}  // namespace

std::vector<uint32_t> FindDivergence(
    const SwitchGraph& before, const SwitchGraph& after, const RouteMapping& mapping,
    absl::FunctionRef<void(int number, absl::Span<const LidSet> diverging)> visit) {
  const TableComparer comparer(before, after, mapping);
  std::vector<uint32_t> changed_entries(before.size());
  std::vector<std::vector<LidSet>> differing(before.size());
  tbb::parallel_for(0, before.size(), [&](SwitchIndex at) {
    differing[at] = comparer.Compare(at, changed_entries[at]);
  });

  const bool recabled = !std::ranges::all_of(mapping.recabled, &PortSet::empty);
  tbb::enumerable_thread_specific<Tile> tiles(std::cref(before));
  tbb::parallel_for(0, TileCount(before), [&](int number) {
    Tile& tile = tiles.local();
    for (SwitchIndex at = 0; at < before.size(); ++at) {
      tile.reached[at] = differing[at].empty() ? LidSet() : differing[at][number];
    }
    if (recabled || !std::ranges::all_of(tile.reached, &LidSet::empty)) {
      tile.Load(number);
      for (SwitchIndex at = 0; at < before.size(); ++at) {
        for (const PortNum port : mapping.recabled[at]) tile.reached[at] |= tile.Leaving(at, port);
      }
      tile.SpreadUpstream();
    }
    visit(number, tile.reached);
  });
  return changed_entries;
}

uint64_t CountChangedGroups(const SwitchGraph& before, const SwitchGraph& after,
                            const RouteMapping& mapping) {
  if (before.fabric().data().adaptive.empty() || after.fabric().data().adaptive.empty()) return 0;
  const Choices old_choices(before);
  const Choices new_choices(after);
  std::atomic<uint64_t> changed = 0;
  tbb::parallel_for(0, before.size(), [&](SwitchIndex at) {
    const SwitchIndex other = mapping.switch_after[at];
    const AdaptiveTable* was = old_choices.table(at);
    const AdaptiveTable* is = other == kNoSwitch ? nullptr : new_choices.table(other);
    if (was == nullptr || is == nullptr) return;
    changed += std::ranges::count_if(before.destinations(), [&](const Destination& destination) {
      const Lid lid = mapping.lid_after[destination.lid.value];
      const uint16_t old_group = was->Lookup(destination.lid);
      const uint16_t new_group = is->Lookup(lid);
      return old_group != AdaptiveTable::kUnread && new_group != AdaptiveTable::kUnread &&
             was->groups[old_group].ports != is->groups[new_group].ports &&
             before.entry(at, destination.lid) != kNoRoute && after.entry(other, lid) != kNoRoute;
    });
  });
  return changed;
}

}  // namespace ibaudit::routing
