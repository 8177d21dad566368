// The one route that a partial sweep reads.

#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "fabric/ids.h"

namespace ibaudit::scheduler {

// A LID, or a directed route: the exit port of each hop from the local node, with no leading 0.
using RouteAddress = std::variant<Lid, std::vector<PortNum>>;

// The fabric that comes back holds the nodes and cables from the local port (Origin::local_port) to
// both ends and along the route, and the table blocks that the route looks up. Where the tables do
// not lead from the local port to an end, the whole topology is read to find it.
struct RouteScope {
  RouteAddress source;
  RouteAddress destination;
  // Follows this group's tree from the source, in place of the unicast route.
  std::optional<Lid> mlid;
  // Also the route from the destination to the source.
  bool both_ways = false;
};

}  // namespace ibaudit::scheduler
