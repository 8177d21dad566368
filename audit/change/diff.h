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
  // Both with the notes on balance, and `after` with the hosts that it lost.
  Audited before;
  Audited after;
  FabricChanges changes;
  FindingChanges findings;
  std::vector<Finding> new_findings;
  // Fail if there is a new error or a newly broken pair, else incomplete if `after` is.
  Verdict verdict = Verdict::kIncomplete;
};

Diff DiffFabrics(Audited before, Audited after);

}  // namespace ibaudit
