#include "tools/history/tracking.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/change/old_values.h"
#include "audit/kinds.h"

namespace ibaudit {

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
  tracking.absent = FindAbsent(last->fabric, last->state.absent, fabric);
  for (const OpenFinding& open : last->state.findings)
    tracking.last_findings[open.finding.id] = open;
  return tracking;
}

void TrackFindings(const std::optional<StoredRun>& last, const Fabric& fabric,
                   std::vector<absl::string_view> unchecked_kinds, AuditResult& audit,
                   Tracking& tracking) {
  if (!last) return;
  AddFindings(LostHostFindings(tracking.absent), audit.findings);
  std::vector<Finding> earlier;
  for (const OpenFinding& open : last->state.findings) earlier.push_back(open.finding);
  tracking.findings =
      CompareFindings(earlier, {fabric, audit, tracking.absent, std::move(unchecked_kinds)});

  for (Finding& finding : audit.findings) {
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

WaiverLimits LimitWaivers(const std::optional<StoredRun>& last, const Waivers& waivers,
                          const AuditResult& audit) {
  const auto terms_of = [&](const std::string& id) {
    const auto waiver = waivers.find(id);
    return waiver == waivers.end()
               ? ""
               : absl::StrCat(waiver->second.expiry(), " ", waiver->second.reason);
  };
  WaiverLimits limits;
  const auto limit_if_first = [&](const Finding& finding) {
    if (waivers.contains(finding.id))
      limits.insert({finding.id, {terms_of(finding.id), finding.pairs}});
  };
  if (last) {
    for (const auto& [id, limit] : last->state.waiver_limits) {
      if (limit.terms == terms_of(id)) limits[id] = limit;
    }
    for (const OpenFinding& open : last->state.findings) limit_if_first(open.finding);
  }
  for (const Finding& finding : audit.findings) limit_if_first(finding);
  return limits;
}

RunState NextState(const Tracking& tracking, const AuditResult& audit, const Waiving& waiving) {
  const auto is_retired = [&](const std::string& id) {
    const Waiver* waiver = waiving.Holding(id);
    return waiver != nullptr && !waiver->until;
  };
  const bool partly_unread = std::ranges::any_of(audit.findings, &Finding::undecided) ||
                             std::ranges::any_of(waiving.waived, &Finding::undecided);
  RunState state{.time = tracking.time, .absent = tracking.absent, .waiver_limits = waiving.limits};
  std::erase_if(state.absent, [&](const AbsentPort& port) { return is_retired(LostHostId(port)); });
  for (const auto* findings : {&audit.findings, &tracking.findings.unconfirmed, &waiving.waived}) {
    for (const Finding& finding : *findings) {
      if (finding.kind == kinds::kHostLost && is_retired(finding.id)) continue;
      OpenFinding open{finding, tracking.FirstSeen(finding), findings == &waiving.waived};
      // A finding that only looks milder tonight must not count as new when all is read again.
      const auto last = tracking.last_findings.find(finding.id);
      if (partly_unread && last != tracking.last_findings.end()) {
        open.finding.severity = std::min(finding.severity, last->second.finding.severity);
      }
      state.findings.push_back(std::move(open));
    }
  }
  return state;
}

}  // namespace ibaudit
