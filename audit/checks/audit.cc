#include "audit/checks/audit.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/core/places.h"
#include "fabric/names.h"
#include "tbb/parallel_for.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit::audit::checks {
namespace {

struct CheckRow {
  Check* check;
  // Where no SM has configured the subnet, one finding stands for all that this check would give.
  bool needs_an_sm;
};

// The rows are in the order in which a report lists what was not checked.
constexpr auto kChecks = std::to_array<CheckRow>({
    {CheckRoutes, true},          {CheckOwnerlessLids, true}, {CheckMulticast, true},
    {CheckCreditLoops, true},     {CheckLaneDrops, true},     {CheckMembers, true},
    {CheckAdaptiveRouting, true}, {CheckPartitions, true},    {CheckCounters, true},
    {CheckSmpLoss, false},        {CheckLids, true},          {CheckPortStates, true},
    {CheckManagers, true},        {CheckUnread, false},       {CheckGuids, false},
    {CheckLinks, false},          {CheckRails, false},        {CheckHostCount, false},
    {CheckBalance, false},        {CheckInputs, false},
});

Finding UnconfiguredSubnet(const Fabric& fabric, const PortSurvey& survey) {
  Finding finding = NewFinding(kinds::kUnconfiguredSubnet, Severity::kError, {});
  finding.message =
      absl::StrCat("no subnet manager has configured this subnet: ",
                   survey.active_cables > 0
                       ? "no port has a LID"
                       : "none of its " + CountOf(fabric.counts().links, "link") + " is Active");
  finding.details = {{"fix", "start a subnet manager, such as opensm, and check again"}};
  for (PortRef end : survey.stuck) AddLinkEvidence(fabric, end, finding.evidence);
  return finding;
}

// The last guard against a pass that rests on nothing.
void ExplainMissingAnswers(const Fabric& fabric, AuditResult& result) {
  const auto add = [&](absl::string_view cause, std::string message) {
    result.findings.push_back(NewFinding(kinds::kUnread, Severity::kWarning, {}, cause));
    result.findings.back().undecided = true;
    result.findings.back().message = std::move(message);
  };
  routing::PairCounts pairs = result.unicast.host_pairs;
  pairs += result.unicast.host_switch_pairs;
  pairs += result.unicast.switch_pairs;
  const bool explained = std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.undecided || finding.kind == kinds::kDuplicateLid;
  });
  const bool from_files = fabric.data().origin.kind == Origin::Kind::kFiles;
  if (!fabric.switches().empty() && !fabric.has_lfts() && (from_files || !explained)) {
    add("no tables", "there are no forwarding tables, so no route was checked");
    if (from_files) {
      result.findings.back().details = {
          {"fix", "give the output of dump_fts, or OpenSM's opensm.fdbs, with the topology"}};
    }
  } else if (pairs.total() == 0) {
    add("no pairs", "there is no pair to check: fewer than two ports have a LID");
  } else if (!explained &&
             (pairs[routing::Outcome::kUnknown] > 0 || result.multicast.unknown > 0)) {
    add("unknown", "some routes need a table or a link that was not read");
  }
}

// Empties `part` into `result`.
void Merge(AuditResult& part, AuditResult& result) {
  std::ranges::move(part.findings, std::back_inserter(result.findings));
  result.coverage += part.coverage;
  result.wanted += part.wanted;
  result.lanes_break_cycle |= part.lanes_break_cycle;
  if (part.adaptive) result.adaptive = part.adaptive;
  result.leaves_at_risk.merge(part.leaves_at_risk);
  result.static_only |= part.static_only;
  if (part.partitions) result.partitions = std::move(part.partitions);
  if (part.counters) result.counters = std::move(part.counters);
  if (part.balance) result.balance = std::move(part.balance);
}

}  // namespace

AuditResult Audit(const routing::Routing& routing, const AuditOptions& options) {
  const Fabric& fabric = routing.fabric();
  MulticastTrees trees;
  std::optional<PortSurvey> survey;
  tbb::parallel_invoke([&] { trees = FollowTrees(routing.whole().graph()); },
                       [&] { survey.emplace(fabric); });
  std::array<AuditResult, kChecks.size()> parts;
  tbb::parallel_for(
      size_t{0}, kChecks.size(),
      [&](size_t i) {
        kChecks[i].check({fabric, routing, trees, *survey, options}, parts[i]);
      },
      tbb::simple_partitioner());

  AuditResult result{.unicast = routing.summary(), .multicast = trees.summary};
  for (size_t i = 0; i < kChecks.size(); ++i) {
    if (survey->unconfigured && kChecks[i].needs_an_sm) {
      result.coverage += {.not_checked = parts[i].coverage.not_checked};
    } else {
      Merge(parts[i], result);
    }
  }
  result.coverage.Seek({kinds::kUnconfiguredSubnet});
  if (survey->unconfigured) {
    Finding& finding = result.findings.emplace_back(UnconfiguredSubnet(fabric, *survey));
    finding.pairs = result.unicast.host_pairs.broken();
    finding.host_switch_pairs = result.unicast.host_switch_pairs.broken();
  } else {
    ExplainMissingAnswers(fabric, result);
  }
  // A duplicate LID leaves pairs unknown without an undecided finding.
  result.coverage.undecided = survey->unconfigured ||
                              result.unicast.host_pairs[routing::Outcome::kUnknown] > 0 ||
                              std::ranges::any_of(result.findings, &Finding::undecided);
  OrderFindings(result.findings);
  AttachDropCounters(fabric, result.findings);
  return result;
}

}  // namespace ibaudit::audit::checks
