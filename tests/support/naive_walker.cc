#include "tests/support/naive_walker.h"

#include <array>

namespace ibaudit {

using routing::Outcome;

std::optional<Outcome> NaiveObstacle(const Fabric& fabric, PortRef exit) {
  const Port& near = fabric.port(exit);
  const Port& far = near.peer ? fabric.port(*near.peer) : near;
  bool unread = near.peer_unread != Unread::kNo;
  for (const Port* end : {&near, &far}) {
    if (end->info_unread != Unread::kNo) {
      unread = true;
    } else if (end->state != PortState::kActive) {
      const bool never_seen = end->state == PortState::kDown && near.peer_unread != Unread::kNo;
      if (!never_seen) return Outcome::kBlackHole;
    }
  }
  if (unread) return Outcome::kUnknown;
  if (!near.peer) return Outcome::kBlackHole;
  return {};
}

namespace {

Outcome NaiveOutcome(const Fabric& fabric, PortRef at, Lid lid, std::vector<PortRef>& exits) {
  if (fabric.Owners(lid).size() != 1) return Outcome::kUnknown;
  const PortRef owner = fabric.Owners(lid)[0];
  std::set<NodeId> crossed;
  while (true) {
    const Node& node = fabric.node(at.node);
    if (node.is_switch()) {
      if (!crossed.insert(at.node).second) return Outcome::kLoop;
      const std::optional<PortNum> entry = node.lft ? node.lft->Lookup(lid) : std::nullopt;
      if (!entry) return Outcome::kUnknown;
      at.port = *entry;
      if (at.port == PortNum(0)) return at == owner ? Outcome::kDelivered : Outcome::kBlackHole;
      if (!node.has_port(at.port)) return Outcome::kBlackHole;
    } else if (!exits.empty()) {
      return at == owner ? Outcome::kDelivered : Outcome::kMisdelivered;
    }
    if (const auto obstacle = NaiveObstacle(fabric, at)) return *obstacle;
    exits.push_back(at);
    at = *fabric.port(at).peer;
  }
}

}  // namespace

NaiveRoute WalkNaively(const Fabric& fabric, PortRef source, Lid destination) {
  NaiveRoute route;
  route.outcome = NaiveOutcome(fabric, source, destination, route.exits);
  return route;
}

void ForEachPairNaively(const Fabric& fabric, const std::function<void(const NaivePair&)>& visit) {
  std::vector<PortRef> sources(fabric.host_ports().begin(), fabric.host_ports().end());
  sources.insert(sources.end(), fabric.aggregation_ports().begin(),
                 fabric.aggregation_ports().end());
  const auto is_host = [&](PortRef port) {
    return !fabric.node(port.node).is_switch() && fabric.node(port.node).device_id != 0xcf09;
  };
  for (NodeId id : fabric.switches()) sources.push_back({id, PortNum(0)});
  for (int lid = 1; lid <= fabric.top_lid().value; ++lid) {
    const auto owners = fabric.Owners(Lid(lid));
    if (owners.empty()) continue;
    bool to_host = false;
    for (PortRef owner : owners) to_host |= is_host(owner);
    for (PortRef source : sources) {
      if (owners.size() == 1 && owners[0] == source) continue;
      const int host_ends = to_host + is_host(source);
      visit({source, Lid(lid), host_ends, WalkNaively(fabric, source, Lid(lid))});
    }
  }
}

routing::UnicastSummary CountNaively(const Fabric& fabric) {
  routing::UnicastSummary summary;
  const std::array by_host_ends = {&summary.switch_pairs, &summary.host_switch_pairs,
                                   &summary.host_pairs};
  ForEachPairNaively(fabric, [&](const NaivePair& pair) {
    ++(*by_host_ends[pair.host_ends])[pair.route.outcome];
    if (pair.host_ends == 2 && pair.route.outcome == Outcome::kDelivered) {
      ++summary.hop_histogram[static_cast<int>(pair.route.exits.size())];
    }
  });
  return summary;
}

}  // namespace ibaudit
