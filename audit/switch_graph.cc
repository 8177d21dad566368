#include "audit/switch_graph.h"

#include <algorithm>

#include "tbb/parallel_for.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit {

std::optional<Reason> LinkFault(const Fabric& fabric, PortRef port) {
  const auto known_inactive = [](const Port& end) {
    return end.info_unread == Unread::kNo && end.state != PortState::kActive;
  };
  const Port& near = fabric.port(port);
  if (!near.peer) {
    // A file that lost a cable's line knows nothing of the port's state, which then stays Down.
    const bool stuck = known_inactive(near) && near.state != PortState::kDown;
    const bool unread = near.peer_unread != Unread::kNo || near.info_unread != Unread::kNo;
    return unread && !stuck ? Reason::kLinkUnread : Reason::kLinkNotActive;
  }
  const Port& far = fabric.port(*near.peer);
  if (known_inactive(near) || known_inactive(far)) return Reason::kLinkNotActive;
  if (near.info_unread != Unread::kNo || far.info_unread != Unread::kNo) return Reason::kLinkUnread;
  return {};
}

SwitchGraph::SwitchGraph(const Fabric& fabric)
    : fabric_(fabric),
      index_of_node_(fabric.nodes().size(), kNoSwitch),
      first_channel_(1, 0),
      links_(size()),
      hosts_(size()),
      aggregation_(size()) {
  for (SwitchIndex at = 0; at < size(); ++at) {
    index_of_node_[id(at).value] = at;
    first_channel_.push_back(first_channel_.back() + node(at).port_count() + 1);
    max_port_count_ = std::max(max_port_count_, port_count(at));
  }
  switch_of_channel_.resize(channel_count());
  next_.assign(channel_count(), kNoSwitch);
  link_faults_.resize(channel_count());
  tbb::parallel_invoke(
      [&] { tbb::parallel_for(0, size(), [&](SwitchIndex at) { ListLinks(at); }); },
      [&] { ListDestinations(); },
      [&] {
        const auto is_stray = [&](PortRef port) {
          return LinkFault(fabric, port) || index(fabric.port(port).peer->node) == kNoSwitch;
        };
        std::ranges::copy_if(fabric.host_ports(), std::back_inserter(stray_hosts_), is_stray);
        std::ranges::copy_if(fabric.aggregation_ports(), std::back_inserter(stray_aggregation_),
                             is_stray);
      });
}

void SwitchGraph::ListLinks(SwitchIndex at) {
  std::fill_n(&switch_of_channel_[first_channel_[at]], port_count(at) + 1, at);
  for (int number = 1; number <= port_count(at); ++number) {
    const PortRef near{id(at), PortNum(number)};
    const Channel exit = channel(at, near.port);
    link_faults_[exit] = LinkFault(fabric_, near);
    if (link_faults_[exit]) continue;
    const PortRef far = *fabric_.port(near).peer;
    if (const SwitchIndex to = index(far.node); to != kNoSwitch) {
      next_[exit] = to;
      links_[at].push_back({to, near.port, far.port});
    } else if (fabric_.port(far).has_lid()) {
      (fabric_.IsHost(far.node) ? hosts_ : aggregation_)[at].push_back(far);
    }
  }
}

void SwitchGraph::ListDestinations() {
  destinations_.reserve(fabric_.top_lid().value);
  for (int lid = 1; lid <= fabric_.top_lid().value; ++lid) {
    const absl::Span<const PortRef> owners = fabric_.Owners(Lid(lid));
    if (owners.empty()) continue;
    const auto is_host = [&](PortRef owner) { return fabric_.IsHost(owner.node); };
    Destination& destination =
        destinations_.emplace_back(Destination{.lid = Lid(lid),
                                               .owner = owners[0],
                                               .is_host = std::ranges::any_of(owners, is_host),
                                               .duplicate = owners.size() > 1});
    if (destination.duplicate) continue;
    if (index(destination.owner.node) != kNoSwitch) {
      destination.home = index(destination.owner.node);
    } else if (!LinkFault(fabric_, destination.owner)) {
      const PortRef facing = *fabric_.port(destination.owner).peer;
      destination.home = index(facing.node);
      destination.home_port = facing.port;
    }
  }
}

const Destination* SwitchGraph::FindDestination(Lid lid) const {
  const auto found = std::ranges::lower_bound(destinations_, lid, {}, &Destination::lid);
  return found != destinations_.end() && found->lid == lid ? &*found : nullptr;
}

std::vector<int> SwitchGraph::DistancesTo(SwitchIndex target) const {
  std::vector<int> distances(size(), kUnreachable);
  std::vector<SwitchIndex> queue = {target};
  distances[target] = 0;
  for (size_t i = 0; i < queue.size() && std::ssize(queue) < size(); ++i) {
    for (const Link& link : links(queue[i])) {
      if (distances[link.to] != kUnreachable) continue;
      distances[link.to] = distances[queue[i]] + 1;
      queue.push_back(link.to);
    }
  }
  return distances;
}

}  // namespace ibaudit
