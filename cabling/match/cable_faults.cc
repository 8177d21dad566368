// The findings and fixes for cables that are swapped, misplaced, missing or extra.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "cabling/match/cable_diff.h"
#include "cabling/match/comparison.h"
#include "fabric/hostlist.h"

namespace ibaudit::cabling {
namespace {

using audit::Severity;

constexpr absl::string_view kCheckSlots =
    "check the chassis's definition, and the slots of its boards";

NamedCable NamesOf(const Comparison& comparison, const DifferingCable& cable) {
  return comparison.CableAt(cable.side, cable.ends[0].node, cable.ends[0].port);
}

CablingFault AboutCables(const Comparison& comparison, absl::Span<const MisplacedCable> cables) {
  CablingFault fault;
  for (const MisplacedCable& cable : cables) {
    fault.planned.push_back(NamesOf(comparison, cable.planned));
    fault.found.push_back(NamesOf(comparison, cable.found));
  }
  return fault;
}

bool IsOnAnotherLeaf(const MisplacedCable& cable) {
  const auto& [host, leaf] = cable.planned.ends;
  return host.is_host && !leaf.is_host && host.at.node == cable.found.ends[0].at.node &&
         leaf.at.node != cable.found.ends[1].at.node;
}

// The hosts that are on the planned leaf of `cable`, as they should be.
std::vector<audit::Detail> LeafMates(const Comparison& comparison, const MisplacedCable& cable) {
  const int leaf = cable.planned.ends[1].node;
  const int found = comparison.partner(kPlanned, leaf);
  if (!IsOnAnotherLeaf(cable) || found == kNoNode) return {};
  std::vector<int> mates;
  for (const FarEnd far : comparison.nodes(kPlanned)[leaf].ports) {
    const int mate = far.cabled() ? comparison.partner(kPlanned, far.node) : kNoNode;
    if (mate == kNoNode || comparison.IsSwitch(kFound, mate)) continue;
    const std::vector<FarEnd>& ports = comparison.nodes(kFound)[mate].ports;
    if (std::ranges::find(ports, found, &FarEnd::node) != ports.end()) mates.push_back(far.node);
  }
  if (mates.empty()) return {};
  return {{"apart from", comparison.HostlistOf(kPlanned, mates)}};
}

CablingFault SwapFault(const Comparison& comparison, const std::array<MisplacedCable, 2>& swap) {
  CablingFault fault = AboutCables(comparison, swap);
  const std::string ends =
      absl::StrCat(fault.found[0].to.Name(), " and ", fault.found[1].to.Name());
  if (swap[0].planned.internal && swap[1].planned.internal) {
    fault.fix = std::string(kCheckSlots);
    return WithFinding(audit::kinds::kChassisLink, Severity::kError,
                       absl::StrCat("the internal links at ", ends, " are crossed"),
                       std::move(fault));
  }
  fault.fix = "exchange the two plugs at these ports";
  return WithFinding(audit::kinds::kSwappedCables, Severity::kError,
                     absl::StrCat("the cables in ", ends, " are swapped"), std::move(fault));
}

CablingFault MisplacedFault(const Comparison& comparison, const MisplacedCable& cable) {
  CablingFault fault = AboutCables(comparison, {cable});
  const NamedCable planned = fault.planned[0];
  const NamedCable found = fault.found[0];
  if (cable.planned.internal) {
    fault.fix = std::string(kCheckSlots);
    return WithFinding(
        audit::kinds::kChassisLink, Severity::kError,
        absl::StrCat("the internal link at ", planned.from.Name(), " leads elsewhere"),
        std::move(fault));
  }
  const bool start_is_right = cable.planned.ends[0].at == cable.found.ends[0].at;
  const DifferingCable::End& target = cable.planned.ends[1];
  fault.fix = absl::StrCat("move the plug from ", found.to.Name(), " to ", planned.to.Name());
  if (!start_is_right) {
    absl::StrAppend(&fault.fix, ", and the other from ", found.from.Name(), " to ",
                    planned.from.Name());
  }
  std::vector<audit::Detail> details = LeafMates(comparison, cable);
  if (const int node = comparison.partner(kPlanned, target.node);
      node != kNoNode && comparison.nodes(kFound)[node].At(target.at.port).cabled()) {
    details.push_back({"in the way", CableText(comparison.CableAt(kFound, node, target.at.port))});
  }
  if (start_is_right && target.is_host && target.at.node == cable.found.ends[1].at.node) {
    return WithFinding(audit::kinds::kWrongHostPort, Severity::kError,
                       absl::StrCat(planned.to.device, " is cabled on its port ", found.to.port,
                                    ", not on port ", planned.to.port),
                       std::move(fault), std::move(details));
  }
  return WithFinding(
      audit::kinds::kWrongCable, Severity::kError,
      absl::StrCat("the cable from ", found.from.Name(), " goes to ", found.to.Name(),
                   start_is_right ? ", not to " : ", and belongs at ",
                   start_is_right ? planned.to.Name() : CableText(planned)),
      std::move(fault), std::move(details));
}

CablingFault SplitLeafFault(const Comparison& comparison, absl::Span<const MisplacedCable> cables) {
  CablingFault fault = AboutCables(comparison, cables);
  std::vector<std::string> hosts;
  hosts.reserve(fault.planned.size());
  for (const NamedCable& cable : fault.planned) hosts.push_back(cable.from.device);
  const std::string leaf = fault.planned[0].to.device;
  fault.fix = absl::StrCat("move these ", cables.size(), " cables to their ports on ", leaf);
  std::string message = absl::StrCat(Hostlist(hosts), " should share ", leaf, ", but are on ",
                                     fault.found[0].to.device);
  return WithFinding(audit::kinds::kSplitLeaf, Severity::kError, std::move(message),
                     std::move(fault), LeafMates(comparison, cables[0]));
}

CablingFault UnmatchedFault(const Comparison& comparison, const DifferingCable& cable) {
  const bool missing = cable.side == kPlanned;
  const NamedCable names = NamesOf(comparison, cable);
  CablingFault fault{.fix = missing ? "plug it in; if it is there, reseat it or try another"
                                    : "add it to the plan, or unplug it"};
  (missing ? fault.planned : fault.found).push_back(names);
  absl::string_view kind = missing ? audit::kinds::kMissingCable : audit::kinds::kExtraCable;
  if (cable.internal) {
    kind = audit::kinds::kChassisLink;
    fault.fix = missing ? "reseat the two boards; there is no cable to move"
                        : "check the chassis's definition";
  }
  return WithFinding(
      kind, missing ? Severity::kError : Severity::kWarning,
      absl::StrCat(cable.internal ? "the internal link at " : "the cable at ", names.from.Name(),
                   missing ? " is missing" : " is not in the plan"),
      std::move(fault));
}

}  // namespace

void AddCableFaults(const Comparison& comparison, const std::vector<bool>& replaced,
                    MatchResult& result) {
  const CableDiff diff = DiffCables(comparison);
  result.summary.unknown_cables = diff.unknown;
  result.summary.unplanned_chassis_links = diff.unplanned_inside;
  for (const PlanCable* cable : diff.in_place) {
    if (!replaced[cable->a.node.value] && !replaced[cable->b.node.value]) {
      ++result.summary.matching_cables;
    }
    if (auto fault = RateFault(comparison, *cable)) result.faults.push_back(*std::move(fault));
  }
  for (const auto& swap : diff.swaps) result.faults.push_back(SwapFault(comparison, swap));
  for (const DifferingCable& cable : diff.unmatched) {
    result.faults.push_back(UnmatchedFault(comparison, cable));
  }
  absl::btree_map<std::pair<int, int>, std::vector<MisplacedCable>> by_leaves;
  for (const MisplacedCable& cable : diff.misplaced) {
    if (IsOnAnotherLeaf(cable)) {
      by_leaves[{cable.planned.ends[1].at.node, cable.found.ends[1].at.node}].push_back(cable);
    } else {
      result.faults.push_back(MisplacedFault(comparison, cable));
    }
  }
  for (const auto& [leaves, cables] : by_leaves) {
    result.faults.push_back(cables.size() == 1 ? MisplacedFault(comparison, cables[0])
                                               : SplitLeafFault(comparison, cables));
  }
}

}  // namespace ibaudit::cabling
