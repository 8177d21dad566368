#include "audit/verdict.h"

#include <algorithm>

#include "audit/kinds.h"

namespace ibaudit {

Verdict JudgeAudit(const AuditResult& audit, const std::vector<Finding>& counted, Severity fail_on,
                   absl::Span<const Finding> waived) {
  if (Judge(counted, fail_on) == Verdict::kFail) return Verdict::kFail;
  // A duplicate LID leaves pairs unknown, and an unconfigured subnet is spared most checks.
  const auto leaves_doubt = [](const Finding& finding) {
    return finding.undecided || finding.kind == kinds::kUnconfiguredSubnet;
  };
  const bool in_doubt = audit.unicast.host_pairs[Outcome::kUnknown] > 0 ||
                        std::ranges::any_of(audit.findings, leaves_doubt) ||
                        std::ranges::any_of(waived, leaves_doubt);
  return in_doubt ? Verdict::kIncomplete : Verdict::kPass;
}

}  // namespace ibaudit
