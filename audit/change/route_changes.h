// How the unicast routes of two fabrics differ. A destination is a port and an LMC offset, so LIDs
// that were only reassigned change nothing.
//
//   RouteChanges changes = CompareRoutes(SwitchGraph(before), SwitchGraph(after));
//
// A pair has moved if it is delivered in both, and its route leaves some switch by another cable.
// The routes agree up to the first such switch, so one pass over the old routes finds all of them:
// the work is switches x LIDs.

#pragma once

#include <cstdint>
#include <vector>

#include "audit/load/traffic.h"
#include "audit/switch_graph.h"

namespace ibaudit {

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
  // These come at little cost from the same pass.
  Traffic before;
  Traffic after;
};

// Runs on TBB.
RouteChanges CompareRoutes(const SwitchGraph& before, const SwitchGraph& after);

}  // namespace ibaudit
