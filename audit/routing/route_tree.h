// The walker: where the routes to one destination end, and why. Forwarding depends on the switch
// and the destination alone, so the work follows the switches, however many routes cross each.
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
  // The walked switches, and those of them whose routes loop. Both ascend.
  absl::Span<const SwitchIndex> walked() const { return {walked_.data(), walked_count_}; }
  absl::Span<const SwitchIndex> looping() const { return {open_.data(), open_count_}; }

  // The distinct ends of the walked routes.
  absl::Span<const RouteEnd> ends() const { return ends_; }
  // The end of a walked switch's route, and its position in ends().
  const RouteEnd& end(SwitchIndex at) const { return ends_[end_index(at)]; }
  int end_index(SwitchIndex at) const { return jumps_[at].to - size_; }
  // A walked switch's entry, which is kNoRoute if unread.
  PortNum exit(SwitchIndex at) const { return PortNum(hops_[at]); }
  // The switch that a walked switch forwards to, or kNoSwitch where the route ends.
  SwitchIndex next(SwitchIndex at) const { return static_cast<SwitchIndex>(hops_[at] >> 8) - 1; }
  // The links between switches on a walked switch's route; 0 if it loops.
  int links(SwitchIndex at) const { return static_cast<int>(jumps_[at].links); }

 private:
  // One more than the next switch, above the eight bits of the exit port.
  using Hop = uint32_t;
  // A place further along a route, and the links to it. Places past the last switch are the ends.
  struct alignas(8) Jump {
    int32_t to;
    uint32_t links;
  };
  // Each table lies on pages of its own, which are slow to come to. So the entries of consecutive
  // LIDs are copied a row at a time, and their hops are looked up a run at a time.
  static constexpr size_t kRowLength = 4 * Lft::kBlockSize;
  static constexpr size_t kRunLength = Lft::kBlockSize;

  void LookUpHops(Lid lid, const SwitchSet& switches);
  void LookUpRun(Lid lid, const SwitchSet& switches);
  void ListEnds();
  void JumpToEnds();
  void EndLoops();

  const SwitchGraph& graph_;
  const int size_;
  const Destination* destination_ = nullptr;
  Lid last_lid_;
  int streak_ = 0;  // of LIDs that each came soon after the last
  std::vector<RouteEnd> ends_;
  // The run and the row that are held, and for which switches.
  int run_ = -1;
  SwitchSet in_run_;
  SwitchSet in_row_;
  // Lists with room for every switch, so that loops can fill them without a branch.
  std::vector<SwitchIndex> walked_;
  size_t walked_count_ = 0;
  std::vector<SwitchIndex> open_;  // the switches whose jumps have come to no end
  size_t open_count_ = 0;

  // By switch. The tables and the cabling of a large fabric would each miss the cache at every hop.
  const Hop* hops_ = nullptr;  // a row of `runs_`, or `lone_hops_`
  std::vector<Hop> lone_hops_;
  std::vector<Hop> runs_;  // for each LID of the run
  std::vector<std::array<uint8_t, kRowLength>> rows_;
  std::vector<Jump> jumps_;  // and then by end, where each leads to itself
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
