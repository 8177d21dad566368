// The cycles among (channel, VL) pairs, from the SLs and maps that real flows use.

#pragma once

#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "audit/credit/lane_maps.h"
#include "audit/credit/passages.h"
#include "audit/credit/witness.h"

namespace ibaudit {

class LaneGraph {
 public:
  // A step from one channel to the next whose lanes are not known.
  struct Doubt {
    Channel from;
    Channel to;
    bool sl_unknown;  // else a map is unread
  };

  LaneGraph(const SwitchGraph& graph, LaneMaps& maps) : graph_(graph), maps_(maps) {}

  // Takes passages that are steps, and returns those that it could not place.
  std::vector<Doubt> Add(const Passages& passages);

  // A shortest cycle through the lowest vertex of each component.
  std::vector<std::vector<WitnessedStep>> Cycles() const;

 private:
  using Vertex = std::pair<Channel, uint8_t>;

  const SwitchGraph& graph_;
  LaneMaps& maps_;
  absl::btree_map<std::pair<Vertex, Vertex>, Flow> edges_;
};

}  // namespace ibaudit
