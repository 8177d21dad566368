// Checks every multicast tree, in time proportional to the mask bits. Where a group's cables form
// rings but no loop, the search for second copies is made once for each switch on the rings.

#pragma once

#include <vector>

#include "audit/audit.h"
#include "audit/multicast/group_graph.h"
#include "audit/switch_graph.h"
#include "audit/turn_set.h"

namespace ibaudit {

struct MulticastTrees {
  GroupSwitches groups;
  MulticastSummary summary;
  // One for each cause, however many groups it hurts.
  std::vector<Finding> findings;
  // Without a graph if there is no group.
  TurnSet turns;
};

MulticastTrees CheckTrees(const SwitchGraph& graph);

}  // namespace ibaudit
