// Findings against those of an earlier run: new, ongoing or fixed, by their ids and extents.
//
//   FindingChanges changes = CompareFindings(last_night, tonight);
//   if (changes.IsNew(finding)) ...

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/change/baseline.h"
#include "audit/core/verdict.h"
#include "audit/routing/routing.h"

namespace ibaudit::audit::change {

// What the later run saw.
struct Observation {
  const routing::Routing& earlier;
  const routing::Routing& routing;
  absl::Span<const Finding> findings;
  const Coverage& coverage;
  const Losses& losses;
  // Whether any host pair that was delivered is now broken.
  bool pairs_broke = false;
};

struct FindingChanges {
  // The findings that are still open, by id, with the host pairs that each had before. One that
  // has grown, in severity or otherwise, is new.
  std::map<std::string, uint64_t> ongoing;
  // How each of those has grown, by id.
  std::map<std::string, std::string> grown;
  std::vector<Finding> fixed;
  // Ongoing as far as anyone knows: not found again, but the later run could not have found them.
  std::vector<Finding> unconfirmed;

  bool IsNew(const Finding& finding) const { return !ongoing.contains(finding.id); }
  // Adds a line to a finding that has grown.
  void TellGrowth(Finding& finding) const;
};

// Gives a credit loop the id of an earlier one that is no longer found and that it continues: one
// of the same traffic which, for that of hosts, went through one of its switches.
void KeepLoopIds(absl::Span<const Finding> earlier, std::vector<Finding>& findings);

// The findings of both runs have their extents.
FindingChanges CompareFindings(absl::Span<const Finding> earlier, const Observation& now);

}  // namespace ibaudit::audit::change
