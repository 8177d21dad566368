// What one run hands on to the next, as state.json in its folder. docs/nightly.md has the format.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "audit/change/baseline.h"
#include "audit/finding.h"
#include "tools/history/waivers.h"

namespace ibaudit {

struct OpenFinding {
  // Only what the next run needs: to tell whether it is fixed, and to name it if so.
  Finding finding;
  absl::Time first_seen;
  bool waived = false;
};

struct RunState {
  absl::Time time;
  std::vector<OpenFinding> findings;
  Losses losses;
  WaiverLimits waiver_limits;
};

std::string FormatRunState(const RunState& state);
// Errors do not name the file.
absl::StatusOr<RunState> ParseRunState(absl::string_view text);

}  // namespace ibaudit
