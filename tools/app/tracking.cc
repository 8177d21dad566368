#include "tools/app/tracking.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/change/old_values.h"
#include "audit/core/extent.h"
#include "audit/core/kinds.h"
#include "fabric/hostlist.h"

namespace ibaudit::app {
namespace {

using audit::Finding;

// The states of release 0.1.0 hold no extents, but a finding's LIDs and its fabric give most of
// one.
audit::Extent RecoverExtent(const Fabric& fabric, Finding finding) {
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
  audit::MeasureExtents(fabric, measured);
  measured[0].extent.host_switch_pairs.reset();
  return measured[0].extent;
}

// A state holds a finding's hosts in its extent alone.
void RecoverHosts(Finding& finding) {
  const auto hostlist = [](const std::string& word) {
    return word.empty() ? word : Hostlist(ExpandHostlist(word));
  };
  finding.sources = hostlist(finding.extent.sources);
  finding.destinations = hostlist(finding.extent.destinations);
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

absl::StatusOr<Tracking> Track(const std::optional<StoredRun>& last,
                               const routing::Routing& routing, absl::Time now,
                               audit::checks::AuditResult& audit, const std::optional<Job>& job,
                               absl::Span<const std::string> hosts) {
  const Fabric& fabric = routing.fabric();
  Tracking tracking{.time = now};
  if (!last) {
    audit::MeasureExtents(fabric, audit.findings);
    return tracking;
  }
  const auto is_known = [&](const Node& node) {
    // Some formats give an adapter no node GUID.
    return last->fabric.FindNode(node.guid) ||
           std::ranges::any_of(node.ports, [&](const Port& port) {
             return port.guid != Guid() && last->fabric.FindPort(port.guid);
           });
  };
  if (std::ranges::none_of(fabric.nodes(), is_known)) {
    return absl::FailedPreconditionError(
        "this fabric has no node in common with the last run; give each fabric a --history folder "
        "of its own");
  }
  tracking.last_time = last->state.time;
  tracking.last_events = last->state.events;
  std::vector<Finding> earlier;
  for (const OpenFinding& open : last->state.findings) {
    Finding& finding = (tracking.last_findings[open.finding.id] = open).finding;
    if (finding.extent == audit::Extent()) finding.extent = RecoverExtent(last->fabric, finding);
    earlier.push_back(finding);
  }
  routing::Routing before(last->fabric);
  if (job) before = before.Within(FindJob(last->fabric, hosts).HostPorts(last->fabric));
  tracking.changes = audit::change::CompareFabrics(before, routing);
  tracking.losses =
      audit::change::FindLosses(last->fabric, last->state.losses, fabric,
                                job ? job->HostPorts(fabric) : std::vector<PortRef>());
  audit::change::ListUncompared(last->fabric, fabric, audit.coverage);
  audit::AddFindings(audit::change::LossFindings(tracking.losses), audit.findings, audit.coverage);
  audit::MeasureExtents(fabric, audit.findings);
  audit::change::KeepLoopIds(earlier, audit.findings);
  tracking.findings = audit::change::CompareFindings(
      earlier, {before, routing, audit.findings, audit.coverage, tracking.losses,
                tracking.changes->pairs.broken > 0});
  std::ranges::for_each(tracking.findings.fixed, RecoverHosts);
  for (Finding& finding : tracking.findings.unconfirmed) {
    RecoverHosts(finding);
    // A note that is out of sight must not keep a repaired cable listed as down.
    if (finding.severity == audit::Severity::kNote) finding.cause = finding.id;
  }
  for (Finding& finding : audit.findings) {
    tracking.findings.TellGrowth(finding);
    const auto known = tracking.last_findings.find(finding.id);
    if (known == tracking.last_findings.end() || known->second.finding.details.empty()) {
      audit::change::ExplainFromBefore(before, routing, finding);
    } else {
      // The last fabric already had the fault, so it no longer shows how things were.
      const std::vector<audit::Detail>& kept = known->second.finding.details;
      finding.details.insert(finding.details.end(), kept.begin(), kept.end());
    }
  }
  std::ranges::stable_sort(audit.findings, {}, [&](const Finding& finding) {
    return std::pair(finding.severity, !tracking.findings.IsNew(finding));
  });
  return tracking;
}

WaiverLimits LimitWaivers(const std::optional<StoredRun>& last, const Tracking& tracking,
                          const Waivers& waivers, const audit::checks::AuditResult& audit) {
  WaiverLimits limits = last ? last->state.waiver_limits : WaiverLimits();
  const auto limit_to = [&](const std::string& id, const audit::Extent& extent) {
    const auto waiver = waivers.find(id);
    if (waiver == waivers.end() || waiver->second.extent) return;
    const std::string terms = absl::StrCat(waiver->second.expiry(), " ", waiver->second.reason);
    WaiverLimit& limit = limits[id];
    if (limit.terms != terms) limit = {terms};
    if (audit::Growth(limit.extent, extent).empty()) audit::CompleteExtent(extent, limit.extent);
  };
  std::array<std::vector<const Finding*>, 2> runs;
  for (const auto& [id, open] : tracking.last_findings) runs[0].push_back(&open.finding);
  for (const Finding& finding : audit.findings) runs[1].push_back(&finding);
  for (const std::vector<const Finding*>& run : runs) {
    for (const Finding* finding : run) {
      limit_to(finding->id, finding->extent);
      for (const std::string& id : finding->other_ids) limit_to(id, finding->extent);
    }
    for (const auto& [id, extent] : audit::causes::MeasureCauses(run)) limit_to(id, extent);
  }
  return limits;
}

RunState NextState(const Tracking& tracking, const audit::checks::AuditResult& audit,
                   const audit::causes::Events& events, const Waiving& waiving) {
  // While stale routes still lead to what is gone, the loss gives their cause its name and its id.
  std::set<std::string> causes_with_errors;
  for (const Finding& finding : waiving.waived) {
    if (finding.severity == audit::Severity::kError &&
        !audit::kinds::Has(finding.kind, audit::kinds::kBaseline))
      causes_with_errors.insert(finding.cause);
  }
  std::set<std::string> retired;
  for (const Finding& finding : waiving.waived) {
    if (audit::kinds::Has(finding.kind, audit::kinds::kBaseline) &&
        !causes_with_errors.contains(finding.cause) && !waiving.Of(finding)->waiver.until)
      retired.insert(finding.id);
  }
  const bool partly_unread = std::ranges::any_of(audit.findings, &Finding::undecided) ||
                             std::ranges::any_of(waiving.waived, &Finding::undecided);
  RunState state{.time = tracking.time, .losses = tracking.losses, .waiver_limits = waiving.limits};
  audit::change::ForgetLosses(retired, state.losses);
  for (const auto* findings : {&audit.findings, &tracking.findings.unconfirmed, &waiving.waived}) {
    for (const Finding& finding : *findings) {
      if (retired.contains(finding.id)) continue;
      OpenFinding open{finding, tracking.FirstSeen(finding), findings == &waiving.waived};
      // A finding that only looks milder tonight must not count as new when all is read again.
      const auto last = tracking.last_findings.find(finding.id);
      if (partly_unread && last != tracking.last_findings.end()) {
        open.finding.severity = std::min(finding.severity, last->second.finding.severity);
        const audit::Extent& last_extent = last->second.finding.extent;
        if (audit::Growth(last_extent, finding.extent).empty()) {
          open.finding.extent = last_extent;
          audit::CompleteExtent(finding.extent, open.finding.extent);
        }
      }
      state.findings.push_back(std::move(open));
      const auto event = events.find(finding.cause);
      if (event != events.end() && !event->second.kind.empty()) state.events.insert(*event);
    }
  }
  return state;
}

}  // namespace ibaudit::app
