// The slow and obvious way to audit adaptive routing: every walk of every pair, one by one.
#pragma once

#include <set>
#include <utility>

#include "audit/routing/outcome.h"
#include "fabric/fabric.h"

namespace ibaudit {

struct NaiveWalks {
  // Exits that lose a packet: a switch with the port of its entry, or the source's own port.
  std::set<PortRef> losses;
  // The exits of the cycles that some walk goes round.
  std::set<PortRef> circled;
  bool unknown = false;
  // Pairs of links between switches that a walk takes in a row.
  std::set<std::pair<PortRef, PortRef>> turns;

  bool at_risk() const { return !losses.empty() || !circled.empty(); }
};

NaiveWalks TryEveryWalk(const Fabric& fabric, PortRef source, Lid destination);

// `fabric` with groups of shortest-path ports, and then with some ports, entries and tables changed
// at random or left unread.
Fabric WithDamagedGroups(const Fabric& fabric, uint64_t seed);

}  // namespace ibaudit
