#include "tools/app/diff.h"

#include <utility>

#include "audit/change/baseline.h"
#include "audit/change/old_values.h"
#include "audit/core/extent.h"
#include "tbb/parallel_invoke.h"
#include "tools/app/job.h"

namespace ibaudit::app {
namespace {

CheckReport ReportOnSide(Audited side, audit::causes::Events events) {
  const audit::Verdict verdict = audit::Judge(side.audit.findings, side.audit.coverage);
  CheckReport report{.fabric = side.fabric(),
                     .audit = std::move(side.audit),
                     .verdict = verdict,
                     .job = std::move(side.job),
                     .events = std::move(events)};
  report.List();
  return report;
}

// The causes of `gone`, findings of the earlier fabric, but for those that the later still has.
std::vector<audit::causes::Cause> CausesThatWent(const std::vector<audit::Finding>& gone,
                                                 const Diff& diff) {
  std::vector<audit::causes::Cause> causes = audit::causes::GatherCauses(gone, diff.before.events);
  std::erase_if(causes,
                [&](const auto& cause) { return diff.after.events.contains(cause.summary.id); });
  return causes;
}

void CountErrors(Diff& diff) {
  for (const audit::causes::Cause& cause : diff.new_causes) {
    if (cause.summary.severity != audit::Severity::kError) continue;
    const bool grown = diff.findings.grown.contains(diff.new_findings[cause.findings[0]].id);
    ++(grown ? diff.grown_errors : diff.new_errors);
  }
  diff.old_errors =
      diff.after.CountCauses(audit::Severity::kError) - diff.new_errors - diff.grown_errors;
}

}  // namespace

Diff DiffFabrics(Audited before, Audited after) {
  audit::change::FabricChanges changes;
  audit::change::Losses losses;
  const std::vector<PortRef> job = after.job.value_or(Job()).HostPorts(after.fabric());
  tbb::parallel_invoke(
      [&] { changes = audit::change::CompareFabrics(before.routing, after.routing); },
      [&] { losses = audit::change::FindLosses(before.fabric(), {}, after.fabric(), job); });
  audit::checks::AuditResult& audit = after.audit;
  audit::change::ListUncompared(before.fabric(), after.fabric(), audit.coverage);
  audit.static_only |= before.audit.adaptive && !audit.adaptive;
  audit::AddFindings(audit::change::LossFindings(losses), audit.findings, audit.coverage);
  // A name that fits no host is never old news: it may be mistyped.
  if (after.job)
    AddMissingHosts(after.fabric(), after.job->missing, audit.findings, audit.coverage);
  audit::MeasureExtents(before.fabric(), before.audit.findings);
  audit::MeasureExtents(after.fabric(), audit.findings);
  audit::change::KeepLoopIds(before.audit.findings, audit.findings);
  audit::causes::Events old_events =
      audit::causes::JoinFindings(before.routing, {}, before.audit.findings);
  audit::causes::Events events =
      audit::causes::JoinFindings(after.routing, {&losses}, audit.findings);
  audit::change::FindingChanges findings = audit::change::CompareFindings(
      before.audit.findings, {before.routing, after.routing, audit.findings, audit.coverage, losses,
                              changes.pairs.broken > 0});

  if (after.job) {
    KeepToJob(*before.job, before.routing, before.audit);
    KeepToJob(*before.job, before.routing, findings.fixed);
    KeepToJob(*before.job, before.routing, findings.unconfirmed);
    KeepToJob(*after.job, after.routing, audit);
  }
  std::vector<audit::Finding> new_findings;
  for (audit::Finding& finding : audit.findings) {
    if (!findings.IsNew(finding)) continue;
    findings.TellGrowth(finding);
    audit::change::ExplainFromBefore(before.routing, after.routing, finding);
    new_findings.push_back(finding);
  }
  audit::Verdict verdict = audit::Judge(new_findings, audit.coverage);
  // In an incomplete audit, the pairs that are gone may only be out of sight.
  if (changes.pairs.broken > 0 || (changes.pairs.gone > 0 && verdict == audit::Verdict::kPass)) {
    verdict = audit::Verdict::kFail;
  }
  Diff diff{.before = ReportOnSide(std::move(before), std::move(old_events)),
            .after = ReportOnSide(std::move(after), std::move(events)),
            .changes = std::move(changes),
            .findings = std::move(findings),
            .new_findings = std::move(new_findings),
            .verdict = verdict};
  diff.new_causes = audit::causes::GatherCauses(diff.new_findings, diff.after.events);
  diff.fixed_causes = CausesThatWent(diff.findings.fixed, diff);
  diff.unconfirmed_causes = CausesThatWent(diff.findings.unconfirmed, diff);
  CountErrors(diff);
  return diff;
}

}  // namespace ibaudit::app
