#include "audit/routing/choices.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_map.h"
#include "audit/routing/digraph.h"
#include "audit/routing/distances.h"

namespace ibaudit::routing {

Choices::Choices(const SwitchGraph& graph)
    : graph_(graph), tables_(graph.size()), usable_(graph.size()) {
  const auto& tables = graph.fabric().data().adaptive;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (const auto found = tables.find(graph.node(at).guid); found != tables.end())
      tables_[at] = found->second.get();
    for (int port = 0; port <= graph.port_count(at); ++port) {
      if (graph.link_fault(graph.channel(at, PortNum(port))) != Reason::kLinkNotActive)
        usable_[at].insert(PortNum(port));
    }
  }
}

PortSet Choices::Usable(SwitchIndex at, const AdaptiveTable::Group& group) const {
  PortSet ports;
  std::ranges::transform(group.ports.words, usable_[at].words, ports.words.begin(), std::bit_and());
  return ports;
}

const AdaptiveTable::Group* Choices::GroupOf(SwitchIndex at, Lid lid) const {
  const uint16_t group = tables_[at] != nullptr ? tables_[at]->Lookup(lid) : AdaptiveTable::kUnread;
  return group > AdaptiveTable::kUnread ? &tables_[at]->groups[group] : nullptr;
}

absl::InlinedVector<PortNum, 64> Choices::Exits(SwitchIndex at, Lid lid) const {
  absl::InlinedVector<PortNum, 64> exits = {graph_.entry(at, lid)};
  if (const AdaptiveTable::Group* group = GroupOf(at, lid)) {
    for (const PortNum port : Usable(at, *group)) {
      if (port != exits[0]) exits.push_back(port);
    }
  }
  return exits;
}

std::vector<SwitchIndex> Choices::SwitchesOnWalks(absl::Span<const SwitchIndex> sources, Lid lid,
                                                  const SwitchSet& within) const {
  std::vector<SwitchIndex> switches(sources.begin(), sources.end());
  SwitchSet found = graph_.all() - within;
  for (const SwitchIndex at : sources) found.insert(at);
  for (size_t i = 0; i < switches.size(); ++i) {
    for (const PortNum exit : Exits(switches[i], lid)) {
      const SwitchIndex next = graph_.next(switches[i], exit);
      if (next == kNoSwitch || found.contains(next)) continue;
      found.insert(next);
      switches.push_back(next);
    }
  }
  return switches;
}

std::vector<Choices::Risk> Choices::FindRisks(const Destination& destination,
                                              absl::Span<const SwitchIndex> sources,
                                              const SwitchSet& within) const {
  // The switches that walks come to, numbered as they are found, with the sources first.
  const std::vector<SwitchIndex> switches = SwitchesOnWalks(sources, destination.lid, within);
  std::vector<int> vertex_of(graph_.size(), -1);
  for (size_t i = 0; i < switches.size(); ++i) vertex_of[switches[i]] = static_cast<int>(i);
  Digraph walks;
  std::vector<RouteFault> faults;
  for (const SwitchIndex at : switches) {
    walks.AddVertex();
    for (const PortNum exit : Exits(at, destination.lid)) {
      const SwitchIndex next = graph_.next(at, exit);
      if (next == kNoSwitch) {
        const Reason reason = WhyRouteEnds(graph_, destination, at, exit);
        if (IsBroken(OutcomeOf(reason))) faults.push_back({reason, {graph_.id(at), exit}});
      } else if (within.contains(next)) {
        walks.AddEdge(vertex_of[next]);
      }
    }
  }

  // Every cycle has a step that leads no nearer.
  const std::vector<int> component = StrongComponents(walks);
  std::optional<Distances> distances;
  const auto leads_nearer = [&](SwitchIndex at, SwitchIndex next) {
    if (destination.home == kNoSwitch) return false;
    if (!distances) distances = Distances(graph_, {destination.home});
    return distances->Between(0, next) < distances->Between(0, at);
  };
  for (const std::vector<int>& cyclic : CyclicComponents(walks)) {
    for (const int vertex : cyclic) {
      const SwitchIndex at = switches[vertex];
      for (const PortNum exit : Exits(at, destination.lid)) {
        const SwitchIndex next = graph_.next(at, exit);
        const bool stays = next != kNoSwitch && vertex_of[next] >= 0 &&
                           component[vertex_of[next]] == component[vertex];
        if (stays && !leads_nearer(at, next))
          faults.push_back({Reason::kLoop, {graph_.id(at), exit}});
      }
    }
  }
  std::ranges::sort(faults);
  faults.resize(std::min<size_t>(faults.size(), 64));

  // By component: a bit for each fault that some walk from there comes to.
  std::vector<uint64_t> meets(walks.size());
  std::vector<Risk> risks;
  for (const RouteFault& fault : faults) {
    meets[component[vertex_of[graph_.index(fault.exit.node)]]] |= uint64_t{1} << risks.size();
    risks.push_back({fault});
  }
  for (const int vertex : DownstreamFirst(component)) {
    for (const int next : walks.successors(vertex))
      meets[component[vertex]] |= meets[component[next]];
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    for (uint64_t rest = meets[component[i]]; rest != 0; rest &= rest - 1)
      risks[std::countr_zero(rest)].sources.push_back(sources[i]);
  }
  return risks;
}

std::vector<Route::Step> Choices::ShortestWalk(SwitchIndex from, SwitchIndex to, Lid lid) const {
  absl::flat_hash_map<SwitchIndex, Route::Step> came_by = {{from, {}}};
  std::vector<SwitchIndex> queue = {from};
  for (size_t i = 0; !came_by.contains(to); ++i) {
    for (const PortNum exit : Exits(queue[i], lid)) {
      const SwitchIndex next = graph_.next(queue[i], exit);
      if (next != kNoSwitch && came_by.try_emplace(next, Route::Step{queue[i], exit}).second)
        queue.push_back(next);
    }
  }
  std::vector<Route::Step> steps;
  for (SwitchIndex at = to; at != from; at = steps.back().at) steps.push_back(came_by.at(at));
  std::ranges::reverse(steps);
  return steps;
}

Route Choices::ExampleWalk(SwitchIndex source, Lid lid, const RouteFault& fault) const {
  const SwitchIndex at = graph_.index(fault.exit.node);
  Route walk{ShortestWalk(source, at, lid), fault.reason == Reason::kLoop};
  walk.steps.push_back({at, fault.exit.port});
  if (!walk.loops) return walk;
  for (const Route::Step& step : ShortestWalk(graph_.next(at, fault.exit.port), at, lid)) {
    if (std::ranges::count(walk.steps, step.at, &Route::Step::at) > 0) break;
    walk.steps.push_back(step);
  }
  return walk;
}

}  // namespace ibaudit::routing
