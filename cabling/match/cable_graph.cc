#include "cabling/match/cable_graph.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cabling/node_identity.h"
#include "fabric/gaps.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

using Role = GraphNode::Role;
using NameSet = absl::flat_hash_set<absl::string_view>;

Role RoleOf(NodeType type) { return type == NodeType::kSwitch ? Role::kSwitch : Role::kHost; }

// Takes SHARP nodes out of the graph, and counts what is left.
void FinishGraph(std::vector<GraphNode>& nodes) {
  absl::flat_hash_map<absl::string_view, int> uses(nodes.size());
  for (const GraphNode& node : nodes) ++uses[node.name];
  for (GraphNode& node : nodes) {
    node.repeated_name = uses[node.name] > 1;
    for (FarEnd& far : node.ports) {
      if (far.cabled() && (node.role == Role::kSharp || nodes[far.node].role == Role::kSharp)) {
        far = {};
      }
      node.cables += far.cabled() ? 1 : 0;
    }
  }
}

std::vector<GraphNode> GraphOfPlan(const Plan& plan) {
  std::vector<GraphNode> nodes(plan.nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const PlanNode& planned = plan.nodes[i];
    GraphNode& node = nodes[i];
    if (planned.type) node.role = RoleOf(*planned.type);
    if (IsSharpNode({.description = planned.name})) node.role = Role::kSharp;
    if (!ParseGuidText(planned.name)) {
      node.name = NameKey(planned.name);
      node.system = NameKey(planned.system);
    }
    node.any_port = planned.any_port;
    for (const PlanPort& port : planned.ports) node.ports.push_back({.unread = port.unknown});
  }
  for (const PlanCable& cable : plan.cables) {
    for (const PlanEnd near : {cable.a, cable.b}) {
      const PlanEnd far = cable.Opposite(near);
      nodes[near.node.value].ports[near.port.value] = {.node = static_cast<int>(far.node.value),
                                                       .port = far.port.value,
                                                       .internal = cable.internal};
    }
  }
  FinishGraph(nodes);
  return nodes;
}

// Returns whether the plan knows the name or its system.
bool TakeName(GraphNode& node, const std::string& name, NodeType type, const NameSet& names,
              const NameSet& systems) {
  node.name = NameKey(name);
  node.system = NameKey(SplitName(name, type).system);
  if (!systems.contains(node.system)) {
    // "leaf1 rack 4" is the plan's leaf1, and the host "Storage A" is not in the system "Storage".
    const std::string first_word = node.name.substr(0, node.name.find(' '));
    if (systems.contains(node.name)) {
      node.system = node.name;
    } else if (systems.contains(first_word)) {
      node.system = first_word;
    }
  }
  node.planned_system = systems.contains(node.system);
  if (node.planned_system || names.contains(node.name)) return true;
  if (IsUnchosenName(name)) node.name = node.system = "";
  return false;
}

void NameFoundNode(GraphNode& node, const Node& found, const NameSet& names,
                   const NameSet& systems) {
  if (TakeName(node, NodeName(found), found.type, names, systems) || found.label.empty()) return;
  // The plan may go by descriptions where a node-name-map has other names.
  GraphNode described = node;
  const std::string description = NodeName({.guid = found.guid, .description = found.description});
  if (TakeName(described, description, found.type, names, systems)) node = described;
}

// "node7" for "node7.ib.example.org" and for "node7". Empty for what is no host name.
absl::string_view WithoutDomain(const GraphNode& node) {
  const absl::string_view stem = absl::string_view(node.system).substr(0, node.system.find('.'));
  const bool is_host_name = !node.is_switch() && !absl::StrContains(stem, ' ') &&
                            !std::ranges::all_of(stem, absl::ascii_isdigit);
  return is_host_name ? stem : "";
}

// Each host's system by its name without a domain. Empty where several share that name.
absl::flat_hash_map<std::string, std::string> HostsByShortName(
    const std::vector<GraphNode>& nodes) {
  absl::flat_hash_map<std::string, std::string> systems;
  for (const GraphNode& node : nodes) {
    const absl::string_view stem = WithoutDomain(node);
    if (stem.empty()) continue;
    std::string& system = systems.try_emplace(stem, node.system).first->second;
    if (system != node.system) system.clear();
  }
  return systems;
}

// Gives the plan's spelling to each host whose name differs from it only in the domain.
void AdoptPlannedDomains(const std::vector<GraphNode>& planned, const NameSet& names,
                         std::vector<GraphNode>& found) {
  const auto is_unplanned = [&](const GraphNode& node) {
    return node.is_host() && !node.planned_system && !names.contains(node.name);
  };
  if (std::ranges::none_of(found, is_unplanned)) return;
  const auto in_plan = HostsByShortName(planned);
  const auto in_fabric = HostsByShortName(found);
  for (GraphNode& node : found) {
    if (!is_unplanned(node) || !absl::StartsWith(node.name, node.system)) continue;
    const auto match = in_plan.find(WithoutDomain(node));
    if (match == in_plan.end() || match->second.empty() || in_fabric.at(match->first).empty()) {
      continue;
    }
    node.name.replace(0, node.system.size(), match->second);
    node.system = match->second;
    node.planned_system = true;
  }
}

