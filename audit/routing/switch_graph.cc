#include "audit/routing/switch_graph.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "tbb/parallel_for.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit::routing {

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

SwitchGraph::SwitchGraph(const Fabric& fabric, absl::Span<const PortRef> hosts)
    : fabric_(fabric),
      host_count_(static_cast<int>(hosts.size())),
      index_of_node_(fabric.nodes().size(), kNoSwitch),
      tables_(fabric.switches().size()),
      first_channel_(1, 0),
      links_(size()),
      hosts_(size()),
      aggregation_(size()) {
  for (SwitchIndex at = 0; at < size(); ++at) {
    all_.insert(at);
    index_of_node_[id(at).value] = at;
    if (node(at).lft) tables_[at] = node(at).lft->entries();
    first_channel_.push_back(first_channel_.back() + node(at).port_count() + 1);
    max_port_count_ = std::max(max_port_count_, port_count(at));
  }
  switch_of_channel_.resize(channel_count());
  next_.assign(channel_count(), kNoSwitch);
  link_faults_.resize(channel_count());

  const bool all_hosts = hosts.size() == fabric.host_ports().size();
  const auto in_scope = [&](PortRef host) {
    return all_hosts || std::ranges::binary_search(hosts, host);
  };
  const auto is_stray = [&](PortRef port) {
    return LinkFault(fabric, port) || index(fabric.port(port).peer->node) == kNoSwitch;
  };
  tbb::parallel_invoke(
      [&] { tbb::parallel_for(0, size(), [&](SwitchIndex at) { ListLinks(at, in_scope); }); },
      [&] { tiers_ = Tiers(fabric); }, [&] { ListDestinations(in_scope); },
      [&] {
        std::ranges::copy_if(hosts, std::back_inserter(stray_hosts_), is_stray);
        std::ranges::copy_if(fabric.aggregation_ports(), std::back_inserter(stray_aggregation_),
                             is_stray);
      });
  for (SwitchIndex at = 0; at < size(); ++at) {
    if (!hosts_[at].empty()) leaves_.push_back(at);
    const auto leads_to_table = [&](const Link& link) { return !tables_[link.to].empty(); };
    if (tables_[at].empty() && std::ranges::none_of(links_[at], leads_to_table))
      uncharted_.insert(at);
  }
  RankSwitches();
}

bool SwitchGraph::Describes(const Fabric& other) const {
  return std::ranges::equal(fabric_.nodes(), other.nodes(), [](const Node& a, const Node& b) {
    return a.guid == b.guid && a.lft == b.lft && a.ports == b.ports;
  });
}

SwitchGraph SwitchGraph::Over(const Fabric& other) const {
  SwitchGraph graph = *this;
  graph.fabric_ = other;
  return graph;
}

SwitchGraph SwitchGraph::Within(absl::Span<const PortRef> hosts) const {
  std::vector<bool> has_some(fabric_.nodes().size());
  for (const PortRef host : hosts) has_some[host.node.value] = true;
  const auto in_scope = [&](PortRef host) {
    return has_some[host.node.value] && std::ranges::binary_search(hosts, host);
  };
  SwitchGraph graph = *this;
  graph.host_count_ = static_cast<int>(hosts.size());
  for (std::vector<PortRef>& ports : graph.hosts_) std::erase_if(ports, std::not_fn(in_scope));
  std::erase_if(graph.stray_hosts_, std::not_fn(in_scope));
  std::erase_if(graph.leaves_, [&](SwitchIndex at) { return graph.hosts_[at].empty(); });
  graph.destinations_.clear();
  graph.ListDestinations(in_scope);
  return graph;
}

void SwitchGraph::ListLinks(SwitchIndex at, HostFilter in_scope) {
  std::fill_n(&switch_of_channel_[first_channel_[at]], port_count(at) + 1, at);
  links_[at].reserve(port_count(at));
  for (int number = 1; number <= port_count(at); ++number) {
    const PortRef near{id(at), PortNum(number)};
    const Channel exit = channel(at, near.port);
    link_faults_[exit] = LinkFault(fabric_, near);
    if (link_faults_[exit]) continue;
    const PortRef far = *fabric_.port(near).peer;
    if (const SwitchIndex to = index(far.node); to != kNoSwitch) {
      next_[exit] = to;
      links_[at].push_back({to, near.port, far.port});
    } else if (fabric_.port(far).has_lid() && !fabric_.IsHost(far.node)) {
      aggregation_[at].push_back(far);
    } else if (fabric_.port(far).has_lid() && in_scope(far)) {
      hosts_[at].push_back(far);
    }
  }
}

void SwitchGraph::ListDestinations(HostFilter in_scope) {
  destinations_.reserve(fabric_.top_lid().value);
  destination_of_lid_.assign(fabric_.top_lid().value + 1, -1);
  const auto is_host = [&](PortRef owner) { return fabric_.IsHost(owner.node) && in_scope(owner); };
  const auto counts = [&](PortRef owner) { return !fabric_.IsHost(owner.node) || in_scope(owner); };
  for (int lid = 1; lid <= fabric_.top_lid().value; ++lid) {
    const absl::Span<const PortRef> owners = fabric_.Owners(Lid(lid));
    if (std::ranges::none_of(owners, counts)) continue;
    destination_of_lid_[lid] = static_cast<int32_t>(destinations_.size());
    Destination& destination =
        destinations_.emplace_back(Destination{.lid = Lid(lid),
                                               .owner = owners[0],
                                               .is_host = std::ranges::any_of(owners, is_host),
                                               .duplicate = owners.size() > 1});
    if (destination.duplicate) continue;
    destination.home = index(destination.owner.node);
    if (destination.home == kNoSwitch && !LinkFault(fabric_, destination.owner)) {
      const PortRef facing = *fabric_.port(destination.owner).peer;
      destination.home = index(facing.node);
      destination.home_port = facing.port;
    }
  }
}

void SwitchGraph::RankSwitches() {
  std::vector<char> seen(size());
  for (SwitchIndex first = 0; first < size(); ++first) {
    if (std::exchange(seen[first], 1) != 0) continue;
    lowest_first_.push_back(first);
    for (size_t i = lowest_first_.size() - 1; i < lowest_first_.size(); ++i) {
      for (const Link& link : links(lowest_first_[i])) {
        if (std::exchange(seen[link.to], 1) == 0) lowest_first_.push_back(link.to);
      }
    }
  }
  std::ranges::stable_sort(lowest_first_, {}, [&](SwitchIndex at) { return tiers_.of(id(at)); });
  rank_.resize(size());
  for (int rank = 0; rank < size(); ++rank) rank_[lowest_first_[rank]] = rank;
}

}  // namespace ibaudit::routing
