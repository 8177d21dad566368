// Gives numbers to the ports that a plan names only by label, such as 1/17/1. How labels map to
// numbers depends on the model and on how its cages are split, so only the fabric's own labels
// count.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "cabling/match/cable_graph.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

// Port 0 stands for a label that has several numbers.
using NumbersByLabel = absl::flat_hash_map<absl::string_view, int>;

void AddLabelsOf(const Node& node, NumbersByLabel& numbers) {
  for (int port = 1; port < std::ssize(node.port_labels); ++port) {
    if (node.port_labels[port].empty()) continue;
    int& known = numbers.try_emplace(node.port_labels[port], port).first->second;
    if (known != port) known = 0;
  }
}

class LabelNumberer {
 public:
  LabelNumberer(const Plan& plan, const Fabric& fabric)
      : plan_(plan), fabric_(fabric), graphs_(CableGraphsOf(plan, fabric)) {
    for (const NodeId id : fabric.switches()) {
      const Node& node = fabric.node(id);
      AddLabelsOf(node, anywhere_);
      most_ports_ = std::max(most_ports_, node.port_count());
      const GraphNode& vertex = graphs_[kFound][id.value];
      if (!vertex.repeated_name && !vertex.name.empty()) by_name_[vertex.name] = id;
    }
    for (const auto& [label, number] : anywhere_) depths_.insert(std::ranges::count(label, '/'));
  }

  absl::StatusOr<Plan> Run() && {
    for (PlanNodeId id; id.value < plan_.nodes.size(); ++id.value) {
      if (std::ranges::any_of(plan_.node(id).ports, &PlanPort::number_unknown)) {
        RETURN_IF_ERROR(Renumber(id));
      }
    }
    return std::move(plan_);
  }

 private:
  const Node* FindSwitch(PlanNodeId id) const {
    if (const std::optional<NodeId> found = fabric_.FindNode(plan_.node(id).guid)) {
      return &fabric_.node(*found);
    }
    const auto named = by_name_.find(graphs_[kPlanned][id.value].name);
    return named == by_name_.end() ? nullptr : &fabric_.node(named->second);
  }

  absl::Status Renumber(PlanNodeId id) {
    const Node* found = FindSwitch(id);
    NumbersByLabel own;
    if (found != nullptr) AddLabelsOf(*found, own);
    std::vector<PlanPort> ports = std::exchange(plan_.node(id).ports, {});
    std::vector<PlanPort>& renumbered = plan_.node(id).ports;
    std::vector<std::pair<PlanEnd*, int>> moves;
    int spare = most_ports_;
    // Labels stand from the top down in the order of the plan, whose first bad line is to be named.
    for (int old = static_cast<int>(ports.size()) - 1; old > 0; --old) {
      PlanPort& port = ports[old];
      if (!port.cable && !port.unknown) continue;
      const auto refuse = [&](absl::string_view why) {
        const std::string source =
            port.cable ? plan_.SourceOf(plan_.cables[*port.cable]) : "the plan";
        return absl::InvalidArgumentError(
            absl::StrCat(source, ": ", DevicePort(plan_.node(id).name, port.label), " ", why));
      };
      int number = old;
      if (port.number_unknown) {
        if (!depths_.contains(std::ranges::count(port.label, '/')) ||
            (found != nullptr && own.empty())) {
          return refuse(
              "is a label, and the input gives no labels of that form: read the fabric from "
              "ibdiagnet2.ibnetdiscover, or write the number that ibnetdiscover shows");
        }
        number = NumberOf(port.label, found, own);
        port.number_unknown = number == 0;
        if (number == 0) number = ++spare;
      }
      if (number > kMaxPorts) return refuse("is one port more than a switch can have");
      renumbered.resize(std::max<size_t>(renumbered.size(), number + 1));
      if (renumbered[number].cable) return refuse("is in the plan by its label and by its number");
      if (port.cable) {
        PlanCable& cable = plan_.cables[*port.cable];
        moves.emplace_back(cable.a == PlanEnd{id, PortNum(old)} ? &cable.a : &cable.b, number);
      }
      renumbered[number] = std::move(port);
    }
    for (const auto& [end, number] : moves) end->port = PortNum(number);
    return absl::OkStatus();
  }

  // Only cabled ports have labels in a file, so a label that a switch lacks is of an empty port.
  // The other switches may know its number. Zero if nothing does.
  int NumberOf(absl::string_view label, const Node* found, const NumbersByLabel& own) const {
    if (const auto known = own.find(label); known != own.end()) return known->second;
    const auto known = anywhere_.find(label);
    if (known == anywhere_.end()) return 0;
    const PortNum port(known->second);
    return found == nullptr || (found->has_port(port) && !found->port(port).peer) ? port.value : 0;
  }

  Plan plan_;
  const Fabric& fabric_;
  CableGraphs graphs_;
  absl::flat_hash_map<absl::string_view, NodeId> by_name_;
  NumbersByLabel anywhere_;
  absl::flat_hash_set<ptrdiff_t> depths_;  // how many slashes the fabric's labels have
  int most_ports_ = 0;
};

}  // namespace

absl::StatusOr<std::optional<Plan>> WithLabelsNumbered(const Plan& plan, const Fabric& fabric) {
  const auto has_labels = [](const PlanNode& node) {
    return std::ranges::any_of(node.ports, &PlanPort::number_unknown);
  };
  if (std::ranges::none_of(plan.nodes, has_labels)) return std::nullopt;
  ASSIGN_OR_RETURN(Plan numbered, LabelNumberer(plan, fabric).Run());
  return std::optional(std::move(numbered));
}

}  // namespace ibaudit::cabling
