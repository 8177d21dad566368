#include "audit/routing/ownerless.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "fabric/gaps.h"
#include "fabric/port_set.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

// Whether a LID that `ways` switches send to a switch whose links are stuck may have been its own
// or its hosts'. Nearly all neighbours send those there, and none to a port that is down.
bool MayHaveOwned(const SwitchGraph& graph, NodeId stuck, size_t ways,
                  absl::Span<const Channel> down_ports) {
  if (graph.fabric().node(stuck).ports[0].has_lid()) return false;
  std::set<NodeId> neighbours;
  for (const Port& port : graph.fabric().node(stuck).ports) {
    if (port.peer && graph.index(port.peer->node) != kNoSwitch) neighbours.insert(port.peer->node);
  }
  return 2 * ways > neighbours.size() && std::ranges::none_of(down_ports, [&](Channel down) {
           return neighbours.contains(graph.port_of(down).node);
         });
}

std::vector<PortRef> PortsToRebootedSwitches(const SwitchGraph& graph) {
  std::vector<PortRef> ports;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (!HasEmptyTable(graph, at)) continue;
    for (const Port& port : graph.node(at).ports) {
      if (port.peer && graph.index(port.peer->node) != kNoSwitch) ports.push_back(*port.peer);
    }
  }
  return ports;
}

// The ports without a cable that the routes to some port's LID leave by, ascending. Unread ones
// count, since they may be the far ends of dead cables.
std::vector<Channel> DownPortsInUse(const SwitchGraph& graph,
                                    absl::Span<const int> lids_by_channel) {
  std::vector<Channel> in_use;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    PortSet down;
    for (PortNum port(1); graph.node(at).has_port(port); ++port.value) {
      if (!graph.node(at).port(port).peer && lids_by_channel[graph.channel(at, port)] > 0)
        down.insert(port);
    }
    if (down.empty()) continue;
    std::array<bool, 256> taken{};
    for (const Destination& destination : graph.destinations())
      taken[graph.entry(at, destination.lid).value] = true;
    for (const PortNum port : down) {
      if (taken[port.value]) in_use.push_back(graph.channel(at, port));
    }
  }
  return in_use;
}

// Drops the LIDs of hosts that are switched off. A host has one cable, which is the way to few
// LIDs. Its LID may also meet a dead link between switches, which has its own finding. Returns
// the LIDs that may be either.
std::vector<Lid> KeepThoseOfSwitches(const SwitchGraph& graph, std::vector<CutOffLid>& lids) {
  if (lids.empty()) return {};
  std::vector<int> lids_by_channel(graph.channel_count());
  tbb::parallel_for(0, graph.size(), [&](SwitchIndex at) {
    std::array<int, 256> by_port{};
    for (const uint8_t port : graph.table(at)) ++by_port[port];
    std::copy_n(by_port.begin(), graph.port_count(at) + 1,
                &lids_by_channel[graph.channel(at, PortNum(0))]);
  });
  // A host's LIDs are those of its LMC range and of its virtual ports.
  int most_of_a_host = 1;
  std::optional<int> least_range;
  for (const SwitchIndex leaf : graph.leaves()) {
    for (const PortRef host : graph.hosts(leaf)) {
      const Port& port = graph.fabric().port(host);
      least_range = std::min(least_range.value_or(port.lid_count()), port.lid_count());
      most_of_a_host = std::max({most_of_a_host, port.lid_count(),
                                 lids_by_channel[graph.channel(leaf, port.peer->port)]});
    }
  }
  // A topology that is cut before its first host does not tell how many LIDs one has.
  if (!least_range && HasUnreadCabling(graph.fabric())) {
    lids.clear();
    return {};
  }
  // A host's own switch does not spread its LMC range over several ports.
  const auto is_spread = [&](Lid lid, Channel down) {
    const SwitchIndex at = graph.switch_of(down);
    const int range = least_range.value_or(1);
    for (int other = lid.value / range * range, i = 0; i < range; ++i) {
      const PortNum exit = graph.entry(at, Lid(other + i));
      if (exit == PortNum(0) || !graph.node(at).has_port(exit)) continue;
      if (graph.channel(at, exit) != down && !graph.node(at).port(exit).peer) return true;
    }
    return false;
  };
  const std::vector<Channel> in_use = DownPortsInUse(graph, lids_by_channel);
  bool switch_is_unread = false;
  for (Channel channel = 0; channel < graph.channel_count(); ++channel) {
    switch_is_unread |= graph.link_fault(channel) == Reason::kLinkUnread &&
                        lids_by_channel[channel] > most_of_a_host;
  }
  std::vector<int> in_use_by_switch(graph.size());
  for (const Channel down : in_use) ++in_use_by_switch[graph.switch_of(down)];
  const auto may_have_had_a_host = [&](Lid lid, Channel down) {
    return lids_by_channel[down] <= most_of_a_host && !is_spread(lid, down);
  };
  std::vector<Lid> in_doubt;
  const auto is_of_a_switch = [&](CutOffLid& gone) {
    // One down port may also be a dead cable to a switch that was not read.
    if (gone.ports.size() == 1)
      return !switch_is_unread && !may_have_had_a_host(gone.lid, gone.ports[0]);
    // Each port but the host's is a dead cable, whose far end is in use on another switch.
    int64_t far_ends = std::ssize(in_use);
    std::vector<Channel> to_hosts;
    for (const Channel down : gone.ports) {
      if (std::ranges::binary_search(in_use, down)) {
        far_ends -= in_use_by_switch[graph.switch_of(down)];
      } else if (may_have_had_a_host(gone.lid, down)) {
        to_hosts.push_back(down);
      } else {
        return true;
      }
    }
    if (to_hosts.size() == 1) gone.host_port = to_hosts[0];
    // One such cable may carry this LID alone. More are the neighbours of an idle switch.
    if (to_hosts.empty() || to_hosts.size() > 2) return true;
    const bool has_far_ends = far_ends >= std::ssize(gone.ports) - 1;
    // The far end of one of several parallel cables may carry nothing.
    if (has_far_ends || (gone.host_port && gone.ports.size() == 2)) in_doubt.push_back(gone.lid);
    return !has_far_ends;
  };
  for (CutOffLid& gone : std::exchange(lids, {})) {
    if (is_of_a_switch(gone)) lids.push_back(std::move(gone));
  }
  return in_doubt;
}

}  // namespace

