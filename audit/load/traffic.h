// What the delivered host pairs put on the links between switches.

#pragma once

#include <cstdint>
#include <vector>

#include "audit/switch_graph.h"

namespace ibaudit {

// One direction of a cable.
struct LinkLoad {
  uint64_t pairs = 0;
  uint32_t lids = 0;  // distinct destinations

  friend bool operator==(const LinkLoad&, const LinkLoad&) = default;
};

// Delivered host pairs that cross more cables than a shortest path has.
struct LongRoutes {
  struct Example {
    int extra_hops = 0;
    Lid lid;
    SwitchIndex leaf = kNoSwitch;
  };

  uint64_t pairs = 0;
  // The most extra hops, then the lowest LID and leaf.
  Example worst;

  void Add(uint64_t more_pairs, const Example& example);
};

struct Traffic {
  explicit Traffic(const SwitchGraph& graph) : by_channel(graph.channel_count()) {}

  std::vector<LinkLoad> by_channel;
  LongRoutes long_routes;
};

// Runs on TBB, in switches x LIDs.
Traffic MeasureTraffic(const SwitchGraph& graph);

}  // namespace ibaudit
