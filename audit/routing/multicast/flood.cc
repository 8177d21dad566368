#include "audit/routing/multicast/flood.h"

#include <utility>

#include "audit/routing/digraph.h"
#include "audit/routing/multicast/rings.h"

namespace ibaudit::routing {
namespace {

// Calls `send` with each branch that carries on a packet that came to `stop` by `in`.
void ForEachOnwardBranch(const GroupGraph& group, int stop, PortNum in, auto send) {
  const GroupGraph::Stop& here = group.stops[stop];
  for (int branch = here.first_branch; branch < here.first_branch + here.branch_count; ++branch) {
    if (group.branches[branch].port != in) send(branch);
  }
}

Flood::Arrival ArrivalBy(const GroupGraph& group, int branch, int sender) {
  return {group.branches[branch].to, group.branches[branch].far_port, branch, sender};
}

std::vector<Flood::Arrival> SpreadFromMembers(const GroupGraph& group,
                                              const std::vector<bool>& silent_stops) {
  std::vector<Flood::Arrival> arrivals;
  for (int sender = 0; sender < std::ssize(group.members); ++sender) {
    const GroupGraph::Member& member = group.members[sender];
    if (member.stop == GroupGraph::kNoStop || silent_stops[member.stop]) continue;
    arrivals.push_back({member.stop, member.entry, Flood::kFromMember, sender});
  }
  // Two arrivals by different ports between them use every branch, so later ones add nothing.
  std::vector<int> arrivals_at(group.stops.size());
  std::vector<bool> used(group.branches.size());
  for (size_t i = 0; i < arrivals.size(); ++i) {
    const Flood::Arrival arrival = arrivals[i];
    if (++arrivals_at[arrival.stop] > 2) continue;
    ForEachOnwardBranch(group, arrival.stop, arrival.in, [&](int branch) {
      if (!used[branch]) arrivals.push_back(ArrivalBy(group, branch, arrival.sender));
      used[branch] = true;
    });
  }
  return arrivals;
}

Digraph BranchSuccessors(const GroupGraph& group) {
  Digraph successors;
  for (const GroupGraph::Branch& branch : group.branches) {
    successors.AddVertex();
    ForEachOnwardBranch(group, branch.to, branch.far_port,
                        [&](int next) { successors.AddEdge(next); });
  }
  return successors;
}

// The stops whose own members' packets end up in a cycle.
std::vector<bool> LoopingStops(const GroupGraph& group, const Digraph& successors) {
  const std::vector<int> component = StrongComponents(successors);
  std::vector<bool> branch_loops(successors.size());
  std::vector<bool> stop_loops(group.stops.size());
  for (const int branch : DownstreamFirst(component)) {
    for (const int next : successors.successors(branch)) {
      if (component[next] != component[branch] && !branch_loops[next]) continue;
      branch_loops[branch] = stop_loops[group.branches[branch].from] = true;
    }
  }
  return stop_loops;
}

std::vector<int> FindFedLoop(const Digraph& successors,
                             const std::vector<Flood::Arrival>& arrivals) {
  std::vector<bool> fed(successors.size());
  for (const Flood::Arrival& arrival : arrivals) {
    if (arrival.branch != Flood::kFromMember) fed[arrival.branch] = true;
  }
  for (const std::vector<int>& component : CyclicComponents(successors)) {
    if (fed[component.front()]) return ShortestCycle(successors, component);
  }
  return {};
}

// `receivers` gives each stop's ports that deliver to a member. The group has no loop.
std::optional<Flood::Arrival> FindSecondCopyFrom(const GroupGraph& group, int sender,
                                                 const std::vector<PortSet>& receivers) {
  const GroupGraph::Member& member = group.members[sender];
  // Each copy, with the first arrival on its way at a switch that the packet had been to.
  using Copy = std::pair<Flood::Arrival, std::optional<Flood::Arrival>>;
  std::vector<Copy> copies = {{{member.stop, member.entry, Flood::kFromMember, sender}, {}}};
  std::vector<int> copies_on_branch(group.branches.size());
  std::vector<bool> visited(group.stops.size());
  std::vector<PortSet> served(group.stops.size());
  for (size_t i = 0; i < copies.size(); ++i) {
    auto [arrival, merge] = copies[i];
    if (visited[arrival.stop] && !merge) merge = arrival;
    visited[arrival.stop] = true;
    if (!served[arrival.stop].empty()) return merge;
    served[arrival.stop] = receivers[arrival.stop];
    served[arrival.stop].erase(arrival.in);
    ForEachOnwardBranch(group, arrival.stop, arrival.in, [&, merged = merge](int branch) {
      if (++copies_on_branch[branch] > 2) return;
      copies.emplace_back(ArrivalBy(group, branch, sender), merged);
    });
  }
  return {};
}

std::optional<Flood::Arrival> FindSecondCopy(const GroupGraph& group,
                                             const std::vector<int>& ring_stops) {
  std::vector<PortSet> receivers(group.stops.size());
  for (const GroupGraph::Member& member : group.members) {
    if (member.stop == GroupGraph::kNoStop || !member.receives) continue;
    if (group.stops[member.stop].mask.contains(member.entry)) {
      receivers[member.stop].insert(member.entry);
    }
  }
  // Copies can part and meet again only among the rings, so senders whose packets come to the rings
  // at the same stop are alike. It takes two to stand for them: a loopback plug sends a copy back,
  // which is a second one for all but the sender.
  std::vector<int> tried(group.stops.size());
  for (int sender = 0; sender < std::ssize(group.members); ++sender) {
    const int stop = group.members[sender].stop;
    const int way_in = stop == GroupGraph::kNoStop ? stop : ring_stops[stop];
    if (way_in == GroupGraph::kNoStop || ++tried[way_in] > 2) continue;
    if (const auto second_copy = FindSecondCopyFrom(group, sender, receivers)) return second_copy;
  }
  return {};
}

}  // namespace

Flood FloodGroup(const GroupGraph& group) {
  Flood flood{.arrivals = SpreadFromMembers(group, std::vector<bool>(group.stops.size()))};
  const std::vector<int> ring_stops = FirstStopsAmongRings(group);
  // With no ring no packet can loop or be copied twice, which settles nearly every group.
  if (ring_stops.empty()) return flood;
  const Digraph successors = BranchSuccessors(group);
  flood.loop = FindFedLoop(successors, flood.arrivals);
  if (flood.loop.empty()) {
    flood.second_copy = FindSecondCopy(group, ring_stops);
  } else {
    flood.arrivals = SpreadFromMembers(group, LoopingStops(group, successors));
  }
  return flood;
}

}  // namespace ibaudit::routing
