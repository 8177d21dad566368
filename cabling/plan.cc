#include "cabling/plan.h"

#include "absl/strings/str_cat.h"

namespace ibaudit::cabling {
namespace {

bool HasPanelLabel(const PlanNode& node, PortNum port) {
  return port.value < node.ports.size() && !node.ports[port.value].label.empty();
}

}  // namespace

std::string Plan::SourceOf(const PlanCable& cable) const {
  return cable.line == 0 ? files[cable.file] : absl::StrCat(files[cable.file], ":", cable.line);
}

const std::string& Plan::DeviceOf(PlanEnd end) const {
  const PlanNode& owner = node(end.node);
  const bool is_adapter = owner.type == NodeType::kCa;
  return HasPanelLabel(owner, end.port) && !is_adapter ? owner.system : owner.name;
}

std::string Plan::PanelPortOf(PlanEnd end) const {
  if (HasPanelLabel(node(end.node), end.port)) return port(end).label;
  return node(end.node).any_port ? "" : absl::StrCat(end.port.value);
}

std::string Plan::EndName(PlanEnd end) const { return DevicePort(DeviceOf(end), PanelPortOf(end)); }

std::string DevicePort(const std::string& device, const std::string& port) {
  return port.empty() ? device : absl::StrCat(device, " port ", port);
}

}  // namespace ibaudit::cabling
