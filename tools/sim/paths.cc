#include "tools/sim/paths.h"

#include <algorithm>

namespace ibaudit::sim {

std::optional<std::vector<PortRef>> FollowRoute(const FabricData& data, PortRef source, Lid lid) {
  std::vector<PortRef> exits;
  PortRef at = source;
  const auto cross = [&](PortRef exit) {
    const Port& port = data.port(exit);
    if (!port.peer || port.state != PortState::kActive) return false;
    at = *port.peer;
    return data.port(at).state == PortState::kActive;
  };
  if (!data.node(source.node).is_switch() && !cross(source)) return {};
  while (data.node(at.node).is_switch()) {
    const Node& node = data.node(at.node);
    const std::optional<PortNum> exit = node.lft ? node.lft->Lookup(lid) : std::nullopt;
    if (!exit || !node.has_port(*exit)) return {};
    at.port = *exit;
    if (exit->value == 0) break;
    if (std::ranges::find(exits, at) != exits.end()) return {};
    exits.push_back(at);
    if (!cross(at)) return {};
  }
  const Port& end = data.port(at);
  if (!end.has_lid() || lid < end.lid || lid.value >= end.lid.value + end.lid_count()) return {};
  return exits;
}

std::vector<PortRef> SwitchCables(const FabricData& data) {
  std::vector<PortRef> cables;
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    const Node& node = data.node(id);
    for (int number = 1; node.is_switch() && number <= node.port_count(); ++number) {
      const PortRef end{id, PortNum(number)};
      const std::optional<PortRef>& peer = node.ports[number].peer;
      if (peer && end < *peer && data.node(peer->node).is_switch()) cables.push_back(end);
    }
  }
  return cables;
}

SwitchSearch::SwitchSearch(const FabricData& data, NodeId root,
                           absl::FunctionRef<bool(PortRef)> may_leave)
    : found{root}, towards_root(data.nodes.size()) {
  for (size_t next = 0; next < found.size(); ++next) {
    const NodeId id = found[next];
    const Node& node = data.node(id);
    for (int number = 1; number <= node.port_count(); ++number) {
      const std::optional<PortRef>& peer = node.ports[number].peer;
      if (!peer || peer->node == root || towards_root[peer->node.value].value != 0) continue;
      if (!data.node(peer->node).is_switch() || !may_leave({id, PortNum(number)})) continue;
      towards_root[peer->node.value] = peer->port;
      found.push_back(peer->node);
    }
  }
}

}  // namespace ibaudit::sim