OwnerlessRoutes FollowOwnerlessLids(const Routing& routing) {
  const SwitchGraph& graph = routing.graph();
  OwnerlessRoutes routes;
  RouteTree tree(graph);
  const std::vector<PortRef> to_rebooted = PortsToRebootedSwitches(graph);
  std::vector<CutOffLid> untraced;
  for (const Lid lid : routing.ownerless_lids()) {
    const Destination nobody{.lid = lid};
    tree.Walk(nobody);
    std::vector<Channel> down_ports;
    std::map<NodeId, size_t> stuck_ways;
    bool may_have_owner = false;
    for (const RouteEnd& end : tree.ends()) {
      if (end.reason == Reason::kLoop) routes.loops[FaultOf(graph, tree, end)].push_back(lid);
      may_have_owner |= end.outcome() == Outcome::kUnknown || end.reason == Reason::kWrongHost ||
                        end.reason == Reason::kWrongSwitch;
      if (end.reason != Reason::kLinkNotActive) continue;
      const Port& port = graph.node(end.at).port(end.port);
      if (port.peer && graph.index(port.peer->node) != kNoSwitch) {
        ++stuck_ways[port.peer->node];
        continue;
      }
      may_have_owner |= port.peer || port.state != PortState::kDown;
      down_ports.push_back(graph.channel(end.at, end.port));
    }
    const auto is_taken = [&](PortRef exit) {
      return graph.entry(graph.index(exit.node), lid) == exit.port;
    };
    // A topology without port states shows a rebooted switch's links as Active.
    for (const PortRef exit : to_rebooted) {
      if (is_taken(exit) && !LinkFault(graph.fabric(), exit))
        ++stuck_ways[graph.fabric().port(exit).peer->node];
    }
    for (const auto& [stuck, ways] : stuck_ways)
      may_have_owner |= MayHaveOwned(graph, stuck, ways, down_ports);
    if (!may_have_owner && !down_ports.empty()) {
      routes.cut_off.push_back({lid, std::move(down_ports)});
    } else if (std::ranges::any_of(to_rebooted, is_taken)) {
      untraced.push_back({lid, std::move(down_ports)});
    }
  }
  routes.in_doubt = KeepThoseOfSwitches(graph, routes.cut_off);
  KeepThoseOfSwitches(graph, untraced);
  for (const CutOffLid& gone : untraced) routes.untraced.push_back(gone.lid);
  return routes;
}

bool HasEmptyTable(const SwitchGraph& graph, SwitchIndex at) {
  const auto& lft = graph.node(at).lft;
  if (!lft || lft->unread() != Unread::kNo) return false;
  return std::ranges::all_of(graph.table(at),
                             [](uint8_t port) { return port == 0 || port == kNoRoute.value; });
}

}  // namespace ibaudit::routing
