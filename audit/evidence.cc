#include "audit/evidence.h"

#include "absl/container/flat_hash_set.h"

namespace ibaudit {

void AddRouteEvidence(const SwitchGraph& graph, SwitchIndex start, Lid lid, ReadPlan& evidence) {
  absl::flat_hash_set<SwitchIndex> crossed;
  for (SwitchIndex at = start; at != kNoSwitch && crossed.insert(at).second;
       at = graph.next(at, graph.entry(at, lid))) {
    evidence.lft_blocks.push_back({graph.id(at), Lft::BlockOf(lid)});
  }
  evidence.ports.push_back(graph.FindDestination(lid)->owner);
}

void AddLinkEvidence(const Fabric& fabric, PortRef port, ReadPlan& evidence) {
  evidence.ports.push_back(port);
  if (const auto& peer = fabric.port(port).peer) evidence.ports.push_back(*peer);
}

}  // namespace ibaudit
