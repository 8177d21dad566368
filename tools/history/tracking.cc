#include "tools/history/tracking.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/change/old_values.h"
#include "audit/extent.h"
#include "audit/kinds.h"
#include "fabric/hostlist.h"

namespace ibaudit {
namespace {

// The states of release 0.1.0 hold no extents, but a finding's LIDs and its fabric give most of
// one.
Extent RecoverExtent(const Fabric& fabric, Finding finding) {
  constexpr size_t kMaxLidsNamed = 1024;
  if (finding.pairs > 0 && finding.lids.size() <= kMaxLidsNamed) {
    std::vector<NodeId> hosts;
    for (const Lid lid : finding.lids) {
      for (const PortRef owner : fabric.Owners(lid)) {
        if (!fabric.node(owner.node).is_switch()) hosts.push_back(owner.node);
      }
    }
    finding.destinations = HostlistOf(fabric, hosts);
  }
  std::vector<Finding> measured = {std::move(finding)};
  MeasureExtents(fabric, measured);
  measured[0].extent.host_switch_pairs.reset();
  return measured[0].extent;
}

}  // namespace

absl::Time Tracking::FirstSeen(const Finding& finding) const {
  const auto last = last_findings.find(finding.id);
  return last == last_findings.end() ? time : last->second.first_seen;
}

StatusCounts Tracking::CountByStatus(absl::Span<const Finding> open) const {
  const size_t fresh =
      std::ranges::count_if(open, [&](const Finding& finding) { return findings.IsNew(finding); });
  return {fresh, open.size() - fresh + findings.unconfirmed.size(), findings.fixed.size()};
}

bool Tracking::IsNews(const Finding& finding) const {
  const auto last = last_findings.find(finding.id);
  if (findings.IsNew(finding) || last->second.waived) return true;
  return finding.pairs > last->second.finding.pairs && changes->pairs.broken > 0;
}

absl::StatusOr<Tracking> StartTracking(const std::optional<StoredRun>& last, const Fabric& fabric,
                                       absl::Time now) {
  Tracking tracking{.time = now};
  if (!last) return tracking;
  const auto is_known = [&](const Node& node) {
    return last->fabric.FindNode(node.guid).has_value();
  };
  if (std::ranges::none_of(fabric.nodes(), is_known)) {
    return absl::FailedPreconditionError(
        "this fabric has no node in common with the last run; give each fabric a --history folder "
        "of its own");
  }
  tracking.last_time = last->state.time;
  tracking.changes = CompareFabrics(last->fabric, fabric);
  tracking.losses = FindLosses(last->fabric, last->state.losses, fabric);
  for (const OpenFinding& open : last->state.findings) {
    Finding& finding = (tracking.last_findings[open.finding.id] = open).finding;
    if (finding.extent == Extent()) finding.extent = RecoverExtent(last->fabric, finding);
  }
  return tracking;
}

void TrackFindings(const std::optional<StoredRun>& last, const Fabric& fabric,
                   std::vector<absl::string_view> unchecked_kinds, AuditResult& audit,
                   Tracking& tracking) {
  if (!last) return;
  std::vector<Finding> earlier;
  for (const OpenFinding& open : last->state.findings) {
    earlier.push_back(tracking.last_findings.at(open.finding.id).finding);
  }
  tracking.findings =
      CompareFindings(earlier, {last->fabric, fabric, audit, tracking.losses,
                                tracking.changes->pairs.broken > 0, std::move(unchecked_kinds)});

  for (Finding& finding : audit.findings) {
    tracking.findings.TellGrowth(finding);
    const auto known = tracking.last_findings.find(finding.id);
    if (known == tracking.last_findings.end() || known->second.finding.details.empty()) {
      ExplainFromBefore(last->fabric, fabric, finding);
    } else {
      // The last fabric already had the fault, so it no longer shows how things were.
      const std::vector<Detail>& kept = known->second.finding.details;
      finding.details.insert(finding.details.end(), kept.begin(), kept.end());
    }
  }
  std::ranges::stable_sort(audit.findings, {}, [&](const Finding& finding) {
    return std::pair(finding.severity, !tracking.findings.IsNew(finding));
  });
}

WaiverLimits LimitWaivers(const std::optional<StoredRun>& last, const Tracking& tracking,
                          const Waivers& waivers, const AuditResult& audit) {
  WaiverLimits limits = last ? last->state.waiver_limits : WaiverLimits();
  const auto limit_to = [&](const Finding& finding) {
    const auto waiver = waivers.find(finding.id);
    if (waiver == waivers.end() || waiver->second.extent) return;
    const std::string terms = absl::StrCat(waiver->second.expiry(), " ", waiver->second.reason);
    WaiverLimit& limit = limits[finding.id];
    if (limit.terms != terms) limit = {terms};
    if (Growth(limit.extent, finding.extent).empty()) CompleteExtent(finding.extent, limit.extent);
  };
  for (const auto& [id, open] : tracking.last_findings) limit_to(open.finding);
  for (const Finding& finding : audit.findings) limit_to(finding);
  return limits;
}

RunState NextState(const Tracking& tracking, const AuditResult& audit, const Waiving& waiving) {
  std::set<std::string> retired;
  for (const Finding& finding : waiving.waived) {
    if (kinds::IsLoss(finding.kind) && !waiving.Holding(finding.id)->until)
      retired.insert(finding.id);
  }
  const bool partly_unread = std::ranges::any_of(audit.findings, &Finding::undecided) ||
                             std::ranges::any_of(waiving.waived, &Finding::undecided);
  RunState state{.time = tracking.time, .losses = tracking.losses, .waiver_limits = waiving.limits};
  ForgetLosses(retired, state.losses);
  for (const auto* findings : {&audit.findings, &tracking.findings.unconfirmed, &waiving.waived}) {
    for (const Finding& finding : *findings) {
      if (retired.contains(finding.id)) continue;
      OpenFinding open{finding, tracking.FirstSeen(finding), findings == &waiving.waived};
      // A finding that only looks milder tonight must not count as new when all is read again.
      const auto last = tracking.last_findings.find(finding.id);
      if (partly_unread && last != tracking.last_findings.end()) {
        open.finding.severity = std::min(finding.severity, last->second.finding.severity);
        const Extent& last_extent = last->second.finding.extent;
        if (Growth(last_extent, finding.extent).empty()) {
          open.finding.extent = last_extent;
          CompleteExtent(finding.extent, open.finding.extent);
        }
      }
      state.findings.push_back(std::move(open));
    }
  }
  return state;
}

}  // namespace ibaudit
