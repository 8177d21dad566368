// `ibaudit diff`: what changed between two fabrics.

#include "audit/change/diff.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "fabric/status_macros.h"
#include "tbb/parallel_invoke.h"
#include "tools/ibaudit/audit_loop.h"
#include "tools/ibaudit/command.h"
#include "tools/ibaudit/flags.h"
#include "tools/ibaudit/output.h"
#include "tools/ibaudit/output_guard.h"
#include "tools/ibaudit/source.h"
#include "tools/report/changes_report.h"

namespace ibaudit {
namespace {

struct DiffOptions {
  std::string old_fabric;
  std::string new_fabric;
  SourceOptions source;  // what the two share
  std::optional<int> sl;
  bool balance = false;
  bool all = false;
  std::string json;
};

SourceOptions SourceOfOperand(const DiffOptions& options, absl::string_view operand) {
  SourceOptions source = options.source;
  if (absl::string_view spec = operand; absl::ConsumePrefix(&spec, "sim:") && !spec.empty()) {
    source.sim = std::string(spec);
  } else if (operand != "live") {
    source.inputs = {std::string(operand)};
  }
  return source;
}

absl::StatusOr<Audited> AuditOperand(const DiffOptions& options,
                                     const SourceOptions& source_options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Source> source, OpenSource(source_options));
  ASSIGN_OR_RETURN(Fabric fabric, source->Read({}));
  const AuditOptions audit_options{.sl = options.sl, .check_members = AskedForMembers(fabric)};
  ASSIGN_OR_RETURN(AuditedFabric audited,
                   AuditUntilSettled(*source, std::move(fabric), {}, audit_options));
  return Audited{std::move(audited.fabric), std::move(audited.result)};
}

absl::StatusOr<ExitCode> RunDiff(const DiffOptions& options) {
  std::optional<Diff> diff;
  const std::vector<OutputFile> files = {
      {options.json, [&](std::ostream& out) { WriteJson(out, DiffJson(*diff, options.balance)); }}};
  const SourceOptions old_source = SourceOfOperand(options, options.old_fabric);
  const SourceOptions new_source = SourceOfOperand(options, options.new_fabric);
  RETURN_IF_ERROR(CheckOutputPaths(files, old_source));
  RETURN_IF_ERROR(CheckOutputPaths(files, new_source));

  absl::StatusOr<Audited> before;
  absl::StatusOr<Audited> after;
  const auto read_old = [&] { before = AuditOperand(options, old_source); };
  const auto read_new = [&] { after = AuditOperand(options, new_source); };
  // A port must be opened before other threads start, and OpenSource() is what applies --threads.
  if (old_source.inputs.empty() || new_source.inputs.empty() || options.source.threads) {
    read_old();
    if (before.ok()) read_new();
  } else {
    tbb::parallel_invoke(read_old, read_new);
  }
  RETURN_IF_ERROR(before.status());
  RETURN_IF_ERROR(after.status());

  diff = DiffFabrics(*std::move(before), *std::move(after));
  RETURN_IF_ERROR(WriteOutputs(files, [&](std::ostream& out) {
    WriteDiffText(out, *diff, {.colour = UseColour(), .all = options.all});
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
  app.add_flag("--all", options->all, "List every change, and cut no list short")
      ->group(kReportFlags);
  app.add_option("--json", options->json, "Write the report as JSON")
      ->type_name("FILE")
      ->group(kReportFlags);
  app.add_flag("--balance", options->balance, "List the load of every link in the JSON")
      ->needs("--json")
      ->group(kReportFlags);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source,
                                      {KindOf(SourceOfOperand(*options, options->old_fabric)),
                                       KindOf(SourceOfOperand(*options, options->new_fabric))}));
    return RunDiff(*options);
  };
}

}  // namespace ibaudit
