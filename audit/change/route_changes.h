// How the unicast routes of two fabrics differ. A destination is a port and an LMC offset, so LIDs
// that were only reassigned change nothing.
//
//   RouteChanges changes = CompareRoutes(Routing(before), Routing(after));
//
// A pair has moved if it is delivered in both, and its route leaves some switch by another cable.

#pragma once

#include <cstdint>
#include <vector>

#include "audit/routing/routing.h"

namespace ibaudit::audit::change {

// Of the host pairs that both fabrics have, but for `gone`.
struct PairChanges {
  uint64_t compared = 0;
  uint64_t moved = 0;    // delivered in both, over different cables
  uint64_t broken = 0;   // delivered before, broken after
  uint64_t fixed = 0;    // broken before, delivered after
  uint64_t unknown = 0;  // in either
  uint64_t gone = 0;     // delivered before, and one end is no host port after

  friend bool operator==(const PairChanges&, const PairChanges&) = default;
};

struct RouteChanges {
  PairChanges pairs;
  // Entries that were read in both and differ, by switch of `before`. Switches' own LIDs count.
  std::vector<uint32_t> entries;
  uint64_t group_entries = 0;  // whose adaptive groups hold other ports
};

// Runs on TBB, in switches x LIDs.
RouteChanges CompareRoutes(const routing::Routing& before, const routing::Routing& after);

}  // namespace ibaudit::audit::change
