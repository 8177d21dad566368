#include "audit/change/fabric_changes.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "audit/change/absence.h"
#include "audit/change/counterparts.h"
#include "fabric/gaps.h"
#include "fabric/names.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit::audit::change {
namespace {

Surplus FindSurplus(const Fabric& fabric, const Fabric& other) {
  absl::flat_hash_set<Guid> hidden;
  for (const AbsentPort& port : FindAbsent(fabric, {}, other)) {
    if (port.hidden) hidden.insert(port.at.guid);
  }
  const Counterparts in_other(fabric, other);
  const auto out_of_sight = [&](PortRef end) {
    const std::optional<PortRef> there = in_other(end);
    return there ? IsCablingUnread(other.port(*there))
                 : hidden.contains(fabric.node(end.node).guid);
  };

  Surplus surplus;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if (IsSharpNode(node)) {
      for (const Port& port : node.ports) {
        const std::optional<PortRef> facing = port.peer ? in_other(*port.peer) : std::nullopt;
        if (facing && !other.port(*facing).peer && !out_of_sight(*port.peer))
          surplus.sharp_switches.push_back(At(fabric, port.peer->node));
      }
      continue;
    }
    if (!in_other(id)) {
      if (hidden.contains(node.guid)) {
        ++surplus.hidden_nodes;
      } else {
        (node.is_switch() ? surplus.switches : surplus.hosts).push_back(At(fabric, id));
      }
    }
    for (int number = 1; number <= node.port_count(); ++number) {
      PortRef near{id, PortNum(number)};
      if (!fabric.port(near).peer) continue;
      PortRef far = *fabric.port(near).peer;
      if (far < near || in_other.SameCable(near)) continue;
      if (IsSharpNode(fabric.node(far.node))) continue;
      if (out_of_sight(near) || out_of_sight(far)) continue;
      if (!node.is_switch()) std::swap(near, far);
      surplus.cables.emplace_back(At(fabric, near), At(fabric, far));
    }
  }
  return surplus;
}

std::vector<LidChange> FindLidChanges(const Fabric& before, const Fabric& after,
                                      const Counterparts& in_after) {
  std::vector<LidChange> changes;
  const auto compare = [&](PortRef port) {
    const std::optional<PortRef> other = in_after(port);
    if (!other || !before.port(port).has_lid() || !after.port(*other).has_lid()) return;
    if (before.port(port).lid == after.port(*other).lid) return;
    changes.push_back({At(after, *other), before.port(port).lid, after.port(*other).lid});
  };
  for (PortRef host : before.host_ports()) compare(host);
  for (NodeId id : before.switches()) compare({id, PortNum(0)});
  return changes;
}

TreeChanges FindTreeChanges(const Fabric& before, const Fabric& after,
                            const Counterparts& in_after) {
  enum Seen : uint8_t { kBefore = 1, kAfter = 2, kDiffers = 4 };
  std::vector<uint8_t> seen(kMaxMulticastLid + 2 - kFirstMulticastLid);
  const auto mark = [&](const Node& node, const Node* other, Seen side) {
    if (!node.mft) return;
    for (Lid mlid : node.mft->Groups()) {
      const bool comparable = other != nullptr && other->mft && other->mft->IsRead(mlid);
      const bool differs = comparable && other->mft->Ports(mlid) != node.mft->Ports(mlid);
      seen[mlid.value - kFirstMulticastLid] |= side | (differs ? kDiffers : 0);
    }
  };
  std::vector<const Node*> node_before(after.nodes().size());
  for (NodeId id : before.switches()) {
    const std::optional<NodeId> other = in_after(id);
    mark(before.node(id), other ? &after.node(*other) : nullptr, kBefore);
    if (other) node_before[other->value] = &before.node(id);
  }
  for (NodeId id : after.switches()) mark(after.node(id), node_before[id.value], kAfter);

  TreeChanges changes;
  for (size_t i = 0; i < seen.size(); ++i) {
    const Lid mlid(kFirstMulticastLid + i);
    if (seen[i] == (kDiffers | kBefore)) changes.removed.push_back(mlid);
    if (seen[i] == (kDiffers | kAfter)) changes.added.push_back(mlid);
    if (seen[i] == (kDiffers | kBefore | kAfter)) changes.changed.push_back(mlid);
  }
  return changes;
}

void AddRouteChanges(const routing::Routing& before, const routing::Routing& after,
                     FabricChanges& changes) {
  const RouteChanges routes = CompareRoutes(before, after);
  changes.pairs = routes.pairs;
  changes.group_entries = routes.group_entries;
  for (routing::SwitchIndex at = 0; at < before.graph().size(); ++at) {
    if (routes.entries[at] == 0) continue;
    changes.entries += routes.entries[at];
    changes.entries_by_switch.push_back(
        {At(before.fabric(), before.graph().id(at)), routes.entries[at]});
  }
  std::ranges::stable_sort(changes.entries_by_switch, std::greater(), &SwitchEntries::entries);
}

}  // namespace

FabricChanges CompareFabrics(const routing::Routing& old_routing, const routing::Routing& routing) {
  const Fabric& before = old_routing.fabric();
  const Fabric& after = routing.fabric();
  const Counterparts in_after(before, after);
  FabricChanges changes;
  tbb::parallel_invoke([&] { AddRouteChanges(old_routing, routing, changes); },
                       [&] { changes.removed = FindSurplus(before, after); },
                       [&] { changes.added = FindSurplus(after, before); },
                       [&] { changes.lids = FindLidChanges(before, after, in_after); },
                       [&] { changes.trees = FindTreeChanges(before, after, in_after); });
  changes.hosts_unseen =
      changes.removed.hidden_nodes > 0 || std::ranges::any_of(after.nodes(), HasUnreadLid);
  return changes;
}

}  // namespace ibaudit::audit::change
