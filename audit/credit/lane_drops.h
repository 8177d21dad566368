// Finds SLs in use that a port drops: mapped to VL 15, or to a lane that is not operational.

#pragma once

#include "audit/audit.h"
#include "audit/multicast/group_graph.h"
#include "audit/switch_graph.h"

namespace ibaudit {

// One turn that the tables use on each switch, and one host's own map: enough to see a wrong QoS
// setting, which hits every port at once.
std::vector<Turn> SampleTurns(const SwitchGraph& graph);

// Adds to the findings, not_checked and wanted of `result`. Without `check_lanes`, the turns in use
// are sought only if some map that is there drops SL 0 or an SL known to be in use.
void CheckLaneDrops(const SwitchGraph& graph, const GroupSwitches& groups,
                    const AuditOptions& options, AuditResult& result);

}  // namespace ibaudit
