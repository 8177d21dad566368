#include "tools/app/diff.h"

#include <utility>

#include "audit/change/baseline.h"
#include "audit/change/old_values.h"
#include "audit/core/extent.h"
#include "tbb/parallel_invoke.h"
#include "tools/app/job.h"

namespace ibaudit::app {
namespace {

CheckReport ReportOnSide(Audited side) {
  const audit::Verdict verdict = audit::Judge(side.audit.findings, side.audit.coverage);
  return {.fabric = side.fabric(),
          .audit = std::move(side.audit),
          .verdict = verdict,
          .job = std::move(side.job)};
}

}  // namespace

Diff DiffFabrics(Audited before, Audited after) {
  audit::change::FabricChanges changes;
  audit::change::Losses losses;
  tbb::parallel_invoke(
      [&] { changes = audit::change::CompareFabrics(before.routing, after.routing); },
      [&] { losses = audit::change::FindLosses(before.fabric(), {}, after.fabric()); });
  audit::checks::AuditResult& audit = after.audit;
  audit::AddFindings(audit::change::LossFindings(losses), audit.findings, audit.coverage);
  // A name that fits no host is never old news: it may be mistyped.
  if (after.job)
    AddMissingHosts(after.fabric(), after.job->missing, audit.findings, audit.coverage);
  audit::MeasureExtents(before.fabric(), before.audit.findings);
  audit::MeasureExtents(after.fabric(), audit.findings);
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
  return {ReportOnSide(std::move(before)),
          ReportOnSide(std::move(after)),
          std::move(changes),
          std::move(findings),
          std::move(new_findings),
          verdict};
}

}  // namespace ibaudit::app
