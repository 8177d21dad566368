#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "audit/route_tree.h"
#include "audit/trace/steps.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

std::string WrongHostText(const Fabric& fabric, PortRef host, Lid lid) {
  return absl::StrCat("LID ", lid.value, " arrives at ", EndPortName(fabric, host),
                      ", which does not own it");
}

std::string LoopText(const Fabric& fabric, const Trace& trace, Lid lid) {
  const NodeId repeated = trace.last().node;
  std::string text = absl::StrCat("LID ", lid.value, " circles through ");
  const auto leaves_it = [&](const Trace::Hop& hop) { return hop.exit.node == repeated; };
  for (auto hop = std::ranges::find_if(trace.hops, leaves_it); hop != trace.hops.end(); ++hop) {
    absl::StrAppend(&text, PortName(fabric, hop->exit), " -> ");
  }
  return text + NodeName(fabric, repeated);
}

std::string SwitchEndText(const Fabric& fabric, PortRef exit, Lid lid, Reason reason) {
  const Node& node = fabric.node(exit.node);
  const std::string name = NodeName(node);
  const std::string sends =
      absl::StrCat(name, " sends LID ", lid.value, " to port ", exit.port.value);
  switch (reason) {
    case Reason::kNoEntry:
      return absl::StrCat(name, " has no route to LID ", lid.value);
    case Reason::kAboveTop:
      return absl::StrCat(name, " forwards only up to LID ", node.lft->top().value);
    case Reason::kNoSuchPort:
      return absl::StrCat(sends, ", but has only ", CountOf(node.port_count(), "port"));
    case Reason::kWrongSwitch:
      return sends + ", which is the switch itself";
    case Reason::kEntryUnread:
      return absl::StrCat("the entry of ", name, " for LID ", lid.value, " could not be read: ",
                          Explain(node.lft ? node.lft->unread() : Unread::kNotInInput));
    default:
      return absl::StrCat(sends, ", which ", LinkFaultText(fabric, exit));
  }
}

// Unlike a RouteTree, it keeps every cable, and goes on for a LID with two owners or none.
Trace FollowTables(const SwitchGraph& graph, PortRef source, const Destination& destination) {
  const Fabric& fabric = graph.fabric();
  const Lid lid = destination.lid;
  Trace trace{.source = source};
  if (source == destination.owner || !LeaveSource(fabric, trace)) return trace;

  absl::flat_hash_set<NodeId> visited;
  while (fabric.node(trace.last().node).is_switch()) {
    const NodeId id = trace.last().node;
    if (!visited.insert(id).second) {
      return EndTrace(trace, Outcome::kLoop, LoopText(fabric, trace, lid));
    }
    const SwitchIndex at = graph.index(id);
    const PortRef exit{id, graph.entry(at, lid)};
    if (exit == destination.owner) return trace;
    if (graph.next(at, exit.port) == kNoSwitch) {
      const Reason reason = WhyRouteEnds(graph, destination, at, exit.port);
      if (reason != Reason::kDelivered && reason != Reason::kWrongHost) {
        return EndTrace(trace, OutcomeOf(reason), SwitchEndText(fabric, exit, lid, reason));
      }
    }
    trace.hops.push_back({exit, *fabric.port(exit).peer});
  }
  if (trace.last() == destination.owner) return trace;
  return EndTrace(trace, Outcome::kMisdelivered, WrongHostText(fabric, trace.last(), lid));
}

// The hosts whose packets for `destination` come to `target`.
std::vector<PortRef> HostsUpstream(const SwitchGraph& graph, SwitchIndex target,
                                   const Destination& destination) {
  std::vector<PortRef> hosts;
  std::vector<SwitchIndex> upstream = {target};
  // A switch has one exit for a LID, so only the target can come up twice.
  for (size_t i = 0; i < upstream.size(); ++i) {
    for (const SwitchGraph::Link& link : graph.links(upstream[i])) {
      if (link.to != target && graph.entry(link.to, destination.lid) == link.far_port) {
        upstream.push_back(link.to);
      }
    }
    for (const PortRef host : graph.hosts(upstream[i])) {
      if (host != destination.owner) hosts.push_back(host);
    }
  }
  std::ranges::sort(hosts);
  return hosts;
}

}  // namespace

Trace TraceTables(const SwitchGraph& graph, PortRef source, Lid lid) {
  const Destination nobody{.lid = lid, .owner = {NodeId(graph.fabric().nodes().size()), kNoRoute}};
  const Destination* destination = graph.FindDestination(lid);
  Trace trace = FollowTables(graph, source, destination != nullptr ? *destination : nobody);
  if (destination == nullptr || !destination->duplicate) return trace;
  const absl::Span<const PortRef> owners = graph.fabric().Owners(lid);
  return EndTrace(
      std::move(trace), Outcome::kUnknown,
      absl::StrCat("LID ", lid.value, " belongs to both ", EndPortName(graph.fabric(), owners[0]),
                   " and ", EndPortName(graph.fabric(), owners[1])));
}

void ForEachFlowLeaving(
    const SwitchGraph& graph, PortRef exit,
    absl::FunctionRef<void(const Destination&, absl::Span<const PortRef> sources, Outcome)> visit) {
  const SwitchIndex at = graph.index(exit.node);
  for (const Destination& destination : graph.destinations()) {
    if (!destination.is_host) continue;
    std::vector<PortRef> sources;
    if (at == kNoSwitch) {
      if (exit != destination.owner &&
          std::ranges::binary_search(graph.fabric().host_ports(), exit))
        sources = {exit};
    } else if (graph.entry(at, destination.lid) == exit.port) {
      sources = HostsUpstream(graph, at, destination);
    }
    if (sources.empty()) continue;
    visit(destination, sources, TraceTables(graph, sources.front(), destination.lid).outcome);
  }
}

}  // namespace ibaudit
