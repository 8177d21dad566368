// The cycles among (channel, VL) pairs, from the SLs and maps that real flows use.

#pragma once

#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "audit/checks/lanes/passages.h"
#include "audit/checks/lanes/witness.h"

namespace ibaudit::audit::checks {

// Looks up SL2VL maps, and notes those that are still to be read.
class LaneMaps {
 public:
  explicit LaneMaps(const Fabric& fabric) : fabric_(fabric), any_read_(fabric.has_sl_to_vl()) {}

  // Whether Find() answers with SL n on VL n, because the fabric has no map at all.
  bool assumed() const { return !any_read_; }

  // Nullopt if the map is unread.
  std::optional<SlToVl> Find(Turn turn);

  void AddMissingTo(ReadList& wanted) const {
    wanted.turns.insert(wanted.turns.end(), missing_.begin(), missing_.end());
  }

 private:
  const Fabric& fabric_;
  bool any_read_;
  absl::btree_set<Turn> missing_;
};

class LaneGraph {
 public:
  // A step from one channel to the next whose lanes are not known.
  struct Doubt {
    routing::Channel from;
    routing::Channel to;
    bool sl_unknown;  // else a map is unread
  };

  LaneGraph(const routing::SwitchGraph& graph, LaneMaps& maps) : graph_(graph), maps_(maps) {}

  // Takes passages that are steps, and returns those that it could not place.
  std::vector<Doubt> Add(const Passages& passages);

  // A shortest cycle through the lowest vertex of each component.
  std::vector<std::vector<WitnessedStep>> Cycles() const;

 private:
  using Vertex = std::pair<routing::Channel, uint8_t>;

  const routing::SwitchGraph& graph_;
  LaneMaps& maps_;
  absl::btree_map<std::pair<Vertex, Vertex>, Flow> edges_;
};

}  // namespace ibaudit::audit::checks
