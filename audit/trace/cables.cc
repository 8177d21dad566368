// The traces that need no tables.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/routing/distances.h"
#include "audit/trace/steps.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit::audit::trace {
namespace {

bool HasUnreadLink(const routing::SwitchGraph& graph) {
  for (routing::Channel channel = 0; channel < graph.channel_count(); ++channel) {
    const PortRef port = graph.port_of(channel);
    if (port.port != PortNum(0) &&
        routing::LinkFault(graph.fabric(), port) == routing::Reason::kLinkUnread) {
      return true;
    }
  }
  return false;
}

}  // namespace

Trace TraceShortest(const routing::SwitchGraph& graph, PortRef source, PortRef destination) {
  const Fabric& fabric = graph.fabric();
  Trace trace{.source = source};
  if (source == destination || !LeaveSource(fabric, trace)) return trace;
  if (fabric.EndPort(trace.last()) == destination) return trace;
  // The last cable, from the other side.
  Trace back{.source = destination};
  if (!LeaveSource(fabric, back)) return EndTrace(trace, back.outcome, back.cause);

  routing::SwitchIndex at = graph.index(trace.last().node);
  const routing::SwitchIndex home = graph.index(back.last().node);
  std::optional<routing::Distances> distances;
  if (at != routing::kNoSwitch && home != routing::kNoSwitch)
    distances = routing::Distances(graph, {home});
  if (!distances || distances->Between(0, at) == routing::Distances::kUnreachable) {
    return EndTrace(
        trace, HasUnreadLink(graph) ? routing::Outcome::kUnknown : routing::Outcome::kBlackHole,
        absl::StrCat("no working links lead from ", NodeName(fabric, trace.last().node), " to ",
                     EndPortName(fabric, destination)));
  }
  while (at != home) {
    const absl::Span<const routing::SwitchGraph::Link> links = graph.links(at);
    const routing::SwitchGraph::Link& link = *std::ranges::find_if(links, [&](const auto& one) {
      return distances->Between(0, one.to) < distances->Between(0, at);
    });
    trace.hops.push_back({{graph.id(at), link.port}, {graph.id(link.to), link.far_port}});
    at = link.to;
  }
  if (!back.hops.empty()) trace.hops.push_back({back.last(), destination});
  return trace;
}

Trace TraceDirected(const Fabric& fabric, PortRef source, absl::Span<const PortNum> exits) {
  Trace trace{.source = source};
  for (const PortNum number : exits) {
    const PortRef exit{trace.last().node, number};
    const Node& node = fabric.node(exit.node);
    const auto drop = [&](absl::string_view cause) {
      return EndTrace(trace, routing::Outcome::kBlackHole, absl::StrCat(NodeName(node), cause));
    };
    if (!node.is_switch() && !trace.hops.empty()) return drop(" is no switch, and cannot forward");
    if (!node.is_switch() && exit != source) {
      return drop(absl::StrCat(" sends from port ", source.port.value, ", not ", number.value));
    }
    if (number == PortNum(0) || !node.has_port(number)) {
      return drop(absl::StrCat(" has no port ", number.value, " to leave by"));
    }
    if (!fabric.port(exit).peer) {
      return EndTrace(trace, routing::OutcomeOf(*routing::LinkFault(fabric, exit)),
                      absl::StrCat(PortName(fabric, exit), " ", LinkFaultText(fabric, exit)));
    }
    trace.hops.push_back({exit, *fabric.port(exit).peer});
  }
  return trace;
}

}  // namespace ibaudit::audit::trace
