// Decides for every host pair whether every walk that adaptive routing allows is delivered. It is
// the tile's method with sets that overlap, so the work is links x LIDs, never the number of walks.
//
//   AdaptiveRoutes routes = DecideWalks(routing);
//   if (routes.pairs.at_risk > 0) for (const auto& [fault, risk] : routes.risks) ...
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "audit/routing/blame.h"
#include "audit/routing/routing.h"

namespace ibaudit::routing {

struct AdaptivePairs {
  uint64_t sound = 0;    // every walk delivers
  uint64_t at_risk = 0;  // some walk is lost, misdelivered, or comes to a switch twice
  uint64_t unknown = 0;  // otherwise, some walk needs what is unread

  uint64_t total() const { return sound + at_risk + unknown; }

  friend bool operator==(const AdaptivePairs&, const AdaptivePairs&) = default;
};

// By destination: the leaves whose hosts are at risk, though their static route is not broken.
using LeavesAtRisk = std::map<Lid, std::vector<SwitchIndex>>;

struct AdaptiveRoutes {
  // The host pairs that a fault puts at risk, but for those whose static route is broken already.
  struct Risk {
    uint64_t pairs = 0;
    Victims victims;
  };

  AdaptivePairs pairs;
  std::map<RouteFault, Risk> risks;
  LeavesAtRisk leaves_at_risk;
  // By switch: the ports that are not Active in groups that are in use.
  std::vector<PortSet> dead_ports;
  // The switches that lack the group of some entry that they have.
  SwitchSet unread;
  // The turns of the sound pairs' walks. They are collected only if some go down and then up.
  TurnSet turns;
};

// Runs on TBB.
AdaptiveRoutes DecideWalks(const Routing& routing);

// For each step of a cycle of AdaptiveRoutes::turns, the source and destination LIDs of a sound
// pair whose packets may take it.
std::vector<std::pair<Lid, Lid>> FindAdaptiveFlows(const Routing& routing,
                                                   absl::Span<const Channel> cycle);

}  // namespace ibaudit::routing
