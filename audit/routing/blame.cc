#include "audit/routing/blame.h"

#include <algorithm>
#include <array>

#include "audit/routing/distances.h"
#include "tbb/blocked_range.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

template <typename T>
void Append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// The faults whose victims are sought.
class ChosenFaults {
 public:
  ChosenFaults(const SwitchGraph& graph, absl::Span<const RouteFault> faults)
      : graph_(graph), exits_(graph.channel_count()) {
    for (const RouteFault& fault : faults) {
      positions_.emplace(fault, positions_.size());
      if (const SwitchIndex at = graph.index(fault.exit.node); at != kNoSwitch)
        exits_[graph.nearest_channel(at, fault.exit.port)] = true;
    }
  }

  size_t size() const { return positions_.size(); }
  // A quick test that spares most ends the search.
  bool MayHold(const RouteEnd& end) const {
    return exits_[graph_.nearest_channel(end.at, end.port)];
  }
  std::optional<size_t> Find(const RouteFault& fault) const {
    const auto found = positions_.find(fault);
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  const SwitchGraph& graph_;
  absl::flat_hash_map<RouteFault, size_t> positions_;
  std::vector<bool> exits_;  // by channel
};

// One thread's share of the victims.
class VictimCollector {
 public:
  VictimCollector(const Routing& routing, const ChosenFaults& faults)
      : routing_(routing),
        graph_(routing.graph()),
        faults_(faults),
        counter_(graph_, routing.up_down_paths()),
        no_victims_(graph_.uncharted()),
        victims_(faults.size()),
        switch_lids_(faults.size()) {
    for (SwitchIndex at = 0; at < graph_.size(); ++at) {
      if (graph_.hosts(at).empty()) no_victims_.insert(at);
    }
  }

  void Collect(const Destination& destination) {
    const SwitchSet& undelivered = routing_.failures(destination.lid).undelivered;
    if (destination.duplicate || undelivered.empty()) return;
    counter_.Walk(destination, undelivered);
    const RouteTree& tree = counter_.tree();
    by_end_.assign(tree.ends().size(), nullptr);
    for (size_t end = 0; end < by_end_.size(); ++end) {
      if (!faults_.MayHold(tree.ends()[end]) || !counter_.IsFault(end)) continue;
      const std::optional<size_t> position = faults_.Find(counter_.fault(end));
      if (!position) continue;
      if (counter_.damage(end).host_pairs > 0) by_end_[end] = &victims_[*position];
      (by_end_[end] != nullptr ? by_end_[end]->lids : switch_lids_[*position])
          .push_back(destination.lid);
    }
    (undelivered - no_victims_).ForEach([&](SwitchIndex leaf) {
      if (Victims* victims = by_end_[tree.end_index(leaf)])
        victims->AddSources(graph_, leaf, destination);
    });
  }

  void AddTo(std::vector<Victims>& all, std::vector<std::vector<Lid>>& switch_lids) const {
    for (size_t i = 0; i < all.size(); ++i) {
      all[i].Merge(victims_[i]);
      Append(switch_lids[i], switch_lids_[i]);
    }
  }

 private:
  const Routing& routing_;
  const SwitchGraph& graph_;
  const ChosenFaults& faults_;
  DamageCounter counter_;
  SwitchSet no_victims_;  // the switches without hosts, and the uncharted ones
  std::vector<Victims> victims_;
  std::vector<std::vector<Lid>> switch_lids_;  // of host-switch pairs alone
  std::vector<Victims*> by_end_;
};

void JudgeEntry(const SwitchGraph& graph, const Distances& distances, size_t home,
                EntryInDoubt& entry) {
  const Destination& destination = *graph.FindDestination(entry.lid);
  const auto detour = [&](SwitchIndex next) {
    return distances.Between(home, next) - distances.Between(home, entry.at);
  };
  if (const SwitchIndex next = graph.next(entry.at, entry.exit); next != kNoSwitch)
    entry.detour = detour(next);
  if (entry.at == destination.home) entry.shortest_path_port = destination.home_port;
  for (const SwitchGraph::Link& link : graph.links(entry.at)) {
    if (!entry.shortest_path_port && detour(link.to) < 0) entry.shortest_path_port = link.port;
  }
}

}  // namespace

