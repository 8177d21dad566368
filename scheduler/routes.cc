#include "scheduler/routes.h"

#include <functional>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace ibaudit::scheduler {

DirectedRoutes::Choice& DirectedRoutes::ChoiceFor(NodeId id) {
  if (id.value >= choices_.size()) choices_.resize(data_.nodes.size());
  return choices_[id.value];
}

std::optional<NodeId> DirectedRoutes::SwitchBeyond(PortRef from) const {
  const std::optional<PortRef>& peer = data_.port(from).peer;
  if (!peer || !data_.node(peer->node).is_switch()) return {};
  return peer->node;
}

std::pair<int, int> DirectedRoutes::Exits(NodeId id) const {
  if (data_.node(id).is_switch()) return {1, data_.node(id).port_count()};
  return {data_.origin.local_port->port.value, data_.origin.local_port->port.value};
}

void DirectedRoutes::Recompute() {
  choices_.clear();
  std::vector<NodeId> order = {data_.origin.local_port->node};
  ChoiceFor(order[0]).route = mad::DirectedRoute();
  for (size_t next = 0; next < order.size(); ++next) {
    const auto [first, last] = Exits(order[next]);
    for (int number = first; number <= last; ++number) {
      const PortRef from{order[next], PortNum(number)};
      const std::optional<NodeId> far = SwitchBeyond(from);
      if (!far) continue;
      const bool was_reached = ChoiceFor(*far).route.has_value();
      Offer(from);
      if (!was_reached && ChoiceFor(*far).route) order.push_back(*far);
    }
  }
}

void DirectedRoutes::Offer(PortRef from) {
  const std::optional<NodeId> far = SwitchBeyond(from);
  const std::optional<mad::DirectedRoute> route = far ? Beyond(from) : std::nullopt;
  if (!route) return;
  Choice& choice = ChoiceFor(*far);
  if (!choice.route || route->hops() < choice.route->hops()) {
    choice = {route, 1};
  } else if (route->hops() == choice.route->hops() && random_() % ++choice.equals == 0) {
    // Each of the shortest routes ends up as likely as any other.
    choice.route = route;
  }
}

std::optional<mad::DirectedRoute> DirectedRoutes::To(PortRef target, int attempt) {
  if (data_.node(target.node).is_switch()) return ToSwitch(target.node, attempt);
  if (target == data_.origin.local_port) return mad::DirectedRoute();
  const std::optional<PortRef>& peer = data_.port(target).peer;
  return peer ? Beyond(*peer, attempt) : std::nullopt;
}

std::optional<mad::DirectedRoute> DirectedRoutes::Beyond(PortRef from, int attempt) {
  if (!data_.node(from.node).is_switch()) {
    // Hosts forward nothing.
    if (from != data_.origin.local_port) return {};
    return mad::DirectedRoute().Then(from.port.value);
  }
  const std::optional<mad::DirectedRoute> route = ToSwitch(from.node, attempt);
  if (!route || route->full()) return {};
  return route->Then(from.port.value);
}

void DirectedRoutes::AdoptTo(PortRef target, const mad::DirectedRoute& route) {
  if (route.hops() == 0) return;
  const std::optional<PortRef>& peer = data_.port(target).peer;
  if (data_.node(target.node).is_switch()) {
    ChoiceFor(target.node).route = route;
  } else if (peer && data_.node(peer->node).is_switch()) {
    ChoiceFor(peer->node).route = route.Back();
  }
}

std::optional<mad::DirectedRoute> DirectedRoutes::ToSwitch(NodeId id, int attempt) {
  const std::optional<mad::DirectedRoute> usual = ChoiceFor(id).route;
  if (!usual || !IsDetour(attempt)) return usual;
  return Detour(id, *usual).value_or(*usual);
}

// The cheapest route, where the cables of the usual one cost most and its switches next most.
std::optional<mad::DirectedRoute> DirectedRoutes::Detour(NodeId target,
                                                         const mad::DirectedRoute& usual) {
  constexpr uint32_t kHopCost = 16;
  constexpr uint32_t kUsualSwitchCost = 4 * kHopCost;
  constexpr uint32_t kUsualCableCost = mad::kMaxHops * kHopCost;
  const NodeId start = data_.origin.local_port->node;
  absl::flat_hash_map<NodeId, PortNum> usual_exits;
  std::optional<NodeId> at = start;
  for (size_t hop = 0; at && hop < usual.exits().size(); ++hop) {
    const PortNum exit(usual.exits()[hop]);
    usual_exits[*at] = exit;
    at = data_.node(*at).has_port(exit) ? SwitchBeyond({*at, exit}) : std::nullopt;
  }

  std::vector<uint32_t> costs(data_.nodes.size(), UINT32_MAX);
  std::vector<PortRef> reached_by(data_.nodes.size());
  using Candidate = std::pair<uint32_t, NodeId>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> frontier;
  costs[start.value] = 0;
  for (frontier.emplace(0, start); !frontier.empty() && frontier.top().second != target;) {
    const auto [cost, near] = frontier.top();
    frontier.pop();
    if (cost != costs[near.value]) continue;
    const auto usual_exit = usual_exits.find(near);
    const auto [first, last] = Exits(near);
    for (int number = first; number <= last; ++number) {
      const PortRef from{near, PortNum(number)};
      const std::optional<NodeId> far = SwitchBeyond(from);
      if (!far) continue;
      // A little noise makes one detour differ from the next.
      uint32_t total = cost + kHopCost + random_() % 4;
      if (usual_exit != usual_exits.end()) {
        total += usual_exit->second == from.port ? kUsualCableCost : kUsualSwitchCost;
      }
      if (total >= costs[far->value]) continue;
      costs[far->value] = total;
      reached_by[far->value] = from;
      frontier.emplace(total, *far);
    }
  }
  if (frontier.empty()) return {};

  std::vector<PortNum> exits;
  for (NodeId id = target; id != start; id = reached_by[id.value].node) {
    exits.push_back(reached_by[id.value].port);
  }
  // One hop is kept in hand for the switch's neighbours.
  if (exits.size() >= mad::kMaxHops) return {};
  mad::DirectedRoute route;
  for (; !exits.empty(); exits.pop_back()) route = route.Then(exits.back().value);
  return route;
}

}  // namespace ibaudit::scheduler
