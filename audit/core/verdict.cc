#include "audit/core/verdict.h"

#include <algorithm>
#include <iterator>

namespace ibaudit::audit {

Coverage& Coverage::operator+=(const Coverage& other) {
  sought.insert(other.sought.begin(), other.sought.end());
  unmet |= other.unmet;
  undecided |= other.undecided;
  not_checked.insert(not_checked.end(), other.not_checked.begin(), other.not_checked.end());
  return *this;
}

void AddFindings(std::vector<Finding> more, std::vector<Finding>& findings, Coverage& coverage) {
  if (more.empty()) return;
  coverage.undecided |= std::ranges::any_of(more, &Finding::undecided);
  std::ranges::move(more, std::back_inserter(findings));
  OrderFindings(findings);
}

Verdict Judge(absl::Span<const Finding> counted, const Coverage& coverage, Severity fail_on) {
  const auto fails = [&](const Finding& finding) { return finding.severity <= fail_on; };
  if (std::ranges::any_of(counted, fails)) return Verdict::kFail;
  const bool undecided = coverage.undecided || std::ranges::any_of(counted, &Finding::undecided);
  return undecided ? Verdict::kIncomplete : Verdict::kPass;
}

}  // namespace ibaudit::audit
