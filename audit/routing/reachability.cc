#include "audit/routing/reachability.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "fabric/names.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

NodeId LeafOf(const Fabric& fabric, PortRef host) { return fabric.port(host).peer->node; }

std::vector<LeafGroup> GroupLeaves(const Fabric& fabric, size_t max_groups) {
  std::map<NodeId, std::vector<PortRef>> hosts;
  for (PortRef host : fabric.host_ports()) hosts[LeafOf(fabric, host)].push_back(host);
  std::vector<std::pair<std::string, NodeId>> leaves;
  leaves.reserve(hosts.size());
  for (const auto& [leaf, of_leaf] : hosts) leaves.emplace_back(NodeName(fabric, leaf), leaf);
  std::ranges::stable_sort(leaves, [](const auto& a, const auto& b) {
    return strverscmp(a.first.c_str(), b.first.c_str()) < 0;
  });

  const size_t group_size = (leaves.size() + max_groups - 1) / max_groups;
  std::vector<LeafGroup> groups;
  for (const auto& [name, leaf] : leaves) {
    if (groups.empty() || groups.back().leaves.size() == group_size) groups.emplace_back();
    groups.back().leaves.push_back(leaf);
    groups.back().hosts.insert(groups.back().hosts.end(), hosts[leaf].begin(), hosts[leaf].end());
  }
  return groups;
}

// Stray hosts of one group with the same fault of their link, and so the same outcomes.
using StrayRuns =
    std::map<std::tuple<size_t, std::optional<Reason>, PortRef>, std::vector<PortRef>>;

void AddToCell(const ReachCell& more, ReachCell& cell) {
  const bool first = cell.broken + cell.unknown == 0;
  cell.several_causes |= more.several_causes || (!first && more.cause != cell.cause);
  if (first || (more.broken > 0 && cell.broken == 0)) cell.cause = more.cause;
  cell.broken += more.broken;
  cell.unknown += more.unknown;
}

}  // namespace

Reachability Reachability::Coarsened(size_t max_groups) const {
  const size_t size = std::max<size_t>((groups.size() + max_groups - 1) / max_groups, 1);
  Reachability map{.groups = std::vector<LeafGroup>((groups.size() + size - 1) / size)};
  map.cells.resize(map.groups.size());
  for (size_t to = 0; to < groups.size(); ++to) {
    LeafGroup& group = map.groups[to / size];
    std::ranges::copy(groups[to].leaves, std::back_inserter(group.leaves));
    std::ranges::copy(groups[to].hosts, std::back_inserter(group.hosts));
    group.lids += groups[to].lids;
    for (size_t from = 0; from < cells[to].size(); ++from) {
      if (cells[to][from].broken + cells[to][from].unknown == 0) continue;
      map.cells[to / size].resize(map.groups.size());
      AddToCell(cells[to][from], map.cells[to / size][from / size]);
    }
  }
  return map;
}

Reachability MapReachability(const Routing& routing, size_t max_groups) {
  const SwitchGraph& graph = routing.graph();
  const Fabric& fabric = graph.fabric();
  Reachability map{.groups = GroupLeaves(fabric, max_groups)};
  map.cells.resize(map.groups.size());
  std::vector<size_t> group_of_leaf(fabric.nodes().size());
  for (size_t i = 0; i < map.groups.size(); ++i) {
    for (NodeId leaf : map.groups[i].leaves) group_of_leaf[leaf.value] = i;
  }
  const auto group_of = [&](PortRef host) { return group_of_leaf[LeafOf(fabric, host).value]; };

  std::vector<std::vector<const Destination*>> destinations(map.groups.size());
  for (const Destination& destination : graph.destinations()) {
    if (!destination.is_host) continue;
    // A host may share its LID with a switch.
    const auto owners = fabric.Owners(destination.lid);
    const size_t group = group_of(
        *std::ranges::find_if(owners, [&](PortRef owner) { return fabric.IsHost(owner.node); }));
    destinations[group].push_back(&destination);
    ++map.groups[group].lids;
  }
  StrayRuns strays;
  for (PortRef host : graph.stray_hosts()) {
    const std::optional<Reason> fault = LinkFault(fabric, host);
    strays[{group_of(host), fault, fault ? PortRef() : host}].push_back(host);
  }

  tbb::enumerable_thread_specific<RouteTree> trees([&] { return RouteTree(graph); });
  tbb::parallel_for(size_t{0}, map.groups.size(), [&](size_t to) {
    RouteTree& tree = trees.local();
    const auto add_pairs = [&](size_t from, uint64_t pairs, const RouteEnd& end) {
      if (pairs == 0) return;
      map.cells[to].resize(map.groups.size());
      ReachCell more{.cause = end};
      (IsBroken(end.outcome()) ? more.broken : more.unknown) = pairs;
      AddToCell(more, map.cells[to][from]);
    };
    uint64_t sole_lids = 0;
    absl::flat_hash_map<SwitchIndex, uint64_t> lids_at_home;
    for (const Destination* destination : destinations[to]) {
      const auto add = [&](size_t from, absl::Span<const PortRef> hosts, const RouteEnd& end) {
        if (end.reason == Reason::kDelivered) return;
        const auto own = destination->duplicate ? 0 : std::ranges::count(hosts, destination->owner);
        add_pairs(from, hosts.size() - own, end);
      };
      for (const auto& [key, hosts] : strays) {
        add(std::get<0>(key), hosts, StrayRouteEnd(graph, hosts[0], *destination));
      }
      SwitchSet undelivered = routing.failures(destination->lid).undelivered;
      if (!destination->duplicate) {
        undelivered = std::move(undelivered) - graph.uncharted();
        ++sole_lids;
        ++lids_at_home[destination->home];
      }
      tree.Walk(*destination, undelivered);
      undelivered.ForEach([&](SwitchIndex at) {
        add(group_of_leaf[graph.id(at).value], graph.hosts(at), tree.end(at));
      });
    }
    graph.uncharted().ForEach([&](SwitchIndex at) {
      const auto own = lids_at_home.find(at);
      add_pairs(group_of_leaf[graph.id(at).value],
                sole_lids * graph.hosts(at).size() - (own == lids_at_home.end() ? 0 : own->second),
                {Reason::kEntryUnread, at});
    });
  });
  return map;
}

}  // namespace ibaudit::routing
