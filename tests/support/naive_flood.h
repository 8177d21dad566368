// The slow and obvious way to audit a multicast group: one sender at a time, copy by copy.

#pragma once

#include <set>
#include <utility>

#include "audit/checks/audit.h"
#include "fabric/fabric.h"

namespace ibaudit {

// What becomes of one packet.
struct NaiveFlood {
  bool loops = false;
  bool meets_unread = false;
  bool dead_end = false;
  std::multiset<PortRef> received;  // by end port
  // A copy leaves one switch by the first port and the next switch by the second.
  std::set<std::pair<PortRef, PortRef>> turns;
};

NaiveFlood FloodNaively(const Fabric& fabric, PortRef sender, Lid mlid);

struct NaiveGroups {
  audit::checks::MulticastSummary summary;
  // Of the packets that do not loop.
  std::set<std::pair<PortRef, PortRef>> turns;
};

NaiveGroups FloodAllNaively(const Fabric& fabric);

}  // namespace ibaudit
