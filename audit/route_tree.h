// Every route to one destination. Forwarding depends on the switch and the destination alone, so
// each switch is visited once, however many routes cross it.
//
//   RouteTree tree(graph);  // one for each thread; it is reused from one destination to the next
//   tree.Reset(destination);
//   for (SwitchIndex at : sources) Count(tree.Follow(at).outcome(), tree.hops(at));
//
// Neighbouring LIDs share work, so give a thread runs of consecutive destinations.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "audit/outcome.h"
#include "audit/switch_graph.h"

namespace ibaudit {

// Where routes end.
struct RouteEnd {
  Reason reason = Reason::kDelivered;
  // The last switch and its entry; for a loop, those of the cycle's lowest switch. kNoSwitch for a
  // duplicate LID, and for a stray host, whose packet meets no switch.
  SwitchIndex at = kNoSwitch;
  PortNum port = kNoRoute;

  Outcome outcome() const { return OutcomeOf(reason); }
};

// The end of the route from one of SwitchGraph::stray_hosts(). If delivered, it took one hop.
RouteEnd StrayRouteEnd(const SwitchGraph& graph, PortRef host, const Destination& destination);

// For a route whose entry at `at` is `exit`, which leads to no further switch.
Reason WhyRouteEnds(const SwitchGraph& graph, const Destination& destination, SwitchIndex at,
                    PortNum exit);

class RouteTree {
 public:
  explicit RouteTree(const SwitchGraph& graph);

  // Forgets what was visited. `destination` must outlive the use of the tree.
  void Reset(const Destination& destination);
  const Destination& destination() const { return *destination_; }

  // Visits the route from `start`, and returns its end.
  RouteEnd Follow(SwitchIndex start) {
    if (steps_[start].end == kUnvisited) Walk(start);
    return ends_[steps_[start].end];
  }

  // The visited switches. Each comes after the one it forwards to, except within a loop's cycle, so
  // a pass in reverse can add up the traffic that crosses each.
  absl::Span<const SwitchIndex> visited() const { return visited_; }
  // The distinct ends of the visited routes.
  absl::Span<const RouteEnd> ends() const { return ends_; }

  // These four are for visited switches only.
  int end_index(SwitchIndex at) const { return steps_[at].end; }
  // kNoRoute if unread.
  PortNum exit(SwitchIndex at) const { return steps_[at].exit; }
  // kNoSwitch where the route ends.
  SwitchIndex next(SwitchIndex at) const { return steps_[at].next; }
  // Cables from this switch to the owner, if delivered. A host at this switch needs one more.
  int hops(SwitchIndex at) const { return steps_[at].hops; }

 private:
  static constexpr int32_t kUnvisited = -1;
  static constexpr int32_t kOnPath = -2;

  struct Step {
    int32_t end = kUnvisited;
    SwitchIndex next = kNoSwitch;
    int32_t hops = 0;
    PortNum exit;
    uint16_t run = UINT16_MAX;  // which of the table's runs is in `runs_`
  };

  struct Hop {
    SwitchIndex next = kNoSwitch;
    PortNum exit = kNoRoute;
  };
  // A switch's hops for some consecutive LIDs.
  static constexpr size_t kRunLength = 16;
  static_assert(Lft::kBlockSize % kRunLength == 0);
  using Run = std::array<Hop, kRunLength>;

  Hop HopFrom(SwitchIndex at);
  void Walk(SwitchIndex start);

  const SwitchGraph& graph_;
  const Destination* destination_ = nullptr;
  std::vector<absl::Span<const uint8_t>> tables_;
  std::vector<Step> steps_;
  // By switch. The tables and the cabling of a large fabric would each miss the cache at every hop.
  std::vector<Run> runs_;
  std::vector<SwitchIndex> visited_;
  std::vector<RouteEnd> ends_;
};

}  // namespace ibaudit
