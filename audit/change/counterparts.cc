#include "audit/change/counterparts.h"

#include "fabric/names.h"

namespace ibaudit::audit::change {

Counterparts::Counterparts(const Fabric& from, const Fabric& to)
    : from_(from), to_(to), nodes_(from.nodes().size()) {
  port_counts_.reserve(to.nodes().size());
  for (const Node& node : to.nodes()) port_counts_.push_back(node.port_count());
  std::vector<bool> taken(to.nodes().size());
  const auto match = [&](size_t node, size_t other) {
    if (taken[other] || from.nodes()[node].is_switch() != to.nodes()[other].is_switch()) return;
    taken[other] = true;
    nodes_[node] = NodeId(other);
  };
  for (size_t i = 0, j = 0; i < nodes_.size() && j < taken.size();) {
    const auto order = from.nodes()[i].guid <=> to.nodes()[j].guid;
    if (order == 0) match(i, j);
    if (order <= 0) ++i;
    if (order >= 0) ++j;
  }
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i]) continue;
    for (const Port& port : from.nodes()[i].ports) {
      if (nodes_[i] || port.guid == Guid()) continue;
      if (const auto found = to.FindPort(port.guid)) match(i, found->node.value);
    }
  }
}

void Counterparts::MatchReplacedAdapters() {
  for (const PortRef host : from_.host_ports()) {
    if ((*this)(host.node)) continue;
    const std::optional<PortRef> facing = (*this)(*from_.port(host).peer);
    const std::optional<PortRef> heir = facing ? to_.port(*facing).peer : std::nullopt;
    if (!heir || to_.node(heir->node).is_switch() || from_.FindNode(to_.node(heir->node).guid) ||
        from_.FindPort(to_.port(*heir).guid)) {
      continue;
    }
    if (NodeName(to_, heir->node) == NodeName(from_, host.node))
      nodes_[host.node.value] = heir->node;
  }
}

std::optional<PortRef> Counterparts::operator()(PortRef port) const {
  const std::optional<NodeId> node = (*this)(port.node);
  if (!node || port.port.value > port_counts_[node->value]) return {};
  return PortRef{*node, port.port};
}

bool Counterparts::SameCable(PortRef port) const {
  const std::optional<PortRef>& peer = from_.port(port).peer;
  const std::optional<PortRef> other = (*this)(port);
  return peer && other && to_.port(*other).peer && to_.port(*other).peer == (*this)(*peer);
}

std::optional<PortRef> FindPlace(const Fabric& fabric, const Place& place) {
  const std::optional<NodeId> node = fabric.FindNode(place.guid);
  const PortNum port = place.port.value_or(PortNum(0));
  if (!node || !fabric.node(*node).has_port(port)) return {};
  return PortRef{*node, port};
}

}  // namespace ibaudit::audit::change
