#include "audit/change/route_changes.h"

#include <array>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "audit/change/counterparts.h"
#include "audit/routing/divergence.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit::audit::change {
namespace {

using routing::LidSet;
using routing::Routing;
using routing::SwitchGraph;
using routing::SwitchIndex;

// Where a host's packets start in one fabric. Hosts with equal entrances share every outcome.
struct Entrance {
  enum class Kind : uint8_t { kAbsent, kLeaf, kDeadLink, kUnreadLink, kOtherHost };

  Kind kind = Kind::kAbsent;
  SwitchIndex leaf = routing::kNoSwitch;
  PortRef other_host;

  friend auto operator<=>(const Entrance&, const Entrance&) = default;
};

Entrance EntranceOf(const SwitchGraph& graph, std::optional<PortRef> host) {
  using enum Entrance::Kind;
  const Fabric& fabric = graph.fabric();
  if (!host || !fabric.port(*host).peer || !fabric.port(*host).has_lid()) return {};
  if (const auto fault = routing::LinkFault(fabric, *host)) {
    return {routing::OutcomeOf(*fault) == routing::Outcome::kUnknown ? kUnreadLink : kDeadLink};
  }
  const PortRef peer = *fabric.port(*host).peer;
  const SwitchIndex leaf = graph.index(peer.node);
  return leaf == routing::kNoSwitch ? Entrance{kOtherHost, routing::kNoSwitch, peer}
                                    : Entrance{kLeaf, leaf};
}

// The old fabric's hosts, grouped by their entrances in both fabrics.
struct SourceGroups {
  struct Group {
    Entrance before;
    Entrance after;
    bool same_cable = false;

    friend auto operator<=>(const Group&, const Group&) = default;
  };

  std::vector<Group> groups;
  std::vector<uint64_t> sizes;
  absl::flat_hash_map<PortRef, int> group_of_host;
};

SourceGroups GroupSources(const SwitchGraph& before, const SwitchGraph& after,
                          const Counterparts& in_after) {
  SourceGroups sources;
  std::map<SourceGroups::Group, int> numbers;
  const auto add = [&](PortRef host) {
    const auto [group, fresh] = numbers.try_emplace(
        {EntranceOf(before, host), EntranceOf(after, in_after(host)), in_after.SameCable(host)},
        numbers.size());
    if (fresh) sources.groups.push_back(group->first);
    sources.sizes.resize(numbers.size());
    ++sources.sizes[sources.group_of_host[host] = group->second];
  };
  sources.group_of_host.reserve(before.host_count());
  for (const SwitchIndex leaf : before.leaves()) std::ranges::for_each(before.hosts(leaf), add);
  std::ranges::for_each(before.stray_hosts(), add);
  return sources;
}

routing::RouteMapping MapRoutes(const SwitchGraph& before, const SwitchGraph& after,
                                const Counterparts& in_after) {
  routing::RouteMapping mapping{
      .recabled = std::vector<PortSet>(before.size()),
      .lid_after = std::vector<Lid>(routing::TileCount(before) * routing::kTileLids)};
  for (SwitchIndex at = 0; at < before.size(); ++at) {
    const std::optional<NodeId> other = in_after(before.id(at));
    mapping.switch_after.push_back(other ? after.index(*other) : routing::kNoSwitch);
    for (int number = 1; number <= before.port_count(at); ++number) {
      const PortRef port{before.id(at), PortNum(number)};
      if (before.fabric().port(port).peer && !in_after.SameCable(port))
        mapping.recabled[at].insert(port.port);
    }
  }
  // In the order of the nodes, which lie in memory that way.
  const auto map_lids = [&](PortRef port) {
    const std::optional<PortRef> owner = in_after(port);
    const Port& was = before.fabric().port(port);
    for (int offset = 0; owner && was.has_lid() && offset < was.lid_count(); ++offset) {
      const routing::Destination* destination = before.FindDestination(Lid(was.lid.value + offset));
      const Lid lid(after.fabric().port(*owner).lid.value + offset);
      if (destination != nullptr && destination->owner == port &&
          std::ranges::count(after.fabric().Owners(lid), *owner) > 0) {
        mapping.lid_after[destination->lid.value] = lid;
      }
    }
  };
  std::ranges::for_each(before.fabric().host_ports(), map_lids);
  std::ranges::for_each(before.fabric().aggregation_ports(), map_lids);
  for (const NodeId id : before.fabric().switches()) map_lids({id, PortNum(0)});
  return mapping;
}

// What one fabric makes of the routes to the hosts of one of the old fabric's tiles.
class TileOutcomes {
 public:
  struct Outcomes {
    LidSet delivered;
    LidSet unknown;
  };

  explicit TileOutcomes(const Routing& routing)
      : routing_(routing), undelivered_(routing.graph().size()), unknown_(undelivered_) {}

  void Clear() {
    hosts_ = duplicates_ = {};
    undelivered_from_ = unknown_from_ = {};
  }

  void Add(int offset, const routing::Destination* destination) {
    if (destination == nullptr || !destination->is_host) return;
    destinations_[offset] = destination;
    hosts_.insert(offset);
    if (destination->duplicate) duplicates_.insert(offset);
    const routing::Failures& failures = routing_.failures(destination->lid);
    if (!failures.undelivered.empty()) undelivered_from_[offset] = &failures.undelivered;
    if (!failures.unknown.empty()) unknown_from_[offset] = &failures.unknown;
  }

