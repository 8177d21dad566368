// `ibaudit check`: reads a fabric, audits it, and writes the reports.

#include "tools/app/check.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fabric/status_macros.h"
#include "formats/snapshot/snapshot.h"
#include "tools/app/plan.h"
#include "tools/app/source.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/output_guard.h"
#include "tools/report/check_report.h"
#include "tools/report/exports.h"
#include "tools/report/job_report.h"

namespace ibaudit::cli {
namespace {

struct CheckFlags : app::CheckOptions {
  std::optional<int> sl;
  bool all = false;
  bool quiet = false;
  std::string save;
  std::string json;
  std::string csv;
  bool all_pairs = false;
  std::string prometheus;
  std::string subnet_label;
  std::string html;
  std::string drain_file;
};

void AddFurtherFlags(CLI::App& app, CheckFlags& options) {
  AddReportFile(app, "--html", options.html, "Write one self-contained page; implies --balance");
  CLI::Option* csv = AddReportFile(app, "--csv", options.csv, "Write the broken host pairs");
  app.add_flag("--all-pairs", options.all_pairs, "Write every host pair to --csv")
      ->needs(csv)
      ->group(kReportFlags);
  CLI::Option* metrics = AddReportFile(app, "--prometheus", options.prometheus,
                                       "Write metrics for a textfile collector");
  app.add_option("--subnet-label", options.subnet_label, "Give every metric the label subnet=NAME")
      ->type_name("NAME")
      ->needs(metrics)
      ->group(kReportFlags);

  AddReportFile(app, "--drain", options.drain_file,
                "Write a hostlist without which no pair is broken");
  AddHostsFlag(app, options.hosts, "Only the pairs of these hosts")->group("Checks");
  app.add_flag("--balance", options.balance, "Count the host pairs on each link between switches")
      ->group("Checks");
  CLI::Option* without =
      app.add_option("--without", options.without,
                     "What if this node, hostlist or cable went? May be repeated")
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
  AddNumberFlag(app, "--keep", options.keep, 1, 1'000'000,
                "Prune the history to N runs (default: 30)")
      ->needs(history)
      ->group(nightly);
  AddReportFile(app, "--waivers", options.waivers,
                "Mute causes: paste the waive lines that --all prints")
      ->group(nightly);
  app.add_flag("--quiet", options.quiet, "Print only what is new, or one line on why the run fails")
      ->group(nightly);
}

void AddCheckFlags(CLI::App& app, CheckFlags& options) {
  AddSourceFlags(app, options.source, {.takes_paths = true});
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
  app.add_flag("--lanes", options.audit.check_lanes, "Look for SLs in use that a port drops")
      ->group(checks);
  app.add_flag("--alias-guids", options.audit.check_aliases,
               "Read alias GUIDs and look for duplicates")
      ->group(checks);
  AddNumberFlag(app, "--expect-hosts", options.audit.expected_hosts, 0, kMaxUnicastLid,
                "Fewer than N host ports is an error")
      ->group(checks);
  app.add_option("--partitions", options.partitions,
                 "Hold the P_Key tables to this partitions.conf")
      ->type_name("FILE")
      ->group(checks);
  AddCounterFlags(app, options.counters, checks);
  AddFailOnFlag(app, options.fail_on)->group(checks);

  AddAllFlag(app, options.all, "List every finding, and cut no list short");
  AddReportFile(app, "--json", options.json, "Write the report as JSON");
  AddReportFile(app, "--save", options.save, "Write a snapshot, which any command can read");
  AddFurtherFlags(app, options);
}

absl::StatusOr<ExitCode> RunCheck(CheckFlags options) {
  const bool every_link = options.balance;
  report::TextStyle style{.source_arguments = SourceArguments(options.source)};
  std::ranges::copy(PlanArguments(options.plan), std::back_inserter(style.source_arguments));
  options.audit.sl = options.sl;
  options.audit.check_members = !options.source.live.sa_key.empty();
  options.reachability = !options.html.empty();
  options.drain = !options.drain_file.empty();
  options.balance |= options.reachability;

  std::optional<app::CheckReport> report;
  app::RunReports stored{
      .text = [&](std::ostream& out) { report::WriteCheckText(out, *report, style); },
      .json =
          [&](std::ostream& out) {
            report::WriteJson(out, report::CheckJson(*report, every_link));
          }};
  if (!options.html.empty())
    stored.html = [&](std::ostream& out) { report::WriteHtml(out, *report, style); };
  const routing::PairFilter pairs =
      options.all_pairs ? routing::PairFilter::kAll : routing::PairFilter::kBroken;
  const std::vector<OutputFile> files = {
      {options.save, [&](std::ostream& out) { formats::WriteSnapshot(report->fabric, out); },
       /*is_snapshot=*/true},
      {options.json, stored.json},
      {options.prometheus,
       [&](std::ostream& out) {
         report::WritePrometheus(out, *report, absl::Now(), options.subnet_label);
       }},
      {options.html, stored.html},
      {options.drain_file, [&](std::ostream& out) { report::WriteDrainList(out, *report->drain); }},
      {options.csv,
       [&](std::ostream& out) { report::WritePairsCsv(out, *report->routing, pairs); }},
  };
  ASSIGN_OR_RETURN(std::vector<std::string> others, app::PlanFiles(options.plan));
  if (!options.history.empty())
    std::ranges::copy(app::HistoryFolder::FilesOfLastRun(options.history),
                      std::back_inserter(others));
  others.push_back(options.waivers);
  others.push_back(app::HostlistFile(options.hosts));
  std::ranges::transform(options.without, std::back_inserter(others), app::HostlistFile);
  others.push_back(options.partitions);
  RETURN_IF_ERROR(CheckOutputPaths(files, options.source, others));

  ASSIGN_OR_RETURN(const app::CheckRun run, app::CheckRun::Prepare(options));
  ASSIGN_OR_RETURN(report, run.Check());
  absl::Status written = WriteOutputs(files, [&](std::ostream& out) {
    report::TextStyle on_screen = style;
    on_screen.colour = UseColour();
    on_screen.all = options.all;
    (options.quiet ? report::WriteQuietText : report::WriteCheckText)(out, *report, on_screen);
  });
  written.Update(run.Record(*report, stored));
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
  ibaudit check --hosts 'gpu[01-64]'      only what concerns one job
  ibaudit check --history DIR --quiet     every night: print only when something is new
  ibaudit check --sim fat-tree:8          try it without a fabric)");
  auto options = std::make_shared<CheckFlags>();
  AddCheckFlags(app, *options);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    return RunCheck(*options);
  };
}

}  // namespace ibaudit::cli
