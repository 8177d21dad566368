// What differs between two fabrics, matched by GUID: nodes, cables, LIDs, routes and trees.
//
//   FabricChanges changes = CompareFabrics(before, after);
//   if (changes.pairs.broken > 0) ...
//
// What one of them could not read has neither come nor gone.

#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "audit/change/route_changes.h"
#include "audit/core/finding.h"

namespace ibaudit::audit::change {

// What one fabric has and the other lacks.
struct Surplus {
  std::vector<Place> switches;
  std::vector<Place> hosts;
  std::vector<Place> sharp_switches;  // in both, but with a SHARP node only here
  std::vector<std::pair<Place, Place>> cables;
  // Nodes that the other fabric may have behind something unread.
  int hidden_nodes = 0;
};

struct LidChange {
  Place port;
  Lid before;
  Lid after;
};

struct SwitchEntries {
  Place at;
  uint32_t entries = 0;
};

// MLIDs. A tree has changed if a switch that was read in both has another mask for it.
struct TreeChanges {
  std::vector<Lid> added;
  std::vector<Lid> removed;
  std::vector<Lid> changed;
};

struct FabricChanges {
  Surplus added;
  Surplus removed;
  std::vector<LidChange> lids;
  uint64_t entries = 0;
  uint64_t group_entries = 0;
  std::vector<SwitchEntries> entries_by_switch;  // the most first; none without a change
  PairChanges pairs;
  // Some of the pairs that are gone may only be out of sight.
  bool hosts_unseen = false;
  TreeChanges trees;
};

// Runs on TBB, in switches x LIDs.
FabricChanges CompareFabrics(const routing::Routing& old_routing, const routing::Routing& routing);

}  // namespace ibaudit::audit::change
