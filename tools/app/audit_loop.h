// The one loop that joins reading and auditing. On a live source it reads the lanes and members
// that the audit asks for, and reads the evidence for each error a second time, because an SM may
// be rewriting the tables. Every part of it is bounded.
//
//   ASSIGN_OR_RETURN(Audited audited, AuditUntilSettled(source, {.options = {.sl = 0}}));
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/checks/audit.h"
#include "fabric/fabric.h"
#include "fabric/hosts.h"
#include "tools/app/plan.h"
#include "tools/app/source.h"

namespace ibaudit::app {

struct CounterOptions {
  bool read = false;
  // Above zero, counters are read twice, so long apart.
  absl::Duration over;
};

struct AuditRequest {
  audit::checks::AuditOptions options;
  scheduler::SweepScope scope;
  routing::RoutingOptions routing;
  std::optional<LoadedPlan> plan;
  // The names of a job's hosts. If there are any, the routing is limited to them.
  std::vector<std::string> hosts;
  CounterOptions counters;
  // The fabric of an earlier run, from whose counters growth is measured.
  std::optional<Fabric> earlier;
};

// `audit` is always Audit(routing, options), so a snapshot of the fabric replays to the same
// findings.
struct Audited {
  routing::Routing routing;
  audit::checks::AuditResult audit;
  std::optional<cabling::MatchResult> match;
  double audit_seconds = 0;  // over all rounds
  std::optional<Job> job;

  const Fabric& fabric() const { return routing.fabric(); }
};

// Reads the fabric, and reads it again if it turns out to have changed. What never reads the same
// twice is marked unread, so that no error rests on it.
absl::StatusOr<Audited> AuditUntilSettled(Source& source, const AuditRequest& request);

// The two sides of a diff, side by side where both are files. Counters grow from the first to the
// second, and only the second must have the counters that `request` asks for.
absl::StatusOr<std::pair<Audited, Audited>> AuditBoth(Source& before, Source& after,
                                                      const AuditRequest& request);

}  // namespace ibaudit::app
