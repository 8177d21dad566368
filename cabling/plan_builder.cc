#include "cabling/plan_builder.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cabling/node_identity.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

constexpr size_t kMaxPlanRemarks = 10;
constexpr size_t kMaxPlanConflicts = 100;

std::string LabelKey(absl::string_view system, absl::string_view label) {
  return absl::StrCat(NameKey(system), "\n", NameKey(label));
}

// Takes `again` unless it is unset. False if both are set and differ.
template <typename Field>
bool Agree(Field& known, Field again) {
  if (known == Field()) known = again;
  return again == Field() || known == again;
}

// A plan tells nodes apart by name, which a fabric need not.
std::vector<std::string> DistinctNames(const Fabric& fabric) {
  std::vector<std::string> names;
  absl::flat_hash_map<std::string, int> uses;
  for (const Node& node : fabric.nodes()) {
    std::string name = NodeName(node).substr(0, kMaxPlanNameBytes - 30);
    if (IsUnchosenName(name)) name = FormatGuid(node.guid);
    ++uses[NameKey(name)];
    names.push_back(std::move(name));
  }
  absl::flat_hash_map<Guid, int> twins;
  for (size_t i = 0; i < names.size(); ++i) {
    if (uses[NameKey(names[i])] == 1) continue;
    const Guid guid = fabric.nodes()[i].guid;
    if (!ParseGuidText(names[i])) absl::StrAppend(&names[i], " ", FormatGuid(guid));
    if (const int nth = ++twins[guid]; nth > 1) absl::StrAppend(&names[i], " #", nth);
  }
  return names;
}

}  // namespace

void PlanBuilder::At(absl::string_view file, int64_t line) {
  line_ = line;
  if (!plan_.files.empty() && file == file_name_) return;
  file_name_ = std::string(file);
  const auto [entry, added] = files_.try_emplace(file_name_, plan_.files.size());
  if (added) plan_.files.push_back(Printable(file));
  file_ = entry->second;
}

absl::Status PlanBuilder::Error(absl::string_view message) const {
  return absl::InvalidArgumentError(
      absl::StrCat(plan_.SourceOf({.file = file_, .line = line_}), ": ", Printable(message)));
}

void PlanBuilder::Remark(absl::string_view message) {
  if (plan_.remarks.size() < kMaxPlanRemarks) plan_.remarks.emplace_back(Error(message).message());
}

absl::StatusOr<PlanNodeId> PlanBuilder::AddNode(PlanNode node) {
  if (node.name.size() > kMaxPlanNameBytes) {
    return Error(absl::StrCat("a name is longer than the limit of ", kMaxPlanNameBytes, " bytes"));
  }
  node.name = Printable(WithoutManagementPrefix(absl::StripAsciiWhitespace(node.name)));
  if (node.guid == Guid()) node.guid = ParseGuidText(node.name).value_or(Guid());
  const auto [entry, added] = by_name_.try_emplace(NameKey(node.name), plan_.nodes.size());
  if (!added) {
    RETURN_IF_ERROR(Merge(plan_.node(entry->second), node));
    return entry->second;
  }
  if (plan_.nodes.size() == kMaxPlanNodes) {
    return Error(absl::StrCat("more nodes than the limit of ", FormatCount(kMaxPlanNodes)));
  }
  const NameParts parts =
      node.system.empty() ? SplitName(node.name, node.type) : NameParts{node.system, node.board};
  node.board = Printable(parts.board);
  node.system = Printable(parts.system);
  plan_.nodes.push_back(std::move(node));
  return entry->second;
}

absl::Status PlanBuilder::Merge(PlanNode& known, const PlanNode& again) const {
  known.ports_are_adapters |= again.ports_are_adapters;
  if (!Agree(known.guid, again.guid)) {
    return Error(absl::StrCat(known.name, " has the GUID ", FormatGuid(again.guid), " here and ",
                              FormatGuid(known.guid),
                              " earlier: give each node a name of its own"));
  }
  if (!Agree(known.type, again.type)) {
    return Error(absl::StrCat(known.name, " is planned as two kinds of node"));
  }
  return absl::OkStatus();
}

