#include "tools/ibaudit/check_steps.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "audit/change/old_values.h"
#include "audit/change/part_names.h"
#include "audit/extent.h"
#include "audit/kinds.h"
#include "audit/load/balance.h"
#include "audit/match/kinds.h"
#include "audit/verdict.h"
#include "fabric/status_macros.h"
#include "tools/ibaudit/flags.h"
#include "tools/report/exports.h"

namespace ibaudit {
namespace {

constexpr absl::Duration kHistoryPatience = absl::Minutes(10);

absl::Status ApplyWhatIf(const std::vector<std::string>& names, const AuditOptions& audit_options,
                         CheckReport& report) {
  std::vector<Part> parts;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::vector<Part> named, FindParts(report.fabric, name));
    parts.insert(parts.end(), named.begin(), named.end());
  }
  const WhatIf& what_if = report.extras.what_if.emplace(RemoveParts(report.fabric, parts));
  report.audit = Audit(what_if.fabric, audit_options);
  // What is cut off was asked for, and the what-if names it.
  std::erase_if(report.audit.findings,
                [](const Finding& finding) { return finding.kind == kinds::kCutOff; });
  report.cabling.reset();
  for (Finding& finding : report.audit.findings)
    ExplainFromBefore(report.fabric, what_if.fabric, finding);
  AddFindings(what_if.findings, report.audit.findings);
  report.fabric = what_if.fabric;
  return absl::OkStatus();
}

Balance BalanceOf(const CheckReport& report) {
  // Comparing with the last run has measured it already.
  const std::optional<Tracking>& tracking = report.extras.tracking;
  if (tracking && tracking->changes) return tracking->changes->balance_after;
  const SwitchGraph graph(report.fabric);
  return JudgeBalance(graph, MeasureTraffic(graph));
}

// A finding of these kinds is not fixed by being absent from `report`.
std::vector<absl::string_view> UncheckedKinds(const AuditOptions& options,
                                              const CheckReport& report) {
  std::vector<absl::string_view> unchecked =
      UnjudgedBalanceKinds(report.extras.balance ? &*report.extras.balance : nullptr);
  if (!options.check_lanes) unchecked.push_back(kinds::kLaneDrop);
  if (!options.expected_hosts) unchecked.push_back(kinds::kTooFewHosts);
  if (!report.cabling) {
    unchecked.insert(unchecked.end(), kinds::kNeedingAPlan.begin(), kinds::kNeedingAPlan.end());
  }
  return unchecked;
}

}  // namespace

void AddStepFlags(CLI::App& app, StepOptions& options) {
  const auto add_file = [&](const char* flag, std::string& path, const char* help) {
    return app.add_option(flag, path, help)->type_name("FILE")->group(kReportFlags);
  };
  add_file("--html", options.html, "Write one self-contained page; implies --balance");
  CLI::Option* csv = add_file("--csv", options.csv, "Write the broken host pairs");
  app.add_flag("--all-pairs", options.all_pairs, "Write every host pair to --csv")
      ->needs(csv)
      ->group(kReportFlags);
  add_file("--prometheus", options.prometheus, "Write metrics for a textfile collector");

  app.add_flag("--balance", options.balance, "Count the host pairs on each link between switches")
      ->group("Checks");
  CLI::Option* without = app.add_option("--without", options.without,
                                        "What if this node or cable went? May be repeated")
                             ->type_name("NODE[:PORT]")
                             ->allow_extra_args(false)
                             ->excludes("--save")
                             ->group("Checks");

  const std::string nightly = "Every night";
  CLI::Option* history =
      app.add_option("--history", options.history, "Keep each run here, and compare with the last")
          ->type_name("DIR")
          ->excludes(without)
          ->group(nightly);
  app.add_option("--keep", options.keep, "Prune the history to N runs (default: 30)")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->needs(history)
      ->group(nightly);
  add_file("--waivers", options.waivers, "Mute findings: paste the waive lines that --all prints")
      ->group(nightly);
  app.add_flag("--quiet", options.quiet, "Print nothing unless a finding is new or has grown")
      ->group(nightly);
}

std::vector<std::string> StepInputs(const StepOptions& options) {
  std::vector<std::string> inputs;
  if (!options.history.empty()) inputs = HistoryFolder::FilesOfLastRun(options.history);
  inputs.push_back(options.waivers);
  return inputs;
}

