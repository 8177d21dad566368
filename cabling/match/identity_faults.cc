#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "cabling/match/comparison.h"
#include "cabling/node_identity.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

// How the names of the paired hosts, or of the paired switches, compare with the plan's.
struct NameCensus {
  int paired = 0;
  int recognised = 0;  // by GUID or name
  int conflicting = 0;

  // The fabric follows another naming scheme, so a different name says nothing.
  bool names_differ_as_a_rule() const { return conflicting > 1 && 2 * conflicting > paired; }
};

enum class GuidVerdict : uint8_t { kSame, kOther, kUnknown };

// Goes only by GUIDs that both sources gave, and compares like with like.
GuidVerdict CompareGuids(const PlanNode& wanted, const Node& node) {
  if (wanted.guid == Guid() || HasCountedGuids(node)) return GuidVerdict::kUnknown;
  if (node.guid == wanted.guid || std::ranges::count(node.ports, wanted.guid, &Port::guid) > 0) {
    return GuidVerdict::kSame;
  }
  bool comparable = !wanted.borrows_port_guid && !BorrowsPortGuid(node);
  for (size_t port = 1; port < std::min(wanted.ports.size(), node.ports.size()); ++port) {
    if (wanted.ports[port].guid == Guid() || node.ports[port].guid == Guid()) continue;
    if (wanted.ports[port].guid == node.ports[port].guid) return GuidVerdict::kSame;
    comparable = true;
  }
  return comparable ? GuidVerdict::kOther : GuidVerdict::kUnknown;
}

bool HasOtherName(const Comparison& comparison, int planned) {
  return comparison.pairing().by[planned] == PairedBy::kPosition &&
         NamesConflict(comparison.nodes(kPlanned)[planned],
                       comparison.nodes(kFound)[comparison.partner(kPlanned, planned)]);
}

// Indexed by whether they are switches.
std::array<NameCensus, 2> TakeNameCensus(const Comparison& comparison) {
  std::array<NameCensus, 2> census;
  for (int planned = 0; planned < comparison.size(kPlanned); ++planned) {
    const int found = comparison.partner(kPlanned, planned);
    if (found == kNoNode) continue;
    NameCensus& count = census[comparison.IsSwitch(kFound, found) ? 1 : 0];
    ++count.paired;
    count.recognised += comparison.pairing().by[planned] != PairedBy::kPosition ? 1 : 0;
    count.conflicting += HasOtherName(comparison, planned) ? 1 : 0;
  }
  return census;
}

std::string SampleOfNames(const Comparison& comparison, Side side) {
  std::vector<std::string> names;
  for (int node = 0; node < comparison.size(side) && names.size() < 3; ++node) {
    if (comparison.nodes(side)[node].name.empty()) continue;
    names.push_back(side == kFound ? comparison.OwnName(node) : comparison.NameOf(side, node));
  }
  return absl::StrCat(CountOf(comparison.size(side), "node"), names.empty() ? "" : ", such as ",
                      Hostlist(names));
}

CablingFault AboutNodes(const Comparison& comparison, const std::vector<int>& planned_nodes) {
  CablingFault fault{.level = "node"};
  for (const int planned : planned_nodes) {
    fault.names.push_back(comparison.plan().nodes[planned].name);
    fault.finding.places.push_back(comparison.PlaceOf(comparison.partner(kPlanned, planned)));
  }
  return fault;
}

CablingFault SwappedNodes(const Comparison& comparison, int a, int b) {
  CablingFault fault = AboutNodes(comparison, {a, b});
  const bool by_guid = comparison.plan().nodes[a].guid != Guid();
  fault.fix = by_guid ? "put each back in its place, or exchange their GUIDs in the plan"
                      : "exchange their names, or put each back in its place";
  std::string message = absl::StrCat(fault.names[0], " and ", fault.names[1],
                                     " have changed places: each has the cables of the other");
  return WithFinding(audit::kinds::kSwappedNodes, audit::Severity::kError, std::move(message),
                     std::move(fault));
}