std::vector<GraphNode> GraphOfFabric(const Fabric& fabric, const std::vector<GraphNode>& planned) {
  NameSet names(planned.size());
  NameSet systems(planned.size());
  for (const GraphNode& node : planned) {
    names.insert(node.name);
    systems.insert(node.system);
  }
  std::vector<std::string> chassis(fabric.nodes().size());
  std::ranges::transform(fabric.nodes(), chassis.begin(), ChassisKey);
  const bool damaged = HasUnreadRemark(fabric);
  std::vector<GraphNode> nodes(fabric.nodes().size());
  for (int i = 0; i < std::ssize(nodes); ++i) {
    const Node& found = fabric.nodes()[i];
    GraphNode& node = nodes[i];
    node.role = IsSharpNode(found) ? Role::kSharp : RoleOf(found.type);
    NameFoundNode(node, found, names, systems);
    // A label without a number stands past the switch's ports, and may be that of any unread one.
    const bool hides_labels =
        !found.port_labels.empty() && std::ranges::any_of(found.ports, IsCablingUnread);
    node.may_have_more_ports =
        found.is_switch() && (hides_labels || (damaged && LacksNodeInfo(found)));
    node.ports.resize(found.ports.size());
    for (size_t number = 1; number < found.ports.size(); ++number) {
      const Port& port = found.ports[number];
      if (!port.peer) {
        node.ports[number].unread = IsCablingUnread(port);
        continue;
      }
      const int far = static_cast<int>(port.peer->node.value);
      node.ports[number] = {
          .node = far,
          .port = port.peer->port.value,
          .internal = far != i && !chassis[i].empty() && chassis[i] == chassis[far]};
    }
  }
  AdoptPlannedDomains(planned, names, nodes);
  FinishGraph(nodes);
  return nodes;
}

// `adapters` holds their names in order, or nothing.
void SplitHost(Plan& plan, PlanNodeId id, const std::vector<std::string>& adapters) {
  const PlanNode host = plan.node(id);
  bool first = true;
  for (size_t number = 1; number < host.ports.size(); ++number) {
    if (!host.ports[number].cable) continue;
    PlanNode adapter{.name = adapters.empty() ? host.name : adapters[number - 1],
                     .system = host.system,
                     .type = NodeType::kCa,
                     .any_port = true,
                     .ports = {PlanPort(), {.cable = host.ports[number].cable}}};
    if (adapters.empty()) adapter.ports[1].label = absl::StrCat(number);
    const PlanEnd end{std::exchange(first, false) ? id : PlanNodeId(plan.nodes.size()), PortNum(1)};
    if (end.node != id) plan.nodes.emplace_back();
    plan.node(end.node) = std::move(adapter);
    PlanCable& cable = plan.cables[*host.ports[number].cable];
    (cable.a == PlanEnd{id, PortNum(number)} ? cable.a : cable.b) = end;
  }
}

}  // namespace

CableGraphs CableGraphsOf(const Plan& plan, const Fabric& fabric) {
  CableGraphs graphs;
  graphs[kPlanned] = GraphOfPlan(plan);
  graphs[kFound] = GraphOfFabric(fabric, graphs[kPlanned]);
  return graphs;
}

bool RolesAgree(const GraphNode& planned, const GraphNode& found) {
  return found.role != Role::kSharp &&
         (planned.role == Role::kUnknown || planned.role == found.role);
}

bool NamesAgree(const GraphNode& planned, const GraphNode& found) {
  if (planned.name.empty() || found.name.empty()) return false;
  if (planned.name == found.name) return true;
  return planned.system == found.system &&
         (planned.name == planned.system || found.name == found.system);
}

bool NamesConflict(const GraphNode& planned, const GraphNode& found) {
  if (planned.name.empty() || found.name.empty() || NamesAgree(planned, found)) return false;
  // A chassis need not call its chips what its definition does.
  if (found.is_switch() && planned.system == found.system) return false;
  return !found.repeated_name || (found.planned_system && planned.system != found.system);
}

std::optional<Plan> WithAnAdapterForEachPort(const Plan& plan, const Fabric& fabric,
                                             const CableGraphs& graphs) {
  absl::flat_hash_map<absl::string_view, std::vector<int>> by_system;
  for (int i = 0; i < std::ssize(graphs[kFound]); ++i) {
    if (graphs[kFound][i].planned_system) by_system[graphs[kFound][i].system].push_back(i);
  }
  const auto is_one_port_adapter = [&](int i) {
    const GraphNode& found = graphs[kFound][i];
    return found.is_host() && found.ports.size() == 2 && found.name != found.system;
  };
  std::optional<Plan> split;
  for (size_t i = 0; i < plan.nodes.size(); ++i) {
    const GraphNode& host = graphs[kPlanned][i];
    const auto found = by_system.find(host.name);
    const bool by_number = plan.nodes[i].ports_are_adapters && !host.any_port;
    if (host.is_switch() || (host.ports.size() <= 2 && !by_number) ||
        plan.nodes[i].guid != Guid() || found == by_system.end() ||
        !std::ranges::all_of(found->second, is_one_port_adapter)) {
      continue;
    }
    std::vector<std::string> adapters;
    const auto is_mlx5 = [&](int node) {
      return absl::StrContains(graphs[kFound][node].name, " mlx5_");
    };
    if (by_number && std::ranges::all_of(found->second, is_mlx5)) {
      for (size_t port = 1; port < host.ports.size(); ++port) {
        adapters.push_back(absl::StrCat(plan.nodes[i].name, " mlx5_", port - 1));
      }
    } else if (host.ports.size() <= 2) {
      continue;
    } else if (host.cables + 1 == std::ssize(host.ports) &&
               host.cables == std::ssize(found->second)) {
      for (const int node : found->second) adapters.push_back(NodeName(fabric, NodeId(node)));
      std::ranges::sort(adapters, {}, [](const std::string& name) {
        return std::pair<size_t, absl::string_view>(name.size(), name);
      });
    }
    if (!split) split = plan;
    SplitHost(*split, PlanNodeId(i), adapters);
  }
  return split;
}

}  // namespace ibaudit::cabling
