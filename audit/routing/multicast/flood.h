// Where the packets of all of a group's members go, found in one pass however many members there
// are. A switch copies a packet to every port of the mask but the arrival port.

#pragma once

#include <optional>
#include <vector>

#include "audit/routing/multicast/group_graph.h"

namespace ibaudit::routing {

struct Flood {
  // Some packet comes to a switch by this port.
  struct Arrival {
    int stop;
    PortNum in;
    int branch;  // that it came by, or kFromMember
    int sender;  // a member whose packet it is
  };
  static constexpr int kFromMember = -1;

  // Each once, for the senders whose packets do not loop.
  std::vector<Arrival> arrivals;
  // The branches of a cycle that some sender's packets go round, if there is one.
  std::vector<int> loop;
  // With no loop: an arrival that gives some member a second copy of a packet.
  std::optional<Arrival> second_copy;
};

Flood FloodGroup(const GroupGraph& group);

}  // namespace ibaudit::routing
