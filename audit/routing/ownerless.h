// Where the routes to the LIDs without an owner end. Such LIDs are all that is left of a host that
// is switched off, and also of a switch that has died.

#pragma once

#include <map>
#include <utility>
#include <vector>

#include "audit/routing/routing.h"

namespace ibaudit::routing {

struct OwnerlessRoutes {
  // The LIDs that seem to have gone with a switch, each with the down ports that it leaves by.
  std::vector<std::pair<Lid, std::vector<Channel>>> cut_off;
  // The LIDs whose routes end at a switch that has rebooted, and at no port that a host may have
  // had.
  std::vector<Lid> untraced;
  std::map<RouteFault, std::vector<Lid>> loops;
};

OwnerlessRoutes FollowOwnerlessLids(const Routing& routing);

// Whether a switch's table was read whole and sends nothing to any port, as after a reboot.
bool HasEmptyTable(const SwitchGraph& graph, SwitchIndex at);

}  // namespace ibaudit::routing