void Victims::AddSources(const SwitchGraph& graph, SwitchIndex at, const Destination& destination) {
  if (at != destination.home && example && example->destination < destination.lid)
    return source_switches.insert(at);
  for (const PortRef host : graph.hosts(at)) {
    if (host == destination.owner) continue;
    const HostPair pair{destination.lid, host};
    example = std::min(example.value_or(pair), pair);
    if (at != destination.home) return source_switches.insert(at);
    other_sources.push_back(host);
  }
}

void Victims::Merge(const Victims& share) {
  Append(lids, share.lids);
  Append(other_sources, share.other_sources);
  source_switches |= share.source_switches;
  if (share.example) example = std::min(example.value_or(*share.example), *share.example);
}

void Victims::Settle(const SwitchGraph& graph) {
  std::ranges::sort(lids);
  std::vector<PortRef>& others = other_sources;
  std::ranges::sort(others);
  others.erase(std::unique(others.begin(), others.end()), others.end());
  std::erase_if(others, [&](PortRef host) {
    if (LinkFault(graph.fabric(), host)) return false;
    const SwitchIndex at = graph.index(graph.fabric().port(host).peer->node);
    return at != kNoSwitch && source_switches.contains(at);
  });
}

size_t Victims::CountSources(const SwitchGraph& graph) const {
  size_t count = other_sources.size();
  source_switches.ForEach([&](SwitchIndex at) { count += graph.hosts(at).size(); });
  return count;
}

std::vector<NodeId> Victims::ListSources(const SwitchGraph& graph) const {
  std::vector<NodeId> nodes;
  nodes.reserve(CountSources(graph));
  for (const PortRef host : other_sources) nodes.push_back(host.node);
  source_switches.ForEach([&](SwitchIndex at) {
    for (const PortRef host : graph.hosts(at)) nodes.push_back(host.node);
  });
  return nodes;
}

std::vector<Victims> FindVictims(const Routing& routing, absl::Span<const RouteFault> faults) {
  if (faults.empty()) return {};
  const SwitchGraph& graph = routing.graph();
  const ChosenFaults chosen(graph, faults);
  tbb::enumerable_thread_specific<VictimCollector> collectors(std::cref(routing),
                                                              std::cref(chosen));
  tbb::parallel_for(tbb::blocked_range<size_t>(0, graph.destinations().size(), kTileLids),
                    [&](const auto& range) {
                      VictimCollector& collector = collectors.local();
                      for (size_t i = range.begin(); i < range.end(); ++i)
                        collector.Collect(graph.destinations()[i]);
                    });

  std::vector<Victims> all(faults.size());
  std::vector<std::vector<Lid>> switch_lids(faults.size());
  for (const VictimCollector& collector : collectors) collector.AddTo(all, switch_lids);
  for (const PortRef host : graph.stray_hosts()) {
    if (const std::optional<size_t> position = chosen.Find(FaultAtSource(graph, host)))
      all[*position].other_sources.push_back(host);
  }
  tbb::parallel_for(size_t{0}, all.size(), [&](size_t i) {
    Victims& victims = all[i];
    if (victims.lids.empty()) victims.lids = std::move(switch_lids[i]);
    victims.Settle(graph);
  });
  return all;
}

void JudgeEntries(const SwitchGraph& graph, absl::Span<EntryInDoubt> entries) {
  std::map<SwitchIndex, std::vector<EntryInDoubt*>> by_home;
  for (EntryInDoubt& entry : entries) {
    entry.exit = graph.entry(entry.at, entry.lid);
    by_home[graph.FindDestination(entry.lid)->home].push_back(&entry);
  }
  by_home.erase(kNoSwitch);
  std::vector<SwitchIndex> homes;
  homes.reserve(by_home.size());
  for (const auto& [home, its_entries] : by_home) homes.push_back(home);
  // One batch at a time, so that memory does not grow with the square of the switches.
  tbb::parallel_for(size_t{0}, homes.size(), Distances::kBatch, [&](size_t first) {
    const auto some = absl::MakeConstSpan(homes).subspan(first, Distances::kBatch);
    const Distances distances(graph, some);
    for (size_t i = 0; i < some.size(); ++i) {
      for (EntryInDoubt* entry : by_home.at(some[i])) JudgeEntry(graph, distances, i, *entry);
    }
  });
}

std::optional<PortNum> EntryOf(const SwitchGraph& graph, Guid guid, Lid lid) {
  const std::optional<NodeId> id = graph.fabric().FindNode(guid);
  if (!id || !graph.fabric().node(*id).lft) return {};
  return graph.fabric().node(*id).lft->Lookup(lid);
}

}  // namespace ibaudit::routing
