#include "audit/change/alignment.h"

#include <algorithm>
#include <map>
#include <optional>

#include "tbb/parallel_invoke.h"

namespace ibaudit {
namespace {

Entrance EntranceOf(const SwitchGraph& graph, std::optional<PortRef> host) {
  using enum Entrance::Kind;
  const Fabric& fabric = graph.fabric();
  if (!host || !fabric.port(*host).peer || !fabric.port(*host).has_lid()) return {};
  if (const auto fault = LinkFault(fabric, *host)) {
    return {OutcomeOf(*fault) == Outcome::kUnknown ? kUnreadLink : kDeadLink};
  }
  const PortRef peer = *fabric.port(*host).peer;
  const SwitchIndex leaf = graph.index(peer.node);
  return leaf == kNoSwitch ? Entrance{kOtherHost, kNoSwitch, peer} : Entrance{kLeaf, leaf};
}

}  // namespace

Alignment::Alignment(const SwitchGraph& old_graph, const SwitchGraph& new_graph)
    : before(old_graph), after(new_graph) {
  Counterparts in_after(before.fabric(), after.fabric());
  in_after.MatchReplacedAdapters();
  tbb::parallel_invoke([&] { AlignSwitches(in_after); }, [&] { AlignSources(in_after); },
                       [&] { AlignDestinations(in_after); });
}

void Alignment::AlignSwitches(const Counterparts& in_after) {
  recabled.resize(before.size());
  for (SwitchIndex at = 0; at < before.size(); ++at) {
    const std::optional<NodeId> other = in_after(before.id(at));
    switch_after.push_back(other ? after.index(*other) : kNoSwitch);
    for (int number = 1; number <= before.port_count(at); ++number) {
      const PortRef port{before.id(at), PortNum(number)};
      if (before.fabric().port(port).peer && !in_after.SameCable(port)) {
        recabled[at].insert(port.port);
      }
    }
  }
}

void Alignment::AlignSources(const Counterparts& in_after) {
  std::map<SourceGroup, std::vector<PortRef>> members;
  for (PortRef host : before.fabric().host_ports()) {
    members[{EntranceOf(before, host), EntranceOf(after, in_after(host)), in_after.SameCable(host)}]
        .push_back(host);
  }
  for (const auto& [group, hosts] : members) {
    for (PortRef host : hosts) group_of_host[host] = static_cast<int>(groups.size());
    groups.push_back(group);
    group_sizes.push_back(hosts.size());
  }
}

void Alignment::AlignDestinations(const Counterparts& in_after) {
  const auto counterpart = [&](const Destination& destination) -> const Destination* {
    const std::optional<PortRef> owner = in_after(destination.owner);
    if (!owner) return nullptr;
    const int offset = destination.lid.value - before.fabric().port(destination.owner).lid.value;
    const Lid lid(after.fabric().port(*owner).lid.value + offset);
    return std::ranges::count(after.fabric().Owners(lid), *owner) > 0 ? after.FindDestination(lid)
                                                                      : nullptr;
  };
  std::vector<bool> listed(after.destinations().size());
  for (const bool hosts : {true, false}) {
    for (const Destination& destination : before.destinations()) {
      if (destination.is_host != hosts) continue;
      const Destination* other = counterpart(destination);
      destinations_before.push_back(&destination);
      destinations_after.push_back(other);
      if (other != nullptr) listed[other - after.destinations().data()] = true;
    }
  }
  for (size_t i = 0; i < listed.size(); ++i) {
    if (listed[i] || !after.destinations()[i].is_host) continue;
    destinations_before.push_back(nullptr);
    destinations_after.push_back(&after.destinations()[i]);
  }
}

}  // namespace ibaudit
