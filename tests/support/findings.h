// Picks findings out of a result.

#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "absl/strings/string_view.h"
#include "audit/core/finding.h"

namespace ibaudit {

inline std::vector<audit::Finding> FindingsOfKind(std::vector<audit::Finding> findings,
                                                  absl::string_view kind) {
  std::erase_if(findings, [&](const audit::Finding& finding) { return finding.kind != kind; });
  return findings;
}

// Fails the test unless there is exactly one.
inline audit::Finding OnlyFinding(const std::vector<audit::Finding>& findings,
                                  absl::string_view kind) {
  const std::vector<audit::Finding> found = FindingsOfKind(findings, kind);
  EXPECT_EQ(found.size(), 1) << "findings of the kind " << kind;
  return found.at(0);
}

}  // namespace ibaudit
