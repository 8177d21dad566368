// What the tables tell of links that are down and that no SM has routed around: which two ports one
// cable joined, and which ports led to one switch.
//
//   Outages outages = FindOutages(routing.graph(), FollowOwnerlessLids(routing));
//
// The two ends of a cable each send the other's own LID out of the down port, and no LID leaves by
// both. The neighbours of a switch that is gone all send its LID, which now has no owner, that way.

#pragma once

#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "audit/routing/ownerless.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::routing {

struct GoneSwitch {
  // The down ports that led to it, each with a LID that leaves by it.
  absl::btree_map<Channel, Lid> ports;
  // Its own LID and those of what lay behind it, ascending.
  std::vector<Lid> lids;
  // Routes through several gone switches can leave open that all these ports led to one, and that
  // all these LIDs went with it.
  bool ports_in_doubt = false;
  bool lids_in_doubt = false;
};

struct Outages {
  std::vector<std::pair<Channel, Channel>> cables;
  std::vector<GoneSwitch> switches;
};

// A down port of which the tables tell too little is in neither list. Runs on TBB.
Outages FindOutages(const SwitchGraph& graph, const OwnerlessRoutes& ownerless);

}  // namespace ibaudit::routing
