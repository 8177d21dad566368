#include "audit/routing/divergence.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "audit/routing/choices.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

// Finds by switch and tile the LIDs whose entries differ.
class TableComparer {
 public:
  TableComparer(const SwitchGraph& before, const SwitchGraph& after, const RouteMapping& mapping)
      : differing(before.size()),
        changed_entries(before.size()),
        before_(before),
        after_(after),
        mapping_(mapping),
        shared_(TileCount(before)) {
    bool keeps_lids = true;
    for (const Destination& destination : before.destinations()) {
      const Lid lid = destination.lid;
      const Destination* other = after.FindDestination(mapping.lid_after[lid.value]);
      if (other == nullptr || other->duplicate || destination.duplicate) continue;
      shared_[lid.value / kTileLids].insert(lid.value % kTileLids);
      keeps_lids &= other->lid == lid;
    }
    std::vector<TablePair> pairs;
    for (SwitchIndex at = 0; at < before.size(); ++at) {
      // Without a table a switch delivers nothing, so none of its routes can have moved.
      if (before.table(at).empty()) continue;
      if (const SwitchIndex other = mapping.switch_after[at]; other != kNoSwitch) {
        pairs.push_back({at, other});
      } else {
        differing[at] = shared_;
      }
    }
    tbb::parallel_for(size_t{0}, pairs.size(), TablePair::kAtOnce, [&](size_t first) {
      const auto some = absl::MakeSpan(pairs).subspan(first, TablePair::kAtOnce);
      for (TablePair& pair : some) pair.differing.resize(shared_.size());
      CompareTables(before, after, mapping.lid_after, keeps_lids, some);
      for (TablePair& pair : some) Keep(std::move(pair));
    });
  }

  // Both by old switch.
  std::vector<std::vector<LidSet>> differing;  // empty if none does
  std::vector<uint32_t> changed_entries;

 private:
  void Keep(TablePair pair) {
    bool any = false;
    for (size_t tile = 0; tile < shared_.size(); ++tile) {
      const LidSet& lids = pair.differing[tile] = pair.differing[tile] & shared_[tile];
      if (lids.empty()) continue;
      any = true;
      changed_entries[pair.before] += CountRead(pair.before, pair.after, tile * kTileLids, lids);
    }
    if (any) differing[pair.before] = std::move(pair.differing);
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
  std::vector<LidSet> shared_;  // by tile: the LIDs that both fabrics have
};

}  // namespace

std::vector<uint32_t> FindDivergence(
    const SwitchGraph& before, const SwitchGraph& after, const RouteMapping& mapping,
    absl::FunctionRef<void(int number, absl::Span<const LidSet> diverging)> visit) {
  const TableComparer comparer(before, after, mapping);
  const std::vector<std::vector<LidSet>>& differing = comparer.differing;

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
  return comparer.changed_entries;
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
