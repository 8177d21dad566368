#include "audit/change/diff.h"

#include <algorithm>
#include <utility>

#include "audit/change/absence.h"
#include "audit/change/old_values.h"
#include "audit/load/balance.h"

namespace ibaudit {

Diff DiffFabrics(Audited before, Audited after) {
  FabricChanges changes = CompareFabrics(before.fabric, after.fabric);
  AddBalanceNotes(changes.balance_before, before.audit);
  AddBalanceNotes(changes.balance_after, after.audit);
  const std::vector<AbsentPort> absent = FindAbsent(before.fabric, {}, after.fabric);
  AddFindings(LostHostFindings(absent), after.audit.findings);
  FindingChanges findings = CompareFindings(
      before.audit.findings,
      {after.fabric, after.audit, absent, UnjudgedBalanceKinds(after.audit, /*measured=*/true)});

  std::vector<Finding> new_findings;
  for (Finding& finding : after.audit.findings) {
    if (!findings.IsNew(finding)) continue;
    ExplainFromBefore(before.fabric, after.fabric, finding);
    new_findings.push_back(finding);
  }
  Verdict verdict = Verdict::kPass;
  if (std::ranges::any_of(after.audit.findings, &Finding::undecided)) {
    verdict = Verdict::kIncomplete;
  }
  // An old black hole keeps its id when it swallows more.
  if (Judge(new_findings) == Verdict::kFail || changes.pairs.broken > 0) verdict = Verdict::kFail;
  return {std::move(before),   std::move(after),        std::move(changes),
          std::move(findings), std::move(new_findings), verdict};
}

}  // namespace ibaudit
