// What the delivered host pairs put on the links between switches, and which of them take detours.
#pragma once

#include <cstdint>
#include <vector>

#include "audit/routing/distances.h"
#include "audit/routing/route_tree.h"
#include "audit/routing/tile.h"

namespace ibaudit::routing {

// Delivered host pairs that cross more cables than a shortest path has.
struct LongRoutes {
  struct Example {
    int extra_hops = 0;
    Lid lid;
    SwitchIndex leaf = kNoSwitch;
  };

  uint64_t pairs = 0;
  // The route with the most extra hops, then the lowest LID and leaf.
  Example worst;

  void Add(uint64_t more_pairs, const Example& example);
};

struct Traffic {
  std::vector<LinkLoad> by_channel;
  LongRoutes long_routes;

  Traffic& operator+=(const Traffic& other);
};

// Measures the routes to one host at a time. Threads may share it.
class TrafficMeter {
 public:
  explicit TrafficMeter(const SwitchGraph& graph);

  // Whether routes from all hosts that cross so many links in all are shortest paths. None can be
  // shorter, so the sum tells. `destination` is a host with a home.
  bool AreShortest(const Destination& destination, uint64_t links_crossed) const {
    return links_crossed == fewest_links_[destination.home];
  }

  // Both take a tree that has walked every switch but the uncharted ones.
  void AddLoads(const RouteTree& tree, Traffic& traffic) const;
  void AddLongRoutes(const RouteTree& tree, Traffic& traffic) const;

 private:
  const SwitchGraph& graph_;
  std::vector<SwitchIndex> leaves_;     // those with a table; no other delivers anything
  Distances distances_;                 // from those
  std::vector<uint64_t> fewest_links_;  // by leaf, summed over all hosts
};

}  // namespace ibaudit::routing
