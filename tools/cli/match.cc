// `ibaudit match`: compares a fabric's cabling with its plan.

#include <CLI/CLI.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fabric/status_macros.h"
#include "tools/app/plan.h"
#include "tools/app/source.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/output_guard.h"
#include "tools/report/match_report.h"

namespace ibaudit::cli {
namespace {

struct MatchOptions {
  app::PlanOptions plan;
  app::SourceOptions source;
  audit::Severity fail_on = audit::Severity::kError;
  bool all = false;
  std::string json;
  std::string csv;
  std::string names;
};

void AddMatchFlags(CLI::App& app, MatchOptions& options) {
  AddPlanFlags(app, "PLAN", "Cables as CSV or NDT, ibdm's .topo and .ibnl, or a known-good fabric",
               options.plan);
  AddFailOnFlag(app, options.fail_on)->group("Plan");
  AddSourceFlags(app, options.source, {.asks_sa = false});

  options.source.advice_if_unreachable = kFilesAdvice;

  AddAllFlag(app, options.all, "List every finding, and cut no list short");
  AddReportFile(app, "--json", options.json, "Write the report as JSON");
  AddReportFile(app, "--csv", options.csv, "Write a punch list, with a row for each thing to fix");
  AddReportFile(app, "--write-names", options.names, "Write the plan's names as a node-name-map");
}

absl::StatusOr<ExitCode> RunMatch(const MatchOptions& options) {
  std::optional<app::MatchReport> report;
  std::vector<OutputFile> files = {
      {options.json,
       [&](std::ostream& out) { report::WriteJson(out, report::MatchJson(*report)); }},
      {options.csv, [&](std::ostream& out) { report::WritePunchList(out, *report); }},
      {options.names, [&](std::ostream& out) { report::WritePlanNameMap(out, *report); }},
  };
  ASSIGN_OR_RETURN(const std::vector<std::string> plan_files, app::PlanFiles(options.plan));
  RETURN_IF_ERROR(CheckOutputPaths(files, options.source, plan_files));

  ASSIGN_OR_RETURN(report, app::ReadAndMatch(options.source, options.plan, options.fail_on));
  // The wrong plan must not cost a site its map.
  if (report->match.summary.paired_nodes() == 0) files.pop_back();
  RETURN_IF_ERROR(WriteOutputs(files, [&](std::ostream& out) {
    report::WriteMatchText(out, *report, {.colour = UseColour(), .all = options.all});
  }));
  return ExitCodeFor(report->verdict);
}

}  // namespace

Command DeclareMatch(CLI::App& app) {
  app.description("Compare a fabric's cabling with its plan");
  app.footer(R"(Exit status: 0 pass, 1 fail, 2 could not run, 3 incomplete.

Examples:
  ibaudit match cables.csv                      the fabric behind the local port
  ibaudit match hosts.ndt core.ndt -i net.txt   two files of one plan, and saved ibnetdiscover
  ibaudit match good.ibsnap --csv fix.csv       what was recabled since, as a punch list
  ibaudit match site.topo --anchor H-1:P1=0x0002c90300a1b2c1
                                                a fabric whose nodes have no names
  ibaudit dump plan > cables.csv                make a plan of the fabric as it is)");
  auto options = std::make_shared<MatchOptions>();
  AddMatchFlags(app, *options);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    return RunMatch(*options);
  };
}

}  // namespace ibaudit::cli