CablingFault ReplacedNode(const Comparison& comparison, int planned, GuidVerdict guids) {
  const PlanNode& wanted = comparison.plan().nodes[planned];
  const int found = comparison.partner(kPlanned, planned);
  const Node& node = comparison.fabric().node(NodeId(found));
  CablingFault fault = AboutNodes(comparison, {planned});
  const GraphNode& vertex = comparison.nodes(kPlanned)[planned];
  for (int port = 1; port < std::ssize(vertex.ports) && !node.is_switch(); ++port) {
    if (vertex.ports[port].cabled()) {
      fault.planned.push_back(comparison.CableAt(kPlanned, planned, port));
    }
  }
  if (guids == GuidVerdict::kUnknown) {
    fault.fix = "correct the node's name or the plan, or cable the planned node there";
    return WithFinding(audit::kinds::kReplacedNode, audit::Severity::kWarning,
                       absl::StrCat(wanted.name, " was replaced or renamed: ",
                                    comparison.OwnName(found), " is in its place"),
                       std::move(fault));
  }
  fault.fix = "if that was meant, put the new GUID in the plan";
  return WithFinding(
      audit::kinds::kReplacedNode, audit::Severity::kWarning,
      absl::StrCat(wanted.name, " was replaced"), std::move(fault),
      {{"was", FormatGuid(wanted.guid)},
       {"is now", absl::StrCat(FormatGuid(node.guid), " \"", NodeName(node), "\"")}});
}

}  // namespace

std::optional<CablingFault> WholePlanFault(const Comparison& comparison, bool anchored) {
  const auto [hosts, switches] = TakeNameCensus(comparison);
  const int paired = hosts.paired + switches.paired;
  const bool few = 10 * paired < std::min(comparison.size(kPlanned), comparison.size(kFound));
  // A cluster of the same design, with a name or two in common.
  const bool twin = !anchored && 2 * (hosts.conflicting + switches.conflicting) > paired &&
                    10 * hosts.recognised <= hosts.paired &&
                    10 * switches.recognised <= switches.paired;
  if (paired > 0 && !few && !twin) return {};

  const std::vector<GraphNode>& found = comparison.nodes(kFound);
  const auto unnamed = [](const GraphNode& node) {
    return node.name.empty() || node.repeated_name;
  };
  const auto unread = [](const GraphNode& node) {
    return node.may_have_more_ports || std::ranges::any_of(node.ports, &FarEnd::unread);
  };
  const bool no_names = !anchored && 2 * std::ranges::count_if(found, unnamed) > std::ssize(found);
  const bool cut_short = paired == 0 && 2 * std::ssize(found) < comparison.size(kPlanned) &&
                         std::ranges::any_of(found, unread);
  std::vector<audit::Detail> details = {{"plan", SampleOfNames(comparison, kPlanned)},
                                        {"fabric", SampleOfNames(comparison, kFound)}};
  if (no_names || cut_short) {
    return WithFinding(
        audit::kinds::kAmbiguousMatch, audit::Severity::kWarning,
        no_names ? "the fabric has no names or GUIDs by which to pair it with the plan"
                 : "too little of the fabric could be read to pair it with the plan",
        {.finding = {.undecided = true}, .fix = "name one node with --anchor NAME:PORT=GUID"},
        std::move(details));
  }
  return WithFinding(audit::kinds::kForeignPlan, audit::Severity::kError,
                     absl::StrCat("the plan is for another fabric: ", paired == 0 ? "" : "next to ",
                                  "nothing in it belongs to this one"),
                     {.fix = anchored ? "check the plan and the anchor"
                                      : "give this fabric's plan or, if only the names differ, "
                                        "--anchor NAME:PORT=GUID"},
                     std::move(details));
}

std::vector<bool> AddIdentityFaults(const Comparison& comparison, MatchResult& result) {
  const std::array<NameCensus, 2> census = TakeNameCensus(comparison);
  const Pairing& pairing = comparison.pairing();
  std::vector<bool> replaced(comparison.size(kPlanned));
  for (int planned = 0; planned < comparison.size(kPlanned); ++planned) {
    const int found = comparison.partner(kPlanned, planned);
    if (found == kNoNode) continue;
    const GuidVerdict guids =
        CompareGuids(comparison.plan().nodes[planned], comparison.fabric().node(NodeId(found)));
    if (guids == GuidVerdict::kSame) continue;
    const bool is_switch = comparison.IsSwitch(kFound, found);
    const int other = pairing.identity[found];
    if (is_switch && other != kNoNode && other != planned && pairing.paired(kPlanned, other) &&
        pairing.by[planned] == PairedBy::kPosition && pairing.by[other] == PairedBy::kPosition &&
        pairing.identity[comparison.partner(kPlanned, other)] == planned) {
      if (planned < other) result.faults.push_back(SwappedNodes(comparison, planned, other));
    } else if (guids == GuidVerdict::kOther) {
      result.faults.push_back(ReplacedNode(comparison, planned, guids));
    } else if (!HasOtherName(comparison, planned)) {
      continue;
    } else if (census[is_switch ? 1 : 0].names_differ_as_a_rule()) {
      ++result.summary.differently_named;
    } else {
      result.faults.push_back(ReplacedNode(comparison, planned, guids));
      replaced[planned] = true;
    }
  }
  return replaced;
}

}  // namespace ibaudit::cabling
