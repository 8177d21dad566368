// What the tables say of LIDs that no port shows. Those of a host that is switched off or of a
// virtual port are harmless, but they are also all that is left of a switch that died.
#pragma once

#include <vector>

#include "audit/finding.h"
#include "audit/switch_graph.h"
#include "audit/unicast/routes.h"

namespace ibaudit {

// Adds `cut-off`, `forwarding-loop` and `ownerless-entries` to `findings`.
void CheckOwnerlessLids(const SwitchGraph& graph, const UnicastRoutes& routes,
                        std::vector<Finding>& findings);

}  // namespace ibaudit
