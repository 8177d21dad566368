#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/routing/choices.h"
#include "audit/routing/route_tree.h"
#include "audit/trace/steps.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit::audit::trace {
namespace {

using routing::Destination;
using routing::Reason;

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

// The trace goes on for a LID with two owners or none.
Trace FollowTables(const routing::SwitchGraph& graph, PortRef source,
                   const Destination& destination) {
  const Fabric& fabric = graph.fabric();
  const Lid lid = destination.lid;
  Trace trace{.source = source};
  if (source == destination.owner || !LeaveSource(fabric, trace)) return trace;

  const routing::Route route = FollowRoute(graph, graph.index(trace.last().node), lid);
  for (const auto [at, port] : route.steps) {
    const PortRef exit{graph.id(at), port};
    if (exit == destination.owner) return trace;
    if (graph.next(at, exit.port) == routing::kNoSwitch) {
      const Reason reason = routing::WhyRouteEnds(graph, destination, at, exit.port);
      if (reason != Reason::kDelivered && reason != Reason::kWrongHost) {
        return EndTrace(trace, routing::OutcomeOf(reason),
                        SwitchEndText(fabric, exit, lid, reason));
      }
    }
    trace.hops.push_back({exit, *fabric.port(exit).peer});
  }
  if (route.loops) return EndTrace(trace, routing::Outcome::kLoop, LoopText(fabric, trace, lid));
  if (trace.last() == destination.owner) return trace;
  return EndTrace(trace, routing::Outcome::kMisdelivered, WrongHostText(fabric, trace.last(), lid));
}

std::string UnreadOnWalks(const routing::SwitchGraph& graph, const routing::Choices& choices,
                          absl::Span<const routing::SwitchIndex> first,
                          const routing::Destination& destination) {
  for (const routing::SwitchIndex at :
       choices.SwitchesOnWalks(first, destination.lid, graph.all())) {
    const AdaptiveTable* table = choices.table(at);
    if (table == nullptr || table->Lookup(destination.lid) == AdaptiveTable::kUnread)
      return absl::StrCat("the group of ", NodeName(graph.node(at)), " is unread");
    for (const PortNum exit : choices.Exits(at, destination.lid)) {
      if (graph.next(at, exit) != routing::kNoSwitch) continue;
      const routing::Reason reason = WhyRouteEnds(graph, destination, at, exit);
      if (OutcomeOf(reason) == routing::Outcome::kUnknown)
        return DescribeEnd(graph, {reason, at, exit});
    }
  }
  return "";
}

void AddChoices(const routing::SwitchGraph& graph, const routing::Destination& destination,
                Trace& trace) {
  const routing::Choices choices(graph);
  std::vector<routing::SwitchIndex> first;
  for (Trace::Hop& hop : trace.hops) {
    const routing::SwitchIndex at = graph.index(hop.exit.node);
    if (at == routing::kNoSwitch) continue;
    const auto exits = choices.Exits(at, destination.lid);
    hop.choices.assign(exits.begin() + 1, exits.end());
    if (first.empty()) first = {at};
  }
  if (trace.outcome != routing::Outcome::kDelivered) return;
  const std::vector<routing::Choices::Risk> risks =
      choices.FindRisks(destination, first, graph.all());
  if (risks.empty()) {
    trace.doubt = UnreadOnWalks(graph, choices, first, destination);
    return;
  }
  const routing::RouteFault& fault = risks[0].fault;
  trace.risk = DescribeEnd(graph, {fault.reason, graph.index(fault.exit.node), fault.exit.port});
}

// The hosts whose packets for `destination` come to `target`.
std::vector<PortRef> HostsUpstream(const routing::SwitchGraph& graph, routing::SwitchIndex target,
                                   const Destination& destination) {
  std::vector<PortRef> hosts;
  for (const routing::SwitchIndex at : routing::SwitchesUpstream(graph, target, destination.lid)) {
    for (const PortRef host : graph.hosts(at)) {
      if (host != destination.owner) hosts.push_back(host);
    }
  }
  std::ranges::sort(hosts);
  return hosts;
}

}  // namespace

Trace TraceTables(const routing::SwitchGraph& graph, PortRef source, Lid lid) {
  const Destination nobody{.lid = lid, .owner = {NodeId(graph.fabric().nodes().size()), kNoRoute}};
  const Destination* destination = graph.FindDestination(lid);
  Trace trace = FollowTables(graph, source, destination != nullptr ? *destination : nobody);
  if (destination == nullptr) return trace;
  if (!destination->duplicate) {
    if (!graph.fabric().data().adaptive.empty()) AddChoices(graph, *destination, trace);
    return trace;
  }
  const absl::Span<const PortRef> owners = graph.fabric().Owners(lid);
  return EndTrace(
      std::move(trace), routing::Outcome::kUnknown,
      absl::StrCat("LID ", lid.value, " belongs to both ", EndPortName(graph.fabric(), owners[0]),
                   " and ", EndPortName(graph.fabric(), owners[1])));
}

void ForEachFlowLeaving(
    const routing::SwitchGraph& graph, PortRef exit,
    absl::FunctionRef<void(const Destination&, absl::Span<const PortRef> sources, routing::Outcome)>
        visit) {
  const routing::SwitchIndex at = graph.index(exit.node);
  for (const Destination& destination : graph.destinations()) {
    if (!destination.is_host) continue;
    std::vector<PortRef> sources;
    if (at == routing::kNoSwitch) {
      if (exit != destination.owner &&
          std::ranges::binary_search(graph.fabric().host_ports(), exit))
        sources = {exit};
    } else if (graph.entry(at, destination.lid) == exit.port) {
      sources = HostsUpstream(graph, at, destination);
    }
    if (sources.empty()) continue;
    visit(destination, sources,
          destination.duplicate ? routing::Outcome::kUnknown
                                : FollowTables(graph, sources.front(), destination).outcome);
  }
}

}  // namespace ibaudit::audit::trace
