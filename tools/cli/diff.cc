// `ibaudit diff`: what changed between two fabrics.

#include "tools/app/diff.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fabric/status_macros.h"
#include "tools/app/audit_loop.h"
#include "tools/app/job.h"
#include "tools/app/source.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/output_guard.h"
#include "tools/report/changes_report.h"

namespace ibaudit::cli {
namespace {

using app::SourceOptions;

struct DiffOptions {
  std::string old_fabric;
  std::string new_fabric;
  SourceOptions source;  // what the two share
  std::optional<int> sl;
  std::string hosts;
  app::CounterOptions counters;
  bool balance = false;
  bool all = false;
  std::string json;
};

absl::StatusOr<ExitCode> RunDiff(const DiffOptions& options) {
  std::optional<app::Diff> diff;
  const std::vector<OutputFile> files = {{options.json, [&](std::ostream& out) {
                                            report::WriteJson(
                                                out, report::DiffJson(*diff, options.balance));
                                          }}};
  const SourceOptions old_source = SourceOfOperand(options.source, options.old_fabric);
  const SourceOptions new_source = SourceOfOperand(options.source, options.new_fabric);
  RETURN_IF_ERROR(CheckOutputPaths(files, old_source));
  RETURN_IF_ERROR(CheckOutputPaths(files, new_source, {app::HostlistFile(options.hosts)}));
  ASSIGN_OR_RETURN(const std::vector<std::string> hosts, app::LoadHostlist(options.hosts));

  ASSIGN_OR_RETURN(const std::unique_ptr<app::Source> before, app::OpenSource(old_source));
  ASSIGN_OR_RETURN(const std::unique_ptr<app::Source> after, app::OpenSource(new_source));
  const app::AuditRequest request{.options = {.sl = options.sl},
                                  .routing = {.traffic = true},
                                  .hosts = hosts,
                                  .counters = options.counters};
  ASSIGN_OR_RETURN(auto sides, app::AuditBoth(*before, *after, request));
  diff = app::DiffFabrics(std::move(sides.first), std::move(sides.second));
  RETURN_IF_ERROR(WriteOutputs(files, [&](std::ostream& out) {
    report::WriteDiffText(out, *diff, {.colour = UseColour(), .all = options.all});
  }));
  return ExitCodeFor(diff->verdict);
}

}  // namespace

Command DeclareDiff(CLI::App& app) {
  app.description("Show what changed between two fabrics");
  app.footer(R"(Exit status: 0 no new error, 1 NEW has a new or grown error or has lost a host pair,
2 could not run, 3 no new error, but something in NEW is unread or undecided.

Examples:
  ibaudit check --save before.ibsnap             before changing the SM
  ibaudit diff before.ibsnap live                and after
  ibaudit diff ftree-dumps/ minhop-dumps/        two sets of OpenSM's dumps
  ibaudit diff sim:fat-tree:8 sim:fat-tree:8,loops=1)");
  auto options = std::make_shared<DiffOptions>();
  app.add_option("OLD", options->old_fabric, "A snapshot, a dump file, a folder, live or sim:SPEC")
      ->type_name("")
      ->required();
  app.add_option("NEW", options->new_fabric, "The same")->type_name("")->required();
  AddSourceFlags(app, options->source);
  const std::string fabric_group = app.get_option("--sim")->get_group();
  for (const char* flag : {"--input", "--sim"}) app.remove_option(app.get_option(flag));
  for (CLI::Option* option : app.get_options()) {
    if (option->get_group() == fabric_group) option->group("Both fabrics");
  }
  AddSlFlag(app, options->sl)->group("Both fabrics");
  AddHostsFlag(app, options->hosts, "Only the pairs of these hosts")->group("Both fabrics");
  AddCounterFlags(app, options->counters, "Both fabrics");
  AddAllFlag(app, options->all, "List every change, and cut no list short");
  AddReportFile(app, "--json", options->json, "Write the report as JSON");
  app.add_flag("--balance", options->balance, "List the load of every link in the JSON")
      ->needs("--json")
      ->group(kReportFlags);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(
        SettleSourceFlags(app, options->source,
                          {KindOf(SourceOfOperand(options->source, options->old_fabric)),
                           KindOf(SourceOfOperand(options->source, options->new_fabric))}));
    return RunDiff(*options);
  };
}

}  // namespace ibaudit::cli
