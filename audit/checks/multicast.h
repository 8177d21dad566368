// Checks every multicast tree, in time proportional to the mask bits. Where a group's cables form
// rings but no loop, the search for second copies is made once for each switch on the rings.

#pragma once

#include <vector>

#include "audit/core/finding.h"
#include "audit/routing/multicast/group_graph.h"
#include "audit/routing/switch_graph.h"
#include "audit/routing/turns.h"

namespace ibaudit::audit::checks {

struct MulticastSummary {
  int groups = 0;
  int with_loop = 0;
  int with_unreached_members = 0;
  int with_duplicates = 0;
  int with_dead_ends = 0;
  int unknown = 0;  // something that they need is unread
  int with_named_members = 0;

  friend bool operator==(const MulticastSummary&, const MulticastSummary&) = default;
};

struct MulticastTrees {
  routing::GroupSwitches groups;
  MulticastSummary summary;
  // One for each cause, however many groups it hurts.
  std::vector<Finding> findings;
  // Without a graph if there is no group.
  routing::TurnSet turns;
};

MulticastTrees FollowTrees(const routing::SwitchGraph& graph);

}  // namespace ibaudit::audit::checks
