// Carries findings from one run to the next. No I/O.
//
//   ASSIGN_OR_RETURN(Tracking tracking, Track(last, routing, now, audit, job, hosts));
//   ... apply waivers ...
//   RunState next = NextState(tracking, audit, events, waiving);

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "audit/change/fabric_changes.h"
#include "audit/change/finding_changes.h"
#include "audit/checks/audit.h"
#include "fabric/hosts.h"
#include "tools/app/history_folder.h"
#include "tools/app/waivers.h"

namespace ibaudit::app {

struct StatusCounts {
  size_t fresh = 0;
  size_t ongoing = 0;  // the unconfirmed included
  size_t fixed = 0;
};

struct Tracking {
  absl::Time time;
  // Both unset in the first run.
  std::optional<absl::Time> last_time;
  std::optional<audit::change::FabricChanges> changes;

  audit::change::FindingChanges findings;
  std::map<std::string, OpenFinding> last_findings;  // by id
  audit::causes::Events last_events;
  audit::change::Losses losses;

  absl::Time FirstSeen(const audit::Finding& finding) const;
  // `open` are the findings of this run that are not waived.
  StatusCounts CountByStatus(absl::Span<const audit::Finding> open) const;
  // Whether a finding that is not waived is worth a message tonight: it is new or has grown, its
  // waiver has ended, or it breaks pairs that were delivered last time.
  bool IsNews(const audit::Finding& finding) const;
};

// Compares `audit` with the last run, adding what is lost and each finding's extent and past.
// Within a severity, new findings come first. An error if the two runs are of different fabrics.
// `routing` is limited to `job`, if there is one, which the names `hosts` gave.
absl::StatusOr<Tracking> Track(const std::optional<StoredRun>& last,
                               const routing::Routing& routing, absl::Time now,
                               audit::checks::AuditResult& audit, const std::optional<Job>& job,
                               absl::Span<const std::string> hosts);

// A bare id that is new or edited covers the extent that its author saw: that of the last run, or
// failing that of this one. The limit outlives both the finding, which may come back larger, and
// the line, which a run may be started without.
WaiverLimits LimitWaivers(const std::optional<StoredRun>& last, const Tracking& tracking,
                          const Waivers& waivers, const audit::checks::AuditResult& audit);

// A loss that is waived for ever is forgotten.
RunState NextState(const Tracking& tracking, const audit::checks::AuditResult& audit,
                   const audit::causes::Events& events, const Waiving& waiving);

}  // namespace ibaudit::app
