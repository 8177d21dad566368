// Turns decided routes into findings: one for each cause, with whom it hurts and what to suspect.

#pragma once

#include <vector>

#include "audit/finding.h"
#include "audit/switch_graph.h"
#include "audit/unicast/routes.h"

namespace ibaudit {

std::vector<Finding> RouteFindings(const SwitchGraph& graph, const UnicastRoutes& routes);

}  // namespace ibaudit
