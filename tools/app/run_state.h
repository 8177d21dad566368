// What one run hands on to the next, as state.json in its folder. docs/snapshots.md has the format.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "audit/causes/causes.h"
#include "audit/change/baseline.h"
#include "audit/core/finding.h"
#include "tools/app/waivers.h"

namespace ibaudit::app {

struct OpenFinding {
  // Only what the next run needs: to tell whether it is fixed, and to name it if so.
  audit::Finding finding;
  absl::Time first_seen;
  bool waived = false;
};

struct RunState {
  absl::Time time;
  std::vector<OpenFinding> findings;
  audit::change::Losses losses;
  WaiverLimits waiver_limits;
  std::string hosts;  // the hostlist that the run was limited to, or ""
  // Those of the findings, without their details.
  audit::causes::Events events;
};

std::string FormatRunState(const RunState& state);
// Errors do not name the file.
absl::StatusOr<RunState> ParseRunState(absl::string_view text);

}  // namespace ibaudit::app
