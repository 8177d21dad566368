// Findings against those of an earlier run: new, ongoing or fixed, by their ids.
//
//   FindingChanges changes = CompareFindings(last_night, {fabric, audit, absent});
//   if (changes.IsNew(finding)) ...

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/audit.h"
#include "audit/change/absence.h"

namespace ibaudit {

// What the later run saw.
struct Observation {
  const Fabric& fabric;
  const AuditResult& audit;
  absl::Span<const AbsentPort> absent;
  // Kinds of finding that it did not look for.
  std::vector<absl::string_view> unchecked_kinds;
};

struct FindingChanges {
  // The findings that are still open, by id, with the host pairs that each had before. One that
  // has become more severe is new.
  std::map<std::string, uint64_t> ongoing;
  std::vector<Finding> fixed;
  // Ongoing as far as anyone knows: not found again, but the later run could not have found them.
  std::vector<Finding> unconfirmed;

  bool IsNew(const Finding& finding) const { return !ongoing.contains(finding.id); }
};

FindingChanges CompareFindings(absl::Span<const Finding> earlier, const Observation& now);

}  // namespace ibaudit
