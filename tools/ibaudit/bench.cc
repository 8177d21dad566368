// `ibaudit bench`: how fast a fabric can be swept, and which window is safe.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "fabric/formats/load.h"
#include "fabric/status_macros.h"
#include "tools/ibaudit/bench_meter.h"
#include "tools/ibaudit/command.h"
#include "tools/ibaudit/live_source.h"
#include "tools/ibaudit/live_terminal.h"
#include "tools/ibaudit/output.h"
#include "tools/ibaudit/output_guard.h"
#include "tools/ibaudit/source.h"
#include "tools/report/bench_report.h"

namespace ibaudit {
namespace {

struct BenchOptions {
  SourceOptions source;
  std::vector<std::string> windows = {"1", "2", "4", "8", "16", "32", "64"};
  int repeat = 3;
  bool tables = false;
  std::string json;
};

// Ascending, with the adaptive window, which is unset, last.
absl::StatusOr<std::vector<std::optional<int>>> WindowsToTry(const BenchOptions& options) {
  if (options.source.live.window) return std::vector{options.source.live.window};
  std::set<int> sizes;
  for (const std::string& word : options.windows) {
    if (word == "auto") continue;
    int size = 0;
    if (!absl::SimpleAtoi(word, &size) || size < 1 || size > WindowOptions::kLargestFixedSize) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--windows takes numbers from 1 to ", WindowOptions::kLargestFixedSize, ", and auto"));
    }
    sizes.insert(size);
  }
  std::vector<std::optional<int>> windows(sizes.begin(), sizes.end());
  if (std::ranges::count(options.windows, "auto") > 0) {
    windows.emplace_back();
  }
  return windows;
}

bool HasUnreadPart(const Node& node) {
  return node.switch_info_unread != Unread::kNo ||
         (node.lft && node.lft->unread() != Unread::kNo) ||
         (node.mft && node.mft->unread() != Unread::kNo) ||
         std::ranges::any_of(node.ports, [](const Port& port) {
           return port.info_unread != Unread::kNo || port.peer_unread != Unread::kNo;
         });
}

class WindowSurvey {
 public:
  WindowSurvey(const BenchOptions& options, LiveConnection connection, NodeNameMap names)
      : options_(options),
        connection_(std::move(connection)),
        names_(std::move(names)),
        started_(connection_.transport->Now()),
        report_{.source = connection_.transport->name(),
                .modelled = connection_.sweep.origin == Origin::Kind::kSimulated,
                .tables = options.tables} {}

  absl::StatusOr<BenchReport> Run(const std::vector<std::optional<int>>& windows) {
    const SweepInProgress in_progress;
    for (const std::optional<int> window : windows) {
      if (stopped_) break;
      // A wider window would only drop more, the subnet manager's SMPs included.
      if (window && !report_.results.empty() && report_.results.back().sustained_loss()) {
        report_.skipped_windows.push_back(*window);
      } else {
        RETURN_IF_ERROR(Measure(window));
      }
    }
    return report_;
  }

 private:
  absl::Status Measure(std::optional<int> window) {
    SmpMeter meter(*connection_.transport);
    WindowResult result{.window = window};
    std::optional<Fabric> fabric;
    while (std::ssize(result.seconds) < options_.repeat && !result.sustained_loss()) {
      SweepOptions sweep = connection_.sweep;
      sweep.window = window;
      if (sweep.deadline) *sweep.deadline -= meter.Now() - started_;
      Sweeper sweeper(meter, std::move(sweep));
      absl::StatusOr<Fabric> swept =
          sweeper.Sweep({.lfts = options_.tables, .mfts = options_.tables});
      // A sweep that was cut short has no time to report.
      stopped_ = sweeper.stopped();
      if (stopped_) {
        AddProblem("the measurement was stopped early");
        return absl::OkStatus();
      }
      ASSIGN_OR_RETURN(fabric, std::move(swept));
      NoteProblems(*fabric);

      const SweepStats stats = sweeper.stats();
      result.seconds.push_back(std::chrono::duration<double>(stats.elapsed).count());
      result.final_window = stats.window;
      result.smps += stats.smps.sent;
      result.retries += stats.smps.retries;
      result.lost += stats.smps.recovered;
    }
    report_.counts = fabric->counts();
    meter.Summarize(names_.empty() ? *fabric : WithNodeNames(*fabric, names_),
                    std::ssize(result.seconds), result);
    report_.results.push_back(std::move(result));
    return absl::OkStatus();
  }

  void NoteProblems(const Fabric& fabric) {
    for (const Remark& remark : fabric.data().remarks) {
      if (remark.kind == Remark::Kind::kUnread) AddProblem(remark.text);
    }
    if (std::ranges::any_of(fabric.nodes(), HasUnreadPart)) {
      AddProblem("some nodes could not be read, and waiting for them took time; see ibaudit check");
    }
  }

  void AddProblem(const std::string& text) {
    if (std::ranges::count(report_.problems, text) > 0) return;
    report_.problems.push_back(text);
  }

  const BenchOptions& options_;
  const LiveConnection connection_;
  const NodeNameMap names_;
  const Nanos started_;
  BenchReport report_;
  bool stopped_ = false;
};

absl::StatusOr<ExitCode> RunBench(const BenchOptions& options) {
  BenchReport report;
  const std::vector<OutputFile> files = {
      {options.json, [&](std::ostream& out) { WriteJson(out, BenchJson(report)); }}};
  RETURN_IF_ERROR(CheckOutputPaths(files, options.source));
  ASSIGN_OR_RETURN(const std::vector<std::optional<int>> windows, WindowsToTry(options));
  ASSIGN_OR_RETURN(NodeNameMap names, LoadNodeNames(options.source));
  ASSIGN_OR_RETURN(LiveConnection connection, Connect(options.source.live, options.source.sim));
  ASSIGN_OR_RETURN(report,
                   WindowSurvey(options, std::move(connection), std::move(names)).Run(windows));
  RETURN_IF_ERROR(WriteOutputs(files, [&](std::ostream& out) { WriteBenchText(out, report); }));
  return report.problems.empty() ? ExitCode::kPass : ExitCode::kIncomplete;
}

}  // namespace

Command DeclareBench(CLI::App& app) {
  auto options = std::make_shared<BenchOptions>();
  app.description("Measure how fast the fabric can be swept, and which window is safe");
  CLI::Option* windows =
      app.add_option("--windows", options->windows,
                     "The windows to try; auto is the adaptive one (default: 1,2,4,8,16,32,64)")
          ->type_name("LIST")
          ->delimiter(',');
  app.add_option("--repeat", options->repeat, "Sweeps at each window; the median counts")
      ->type_name("N")
      ->check(CLI::Range(1, 1000).description(""))
      ->capture_default_str();
  app.add_flag("--tables", options->tables, "Read the forwarding tables too, as check does");
  app.add_option("--json", options->json, "Write JSON; with -, as the only standard output")
      ->type_name("FILE");
  AddSourceFlags(app, options->source, {.reads_files = false, .asks_sa = false});
  windows->excludes("--window");
  app.footer(R"(Exit status: 0 measured, 2 could not run, 3 stopped early or something was unread.

Examples:
  ibaudit bench                                    discovery alone, at windows from 1 to 64
  ibaudit bench --tables --windows 2,8,auto        all that check reads
  ibaudit bench --sim today.ibsnap                 a model of a saved fabric
  ibaudit bench --sim fat-tree:8,vl15=8 --json -   a model with small buffers, for a script)");
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    return RunBench(*options);
  };
}

}  // namespace ibaudit
