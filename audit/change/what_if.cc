#include "audit/change/what_if.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "audit/routing/switch_graph.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit::change {
namespace {

// Numbers the sets of switches that cables join. A host forwards nothing, so it joins none, and is
// a set of its own.
std::vector<int> NumberIslands(const FabricData& data) {
  std::vector<int> islands(data.nodes.size(), -1);
  for (int first = 0; first < std::ssize(islands); ++first) {
    if (islands[first] >= 0) continue;
    islands[first] = first;
    for (std::vector<NodeId> stack = {NodeId(first)}; !stack.empty();) {
      const Node& node = data.node(stack.back());
      stack.pop_back();
      if (!node.is_switch()) continue;
      for (const Port& port : node.ports) {
        if (!port.peer || !data.node(port.peer->node).is_switch()) continue;
        if (std::exchange(islands[port.peer->node.value], first) < 0) {
          stack.push_back(port.peer->node);
        }
      }
    }
  }
  return islands;
}

// The switches that are cut off: of each island that has split, all but the part with most hosts.
std::vector<bool> FindSeveredSwitches(const Fabric& fabric, const FabricData& cut,
                                      const std::vector<bool>& removed) {
  const std::vector<int> before = NumberIslands(fabric.data());
  const std::vector<int> after = NumberIslands(cut);
  std::vector<std::pair<int, int>> hosts_and_switches(after.size());
  for (PortRef host : fabric.host_ports()) {
    if (const auto& peer = cut.port(host).peer) ++hosts_and_switches[after[peer->node.value]].first;
  }
  for (NodeId id : fabric.switches()) {
    if (!removed[id.value]) ++hosts_and_switches[after[id.value]].second;
  }
  std::map<int, int> heirs;
  for (NodeId id : fabric.switches()) {
    int& heir = heirs.try_emplace(before[id.value], after[id.value]).first->second;
    if (hosts_and_switches[after[id.value]] > hosts_and_switches[heir]) heir = after[id.value];
  }
  std::vector<bool> severed = removed;
  for (NodeId id : fabric.switches()) {
    if (after[id.value] != heirs[before[id.value]]) severed[id.value] = true;
  }
  return severed;
}

void PullAllCables(NodeId id, FabricData& data) {
  for (int number = 1; number <= data.node(id).port_count(); ++number) {
    data.Disconnect({id, PortNum(number)});
  }
}

// None of them has a cable left.
void EraseNodes(const std::vector<bool>& erased, FabricData& data) {
  std::vector<NodeId> new_ids(erased.size());
  std::vector<Node> kept;
  for (size_t i = 0; i < erased.size(); ++i) {
    new_ids[i] = NodeId(kept.size());
    if (!erased[i]) kept.push_back(std::move(data.nodes[i]));
  }
  data.nodes = std::move(kept);
  for (Node& node : data.nodes) {
    for (Port& port : node.ports) {
      if (port.peer) port.peer->node = new_ids[port.peer->node.value];
    }
  }
  std::optional<PortRef>& local = data.origin.local_port;
  if (local && erased[local->node.value]) local.reset();
  if (local) local->node = new_ids[local->node.value];
}

Finding CutOffError(const Fabric& fabric, const std::vector<NodeId>& hosts,
                    const std::vector<Place>& parts) {
  Finding finding = NewFinding(kinds::kHostCutOff, Severity::kError, parts);
  finding.message =
      absl::StrCat(CountOf(hosts.size(), "host"), " would be cut off, whatever the SM does");
  finding.details = {{"hosts", HostlistOf(fabric, hosts)}};
  return finding;
}

}  // namespace

WhatIf RemoveParts(const Fabric& fabric, absl::Span<const Part> parts) {
  FabricData data = fabric.data();
  std::vector<Place> places;
  std::vector<bool> removed(data.nodes.size());
  for (const auto& [node, port] : parts) {
    places.push_back(port ? At(fabric, {node, *port}) : At(fabric, node));
    if (port) {
      data.Disconnect({node, *port});
    } else {
      removed[node.value] = true;
      PullAllCables(node, data);
    }
  }
  std::vector<bool> erased = FindSeveredSwitches(fabric, data, removed);
  for (NodeId id : fabric.switches()) {
    if (erased[id.value]) PullAllCables(id, data);
  }

  std::vector<Place> cut_off;
  std::vector<NodeId> cut_off_nodes;
  std::vector<NodeId> victims;
  for (PortRef host : fabric.host_ports()) {
    if (data.port(host).peer) continue;
    cut_off.push_back(At(fabric, host));
    cut_off_nodes.push_back(host.node);
    if (!removed[host.node.value]) victims.push_back(host.node);
    erased[host.node.value] = std::ranges::none_of(
        data.node(host.node).ports, [](const Port& port) { return port.peer.has_value(); });
  }
  EraseNodes(erased, data);

  WhatIf what_if{.fabric = Fabric(std::move(data)),
                 .parts = std::move(places),
                 .cut_off = std::move(cut_off),
                 .cut_off_hosts = HostlistOf(fabric, cut_off_nodes)};
  if (!victims.empty()) what_if.findings.push_back(CutOffError(fabric, victims, what_if.parts));
  return what_if;
}

PairChanges PairsLostWithout(const routing::Routing& whole, const routing::Routing& rest) {
  PairChanges pairs = CompareRoutes(whole, rest).pairs;
  pairs.gone = whole.summary().host_pairs.total() - rest.summary().host_pairs.total();
  return pairs;
}

}  // namespace ibaudit::audit::change
