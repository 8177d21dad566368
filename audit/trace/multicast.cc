#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "audit/routing/distances.h"
#include "audit/routing/multicast/copies.h"
#include "audit/trace/steps.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit::audit::trace {
namespace {

using Copy = routing::PacketCopies::Copy;

size_t NearestCopy(const routing::SwitchGraph& graph, absl::Span<const Copy> copies,
                   PortRef destination) {
  const routing::SwitchIndex home =
      graph.index(graph.fabric().port(destination).peer.value_or(destination).node);
  if (home == routing::kNoSwitch) return 0;
  const routing::Distances distances(graph, {home});
  const auto distance = [&](size_t copy) {
    const routing::SwitchIndex at = graph.index(copies[copy].entry.node);
    return at == routing::kNoSwitch ? routing::Distances::kUnreachable : distances.Between(0, at);
  };
  size_t nearest = 0;
  for (size_t copy = 1; copy < copies.size(); ++copy) {
    if (distance(copy) < distance(nearest)) nearest = copy;
  }
  return nearest;
}

}  // namespace

Trace TraceMulticast(const routing::SwitchGraph& graph, PortRef source, PortRef destination,
                     Lid mlid) {
  const Fabric& fabric = graph.fabric();
  Trace start{.source = source};
  if (source == destination || !LeaveSource(fabric, start)) return start;
  const routing::PacketCopies packet = routing::FollowMulticastPacket(fabric, start.last(), mlid);
  const std::vector<Copy>& copies = packet.copies;
  const auto trace_to = [&](size_t copy) {
    Trace trace = start;
    for (; copy != 0; copy = copies[copy].parent)
      trace.hops.push_back({copies[copy].exit, copies[copy].entry});
    std::reverse(trace.hops.begin() + std::ssize(start.hops), trace.hops.end());
    return trace;
  };
  for (size_t copy = 0; copy < copies.size(); ++copy) {
    if (fabric.EndPort(copies[copy].entry) == destination) return trace_to(copy);
  }
  const size_t last = packet.gap ? packet.gap->copy : NearestCopy(graph, copies, destination);
  const NodeId at = copies[last].entry.node;
  if (!packet.gap) {
    return EndTrace(trace_to(last), routing::Outcome::kBlackHole,
                    absl::StrFormat("MLID 0x%x comes no nearer to %s than %s", mlid.value,
                                    EndPortName(fabric, destination), NodeName(fabric, at)));
  }
  const std::optional<PortNum> exit = packet.gap->exit;
  return EndTrace(trace_to(last), routing::Outcome::kUnknown,
                  exit ? PortName(fabric, {at, *exit}) + " " + LinkFaultText(fabric, {at, *exit})
                       : absl::StrFormat("the mask of %s for MLID 0x%x could not be read",
                                         NodeName(fabric, at), mlid.value));
}

}  // namespace ibaudit::audit::trace
