// The one rule by which `check` and `diff` reach a verdict.
//
//   JudgeAudit(audit, audit.findings);  // check
//   JudgeAudit(audit, new_findings);    // diff

#pragma once

#include <vector>

#include "absl/types/span.h"
#include "audit/audit.h"

namespace ibaudit {

// Fail if any of `counted` is `fail_on` or worse. Otherwise incomplete if the audit left a question
// open, be its finding counted, old or among the `waived` that were taken out of `audit`.
Verdict JudgeAudit(const AuditResult& audit, const std::vector<Finding>& counted,
                   Severity fail_on = Severity::kError, absl::Span<const Finding> waived = {});

}  // namespace ibaudit
