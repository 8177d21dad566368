// All that `ibaudit diff` says: two audits, and what changed from one to the other.
//
//   Diff diff = DiffFabrics(*AuditUntilSettled(old_source, request), *AuditUntilSettled(...));
#pragma once

#include <vector>

#include "audit/change/fabric_changes.h"
#include "audit/change/finding_changes.h"
#include "audit/checks/audit.h"
#include "tools/app/check.h"

namespace ibaudit::app {

struct Diff {
  // Each as `check` would report it, and `after` with what it lost.
  CheckReport before;
  CheckReport after;
  audit::change::FabricChanges changes;
  audit::change::FindingChanges findings;
  std::vector<audit::Finding> new_findings;  // those that have grown included
  // The causes of the new findings, and of those that are fixed or unconfirmed.
  std::vector<audit::causes::Cause> new_causes;
  std::vector<audit::causes::Cause> fixed_causes;
  std::vector<audit::causes::Cause> unconfirmed_causes;
  // The causes of errors in the later fabric: those that are new, have grown, or are as they were.
  size_t new_errors = 0;
  size_t grown_errors = 0;
  size_t old_errors = 0;
  // As for a check in which only the new findings count, and never a pass if a pair was lost.
  audit::Verdict verdict = audit::Verdict::kIncomplete;
};

// Both routings have measured their traffic.
Diff DiffFabrics(Audited before, Audited after);

}  // namespace ibaudit::app
