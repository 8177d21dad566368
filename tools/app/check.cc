#include "tools/app/check.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "audit/change/old_values.h"
#include "audit/change/part_names.h"
#include "audit/core/extent.h"
#include "fabric/status_macros.h"
#include "formats/partitions_conf.h"
#include "formats/read/name_map.h"

namespace ibaudit::app {
namespace {

using audit::Finding;

constexpr absl::Duration kHistoryPatience = absl::Minutes(10);
constexpr size_t kMostLeavesMapped = 2048;

CheckReport ReportOnFabric(Audited audited) {
  CheckReport report{.fabric = audited.fabric(),
                     .audit = std::move(audited.audit),
                     .routing = audited.routing,
                     .job = std::move(audited.job)};
  if (!audited.match) return report;
  report.cabling = audited.match->summary;
  std::vector<Finding> faults = cabling::FindingsOf(*audited.match);
  // The audit has told of these already.
  std::erase_if(faults, [](const Finding& fault) { return fault.kind == audit::kinds::kUnread; });
  report.audit.coverage.Seek(audit::kinds::AllThatNeed(audit::kinds::kPlan));
  audit::AddFindings(std::move(faults), report.audit.findings, report.audit.coverage);
  return report;
}

// What a what-if cuts off was asked for, and the what-if names it. A switch that was gone already
// is still an error.
void DropPlannedCutOffs(absl::Span<const Finding> before, std::vector<Finding>& findings) {
  std::set<Lid> gone;
  for (const Finding& finding : before) {
    if (finding.kind == audit::kinds::kCutOff)
      gone.insert(finding.lids.begin(), finding.lids.end());
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == audit::kinds::kCutOff &&
           std::ranges::none_of(finding.lids, [&](Lid lid) { return gone.contains(lid); });
  });
}

absl::StatusOr<CheckReport> ReportOnWhatIf(const Audited& audited, const CheckOptions& options,
                                           absl::Span<const std::string> hosts) {
  const routing::Routing& whole = audited.routing;
  std::vector<audit::change::Part> parts;
  for (std::string name : options.without) {
    if (!HostlistFile(name).empty()) {
      ASSIGN_OR_RETURN(const std::vector<std::string> names, LoadHostlist(name));
      name = absl::StrJoin(names, ",");
    }
    ASSIGN_OR_RETURN(const std::vector<audit::change::Part> named,
                     audit::change::FindParts(whole.fabric(), name));
    parts.insert(parts.end(), named.begin(), named.end());
  }
  audit::change::WhatIf what_if = audit::change::RemoveParts(whole.fabric(), parts);
  routing::Routing rest(what_if.fabric, {.traffic = options.balance && !audited.job});
  std::optional<Job> job;
  if (audited.job) {
    job = JobAfter(what_if, whole.fabric(), *audited.job, hosts);
    rest = rest.Within(job->HostPorts(rest.fabric()), {.traffic = options.balance});
  }
  audit::checks::AuditResult audit = audit::checks::Audit(rest, options.audit);
  DropPlannedCutOffs(audited.audit.findings, audit.findings);
  for (Finding& finding : audit.findings) audit::change::ExplainFromBefore(whole, rest, finding);
  audit::AddFindings(what_if.findings, audit.findings, audit.coverage);
  CheckReport report{.fabric = rest.fabric(),
                     .audit = std::move(audit),
                     .routing = rest,
                     .what_if = std::move(what_if),
                     .what_if_pairs = audit::change::PairsLostWithout(whole, rest),
                     .job = std::move(job)};
  const audit::change::Losses losses = audit::change::FindLosses(whole.fabric(), {}, rest.fabric());
  report.Join({&losses, report.what_if->parts});
  return report;
}

// The host ports that a what-if takes away or that the baseline had, of the job if there is one.
std::vector<audit::Place> CutOffPorts(const CheckReport& report,
                                      absl::Span<const std::string> job) {
  if (report.what_if) return report.what_if->cut_off;
  if (!report.tracking) return {};
  absl::flat_hash_set<std::string> keys;
  for (const std::string& name : job) keys.insert(HostKey(name));
  std::vector<audit::Place> ports;
  for (const audit::change::AbsentPort& port : report.tracking->losses.absent) {
    if (!port.at.is_switch && !port.hidden && (job.empty() || keys.contains(HostKey(port.host))))
      ports.push_back(port.at);
  }
  return ports;
}

}  // namespace

void CheckReport::Join(const audit::causes::Hindsight& hindsight) {
  events = audit::causes::JoinFindings(*routing, hindsight, audit.findings);
  // What is fixed or out of sight is told as it was last seen.
  if (tracking) events.insert(tracking->last_events.begin(), tracking->last_events.end());
}

const std::vector<Finding>& CheckReport::FindingsOf(const ListedCause& cause) const {
  if (cause.is_open()) return audit.findings;
  if (cause.standing == Standing::kWaived) return waiving.waived;
  return cause.standing == Standing::kFixed ? tracking->findings.fixed
                                            : tracking->findings.unconfirmed;
}

