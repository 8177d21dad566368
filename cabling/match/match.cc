#include "cabling/match/match.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "cabling/match/cable_graph.h"
#include "cabling/match/comparison.h"
#include "cabling/node_identity.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

void CountPlanned(const Comparison& comparison, MatchSummary& summary) {
  int cable_ends = 0;
  for (int node = 0; node < comparison.size(kPlanned); ++node) {
    summary.planned_nodes += comparison.presence(kPlanned, node) == Presence::kIgnored ? 0 : 1;
    cable_ends += comparison.nodes(kPlanned)[node].cables;
  }
  summary.planned_cables = cable_ends / 2;
}

void CountPairs(const Comparison& comparison, MatchSummary& summary) {
  const std::array by = {&summary.paired_by_anchor, &summary.paired_by_guid,
                         &summary.paired_by_name, &summary.paired_by_position};
  for (int node = 0; node < comparison.size(kPlanned); ++node) {
    const Presence presence = comparison.presence(kPlanned, node);
    if (presence == Presence::kPaired) ++*by[static_cast<int>(comparison.pairing().by[node])];
    if (presence == Presence::kHidden || presence == Presence::kTied) ++summary.unknown_nodes;
  }
}

std::vector<PlanLabels> LabelsOf(const Comparison& comparison, const std::vector<bool>& replaced) {
  absl::flat_hash_map<absl::string_view, int> system_sizes;
  for (const GraphNode& node : comparison.nodes(kFound)) ++system_sizes[node.system];
  std::vector<PlanLabels> labels(comparison.size(kFound));
  for (int found = 0; found < comparison.size(kFound); ++found) {
    const int planned = comparison.partner(kFound, found);
    if (planned == kNoNode || replaced[planned]) continue;
    const PlanNode& node = comparison.plan().nodes[planned];
    const std::string& name = comparison.nodes(kPlanned)[planned].name;
    const GraphNode& vertex = comparison.nodes(kFound)[found];
    // A host's name alone would not tell its adapters apart.
    const bool one_of_several = name == vertex.system && system_sizes[vertex.system] > 1;
    if (!name.empty() && !one_of_several) labels[found].node = node.name;
    if (node.any_port) continue;
    for (size_t port = 1; port < std::min(node.ports.size(), vertex.ports.size()); ++port) {
      if (node.ports[port].label.empty()) continue;
      labels[found].ports.resize(port + 1);
      labels[found].ports[port] = node.ports[port].label;
    }
  }
  return labels;
}

// By severity and kind, and then by message, so that a technician finds neighbours together.
void OrderFaults(std::vector<CablingFault>& faults) {
  std::ranges::stable_sort(faults, {}, [](const CablingFault& fault) {
    return std::tie(fault.finding.severity, fault.finding.kind, fault.finding.message);
  });
  absl::flat_hash_map<std::string, int> uses;
  for (CablingFault& fault : faults) {
    if (const int nth = ++uses[fault.finding.id]; nth > 1) {
      absl::StrAppend(&fault.finding.id, "-", nth);
    }
  }
}

absl::StatusOr<MatchResult> MatchGraphs(const Plan& plan, const Fabric& fabric, CableGraphs graphs,
                                        absl::Span<const Anchor> anchors) {
  ASSIGN_OR_RETURN(Pairing pairing, PairNodes(plan, fabric, graphs, anchors));
  const Comparison comparison(plan, fabric, std::move(graphs), std::move(pairing));
  MatchResult result;
  CountPlanned(comparison, result.summary);
  if (std::optional<CablingFault> fault = WholePlanFault(comparison, !anchors.empty())) {
    result.summary.unknown_nodes = result.summary.planned_nodes;
    result.summary.unknown_cables = result.summary.planned_cables;
    result.faults.push_back(*std::move(fault));
    result.labels.resize(fabric.nodes().size());
    return result;
  }
  CountPairs(comparison, result.summary);
  const std::vector<bool> replaced = AddIdentityFaults(comparison, result);
  for (const Side side : kBothSides) AddAbsenceFaults(comparison, side, result);
  AddCableFaults(comparison, replaced, result);
  AddUndecidedFaults(comparison, result);
  OrderFaults(result.faults);
  result.labels = LabelsOf(comparison, replaced);
  return result;
}

}  // namespace

absl::StatusOr<Anchor> ParseAnchor(absl::string_view text) {
  const size_t equals = text.rfind('=');
  const size_t colon = text.rfind(':', equals);
  const std::optional<Guid> guid =
      equals == absl::string_view::npos ? std::nullopt : ParseGuidText(text.substr(equals + 1));
  if (!guid || colon == absl::string_view::npos || colon == 0 || colon + 1 == equals) {
    return absl::InvalidArgumentError(
        absl::StrCat("--anchor ", Printable(text),
                     ": expected NAME:PORT=GUID, such as node1:1=0x0002c90300a1b2c1"));
  }
  return Anchor{.name = std::string(text.substr(0, colon)),
                .port = std::string(text.substr(colon + 1, equals - colon - 1)),
                .guid = *guid};
}

absl::StatusOr<MatchResult> MatchPlan(const Plan& given, const Fabric& fabric,
                                      absl::Span<const Anchor> anchors) {
  ASSIGN_OR_RETURN(const std::optional<Plan> numbered, WithLabelsNumbered(given, fabric));
  const Plan& plan = numbered ? *numbered : given;
  CableGraphs graphs = CableGraphsOf(plan, fabric);
  if (const auto split = WithAnAdapterForEachPort(plan, fabric, graphs)) {
    return MatchGraphs(*split, fabric, CableGraphsOf(*split, fabric), anchors);
  }
  return MatchGraphs(plan, fabric, std::move(graphs), anchors);
}

std::vector<audit::Finding> FindingsOf(const MatchResult& result) {
  std::vector<audit::Finding> findings;
  absl::flat_hash_map<absl::string_view, size_t> rank;
  for (const CablingFault& fault : result.faults) {
    rank.emplace(fault.finding.id, findings.size());
    findings.push_back(fault.finding);
  }
  audit::OrderFindings(findings);
  std::ranges::stable_sort(findings, {}, [&](const audit::Finding& finding) {
    const auto found = rank.find(finding.id);
    return std::pair(finding.severity, found == rank.end() ? rank.size() : found->second);
  });
  return findings;
}

Fabric WithPlanNames(const Fabric& fabric, const MatchResult& result) {
  FabricData data = fabric.data();
  for (size_t i = 0; i < data.nodes.size(); ++i) {
    const PlanLabels& labels = result.labels[i];
    if (!labels.node.empty()) data.nodes[i].label = labels.node;
    std::vector<std::string>& ports = data.nodes[i].port_labels;
    ports.resize(std::max(ports.size(), labels.ports.size()));
    for (size_t port = 0; port < labels.ports.size(); ++port) {
      if (ports[port].empty()) ports[port] = labels.ports[port];
    }
  }
  return Fabric(std::move(data));
}

}  // namespace ibaudit::cabling