absl::Status PlanBuilder::MakeRoomFor(PlanEnd end) {
  std::vector<PlanPort>& ports = plan_.node(end.node).ports;
  if (end.port.value < ports.size()) return absl::OkStatus();
  if (end.port.value > kMaxPorts) {
    return Error(absl::StrCat(plan_.node(end.node).name, " has more than ", kMaxPorts, " ports"));
  }
  port_count_ += end.port.value + 1 - ports.size();
  if (port_count_ > kMaxPlanPorts) {
    return Error(absl::StrCat("more ports than the limit of ", FormatCount(kMaxPlanPorts)));
  }
  ports.resize(end.port.value + 1);
  return absl::OkStatus();
}

// The port that already leads to `far`, else a new one.
PlanEnd PlanBuilder::ResolveAnyPort(PlanEnd end, PlanEnd far) {
  if (end.port != kAnyPort) return end;
  PlanNode& adapter = plan_.node(end.node);
  for (end.port = PortNum(1); end.port.value < adapter.ports.size(); ++end.port.value) {
    const std::optional<uint32_t> cable = plan_.port(end).cable;
    if (!cable) continue;
    const PlanEnd other = plan_.cables[*cable].Opposite(end);
    if (other.node == far.node && (far.port == kAnyPort || far.port == other.port)) return end;
  }
  adapter.any_port = true;
  return end;
}

absl::Status PlanBuilder::MergeRate(PlanCable& cable, PlannedRate rate) const {
  if (Agree(cable.rate.width, rate.width) && Agree(cable.rate.speed, rate.speed) &&
      Agree(cable.rate.gbps, rate.gbps)) {
    return absl::OkStatus();
  }
  return Error(absl::StrCat("the cable at ", plan_.EndName(cable.a),
                            " has another width or speed at ", plan_.SourceOf(cable)));
}

absl::Status PlanBuilder::Connect(PlanEnd a, PlanEnd b, PlannedRate rate, bool internal) {
  a = ResolveAnyPort(a, b);
  b = ResolveAnyPort(b, a);
  if (a == b) return Error(absl::StrCat(plan_.EndName(a), " is cabled to itself"));
  RETURN_IF_ERROR(MakeRoomFor(a));
  RETURN_IF_ERROR(MakeRoomFor(b));
  const std::optional<uint32_t> at_a = plan_.port(a).cable;
  const std::optional<uint32_t> at_b = plan_.port(b).cable;
  if (at_a && at_a == at_b) return MergeRate(plan_.cables[*at_a], rate);
  if (at_a) NoteConflict(a, b);
  if (at_b) NoteConflict(b, a);
  if (at_a || at_b) return absl::OkStatus();
  plan_.port(a).cable = plan_.port(b).cable = plan_.cables.size();
  plan_.cables.push_back({a, b, rate, internal, file_, line_});
  return absl::OkStatus();
}

void PlanBuilder::NoteConflict(PlanEnd near, PlanEnd far) {
  plan_.port(far).unknown = true;
  const uint32_t known = *plan_.port(near).cable;
  if (!disputed_cables_.insert(known).second || plan_.conflicts.size() == kMaxPlanConflicts) return;
  const PlanCable& cable = plan_.cables[known];
  plan_.conflicts.emplace_back(
      Error(absl::StrCat(plan_.EndName(near), " is cabled to ", plan_.EndName(far),
                         " here, but to ", plan_.EndName(cable.Opposite(near)), " at ",
                         plan_.SourceOf(cable)))
          .message());
}

