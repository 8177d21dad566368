// The copies that the multicast tables make of one packet.

#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::routing {

struct PacketCopies {
  // A copy that crossed one cable.
  struct Copy {
    PortRef exit;
    PortRef entry;
    size_t parent = 0;
  };
  // An unread link that a copy leaves by, or without `exit`, the unread mask that it comes to.
  struct Gap {
    size_t copy = 0;
    std::optional<PortNum> exit;
  };

  // Nearest first, and one for each switch. The first is the packet itself, and has only `entry`.
  std::vector<Copy> copies;
  // The first place behind which there may be more.
  std::optional<Gap> gap;
};

// The packet has come to its first node by the port `start`.
PacketCopies FollowMulticastPacket(const Fabric& fabric, PortRef start, Lid mlid);

}  // namespace ibaudit::routing
