#include "audit/change/diff.h"

#include <utility>

#include "audit/change/baseline.h"
#include "audit/change/old_values.h"
#include "audit/extent.h"
#include "audit/kinds.h"
#include "audit/load/balance.h"
#include "audit/verdict.h"

namespace ibaudit {

Diff DiffFabrics(Audited before, Audited after) {
  FabricChanges changes = CompareFabrics(before.fabric, after.fabric);
  SettleBalance(before.fabric, changes.balance_before, before.audit);
  SettleBalance(after.fabric, changes.balance_after, after.audit);
  const Losses losses = FindLosses(before.fabric, {}, after.fabric);
  AddFindings(LossFindings(losses), after.audit.findings);
  MeasureExtents(before.fabric, before.audit.findings);
  MeasureExtents(after.fabric, after.audit.findings);
  std::vector<absl::string_view> unchecked = UnjudgedBalanceKinds(&changes.balance_after);
  unchecked.push_back(kinds::kLaneDrop);
  FindingChanges findings =
      CompareFindings(before.audit.findings, {before.fabric, after.fabric, after.audit, losses,
                                              changes.pairs.broken > 0, std::move(unchecked)});

  std::vector<Finding> new_findings;
  for (Finding& finding : after.audit.findings) {
    if (!findings.IsNew(finding)) continue;
    findings.TellGrowth(finding);
    ExplainFromBefore(before.fabric, after.fabric, finding);
    new_findings.push_back(finding);
  }
  Verdict verdict = JudgeAudit(after.audit, new_findings);
  // In an incomplete audit, the pairs that are gone may only be out of sight.
  if (changes.pairs.broken > 0 || (changes.pairs.gone > 0 && verdict == Verdict::kPass)) {
    verdict = Verdict::kFail;
  }
  return {std::move(before),   std::move(after),        std::move(changes),
          std::move(findings), std::move(new_findings), verdict};
}

}  // namespace ibaudit
