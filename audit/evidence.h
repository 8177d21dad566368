// What to read again to be sure of a route.

#pragma once

#include "audit/switch_graph.h"
#include "fabric/read_plan.h"

namespace ibaudit {

// Adds the LFT blocks on the way from `start` to `lid`, and the PortInfo that gives the LID its
// owner.
void AddRouteEvidence(const SwitchGraph& graph, SwitchIndex start, Lid lid, ReadPlan& evidence);

// Adds the PortInfo of `port` and of its peer.
void AddLinkEvidence(const Fabric& fabric, PortRef port, ReadPlan& evidence);

}  // namespace ibaudit