void AddStepOutputs(const StepOptions& options, const std::optional<CheckReport>& report,
                    std::vector<OutputFile>& files) {
  const PairFilter filter = options.all_pairs ? PairFilter::kAll : PairFilter::kBroken;
  files.push_back(
      {options.prometheus, [&](std::ostream& out) { WritePrometheus(out, *report, absl::Now()); }});
  files.push_back({options.html, [&](std::ostream& out) { WriteHtml(out, *report); }});
  files.push_back({options.csv, [&report, filter](std::ostream& out) {
                     WritePairsCsv(out, report->fabric, filter);
                   }});
}

absl::StatusOr<CheckSteps> CheckSteps::Prepare(const StepOptions& options,
                                               const SourceOptions& source) {
  CheckSteps steps;
  steps.options_ = options;
  if (!options.waivers.empty()) {
    ASSIGN_OR_RETURN(steps.waivers_, LoadWaivers(options.waivers));
  }
  if (options.history.empty()) return steps;
  ASSIGN_OR_RETURN(steps.history_, HistoryFolder::Open(options.history, kHistoryPatience));
  ASSIGN_OR_RETURN(steps.last_, steps.history_->LastRun());
  if (steps.last_ && !source.node_name_map.empty()) {
    ASSIGN_OR_RETURN(const NodeNameMap names, LoadNodeNames(source));
    steps.last_->fabric = WithNodeNames(steps.last_->fabric, names);
  }
  return steps;
}

absl::Status CheckSteps::Apply(const AuditOptions& audit_options, Severity fail_on,
                               CheckReport& report) const {
  CheckExtras& extras = report.extras;
  const absl::Time now = absl::Now();
  if (!options_.without.empty())
    RETURN_IF_ERROR(ApplyWhatIf(options_.without, audit_options, report));
  if (history_) {
    ASSIGN_OR_RETURN(extras.tracking, StartTracking(last_, report.fabric, now));
  }
  if (options_.balance || !options_.html.empty()) {
    extras.balance = BalanceOf(report);
    extras.every_link = options_.balance;
    SettleBalance(report.fabric, *extras.balance, report.audit);
  }
  if (history_) AddFindings(LossFindings(extras.tracking->losses), report.audit.findings);
  MeasureExtents(report.fabric, report.audit.findings);

  std::vector<std::vector<Finding>*> open = {&report.audit.findings};
  WaiverLimits limits;
  if (history_) {
    TrackFindings(last_, report.fabric, UncheckedKinds(audit_options, report), report.audit,
                  *extras.tracking);
    open.push_back(&extras.tracking->findings.unconfirmed);
    limits = LimitWaivers(last_, *extras.tracking, waivers_, report.audit);
  }
  extras.waiving =
      ApplyWaivers(waivers_, absl::ToCivilDay(now, absl::LocalTimeZone()), open, std::move(limits));
  report.verdict = JudgeAudit(report.audit, report.audit.findings, fail_on, extras.waiving.waived);
  if (report.verdict == Verdict::kPass && extras.waiving.HasUnbounded()) {
    report.verdict = Verdict::kIncomplete;
  }
  return absl::OkStatus();
}

bool CheckSteps::IsSilent(const CheckReport& report) const {
  if (report.extras.waiving.HasUnbounded()) return false;
  return options_.quiet && std::ranges::none_of(report.audit.findings, [&](const Finding& finding) {
           return !history_ || report.extras.tracking->IsNews(finding);
         });
}

absl::Status CheckSteps::Record(const CheckReport& report) const {
  if (!history_) return absl::OkStatus();
  RunReports reports{.text = [&](std::ostream& out) { WriteCheckText(out, report, {}); },
                     .json = [&](std::ostream& out) { WriteJson(out, CheckJson(report)); }};
  if (!options_.html.empty()) reports.html = [&](std::ostream& out) { WriteHtml(out, report); };
  const CheckExtras& extras = report.extras;
  RETURN_IF_ERROR(history_->Add(
      {report.fabric, NextState(*extras.tracking, report.audit, extras.waiving)}, reports));
  return history_->Prune(options_.keep);
}

}  // namespace ibaudit
