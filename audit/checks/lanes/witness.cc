#include "audit/checks/lanes/witness.h"

#include "audit/routing/multicast/flood.h"

namespace ibaudit::audit::checks {

std::vector<WitnessedStep> WitnessFinder::Witness(absl::Span<const routing::Channel> cycle,
                                                  uint8_t vl) {
  std::vector<WitnessedStep> steps;
  for (size_t i = 0; i < cycle.size(); ++i) {
    const routing::Channel from = cycle[i];
    const routing::Channel to = cycle[(i + 1) % cycle.size()];
    std::optional<Flow> flow;
    if (routing_.turns().between_hosts.contains(from, graph_.port_of(to).port)) {
      flow = FindUnicast(from, to, /*between_hosts=*/true);
    }
    if (!flow) flow = FindMulticast(from, to);
    if (!flow) flow = FindUnicast(from, to, /*between_hosts=*/false);
    steps.push_back({from, vl, flow.value()});
  }
  return steps;
}

std::optional<Flow> WitnessFinder::FindUnicast(routing::Channel from, routing::Channel to,
                                               bool between_hosts) const {
  const auto flow = routing::FindFlowOfTurn(routing_, from, to, between_hosts);
  if (!flow) return {};
  return Flow{flow->first, flow->second};
}

std::optional<Flow> WitnessFinder::FindMulticast(routing::Channel from, routing::Channel to) const {
  const PortRef entry = *graph_.fabric().port(graph_.port_of(from)).peer;
  if (trees_.groups.empty() || !trees_.turns.contains(from, graph_.port_of(to).port)) return {};
  const auto takes = [&](routing::Channel channel, Lid mlid) {
    const Mft& mft = *graph_.node(graph_.switch_of(channel)).mft;
    return mft.Ports(mlid).contains(graph_.port_of(channel).port);
  };
  for (const auto& [mlid, switches] : trees_.groups) {
    if (!takes(from, mlid) || !takes(to, mlid)) continue;
    const routing::GroupGraph group(graph_, mlid, switches);
    for (const routing::Flood::Arrival& arrival : routing::FloodGroup(group).arrivals) {
      if (group.port_at(arrival.stop, arrival.in) != entry) continue;
      return Flow{graph_.fabric().port(group.members[arrival.sender].port).lid, mlid};
    }
  }
  return {};
}

}  // namespace ibaudit::audit::checks
