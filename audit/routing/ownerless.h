// Where the routes to the LIDs without an owner end. Such LIDs are all that is left of a host that
// is switched off, and also of a switch that has died.

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "audit/routing/routing.h"

namespace ibaudit::routing {

// A LID that seems to have gone with a switch.
struct CutOffLid {
  Lid lid;
  std::vector<Channel> ports;  // the down ports that it leaves by
  // The port that had its host, if other outages turn out to explain all the rest.
  std::optional<Channel> host_port;
};

struct OwnerlessRoutes {
  std::vector<CutOffLid> cut_off;
  // The LIDs, in `cut_off` or not, whose few down ports fit both a dead switch and a host that is
  // off behind a dead cable. Ascending.
  std::vector<Lid> in_doubt;
  // The LIDs whose routes end at a switch that has rebooted, and at no port that a host may have
  // had.
  std::vector<Lid> untraced;
  std::map<RouteFault, std::vector<Lid>> loops;
};

OwnerlessRoutes FollowOwnerlessLids(const Routing& routing);

// Whether a switch's table was read whole and sends nothing to any port, as after a reboot.
bool HasEmptyTable(const SwitchGraph& graph, SwitchIndex at);

}  // namespace ibaudit::routing
