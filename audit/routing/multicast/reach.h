// Whether every member's packets reach every other member, without trying each pair.

#pragma once

#include <vector>

#include "audit/routing/multicast/group_graph.h"

namespace ibaudit::routing {

// Where packets stop short of some members.
struct MulticastGap {
  enum class Kind {
    kMissingBit,  // the mask lacks `port`
    kDeadLink,    // `port` has no working link
    kIsland,      // no branch leads towards the switch of `port`
  };

  Kind kind;
  PortRef port;
  // Each of the senders misses each of the receivers. No senders means all other members,
  // and the fault is at the last hop to the one receiver.
  std::vector<NodeId> senders;
  std::vector<NodeId> receivers;
};

struct GroupReach {
  std::vector<MulticastGap> gaps;
  // Some sender's packets meet something unread, so nothing is known of whom they miss.
  bool unknown = false;
};

GroupReach FindReach(const GroupGraph& group);

}  // namespace ibaudit::routing
