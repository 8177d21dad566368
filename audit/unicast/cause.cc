#include "audit/unicast/cause.h"

namespace ibaudit {

Cause CauseOf(const SwitchGraph& graph, const RouteTree& tree, const RouteEnd& end) {
  Cause cause{end.reason, {graph.id(end.at), end.port}};
  if (end.reason != Reason::kLoop) return cause;
  // It orders findings, so it must be the same in every run, which absl::Hash is not.
  for (SwitchIndex at = tree.next(end.at); at != end.at; at = tree.next(at)) {
    cause.cycle_hash = (cause.cycle_hash + graph.channel(at, tree.exit(at))) * 0x9e3779b97f4a7c15;
    cause.cycle_hash ^= cause.cycle_hash >> 32;
  }
  return cause;
}

bool IsUnroutedOnPurpose(const UpDownPaths& paths, const Destination& destination,
                         const RouteEnd& end, const Damage& damage) {
  return damage.host_pairs == 0 && end.reason == Reason::kNoEntry &&
         destination.home != kNoSwitch && !paths.Join(end.at, destination.home);
}

Cause CauseAtSource(const SwitchGraph& graph, PortRef host, Reason reason) {
  const PortRef facing = *graph.fabric().port(host).peer;
  return {reason, graph.index(facing.node) != kNoSwitch ? facing : host};
}

}  // namespace ibaudit
