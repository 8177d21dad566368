// `ibaudit bench`: how fast a fabric can be swept, and which window is safe.

#include "tools/app/bench.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "tools/app/source.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/output_guard.h"
#include "tools/report/bench_report.h"

namespace ibaudit::cli {
namespace {

struct BenchFlags : app::BenchOptions {
  std::vector<std::string> window_words = {"1", "2", "4", "8", "16", "32", "64"};
  std::string json;
};

absl::StatusOr<std::vector<std::optional<int>>> WindowsToTry(const BenchFlags& options) {
  if (options.source.live.window) return std::vector{options.source.live.window};
  std::set<int> sizes;
  for (const std::string& word : options.window_words) {
    if (word == "auto") continue;
    int size = 0;
    if (!absl::SimpleAtoi(word, &size) || size < 1 ||
        size > scheduler::WindowOptions::kLargestFixedSize) {
      return absl::InvalidArgumentError(absl::StrCat("--windows takes numbers from 1 to ",
                                                     scheduler::WindowOptions::kLargestFixedSize,
                                                     ", and auto"));
    }
    sizes.insert(size);
  }
  std::vector<std::optional<int>> windows(sizes.begin(), sizes.end());
  if (std::ranges::count(options.window_words, "auto") > 0) {
    windows.emplace_back();
  }
  return windows;
}

absl::StatusOr<ExitCode> RunBench(BenchFlags& options) {
  app::BenchReport report;
  const std::vector<OutputFile> files = {{options.json, [&](std::ostream& out) {
                                            report::WriteJson(out, report::BenchJson(report));
                                          }}};
  RETURN_IF_ERROR(CheckOutputPaths(files, options.source));
  ASSIGN_OR_RETURN(options.windows, WindowsToTry(options));
  ASSIGN_OR_RETURN(report, app::MeasureWindows(options));
  RETURN_IF_ERROR(
      WriteOutputs(files, [&](std::ostream& out) { report::WriteBenchText(out, report); }));
  return report.problems.empty() ? ExitCode::kPass : ExitCode::kIncomplete;
}

}  // namespace

Command DeclareBench(CLI::App& app) {
  auto options = std::make_shared<BenchFlags>();
  app.description("Measure how fast the fabric can be swept, and which window is safe");
  CLI::Option* windows =
      app.add_option("--windows", options->window_words,
                     "The windows to try; auto is the adaptive one (default: 1,2,4,8,16,32,64)")
          ->type_name("LIST")
          ->delimiter(',');
  AddNumberFlag(app, "--repeat", options->repeat, 1, 1000,
                "Sweeps at each window; the median counts")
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

}  // namespace ibaudit::cli
