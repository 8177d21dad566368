#include "tools/app/counters.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "audit/core/host_classes.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit::app {
namespace {

// Queries travel in the default partition. One that it blocks would time out, and raise a trap.
bool MayQuery(const Fabric& fabric, PortRef local, PortRef end) {
  const PkeyTable* asker = audit::PkeysOf(fabric, local);
  const PkeyTable* agent = audit::PkeysOf(fabric, end);
  const Pkey full = Pkey::Full(kDefaultPartition);
  return asker == nullptr || agent == nullptr || asker->Has(full) || agent->Has(full);
}

// Whether a query may get to the end port and its reply back. An unread table leaves that open.
bool IsAddressable(const routing::SwitchGraph& graph, PortRef end) {
  const Fabric& fabric = graph.fabric();
  const PortRef local = *fabric.data().origin.local_port;
  const auto may_arrive = [&](PortRef from, PortRef to) {
    const Port& port = fabric.port(to);
    return port.has_lid() && fabric.Owners(port.lid).size() == 1 &&
           (from == to || !IsBroken(audit::trace::TraceTables(graph, from, port.lid).outcome));
  };
  return (end == local || MayQuery(fabric, local, end)) && may_arrive(local, end) &&
         may_arrive(end, local);
}

// Counters are kept by node GUID.
bool HasOwnGuid(const Fabric& fabric, NodeId id) {
  return std::ranges::equal_range(fabric.data().nodes, fabric.node(id).guid, {}, &Node::guid)
             .size() == 1;
}

}  // namespace

absl::StatusOr<Fabric> ReadCounters(Source& source, const routing::Routing& routing,
                                    absl::Duration over) {
  const Fabric& fabric = routing.fabric();
  // A port without a cable counts the packets that routes still send to it.
  absl::flat_hash_set<PortRef> dead_ends;
  for (const auto& [fault, damage] : routing.whole().faults()) dead_ends.insert(fault.exit);

  FabricData data = fabric.data();
  ReadList list{.counters_over = over};
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if (IsSharpNode(node)) continue;
    std::optional<bool> addressable;
    for (PortRef ref{id, PortNum(1)}; node.has_port(ref.port); ++ref.port.value) {
      const std::optional<PortRef>& peer = fabric.port(ref).peer;
      if (peer ? IsSharpNode(fabric.node(peer->node)) : !dead_ends.contains(ref)) continue;
      if (!addressable || !node.is_switch()) {
        addressable =
            HasOwnGuid(fabric, id) && IsAddressable(routing.whole().graph(), fabric.EndPort(ref));
      }
      if (*addressable) {
        list.counters.push_back(ref);
      } else {
        data.counters[{node.guid, ref.port}].last.unread = Unread::kNoLid;
      }
    }
  }
  return source.ReadMore(Fabric(std::move(data)), list);
}

}  // namespace ibaudit::app
