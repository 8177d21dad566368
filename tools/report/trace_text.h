// A trace as ibtracert prints it. One that fails ends with its cause in place of the "To" line.
//
//   From ca {0x0000000000100000} portnum 1 lid 2-2 "node1 HCA-1"
//   [1] -> switch port {0x0000000000200000}[1] lid 4-4 "leaf1"
//   Black hole: leaf1 has no route to LID 6

#pragma once

#include <ostream>

#include "audit/routing/switch_graph.h"
#include "audit/trace/trace.h"

namespace ibaudit::report {

struct TraceStyle {
  bool brief = false;  // -n
  // ibtracert has another layout for these.
  bool multicast = false;
};

void WriteTrace(std::ostream& out, const Fabric& fabric, const audit::trace::Trace& trace,
                const TraceStyle& style);

// The host pairs that leave by a switch's port, then those that enter by it, one to a line. If
// `brief`, as LIDs alone, which --ports-file takes.
void WritePairsThrough(std::ostream& out, const routing::SwitchGraph& graph, PortRef port,
                       bool brief);

}  // namespace ibaudit::report
