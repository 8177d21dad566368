// All that `ibaudit check` finds out: the audit, and where asked, the what-if, the cabling, the
// comparison with the last run and the waivers.
//
//   ASSIGN_OR_RETURN(const CheckRun run, CheckRun::Prepare(options));
//   ASSIGN_OR_RETURN(const CheckReport report, run.Check());
//   ... write the reports ...
//   RETURN_IF_ERROR(run.Record(report, reports));
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/change/what_if.h"
#include "audit/routing/reachability.h"
#include "tools/app/audit_loop.h"
#include "tools/app/drain.h"
#include "tools/app/history_folder.h"
#include "tools/app/job.h"
#include "tools/app/listed_causes.h"
#include "tools/app/tracking.h"
#include "tools/app/waivers.h"

namespace ibaudit::app {

struct CheckOptions {
  SourceOptions source;
  PlanOptions plan;
  audit::checks::AuditOptions audit;
  audit::Severity fail_on = audit::Severity::kError;
  std::string partitions;  // the path of a partitions.conf
  CounterOptions counters;
  bool balance = false;
  bool reachability = false;
  std::vector<std::string> without;  // nodes and cables, by name
  std::string hosts;                 // for LoadHostlist()
  bool drain = false;
  std::string history;
  int keep = 30;
  std::string waivers;
};

// The finished result, from which each report is drawn.
struct CheckReport {
  Fabric fabric;
  audit::checks::AuditResult audit;  // without the findings that are waived
  audit::Verdict verdict = audit::Verdict::kIncomplete;
  std::optional<routing::Routing> routing;
  std::optional<routing::Reachability> reachability;
  SourceStats stats;
  double audit_seconds = 0;
  // The summary of a plan's match, whose findings are among the audit's.
  std::optional<cabling::MatchSummary> cabling;
  std::optional<audit::change::WhatIf> what_if;
  audit::change::PairChanges what_if_pairs;
  std::optional<Tracking> tracking;
  Waiving waiving;
  std::optional<Job> job;
  std::optional<Drain> drain;
  // The history is that of other hosts than the job's. Storing the run would make its fabric the
  // baseline, and hide from the next night what has changed elsewhere.
  bool leaves_history_alone = false;
  audit::causes::Events events;
  std::vector<ListedCause> causes;

  // Gives the findings their causes. Call it before waivers are applied, and List() after.
  void Join(const audit::causes::Hindsight& hindsight = {});
  void List() { causes = ListCauses(audit.findings, events, tracking, waiving); }
  // The findings among which the cause's positions count.
  const std::vector<audit::Finding>& FindingsOf(const ListedCause& cause) const;

  // The open causes of a severity, and all causes of a standing.
  size_t CountCauses(audit::Severity severity) const;
  size_t CountCauses(Standing standing) const;

  // Whether there is anything to tell someone who has read the last report.
  bool HasNews() const;
};

class CheckRun {
 public:
  // Reads the waivers, and locks the history, so that runs are stored in the order of their sweeps.
  static absl::StatusOr<CheckRun> Prepare(const CheckOptions& options);

  // A `source` that is given stands in for the one that the options name.
  absl::StatusOr<CheckReport> Check(std::unique_ptr<Source> source = nullptr) const;

  // Stores the run. Call it last: a finding becomes ongoing only after someone could have been
  // told.
  absl::Status Record(const CheckReport& report, const RunReports& reports) const;

 private:
  CheckOptions options_;
  std::vector<std::string> hosts_;
  Waivers waivers_;
  std::optional<HistoryFolder> history_;
  std::optional<StoredRun> last_;
};

}  // namespace ibaudit::app