Plan PlanBuilder::Finish() && {
  std::vector<PlanCable> kept;
  for (uint32_t i = 0; i < plan_.cables.size(); ++i) {
    const bool disputed = disputed_cables_.contains(i);
    for (const PlanEnd end : {plan_.cables[i].a, plan_.cables[i].b}) {
      plan_.port(end).unknown = disputed;
      plan_.port(end).cable = disputed ? std::nullopt : std::optional<uint32_t>(kept.size());
    }
    if (!disputed) kept.push_back(plan_.cables[i]);
  }
  plan_.cables = std::move(kept);
  return std::move(plan_);
}

absl::Status PlanBuilder::Label(PlanEnd end, absl::string_view label) {
  RETURN_IF_ERROR(MakeRoomFor(end));
  if (!plan_.port(end).label.empty()) return absl::OkStatus();
  plan_.port(end).label = Printable(label);
  by_label_.emplace(LabelKey(plan_.node(end.node).system, plan_.port(end).label), end);
  return absl::OkStatus();
}

absl::StatusOr<PlanEnd> PlanBuilder::AddLabelledPort(PlanNodeId node, absl::string_view label) {
  // They fill the numbers from the top down, out of the way of ports that have numbers.
  for (PlanEnd end{node, PortNum(kMaxPorts)}; end.port != kAnyPort; --end.port.value) {
    RETURN_IF_ERROR(MakeRoomFor(end));
    PlanPort& port = plan_.port(end);
    if (!port.number_unknown && !port.cable && !port.unknown && port.label.empty()) {
      port = {.label = std::string(label), .number_unknown = true};
    }
    if (port.number_unknown && port.label == label) return end;
  }
  return Error(absl::StrCat(plan_.node(node).name, " has more than ", kMaxPorts, " ports"));
}

std::optional<PlanEnd> PlanBuilder::FindLabel(absl::string_view system,
                                              absl::string_view label) const {
  if (by_label_.empty()) return {};
  const auto found = by_label_.find(LabelKey(Printable(system), Printable(label)));
  if (found == by_label_.end()) return {};
  return found->second;
}

absl::Status PlanBuilder::AddFabric(const Fabric& fabric) {
  std::vector<std::string> names = DistinctNames(fabric);
  std::vector<PlanNodeId> ids(names.size());
  std::vector<std::string> chassis(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const Node& node = fabric.nodes()[i];
    if (IsSharpNode(node)) continue;
    chassis[i] = ChassisKey(node);
    const bool has_guids = !HasCountedGuids(node);
    ASSIGN_OR_RETURN(ids[i], AddNode({.name = std::move(names[i]),
                                      .type = node.type,
                                      .guid = has_guids ? node.guid : Guid(),
                                      .borrows_port_guid = BorrowsPortGuid(node)}));
    for (int number = 1; number <= node.port_count(); ++number) {
      const PortRef near{NodeId(i), PortNum(number)};
      const PlanEnd end{ids[i], near.port};
      if (fabric.port(near).peer_unread != Unread::kNo) {
        RETURN_IF_ERROR(MakeRoomFor(end));
        plan_.port(end).unknown = true;
      }
      const std::optional<PortRef> far = fabric.port(near).peer;
      if (far && has_guids && !node.is_switch()) {
        RETURN_IF_ERROR(MakeRoomFor(end));
        plan_.port(end).guid = fabric.port(near).guid;
      }
      if (!far || *far >= near || IsSharpNode(fabric.node(far->node))) continue;
      const bool internal =
          far->node != near.node && !chassis[i].empty() && chassis[i] == chassis[far->node.value];
      RETURN_IF_ERROR(
          Connect(end, {ids[far->node.value], far->port}, RateOfCable(fabric, near), internal));
    }
  }
  return absl::OkStatus();
}

PlannedRate RateOfCable(const Fabric& fabric, PortRef end) {
  PlannedRate rate;
  for (const PortRef ref : {end, *fabric.port(end).peer}) {
    const Port& port = fabric.port(ref);
    if (port.info_unread != Unread::kNo) continue;
    if (LaneCount(port.width) > LaneCount(rate.width)) rate.width = port.width;
    rate.speed = std::max(rate.speed, port.speed);
  }
  return rate;
}

}  // namespace ibaudit::cabling
