#include "fabric/fabric.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "fabric/names.h"

namespace ibaudit {
namespace {

// Tells apart nodes that share a GUID by where they are cabled.
std::vector<std::tuple<int, Guid, PortNum>> Cabling(const FabricData& data, const Node& node) {
  std::vector<std::tuple<int, Guid, PortNum>> cables;
  for (int number = 0; number <= node.port_count(); ++number) {
    if (const auto& peer = node.ports[number].peer) {
      cables.emplace_back(number, data.node(peer->node).guid, peer->port);
    }
  }
  return cables;
}

void SortNodes(FabricData& data) {
  // Data that came from a Fabric keeps its NodeIds, even where GUIDs repeat and cables changed.
  if (data.in_fabric_order && std::ranges::is_sorted(data.nodes, {}, &Node::guid)) return;
  data.in_fabric_order = true;

  std::vector<uint32_t> order(data.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](uint32_t left, uint32_t right) {
    const Node& a = data.nodes[left];
    const Node& b = data.nodes[right];
    return a.guid != b.guid ? a.guid < b.guid : Cabling(data, a) < Cabling(data, b);
  });
  std::vector<NodeId> new_ids(order.size());
  std::vector<Node> nodes;
  nodes.reserve(order.size());
  for (uint32_t old_id : order) {
    new_ids[old_id] = NodeId(nodes.size());
    nodes.push_back(std::move(data.nodes[old_id]));
  }
  data.nodes = std::move(nodes);

  const auto renumber = [&](std::optional<PortRef>& ref) {
    if (ref) ref->node = new_ids[ref->node.value];
  };
  for (Node& node : data.nodes) {
    for (Port& port : node.ports) renumber(port.peer);
  }
  renumber(data.origin.local_port);
}

}  // namespace

Fabric::Fabric(FabricData data) {
  SortNodes(data);
  auto index = std::make_shared<Index>();
  index->data = std::move(data);
  index->ListPorts();
  index->ListOwners();
  index_ = std::move(index);
}

void Fabric::Index::ListPorts() {
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    const Node& node = data.node(id);
    const bool aggregates = IsSharpNode(node);
    is_host.push_back(!node.is_switch() && !aggregates);
    counts.aggregation_nodes += aggregates;
    if (node.is_switch()) {
      switches.push_back(id);
      has_lfts |= node.lft != nullptr;
      has_mfts |= node.mft != nullptr;
      has_sl_to_vl |= node.sl_to_vl != nullptr;
      end_ports.push_back({id, PortNum(0)});
    } else {
      ++(node.type == NodeType::kCa ? counts.cas : counts.routers);
    }
    for (int number = 1; number <= node.port_count(); ++number) {
      const PortRef ref{id, PortNum(number)};
      const Port& port = node.ports[number];
      if (port.peer && ref <= *port.peer) ++counts.links;
      if (node.is_switch()) continue;
      if (port.guid != Guid()) end_ports.push_back(ref);
      if (port.peer && port.has_lid()) (aggregates ? aggregation_ports : host_ports).push_back(ref);
    }
  }
  counts.switches = static_cast<int>(switches.size());
  counts.host_ports = static_cast<int>(host_ports.size());
  std::ranges::stable_sort(end_ports, {}, [&](PortRef ref) { return data.port(ref).guid; });
}

void Fabric::Index::ListOwners() {
  std::vector<std::pair<int, PortRef>> claims;
  const auto claim = [&](PortRef ref) {
    const Port& port = data.port(ref);
    if (!port.has_lid()) return;
    const int end = std::min(port.lid.value + port.lid_count(), kMaxUnicastLid + 1);
    for (int lid = port.lid.value; lid < end; ++lid) claims.emplace_back(lid, ref);
  };
  for (PortRef ref : host_ports) claim(ref);
  for (PortRef ref : aggregation_ports) claim(ref);
  for (NodeId id : switches) claim({id, PortNum(0)});
  std::ranges::sort(claims);

  owner_starts.assign((claims.empty() ? 0 : claims.back().first) + 2, 0);
  for (const auto& [lid, ref] : claims) {
    ++owner_starts[lid + 1];
    owners.push_back(ref);
  }
  std::partial_sum(owner_starts.begin(), owner_starts.end(), owner_starts.begin());
}

absl::Span<const PortRef> Fabric::Owners(Lid lid) const {
  if (lid > top_lid()) return {};
  const uint32_t first = index_->owner_starts[lid.value];
  return {index_->owners.data() + first, index_->owner_starts[lid.value + 1] - first};
}

std::optional<NodeId> Fabric::FindNode(Guid guid) const {
  const auto found = std::ranges::lower_bound(data().nodes, guid, {}, &Node::guid);
  if (found == data().nodes.end() || found->guid != guid) return {};
  return NodeId(found - data().nodes.begin());
}

std::optional<PortRef> Fabric::FindPort(Guid port_guid) const {
  const auto guid_of = [&](PortRef ref) { return port(ref).guid; };
  const auto found = std::ranges::lower_bound(index_->end_ports, port_guid, {}, guid_of);
  if (found == index_->end_ports.end() || guid_of(*found) != port_guid) return {};
  return *found;
}

}  // namespace ibaudit
