// The walker: where the routes to one destination end, and why. Forwarding depends on the switch
// and the destination alone, so each switch is visited once, however many routes cross it.
//
//   RouteTree tree(graph);  // one for each thread; it is reused from one destination to the next
//   tree.Walk(destination);
//   for (SwitchIndex at : graph.leaves()) Count(tree.end(at).outcome(), tree.links(at));
//
// Neighbouring LIDs share work, so give a thread runs of ascending destinations.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/outcome.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::routing {

// Where routes end.
struct RouteEnd {
  Reason reason = Reason::kDelivered;
  // The last switch and its entry; for a loop, those of the cycle's lowest switch. kNoSwitch for a
  // duplicate LID, and for a stray host, whose packet meets no switch.
  SwitchIndex at = kNoSwitch;
  PortNum port = kNoRoute;

  Outcome outcome() const { return OutcomeOf(reason); }

  friend auto operator<=>(const RouteEnd&, const RouteEnd&) = default;
};

// The end of the route from one of SwitchGraph::stray_hosts(). If delivered, it took one hop.
RouteEnd StrayRouteEnd(const SwitchGraph& graph, PortRef host, const Destination& destination);

// Why a route ends whose entry at `at` is `exit`, which leads to no further switch.
Reason WhyRouteEnds(const SwitchGraph& graph, const Destination& destination, SwitchIndex at,
                    PortNum exit);

// The reason for people, as in "leaf1 has no entry". Empty if the route is delivered.
std::string DescribeEnd(const SwitchGraph& graph, const RouteEnd& end);

class RouteTree {
 public:
  explicit RouteTree(const SwitchGraph& graph);

  // Follows the route from every switch. `destination` must outlive the use of the results.
  void Walk(const Destination& destination) { Walk(destination, graph_.all()); }
  // Follows the routes from `switches`, which none of them may leave for another switch.
  void Walk(const Destination& destination, const SwitchSet& switches);

  const Destination& destination() const { return *destination_; }
  // The walked switches. Each comes before the one it forwards to, except within a loop's cycle, so
  // one pass can add up the traffic that crosses each.
  absl::Span<const SwitchIndex> upstream_first() const { return {order_.data(), walked_}; }
  // The distinct ends of the walked routes.
  absl::Span<const RouteEnd> ends() const { return ends_; }

  // The end of a walked switch's route, and its position in ends().
  const RouteEnd& end(SwitchIndex at) const { return ends_[end_index(at)]; }
  int end_index(SwitchIndex at) const { return end_of_[at + 1]; }
  // A walked switch's entry, which is kNoRoute if unread.
  PortNum exit(SwitchIndex at) const { return PortNum(hop_of_[at]); }
  // The switch that a walked switch forwards to, or kNoSwitch where the route ends.
  SwitchIndex next(SwitchIndex at) const { return static_cast<SwitchIndex>(hop_of_[at] >> 8) - 1; }
  // The links between switches on a walked switch's route, if it does not loop.
  int links(SwitchIndex at) const { return links_of_[at + 1]; }

 private:
  // One more than the next switch, above the eight bits of the exit port.
  using Hop = uint32_t;
  // Hops are looked up for this many consecutive LIDs at once.
  static constexpr size_t kRunLength = 16;
  static_assert(Lft::kBlockSize % kRunLength == 0);

  void LookUpHops(Lid lid);
  size_t SortUpstreamFirst();
  void EndLoops(size_t sorted);

  const SwitchGraph& graph_;
  const Destination* destination_ = nullptr;
  Lid last_lid_;
  std::vector<SwitchIndex> switches_;
  std::vector<SwitchIndex> last_switches_;
  std::vector<SwitchIndex> order_;
  size_t walked_ = 0;
  std::vector<RouteEnd> ends_;
  // By switch. The tables and the cabling of a large fabric would each miss the cache at every hop.
  std::vector<Hop> runs_;  // for each LID of the run
  std::vector<uint16_t> run_numbers_;
  std::vector<Hop> hop_of_;
  // By switch plus one, so that kNoSwitch needs no branch.
  std::vector<uint32_t> arrivals_;
  std::vector<int32_t> end_of_;
  std::vector<int32_t> links_of_;
};

// One route, entry by entry.
struct Route {
  struct Step {
    SwitchIndex at;
    PortNum exit;
  };
  // Each switch once. The last exit leads to no switch, or back to one of these.
  std::vector<Step> steps;
  bool loops = false;
};

// The route from `start`, which may be kNoSwitch. `lid` need not have an owner.
Route FollowRoute(const SwitchGraph& graph, SwitchIndex start, Lid lid);

// `via` and the switches whose routes to `lid` come to it, nearest first.
std::vector<SwitchIndex> SwitchesUpstream(const SwitchGraph& graph, SwitchIndex via, Lid lid);

}  // namespace ibaudit::routing
