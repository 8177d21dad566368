// Finds SLs in use that a port drops: mapped to VL 15, or to a lane that is not operational.

#pragma once

#include "audit/audit.h"
#include "audit/multicast/group_graph.h"
#include "audit/switch_graph.h"

namespace ibaudit {

// Adds to the findings and wanted of `result`. Returns whether every used turn was decided.
bool CheckLaneDrops(const SwitchGraph& graph, const GroupSwitches& groups,
                    const AuditOptions& options, AuditResult& result);

}  // namespace ibaudit
