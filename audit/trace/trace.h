// One route, cable by cable, up to its destination or to the place where it fails.
//
//   SwitchGraph graph(fabric);
//   Trace trace = TraceTables(graph, source, Lid(26));
//   for (const Trace::Hop& hop : trace.hops) Print(hop.exit, hop.entry);
//   if (trace.outcome != Outcome::kDelivered) Print(trace.cause);
//
// Sources and destinations are end ports: a host's port, or port 0 of a switch.

#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "audit/routing/outcome.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::audit::trace {

struct Trace {
  struct Hop {
    PortRef exit;
    PortRef entry;
    // The other ports that adaptive routing may choose in the place of `exit`.
    std::vector<PortNum> choices;
  };

  PortRef source;
  // In a loop, the last one comes to a switch for the second time.
  std::vector<Hop> hops;
  routing::Outcome outcome = routing::Outcome::kDelivered;
  // For people. Empty if delivered.
  std::string cause;
  // How some other choice of ports fails, though this route is delivered. Empty if none does.
  std::string risk;
  // Otherwise, what some other choice needs that is unread.
  std::string doubt;
  // It joins two hosts that share no partition. The functions below leave this unset.
  bool blocked = false;

  // The port by which the route entered its last node, or the source.
  PortRef last() const { return hops.empty() ? source : hops.back().entry; }
};

// As the unicast tables forward it. The outcome is the one that the audit counts. `lid` need not
// have an owner.
Trace TraceTables(const routing::SwitchGraph& graph, PortRef source, Lid lid);

// The copy of a multicast packet that reaches `destination` first. If none does, the one that comes
// nearest.
Trace TraceMulticast(const routing::SwitchGraph& graph, PortRef source, PortRef destination,
                     Lid mlid);

// Over the fewest working links, whatever the tables say. Of equal ports it takes the lowest.
Trace TraceShortest(const routing::SwitchGraph& graph, PortRef source, PortRef destination);

// Out of the given ports in turn. Like a directed-route SMP, it crosses links that are not Active.
Trace TraceDirected(const Fabric& fabric, PortRef source, absl::Span<const PortNum> exits);

// Calls `visit` for each host's LID, ascending, that the tables send out of `exit` from some hosts.
// `outcome` is what becomes of those packets. `exit` is a port of a switch or a host.
void ForEachFlowLeaving(const routing::SwitchGraph& graph, PortRef exit,
                        absl::FunctionRef<void(const routing::Destination&,
                                               absl::Span<const PortRef> sources, routing::Outcome)>
                            visit);

}  // namespace ibaudit::audit::trace
