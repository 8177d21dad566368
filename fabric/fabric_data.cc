#include "fabric/fabric_data.h"

#include <utility>

namespace ibaudit {

NodeId FabricData::AddNode(NodeType type, Guid guid, int port_count, std::string description) {
  Node& added = nodes.emplace_back();
  added.type = type;
  added.guid = guid;
  added.system_guid = guid;
  added.description = std::move(description);
  added.ports.resize(port_count + 1);
  if (added.is_switch()) added.ports[0].guid = guid;
  return NodeId(nodes.size() - 1);
}

void FabricData::Connect(PortRef a, PortRef b) {
  for (const auto& [near, far] : {std::pair(a, b), std::pair(b, a)}) {
    port(near).peer = far;
    port(near).peer_unread = Unread::kNo;
    port(near).state = PortState::kActive;
  }
}

void FabricData::Disconnect(PortRef end) {
  for (const PortRef side : {port(end).peer.value_or(end), end}) {
    port(side).peer.reset();
    port(side).peer_unread = Unread::kNo;
    port(side).state = PortState::kDown;
  }
}

}  // namespace ibaudit
