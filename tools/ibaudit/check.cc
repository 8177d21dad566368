// `ibaudit check`: reads a fabric, audits it, and writes the reports.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "audit/kinds.h"
#include "fabric/formats/snapshot.h"
#include "fabric/status_macros.h"
#include "tools/ibaudit/audit_loop.h"
#include "tools/ibaudit/check_steps.h"
#include "tools/ibaudit/command.h"
#include "tools/ibaudit/flags.h"
#include "tools/ibaudit/output.h"
#include "tools/ibaudit/output_guard.h"
#include "tools/ibaudit/plan_flags.h"
#include "tools/ibaudit/source.h"
#include "tools/report/check_report.h"

namespace ibaudit {
namespace {

struct CheckOptions {
  SourceOptions source;
  PlanOptions plan;
  std::vector<std::string> paths;
  std::optional<int> sl;
  bool lanes = false;
  bool alias_guids = false;
  std::optional<int> expected_hosts;
  Severity fail_on = Severity::kError;
  bool all = false;
  std::string save;
  std::string json;
  StepOptions steps;
};

void AddCheckFlags(CLI::App& app, CheckOptions& options) {
  app.add_option("PATH", options.paths, "Snapshots, dump files or folders, as with -i")
      ->type_name("");
  AddSourceFlags(app, options.source);
  AddPlanFlags(app, "--plan", "Use this cabling plan's names, and check the cabling too",
               options.plan);

  const std::string checks = "Checks";
  // The key also asks for the check of members, which a snapshot can answer too.
  app.get_option("--sa-key")->group(checks);
  CLI::Option* sl = AddSlFlag(app, options.sl)->group(checks);
  app.add_option("--path-sl", options.source.path_sl, "Path SLs, as in ibdmchk's .psl files")
      ->type_name("FILE")
      ->excludes(sl)
      ->group(checks);
  app.add_flag("--lanes", options.lanes, "Look for SLs in use that a port drops")->group(checks);
  app.add_flag("--alias-guids", options.alias_guids, "Read alias GUIDs and look for duplicates")
      ->group(checks);
  app.add_option("--expect-hosts", options.expected_hosts, "Fewer than N host ports is an error")
      ->type_name("N")
      ->check(CLI::Range(0, kMaxUnicastLid).description(""))
      ->group(checks);
  AddFailOnFlag(app, options.fail_on)->group(checks);

  app.add_flag("--all", options.all, "List every finding, and cut no list short")
      ->group(kReportFlags);
  app.add_option("--json", options.json, "Write the report as JSON")
      ->type_name("FILE")
      ->group(kReportFlags);
  app.add_option("--save", options.save, "Write a snapshot, which any command can read")
      ->type_name("FILE")
      ->group(kReportFlags);
  AddStepFlags(app, options.steps);
}

AuditOptions AuditOptionsFor(const CheckOptions& options, const Fabric& fabric) {
  return {.sl = options.sl,
          .check_lanes = options.lanes,
          .check_members = AskedForMembers(fabric) || !options.source.live.sa_key.empty(),
          .expected_hosts = options.expected_hosts};
}

void AddCabling(const MatchResult& match, const std::vector<std::string>& plan_arguments,
                CheckReport& report) {
  std::vector<Finding>& findings = report.audit.findings;
  for (const CablingFault& fault : match.faults) {
    // The audit has told of these already.
    if (fault.finding.kind != kinds::kUnread) findings.push_back(fault.finding);
  }
  OrderFindings(findings);
  report.cabling = match.summary;
  report.source_arguments.insert(report.source_arguments.end(), plan_arguments.begin(),
                                 plan_arguments.end());
}

absl::StatusOr<CheckReport> ReadAndAudit(const CheckOptions& options) {
  std::optional<MatchResult> match;
  ASSIGN_OR_RETURN(const std::unique_ptr<Source> source,
                   OpenSourceWithPlan(options.source, options.plan, match));
  const SweepScope scope{.guid_tables = options.alias_guids,
                         .sa_groups = !options.source.live.sa_key.empty()};
  ASSIGN_OR_RETURN(Fabric fabric, source->Read(scope));
  const AuditOptions audit_options = AuditOptionsFor(options, fabric);
  ASSIGN_OR_RETURN(AuditedFabric audited,
                   AuditUntilSettled(*source, std::move(fabric), scope, audit_options));
  CheckReport report{.fabric = std::move(audited.fabric),
                     .audit = std::move(audited.result),
                     .stats = source->stats(),
                     .audit_seconds = audited.audit_seconds,
                     .source_arguments = SourceArguments(options.source)};
  if (match) AddCabling(*match, PlanArguments(options.plan), report);
  return report;
}

absl::StatusOr<ExitCode> RunCheck(const CheckOptions& options) {
  std::optional<CheckReport> report;
  std::vector<OutputFile> files = {
      {options.save, [&](std::ostream& out) { WriteSnapshot(report->fabric, out); },
       /*is_snapshot=*/true},
      {options.json, [&](std::ostream& out) { WriteJson(out, CheckJson(*report)); }},
  };
  AddStepOutputs(options.steps, report, files);
  ASSIGN_OR_RETURN(std::vector<std::string> others, PlanFiles(options.plan));
  std::ranges::copy(StepInputs(options.steps), std::back_inserter(others));
  RETURN_IF_ERROR(CheckOutputPaths(files, options.source, others));
  ASSIGN_OR_RETURN(const CheckSteps steps, CheckSteps::Prepare(options.steps, options.source));

  ASSIGN_OR_RETURN(report, ReadAndAudit(options));
  RETURN_IF_ERROR(steps.Apply(AuditOptionsFor(options, report->fabric), options.fail_on, *report));
  if (options.alias_guids && report->fabric.data().guid_tables.empty()) {
    report->audit.not_checked.emplace_back("alias GUIDs: the input has no GUIDInfo");
  }

  absl::Status written = WriteOutputs(files, [&](std::ostream& out) {
    if (steps.IsSilent(*report)) return;
    WriteCheckText(out, *report, {.colour = UseColour(), .all = options.all});
  });
  written.Update(steps.Record(*report));
  RETURN_IF_ERROR(written);
  return ExitCodeFor(report->verdict);
}

}  // namespace

Command DeclareCheck(CLI::App& app) {
  app.description("Audit every route, multicast tree and address of a fabric");
  app.footer(R"(Exit status: 0 pass, 1 fail, 2 could not run, 3 incomplete.

Examples:
  ibaudit check                           audit the fabric behind the local port
  ibaudit check --save today.ibsnap       and keep all that was read
  ibaudit check today.ibsnap --json -     audit it again, for a script
  ibaudit check /var/log                  audit OpenSM's dump files
  ibaudit check --without spine1:5        what breaks if that cable is pulled
  ibaudit check --history DIR --quiet     every night: print only when something is new
  ibaudit check --sim fat-tree:8          try it without a fabric)");
  auto options = std::make_shared<CheckOptions>();
  AddCheckFlags(app, *options);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    std::vector<std::string>& inputs = options->source.inputs;
    inputs.insert(inputs.end(), options->paths.begin(), options->paths.end());
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    return RunCheck(*options);
  };
}

}  // namespace ibaudit