  // Settle() must follow the last Add().
  void Settle() {
    routing::ListBySwitch(undelivered_from_, absl::MakeSpan(undelivered_));
    routing::ListBySwitch(unknown_from_, absl::MakeSpan(unknown_));
  }

  const LidSet& hosts() const { return hosts_; }

  Outcomes From(const Entrance& entrance) const {
    using enum Entrance::Kind;
    if (entrance.kind == kLeaf)
      return {hosts_ - undelivered_[entrance.leaf], unknown_[entrance.leaf]};
    Outcomes outcomes{.unknown = entrance.kind == kUnreadLink ? hosts_ : duplicates_};
    if (entrance.kind != kOtherHost) return outcomes;
    (hosts_ - duplicates_).ForEach([&](int offset) {
      if (destinations_[offset]->owner == entrance.other_host) outcomes.delivered.insert(offset);
    });
    return outcomes;
  }

 private:
  LidSet hosts_;
  LidSet duplicates_;
  const Routing& routing_;
  std::array<const routing::Destination*, routing::kTileLids> destinations_{};
  routing::SwitchSets undelivered_from_{};
  routing::SwitchSets unknown_from_{};
  // The same by switch.
  std::vector<LidSet> undelivered_;
  std::vector<LidSet> unknown_;
};

// Counts the pairs of one thread's tiles.
class PairCounter {
 public:
  PairCounter(const Routing& before, const Routing& after, const routing::RouteMapping& mapping,
              const SourceGroups& sources)
      : was_(before),
        is_(after),
        before_(before.graph()),
        after_(after.graph()),
        mapping_(mapping),
        sources_(sources) {}

  void Count(int tile, absl::Span<const LidSet> diverging) {
    was_.Clear();
    is_.Clear();
    own_lids_.assign(sources_.groups.size(), {});
    for (const routing::Destination& destination : routing::DestinationsOfTile(before_, tile)) {
      const int offset = destination.lid.value % routing::kTileLids;
      was_.Add(offset, &destination);
      is_.Add(offset, after_.FindDestination(mapping_.lid_after[destination.lid.value]));
      // A host makes no pair with the LIDs that it alone owns.
      if (destination.is_host && !destination.duplicate)
        own_lids_[sources_.group_of_host.at(destination.owner)].insert(offset);
    }
    was_.Settle();
    is_.Settle();
    for (size_t group = 0; group < sources_.groups.size(); ++group) CountGroup(group, diverging);
  }

  const PairChanges& pairs() const { return pairs_; }

 private:
  void CountGroup(size_t number, absl::Span<const LidSet> diverging) {
    const SourceGroups::Group& group = sources_.groups[number];
    const auto pairs_in = [&](const LidSet& lids) -> uint64_t {
      if (lids.empty()) return 0;
      const LidSet own = lids & own_lids_[number];
      return sources_.sizes[number] * lids.size() - (own.empty() ? 0 : own.size());
    };
    const TileOutcomes::Outcomes was = was_.From(group.before);
    const TileOutcomes::Outcomes is = is_.From(group.after);
    const LidSet compared =
        group.after.kind == Entrance::Kind::kAbsent ? LidSet() : was_.hosts() & is_.hosts();
    const LidSet known = compared - was.unknown - is.unknown;
    LidSet moved = known & was.delivered & is.delivered;
    if (group.same_cable)
      moved =
          group.before.leaf == routing::kNoSwitch ? LidSet() : moved & diverging[group.before.leaf];
    pairs_.compared += pairs_in(compared);
    pairs_.unknown += pairs_in(compared - known);
    pairs_.moved += pairs_in(moved);
    pairs_.broken += pairs_in((known & was.delivered) - is.delivered);
    pairs_.fixed += pairs_in((known & is.delivered) - was.delivered);
    pairs_.gone += pairs_in(was.delivered - compared);
  }

  TileOutcomes was_;
  TileOutcomes is_;
  const SwitchGraph& before_;
  const SwitchGraph& after_;
  const routing::RouteMapping& mapping_;
  const SourceGroups& sources_;
  std::vector<LidSet> own_lids_;  // by source group
  PairChanges pairs_;
};

}  // namespace

RouteChanges CompareRoutes(const Routing& before, const Routing& after) {
  Counterparts in_after(before.fabric(), after.fabric());
  in_after.MatchReplacedAdapters();
  routing::RouteMapping mapping;
  SourceGroups sources;
  tbb::parallel_invoke([&] { mapping = MapRoutes(before.graph(), after.graph(), in_after); },
                       [&] { sources = GroupSources(before.graph(), after.graph(), in_after); });
  tbb::enumerable_thread_specific<PairCounter> counters(
      [&] { return PairCounter(before, after, mapping, sources); });
  RouteChanges changes{
      .entries = routing::FindDivergence(before.graph(), after.graph(), mapping,
                                         [&](int tile, absl::Span<const LidSet> diverging) {
                                           counters.local().Count(tile, diverging);
                                         })};
  changes.group_entries = routing::CountChangedGroups(before.graph(), after.graph(), mapping);
  for (const PairCounter& counter : counters) {
    for (auto count : {&PairChanges::compared, &PairChanges::moved, &PairChanges::broken,
                       &PairChanges::fixed, &PairChanges::unknown, &PairChanges::gone}) {
      changes.pairs.*count += counter.pairs().*count;
    }
  }
  return changes;
}

}  // namespace ibaudit::audit::change
