// What all kinds of trace do alike.

#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit::audit::trace {

inline Trace EndTrace(Trace trace, routing::Outcome outcome, std::string cause) {
  trace.outcome = outcome;
  trace.cause = std::move(cause);
  return trace;
}

// Completes "leaf1 port 5 ...", for a port that has a LinkFault().
inline std::string LinkFaultText(const Fabric& fabric, PortRef exit) {
  const Port& port = fabric.port(exit);
  if (routing::LinkFault(fabric, exit) == routing::Reason::kLinkUnread)
    return "has a link that could not be read";
  if (!port.peer) return port.state == PortState::kDown ? "is down" : "is not Active";
  return absl::StrCat("has a link to ", PortName(fabric, *port.peer), " that is not Active");
}

// Takes a host's packet over its cable, or ends the trace. A switch's packet starts where it is.
inline bool LeaveSource(const Fabric& fabric, Trace& trace) {
  const PortRef source = trace.source;
  if (fabric.node(source.node).is_switch()) return true;
  if (const std::optional<routing::Reason> fault = routing::LinkFault(fabric, source)) {
    trace.outcome = routing::OutcomeOf(*fault);
    trace.cause = absl::StrCat(PortName(fabric, source), " ", LinkFaultText(fabric, source));
    return false;
  }
  trace.hops.push_back({source, *fabric.port(source).peer});
  return true;
}

}  // namespace ibaudit::audit::trace
