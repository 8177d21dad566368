#include "audit/routing/cable_use.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ibaudit::routing {

uint64_t CableUse::PairsCrossing(PortRef end) {
  const PortRef peer = *graph_.fabric().port(end).peer;
  for (const PortRef side : {end, peer}) {
    if (graph_.index(side.node) == kNoSwitch) return PairsOfHost(side);
  }
  if (!traffic_) {
    traffic_ =
        routing_.traffic() ? routing_.traffic() : Routing(graph_, {.traffic = true}).traffic();
  }
  return traffic_->by_channel[graph_.channel(graph_.index(end.node), end.port)].pairs +
         traffic_->by_channel[graph_.channel(graph_.index(peer.node), peer.port)].pairs;
}

uint64_t CableUse::PairsOfHost(PortRef host) const {
  const Port& port = graph_.fabric().port(host);
  const SwitchIndex leaf = graph_.index(port.peer->node);
  if (leaf == kNoSwitch) {
    // Two hosts back to back.
    return std::ranges::count_if(graph_.destinations(), [&](const Destination& destination) {
      if (destination.owner != host && destination.owner != *port.peer) return false;
      const PortRef source = *graph_.fabric().port(destination.owner).peer;
      return StrayRouteEnd(graph_, source, destination).outcome() == Outcome::kDelivered;
    });
  }
  if (std::ranges::count(graph_.hosts(leaf), host) == 0) return 0;
  uint64_t pairs = 0;
  for (const Destination& destination : graph_.destinations()) {
    if (!destination.is_host || destination.home == kNoSwitch) continue;
    const SwitchSet& undelivered = routing_.failures(destination.lid).undelivered;
    if (destination.owner != host) {
      pairs += !undelivered.contains(leaf);
      continue;
    }
    for (const SwitchIndex at : graph_.leaves()) {
      if (!undelivered.contains(at)) pairs += graph_.SourceCount(at, destination);
    }
  }
  return pairs;
}

uint64_t CableUse::HostsCutOffWithout(PortRef end) {
  const PortRef peer = *graph_.fabric().port(end).peer;
  if (graph_.index(end.node) == kNoSwitch || graph_.index(peer.node) == kNoSwitch) return 1;
  if (cut_off_.empty()) FindBridges();
  return cut_off_[graph_.channel(graph_.index(end.node), end.port)] +
         cut_off_[graph_.channel(graph_.index(peer.node), peer.port)];
}

// A cable of a spanning tree is a bridge unless it lies on the cycle that another cable closes.
void CableUse::FindBridges() {
  struct Branch {
    SwitchIndex parent = kNoSwitch;
    PortNum up;
    int depth = -1;
    bool on_cycle = false;
    uint64_t hosts = 0;  // here and below
  };
  std::vector<Branch> tree(graph_.size());
  const auto close_cycle = [&](SwitchIndex a, SwitchIndex b) {
    for (; a != b; a = tree[a].parent) {
      if (tree[a].depth < tree[b].depth) std::swap(a, b);
      tree[a].on_cycle = true;
    }
  };
  cut_off_.resize(graph_.channel_count());
  for (SwitchIndex root = 0; root < graph_.size(); ++root) {
    if (tree[root].depth >= 0) continue;
    tree[root].depth = 0;
    std::vector<SwitchIndex> order = {root};
    for (size_t next = 0; next < order.size(); ++next) {
      const SwitchIndex at = order[next];
      for (const SwitchGraph::Link& link : graph_.links(at)) {
        if (tree[link.to].depth < 0) {
          tree[link.to] = {.parent = at, .up = link.far_port, .depth = tree[at].depth + 1};
          order.push_back(link.to);
        } else if (link.port != tree[at].up) {
          close_cycle(at, link.to);
        }
      }
    }
    for (const SwitchIndex at : std::views::reverse(order)) {
      tree[at].hosts += routing_.whole().graph().hosts(at).size();
      if (at != root) tree[tree[at].parent].hosts += tree[at].hosts;
    }
    for (const SwitchIndex at : order) {
      if (at == root || tree[at].on_cycle) continue;
      cut_off_[graph_.channel(at, tree[at].up)] =
          std::min(tree[at].hosts, tree[root].hosts - tree[at].hosts);
    }
  }
}

}  // namespace ibaudit::routing
