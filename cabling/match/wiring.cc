#include "cabling/match/wiring.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "cabling/node_identity.h"
#include "cabling/node_names.h"
#include "fabric/gaps.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

using Role = WiredNode::Role;
using NameSet = absl::flat_hash_set<absl::string_view>;

Role RoleOf(NodeType type) { return type == NodeType::kSwitch ? Role::kSwitch : Role::kHost; }

// Takes SHARP nodes out of the graph, and counts what is left.
void FinishWiring(std::vector<WiredNode>& nodes) {
  absl::flat_hash_map<absl::string_view, int> uses(nodes.size());
  for (const WiredNode& node : nodes) ++uses[node.name];
  for (WiredNode& node : nodes) {
    node.repeated_name = uses[node.name] > 1;
    for (FarEnd& far : node.ports) {
      if (far.cabled() && (node.role == Role::kSharp || nodes[far.node].role == Role::kSharp)) {
        far = {};
      }
      node.cables += far.cabled() ? 1 : 0;
    }
  }
}

std::vector<WiredNode> WirePlan(const Plan& plan) {
  std::vector<WiredNode> nodes(plan.nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const PlanNode& planned = plan.nodes[i];
    WiredNode& node = nodes[i];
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
  FinishWiring(nodes);
  return nodes;
}

// Returns whether the plan knows the name or its system.
bool TakeName(WiredNode& node, const std::string& name, NodeType type, const NameSet& names,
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
  if (IsFactoryName(name)) node.name = node.system = "";
  return false;
}

void NameFoundNode(WiredNode& node, const Node& found, const NameSet& names,
                   const NameSet& systems) {
  if (TakeName(node, NodeName(found), found.type, names, systems) || found.label.empty()) return;
  // The plan may go by descriptions where a node-name-map has other names.
  WiredNode described = node;
  const std::string description = NodeName({.guid = found.guid, .description = found.description});
  if (TakeName(described, description, found.type, names, systems)) node = described;
}

// "node7" for "node7.ib.example.org" and for "node7". Empty for what is no host name.
absl::string_view WithoutDomain(const WiredNode& node) {
  const absl::string_view stem = absl::string_view(node.system).substr(0, node.system.find('.'));
  const bool is_host_name = !node.is_switch() && !absl::StrContains(stem, ' ') &&
                            !std::ranges::all_of(stem, absl::ascii_isdigit);
  return is_host_name ? stem : "";
}

// Each host's system by its name without a domain. Empty where several share that name.
absl::flat_hash_map<std::string, std::string> HostsByShortName(
    const std::vector<WiredNode>& nodes) {
  absl::flat_hash_map<std::string, std::string> systems;
  for (const WiredNode& node : nodes) {
    const absl::string_view stem = WithoutDomain(node);
    if (stem.empty()) continue;
    std::string& system = systems.try_emplace(stem, node.system).first->second;
    if (system != node.system) system.clear();
  }
  return systems;
}

// Gives the plan's spelling to each host whose name differs from it only in the domain.
void AdoptPlannedDomains(const std::vector<WiredNode>& planned, const NameSet& names,
                         std::vector<WiredNode>& found) {
  const auto is_unplanned = [&](const WiredNode& node) {
    return node.is_host() && !node.planned_system && !names.contains(node.name);
  };
  if (std::ranges::none_of(found, is_unplanned)) return;
  const auto in_plan = HostsByShortName(planned);
  const auto in_fabric = HostsByShortName(found);
  for (WiredNode& node : found) {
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

std::vector<WiredNode> WireFabric(const Fabric& fabric, const std::vector<WiredNode>& planned) {
  NameSet names(planned.size());
  NameSet systems(planned.size());
  for (const WiredNode& node : planned) {
    names.insert(node.name);
    systems.insert(node.system);
  }
  std::vector<std::string> chassis(fabric.nodes().size());
  std::ranges::transform(fabric.nodes(), chassis.begin(), ChassisKey);
  const bool damaged = HasUnreadRemark(fabric);
  std::vector<WiredNode> nodes(fabric.nodes().size());
  for (int i = 0; i < std::ssize(nodes); ++i) {
    const Node& found = fabric.nodes()[i];
    WiredNode& node = nodes[i];
    node.role = IsSharpNode(found) ? Role::kSharp : RoleOf(found.type);
    NameFoundNode(node, found, names, systems);
    node.may_have_more_ports = damaged && found.is_switch() && LacksNodeInfo(found);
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
  FinishWiring(nodes);
  return nodes;
}

}  // namespace

Wiring WiringOf(const Plan& plan, const Fabric& fabric) {
  Wiring wiring;
  wiring[kPlanned] = WirePlan(plan);
  wiring[kFound] = WireFabric(fabric, wiring[kPlanned]);
  return wiring;
}

bool RolesAgree(const WiredNode& planned, const WiredNode& found) {
  return found.role != Role::kSharp &&
         (planned.role == Role::kUnknown || planned.role == found.role);
}

bool NamesAgree(const WiredNode& planned, const WiredNode& found) {
  if (planned.name.empty() || found.name.empty()) return false;
  if (planned.name == found.name) return true;
  return planned.system == found.system &&
         (planned.name == planned.system || found.name == found.system);
}

bool NamesConflict(const WiredNode& planned, const WiredNode& found) {
  if (planned.name.empty() || found.name.empty() || NamesAgree(planned, found)) return false;
  // A chassis need not call its chips what its definition does.
  if (found.is_switch() && planned.system == found.system) return false;
  return !found.repeated_name || (found.planned_system && planned.system != found.system);
}

}  // namespace ibaudit::cabling
