// Which leaves cannot reach which: the host pairs, summed by source leaf and destination leaf.
//
//   Reachability map = MapReachability(routing, 2048);
//   map.at(from, to).broken;
//
// Here a leaf is whatever a host port is cabled to, whether or not the link works.

#pragma once

#include <cstdint>
#include <vector>

#include "audit/routing/routing.h"

namespace ibaudit::routing {

// One leaf, or a few that follow each other by name.
struct LeafGroup {
  std::vector<NodeId> leaves;
  std::vector<PortRef> hosts;
  uint32_t lids = 0;
};

struct ReachCell {
  uint32_t broken = 0;
  uint32_t unknown = 0;
  // Where the first broken pair ends, or with none the first unknown one.
  RouteEnd cause;
  bool several_causes = false;
};

struct Reachability {
  std::vector<LeafGroup> groups;  // in natural order of name
  // By destination, then source. Empty for a destination that all reach.
  std::vector<std::vector<ReachCell>> cells;

  ReachCell at(size_t from, size_t to) const {
    return cells[to].empty() ? ReachCell() : cells[to][from];
  }

  // The same map with neighbouring groups joined, so that there are at most `max_groups`.
  Reachability Coarsened(size_t max_groups) const;
};

// Each leaf is a group of its own, unless that makes more than `max_groups`. Runs on TBB.
Reachability MapReachability(const Routing& routing, size_t max_groups);

}  // namespace ibaudit::routing