size_t CheckReport::CountCauses(audit::Severity severity) const {
  return std::ranges::count_if(causes, [&](const ListedCause& cause) {
    return cause.is_open() && cause.summary.severity == severity;
  });
}

size_t CheckReport::CountCauses(Standing standing) const {
  return std::ranges::count(causes, standing, &ListedCause::standing);
}

bool CheckReport::HasNews() const {
  return waiving.HasUnbounded() || std::ranges::any_of(causes, &ListedCause::is_news);
}

absl::StatusOr<CheckRun> CheckRun::Prepare(const CheckOptions& options) {
  CheckRun run;
  run.options_ = options;
  run.options_.audit.check_counters = options.counters.read;
  if (!options.waivers.empty()) {
    ASSIGN_OR_RETURN(run.waivers_, LoadWaivers(options.waivers));
  }
  ASSIGN_OR_RETURN(run.hosts_, LoadHostlist(options.hosts));
  if (!options.partitions.empty()) {
    ASSIGN_OR_RETURN(PartitionConfig config, formats::LoadPartitionsConf(options.partitions));
    run.options_.audit.partitions = std::make_shared<PartitionConfig>(std::move(config));
  }
  if (options.history.empty()) return run;
  ASSIGN_OR_RETURN(run.history_, HistoryFolder::Open(options.history, kHistoryPatience));
  ASSIGN_OR_RETURN(run.last_, run.history_->LastRun());
  if (run.last_) ForgetOtherJob(run.hosts_, run.last_->state);
  if (run.last_ && !options.source.node_name_map.empty()) {
    ASSIGN_OR_RETURN(const formats::NodeNameMap names, LoadNodeNames(options.source));
    run.last_->fabric = formats::WithNodeNames(run.last_->fabric, names);
  }
  return run;
}

absl::StatusOr<CheckReport> CheckRun::Check(std::unique_ptr<Source> source) const {
  AuditRequest request{.options = options_.audit,
                       .scope = {.guid_tables = options_.audit.check_aliases,
                                 .sa_groups = options_.audit.check_members},
                       .routing = {.traffic = options_.balance && options_.without.empty()},
                       .hosts = hosts_,
                       .counters = options_.counters};
  if (last_) request.earlier = last_->fabric;
  ASSIGN_OR_RETURN(request.plan, LoadPlan(options_.plan));
  if (!source) {
    ASSIGN_OR_RETURN(source, OpenSource(options_.source));
  }
  ASSIGN_OR_RETURN(Audited audited, AuditUntilSettled(*source, request));
  const double audit_seconds = audited.audit_seconds;
  const Fabric as_read = audited.fabric();
  ASSIGN_OR_RETURN(CheckReport report, options_.without.empty()
                                           ? ReportOnFabric(std::move(audited))
                                           : ReportOnWhatIf(audited, options_, hosts_));
  report.stats = source->stats();
  report.audit_seconds = audit_seconds;
  if (options_.reachability)
    report.reachability = routing::MapReachability(*report.routing, kMostLeavesMapped);

  if (report.job)
    AddMissingHosts(report.fabric, report.job->missing, report.audit.findings,
                    report.audit.coverage);
  const absl::Time now = absl::Now();
  std::vector<std::vector<Finding>*> open = {&report.audit.findings};
  WaiverLimits limits;
  if (history_) {
    ASSIGN_OR_RETURN(report.tracking,
                     Track(last_, *report.routing, now, report.audit, report.job, hosts_));
    report.leaves_history_alone = report.job && last_ && last_->state.hosts != ScopeOf(hosts_);
    if (report.leaves_history_alone) ConfirmNoFix(report.tracking->findings);
    open.push_back(&report.tracking->findings.unconfirmed);
    report.Join({&report.tracking->losses});
    limits = LimitWaivers(last_, *report.tracking, waivers_, report.audit);
  } else {
    audit::MeasureExtents(report.fabric, report.audit.findings);
    if (!report.what_if) report.Join();
  }
  if (options_.drain)
    report.drain = PlanDrain(*report.routing, report.audit, as_read, CutOffPorts(report, hosts_));
  if (report.job) KeepToJob(*report.job, *report.routing, report.audit);
  report.waiving =
      ApplyWaivers(waivers_, absl::ToCivilDay(now, absl::LocalTimeZone()), open, std::move(limits));
  // They may be for findings outside the job.
  if (report.job) report.waiving.unused.clear();
  report.audit.coverage.undecided |=
      report.waiving.HasUnbounded() ||
      std::ranges::any_of(report.waiving.waived, &Finding::undecided);
  report.verdict = audit::Judge(report.audit.findings, report.audit.coverage, options_.fail_on);
  report.List();
  return report;
}

absl::Status CheckRun::Record(const CheckReport& report, const RunReports& reports) const {
  if (!history_ || report.leaves_history_alone) return absl::OkStatus();
  StoredRun run{report.fabric,
                NextState(*report.tracking, report.audit, report.events, report.waiving)};
  run.state.hosts = ScopeOf(hosts_);
  RETURN_IF_ERROR(history_->Add(run, reports));
  return history_->Prune(options_.keep);
}

}  // namespace ibaudit::app
