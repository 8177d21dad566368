// What a run looked at, and the one rule by which every command reaches a verdict.
//
//   Judge(audit.findings, audit.coverage);  // check
//   Judge(new_findings, audit.coverage);    // diff
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "audit/core/finding.h"

namespace ibaudit::audit {

// The absence of a finding means something only within the coverage.
struct Coverage {
  // The kinds that a check looked for. A check that did not run adds none.
  std::set<absl::string_view> sought;
  // The needs of the whole fabric that something unread or unknown kept from being met.
  kinds::Needs unmet = kinds::kNode;
  // Some question is open, whether or not its finding is counted, old or waived.
  bool undecided = false;
  // What was left out, for people. Nothing decides by these words.
  std::vector<std::string> not_checked;

  void Seek(absl::Span<const absl::string_view> names) {
    sought.insert(names.begin(), names.end());
  }
  Coverage& operator+=(const Coverage& other);
};

// Adds `more` to `findings`, which stay in report order, and their doubts to `coverage`.
void AddFindings(std::vector<Finding> more, std::vector<Finding>& findings, Coverage& coverage);

// Fail if any of `counted` is `fail_on` or worse. Otherwise incomplete if one of them, or the
// coverage, is undecided.
Verdict Judge(absl::Span<const Finding> counted, const Coverage& coverage = {},
              Severity fail_on = Severity::kError);

}  // namespace ibaudit::audit
