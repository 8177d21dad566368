// All that `ibaudit diff` says: two audits, and what changed from one to the other.
//
//   Diff diff = DiffFabrics({before, Audit(before)}, {after, Audit(after)});

#pragma once

#include <vector>

#include "audit/audit.h"
#include "audit/change/fabric_changes.h"
#include "audit/change/finding_changes.h"

namespace ibaudit {

struct Audited {
  Fabric fabric;
  AuditResult audit;
};

struct Diff {
  // Both with the notes on balance, and `after` with what it lost.
  Audited before;
  Audited after;
  FabricChanges changes;
  FindingChanges findings;
  std::vector<Finding> new_findings;  // those that have grown included
  // As for a check in which only the new findings count, and never a pass if a pair was lost.
  Verdict verdict = Verdict::kIncomplete;
};

Diff DiffFabrics(Audited before, Audited after);

}  // namespace ibaudit
