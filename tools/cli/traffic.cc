// `ibaudit traffic`: where a job's flows meet.

#include "tools/app/traffic.h"

#include <CLI/CLI.hpp>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fabric/status_macros.h"
#include "tools/app/job.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/output_guard.h"
#include "tools/report/findings_json.h"
#include "tools/report/traffic_report.h"

namespace ibaudit::cli {
namespace {

struct TrafficFlags {
  app::SourceOptions source;
  std::string hosts;
  std::string pattern = "ring";
  std::string flows;
  std::string against;
  bool all = false;
  std::string json;
};

absl::StatusOr<ExitCode> RunTraffic(const TrafficFlags& options) {
  if (options.hosts.empty() && options.flows.empty())
    return absl::InvalidArgumentError("give --hosts LIST or --flows FILE");
  std::optional<app::JobTraffic> traffic;
  std::optional<app::JobTraffic> before;
  const std::vector<OutputFile> files = {
      {options.json, [&](std::ostream& out) {
         report::WriteJson(out, report::TrafficJson(*traffic, before ? &*before : nullptr));
       }}};
  const app::SourceOptions old_source = SourceOfOperand(options.source, options.against);
  RETURN_IF_ERROR(
      CheckOutputPaths(files, options.source, {app::HostlistFile(options.hosts), options.flows}));
  if (!options.against.empty()) RETURN_IF_ERROR(CheckOutputPaths(files, old_source));

  const app::Pattern pattern =
      options.pattern == "ring" ? app::Pattern::kRing : app::Pattern::kAllToAll;
  ASSIGN_OR_RETURN(const app::Workload workload,
                   app::LoadWorkload(options.hosts, pattern, options.flows));
  ASSIGN_OR_RETURN(traffic, app::ModelTraffic(options.source, workload));
  if (!options.against.empty()) {
    ASSIGN_OR_RETURN(before, app::ModelTraffic(old_source, workload));
  }
  RETURN_IF_ERROR(WriteOutputs(files, [&](std::ostream& out) {
    report::WriteTrafficText(out, *traffic, before ? &*before : nullptr,
                             {.colour = UseColour(), .all = options.all});
  }));
  return ExitCodeFor(traffic->verdict);
}

void AddTrafficFlags(CLI::App& app, TrafficFlags& options) {
  const std::string job = "Job";
  CLI::Option* hosts = AddHostsFlag(app, options.hosts, "The job's hosts")->group(job);
  CLI::Option* pattern =
      app.add_option("--pattern", options.pattern, "Who sends to whom (default: ring)")
          ->type_name("ring|all-to-all")
          ->check(CLI::IsMember({"ring", "all-to-all"}).description(""))
          ->group(job);
  app.add_option("--flows", options.flows, "A source and a destination on each line")
      ->type_name("FILE")
      ->excludes(hosts, pattern)
      ->group(job);
  app.add_option("--against", options.against,
                 "Compare with a snapshot, a dump file, a folder, live or sim:SPEC")
      ->type_name("OLD")
      ->group(job);
  AddSourceFlags(app, options.source, {.asks_sa = false, .takes_paths = true});
  AddAllFlag(app, options.all, "Cut no list short");
  AddReportFile(app, "--json", options.json, "Write the report as JSON, with every link in use");
}

}  // namespace

Command DeclareTraffic(CLI::App& app) {
  app.description("Show which links a job's flows share, and the rate that they can expect");
  app.footer(R"(Exit status: 0 every flow arrives, 1 a flow is broken or a host is missing,
2 could not run, 3 some flow's route is unknown.

Examples:
  ibaudit traffic --hosts 'gpu[01-64]'                          a ring, on the live fabric
  ibaudit traffic --hosts @hostfile --pattern all-to-all        every port to every other host's
  ibaudit traffic --flows pairs.txt today.ibsnap                pairs of your own
  ibaudit traffic --hosts 'gpu[01-64]' --against before.ibsnap  two routings, one job)");
  auto options = std::make_shared<TrafficFlags>();
  AddTrafficFlags(app, *options);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    std::set<SourceKind> kinds = {KindOf(options->source)};
    if (!options->against.empty())
      kinds.insert(KindOf(SourceOfOperand(options->source, options->against)));
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source, kinds));
    return RunTraffic(*options);
  };
}

}  // namespace ibaudit::cli
