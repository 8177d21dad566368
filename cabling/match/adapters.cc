#include "cabling/match/adapters.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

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

std::optional<Plan> WithAnAdapterForEachPort(const Plan& plan, const Fabric& fabric,
                                             const Wiring& wiring) {
  absl::flat_hash_map<absl::string_view, std::vector<int>> by_system;
  for (int i = 0; i < std::ssize(wiring[kFound]); ++i) {
    if (wiring[kFound][i].planned_system) by_system[wiring[kFound][i].system].push_back(i);
  }
  const auto is_one_port_adapter = [&](int i) {
    const WiredNode& found = wiring[kFound][i];
    return found.is_host() && found.ports.size() == 2 && found.name != found.system;
  };
  std::optional<Plan> split;
  for (size_t i = 0; i < plan.nodes.size(); ++i) {
    const WiredNode& host = wiring[kPlanned][i];
    const auto found = by_system.find(host.name);
    if (host.is_switch() || host.ports.size() <= 2 || plan.nodes[i].guid != Guid() ||
        found == by_system.end() || !std::ranges::all_of(found->second, is_one_port_adapter)) {
      continue;
    }
    std::vector<std::string> adapters;
    if (host.cables + 1 == std::ssize(host.ports) && host.cables == std::ssize(found->second)) {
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
