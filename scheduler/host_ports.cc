#include "scheduler/host_ports.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace ibaudit::scheduler {
namespace {

struct LoneHostPort {
  Guid node_guid;
  PortNum port;
  Guid peer_guid;
  PortNum peer_port;
  NodeId node;

  friend auto operator<=>(const LoneHostPort&, const LoneHostPort&) = default;
};

std::vector<LoneHostPort> ListLoneHostPorts(const FabricData& data) {
  std::vector<LoneHostPort> ports;
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    const Node& node = data.node(id);
    for (int number = 1; !node.is_switch() && number <= node.port_count(); ++number) {
      const PortRef ref{id, PortNum(number)};
      if (!data.port(ref).peer && ref != data.origin.local_port) continue;
      const PortRef peer = data.port(ref).peer.value_or(ref);
      ports.push_back({node.guid, ref.port, data.node(peer.node).guid, peer.port, id});
    }
  }
  std::sort(ports.begin(), ports.end());
  return ports;
}

bool CanJoin(const Node& host, const Node& part, PortNum port) {
  const bool both_named =
      host.description_unread == Unread::kNo && part.description_unread == Unread::kNo;
  return host.type == part.type && host.port_count() == part.port_count() &&
         host.port(port).guid == Guid() && (!both_named || host.description == part.description);
}

void JoinInto(Node& host, Node& part, PortNum port) {
  host.port(port) = part.port(port);
  if (const PkeyTable* table = part.FindPkeys(port)) {
    auto tables = std::make_shared<PkeyTables>(host.pkeys ? *host.pkeys : PkeyTables());
    (*tables)[port] = *table;
    host.pkeys = std::move(tables);
  }
  if (host.description_unread == Unread::kNo || part.description_unread == Unread::kNotAsked) {
    return;
  }
  host.description = std::move(part.description);
  host.description_unread = part.description_unread;
}

}  // namespace

FabricData JoinHostPorts(FabricData data) {
  const std::vector<LoneHostPort> lone_ports = ListLoneHostPorts(data);
  std::vector<Node> parts = std::exchange(data.nodes, {});
  data.nodes.reserve(parts.size());
  std::vector<NodeId> new_ids(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].is_switch()) continue;
    new_ids[i] = NodeId(data.nodes.size());
    data.nodes.push_back(std::move(parts[i]));
  }

  // The hosts made so far that have the GUID at hand start here.
  size_t same_guid = data.nodes.size();
  for (const LoneHostPort& lone : lone_ports) {
    if (same_guid < data.nodes.size() && data.nodes[same_guid].guid != lone.node_guid) {
      same_guid = data.nodes.size();
    }
    Node& part = parts[lone.node.value];
    const auto host =
        std::find_if(data.nodes.begin() + same_guid, data.nodes.end(),
                     [&](const Node& made) { return CanJoin(made, part, lone.port); });
    new_ids[lone.node.value] = NodeId(host - data.nodes.begin());
    if (host == data.nodes.end()) {
      data.nodes.push_back(std::move(part));
    } else {
      JoinInto(*host, part, lone.port);
    }
  }

  for (Node& node : data.nodes) {
    for (Port& port : node.ports) {
      if (port.peer) port.peer->node = new_ids[port.peer->node.value];
    }
  }
  data.origin.local_port->node = new_ids[data.origin.local_port->node.value];
  return data;
}

}  // namespace ibaudit::scheduler
