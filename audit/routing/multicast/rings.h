// The part of a group that is no tree: what is left of its cables, taken in either direction, once
// every switch with a single cable has been pruned, again and again. A stray mask bit leaves a ring
// of a few switches, however large the group.

#pragma once

#include <vector>

#include "audit/routing/multicast/group_graph.h"

namespace ibaudit::routing {

// By stop: the first unpruned stop that a packet from it comes to, which may be itself, or kNoStop.
// Empty if the cables form no ring.
std::vector<int> FirstStopsAmongRings(const GroupGraph& group);

}  // namespace ibaudit::routing
