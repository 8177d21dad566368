// Credit loops: cycles of channels in which each waits for buffer space in the next.
//
// If there is no cycle with all traffic on one lane, no assignment of SLs and VLs has one, and
// lanes are never looked at. Only a cycle of traffic between hosts makes them needed.

#pragma once

#include "audit/audit.h"
#include "audit/multicast/trees.h"
#include "audit/switch_graph.h"
#include "audit/unicast/routes.h"

namespace ibaudit {

// Adds to the findings, not_checked and wanted of `result`.
void CheckCreditLoops(const SwitchGraph& graph, const UnicastRoutes& routes,
                      const MulticastTrees& trees, const AuditOptions& options,
                      AuditResult& result);

}  // namespace ibaudit
