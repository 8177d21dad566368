#include "audit/routing/multicast/copies.h"

#include "absl/container/flat_hash_set.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::routing {

PacketCopies FollowMulticastPacket(const Fabric& fabric, PortRef start, Lid mlid) {
  PacketCopies packet{.copies = {{.entry = start}}};
  absl::flat_hash_set<NodeId> seen = {start.node};
  for (size_t i = 0; i < packet.copies.size(); ++i) {
    const PortRef arrival = packet.copies[i].entry;
    const Node& node = fabric.node(arrival.node);
    if (!node.is_switch()) continue;
    if (!node.mft || !node.mft->IsRead(mlid)) {
      if (!packet.gap) packet.gap = PacketCopies::Gap{i};
      continue;
    }
    for (const PortNum port : node.mft->Ports(mlid)) {
      if (port == arrival.port || port == PortNum(0)) continue;
      const PortRef exit{arrival.node, port};
      const std::optional<Reason> fault = LinkFault(fabric, exit);
      if (fault == Reason::kLinkUnread && !packet.gap) packet.gap = PacketCopies::Gap{i, port};
      if (fault) continue;
      const PortRef entry = *fabric.port(exit).peer;
      if (!fabric.node(entry.node).is_switch() || seen.insert(entry.node).second)
        packet.copies.push_back({exit, entry, i});
    }
  }
  return packet;
}

}  // namespace ibaudit::routing
