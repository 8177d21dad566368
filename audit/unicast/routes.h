// Decides every unicast pair, in work proportional to switches x LIDs.

#pragma once

#include <vector>

#include "audit/audit.h"
#include "audit/switch_graph.h"
#include "audit/turn_set.h"
#include "audit/unicast/cause.h"

namespace ibaudit {

struct UnicastRoutes {
  UnicastSummary summary;
  DamageByCause damage;
  // Host-switch pairs that are in no cause: see IsUnroutedOnPurpose().
  uint64_t unrouted_on_purpose = 0;
  // Both ascending.
  std::vector<Lid> damaged_lids;    // a switch breaks a route to it that has a host at either end
  std::vector<Lid> ownerless_lids;  // some switch has an entry for it
  TurnSet host_turns;
  TurnSet other_turns;  // of traffic with a switch at either end; may repeat host turns
};

UnicastRoutes DecideRoutes(const SwitchGraph& graph);

}  // namespace ibaudit
