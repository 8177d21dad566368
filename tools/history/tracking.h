// Carries findings from one run to the next. No I/O.
//
//   ASSIGN_OR_RETURN(Tracking tracking, StartTracking(last, fabric, now));
//   ... add LossFindings(tracking.losses), and measure the extents ...
//   TrackFindings(last, fabric, {}, audit, tracking);
//   ... apply waivers ...
//   RunState next = NextState(tracking, audit, waiving);

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "audit/audit.h"
#include "audit/change/fabric_changes.h"
#include "audit/change/finding_changes.h"
#include "tools/history/history_folder.h"
#include "tools/history/waivers.h"

namespace ibaudit {

struct StatusCounts {
  size_t fresh = 0;
  size_t ongoing = 0;  // the unconfirmed included
  size_t fixed = 0;
};

struct Tracking {
  absl::Time time;
  // Both unset in the first run.
  std::optional<absl::Time> last_time;
  std::optional<FabricChanges> changes;

  FindingChanges findings;
  std::map<std::string, OpenFinding> last_findings;  // by id
  Losses losses;

  absl::Time FirstSeen(const Finding& finding) const;
  // `open` are the findings of this run that are not waived.
  StatusCounts CountByStatus(absl::Span<const Finding> open) const;
  // Whether a finding that is not waived is worth a message tonight: it is new or has grown, its
  // waiver has ended, or it breaks pairs that were delivered last time.
  bool IsNews(const Finding& finding) const;
};

// An error if the two runs are of different fabrics.
absl::StatusOr<Tracking> StartTracking(const std::optional<StoredRun>& last, const Fabric& fabric,
                                       absl::Time now);

// Adds to each finding what the last run can tell about it. Within
// a severity, new findings come first. `unchecked_kinds` were not looked for this time.
void TrackFindings(const std::optional<StoredRun>& last, const Fabric& fabric,
                   std::vector<absl::string_view> unchecked_kinds, AuditResult& audit,
                   Tracking& tracking);

// A bare id that is new or edited covers the extent that its author saw: that of the last run, or
// failing that of this one. The limit outlives both the finding, which may come back larger, and
// the line, which a run may be started without.
WaiverLimits LimitWaivers(const std::optional<StoredRun>& last, const Tracking& tracking,
                          const Waivers& waivers, const AuditResult& audit);

// A loss that is waived for ever is forgotten.
RunState NextState(const Tracking& tracking, const AuditResult& audit, const Waiving& waiving);

}  // namespace ibaudit
