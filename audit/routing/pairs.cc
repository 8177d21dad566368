#include "audit/routing/pairs.h"

#include <algorithm>

namespace ibaudit::routing {

void ForEachHostPair(const Routing& routing, PairFilter filter,
                     absl::FunctionRef<bool(const PairRun&)> visit) {
  const SwitchGraph& graph = routing.graph();
  const bool all = filter == PairFilter::kAll;
  RouteTree tree(graph);
  bool wanted = true;
  for (const Destination& destination : graph.destinations()) {
    if (!destination.is_host) continue;
    const auto offer = [&](absl::Span<const PortRef> hosts, const RouteEnd& end, int hops) {
      if (!all && !IsBroken(end.outcome())) return;
      // The owners of a duplicate LID each make a pair with it.
      const size_t owner = destination.duplicate
                               ? hosts.size()
                               : std::ranges::find(hosts, destination.owner) - hosts.begin();
      for (const auto sources :
           {hosts.first(owner), hosts.subspan(std::min(owner + 1, hosts.size()))}) {
        if (wanted && !sources.empty()) wanted = visit({sources, destination, end, hops});
      }
    };
    const SwitchSet switches =
        all ? graph.all() : routing.failures(destination.lid).undelivered - graph.uncharted();
    tree.Walk(destination, switches);
    switches.ForEach(
        [&](SwitchIndex at) { offer(graph.hosts(at), tree.end(at), tree.links(at) + 2); });
    for (const PortRef& host : graph.stray_hosts()) {
      offer({&host, 1}, StrayRouteEnd(graph, host, destination), 1);
    }
    if (!wanted) return;
  }
}

}  // namespace ibaudit::routing
