#include "audit/credit/witness.h"

#include "audit/multicast/flood.h"

namespace ibaudit {

std::vector<WitnessedStep> WitnessFinder::Witness(absl::Span<const Channel> cycle, uint8_t vl) {
  std::vector<WitnessedStep> steps;
  for (size_t i = 0; i < cycle.size(); ++i) {
    const Channel from = cycle[i];
    const Channel to = cycle[(i + 1) % cycle.size()];
    std::optional<Flow> flow;
    if (routes_.host_turns.contains(from, graph_.port_of(to).port)) {
      flow = FindUnicast(from, to, /*between_hosts=*/true);
    }
    if (!flow) flow = FindMulticast(from, to);
    if (!flow) flow = FindUnicast(from, to, /*between_hosts=*/false);
    steps.push_back({from, vl, flow.value()});
  }
  return steps;
}

std::optional<Flow> WitnessFinder::FindUnicast(Channel from, Channel to, bool between_hosts) {
  const auto takes = [&](Channel channel, Lid lid) {
    return graph_.entry(graph_.switch_of(channel), lid) == graph_.port_of(channel).port;
  };
  for (const Destination& destination : graph_.destinations()) {
    if (destination.duplicate || (between_hosts && !destination.is_host)) continue;
    if (!takes(from, destination.lid) || !takes(to, destination.lid)) continue;
    tree_.Reset(destination);
    if (tree_.Follow(graph_.switch_of(from)).reason == Reason::kLoop) continue;
    if (const auto source = FindSource(graph_.switch_of(from), destination, between_hosts)) {
      return Flow{*source, destination.lid};
    }
  }
  return {};
}

// Searches upstream from `via`, whose route does not loop.
std::optional<Lid> WitnessFinder::FindSource(SwitchIndex via, const Destination& destination,
                                             bool hosts_only) const {
  std::vector<SwitchIndex> upstream = {via};
  for (size_t i = 0; i < upstream.size(); ++i) {
    const SwitchIndex at = upstream[i];
    for (const PortRef host : graph_.hosts(at)) {
      if (host != destination.owner) return graph_.fabric().port(host).lid;
    }
    if (!hosts_only && graph_.SwitchSourceCount(at, destination) > 0) {
      const bool is_owner = graph_.id(at) == destination.owner.node;
      const PortRef source = is_owner ? graph_.aggregation_ports(at)[0] : PortRef{graph_.id(at)};
      return graph_.fabric().port(source).lid;
    }
    for (const SwitchGraph::Link& link : graph_.links(at)) {
      if (graph_.entry(link.to, destination.lid) == link.far_port) upstream.push_back(link.to);
    }
  }
  return {};
}

std::optional<Flow> WitnessFinder::FindMulticast(Channel from, Channel to) const {
  const PortRef entry = *graph_.fabric().port(graph_.port_of(from)).peer;
  if (trees_.groups.empty() || !trees_.turns.contains(from, graph_.port_of(to).port)) return {};
  const auto takes = [&](Channel channel, Lid mlid) {
    const Mft& mft = *graph_.node(graph_.switch_of(channel)).mft;
    return mft.Ports(mlid).contains(graph_.port_of(channel).port);
  };
  for (const auto& [mlid, switches] : trees_.groups) {
    if (!takes(from, mlid) || !takes(to, mlid)) continue;
    const GroupGraph group(graph_, mlid, switches);
    for (const Flood::Arrival& arrival : FloodGroup(group).arrivals) {
      if (group.port_at(arrival.stop, arrival.in) != entry) continue;
      return Flow{graph_.fabric().port(group.members[arrival.sender].port).lid, mlid};
    }
  }
  return {};
}

}  // namespace ibaudit
