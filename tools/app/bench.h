// How fast a fabric can be swept at each of some windows, and which of them is safe.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/app/source.h"

namespace ibaudit::app {

struct HopLatency {
  int hops = 0;
  uint64_t replies = 0;
  double p50_us = 0;
  double p90_us = 0;
  double p99_us = 0;
  double max_us = 0;
};

struct SlowSwitch {
  std::string name;
  Guid guid;
  double mean_us = 0;
  double max_us = 0;
};

// The sweeps at one window.
struct WindowResult {
  std::optional<int> window;    // unset for the adaptive one
  int final_window = 0;         // where that ended
  std::vector<double> seconds;  // of each sweep
  // Totals over all sweeps. A request to a node that never answers is retried, but not lost.
  uint64_t smps = 0;
  uint64_t retries = 0;
  uint64_t lost = 0;

  std::vector<std::pair<std::string, uint64_t>> attributes;  // SMPs in one sweep
  std::vector<HopLatency> latency;
  std::vector<SlowSwitch> slowest;

  double median_seconds() const;
  uint64_t smps_per_sweep() const { return smps / seconds.size(); }
  // More than a stray loss: at least three SMPs, and one in a thousand.
  bool sustained_loss() const { return lost >= 3 && lost * 1000 >= smps; }
};

struct BenchReport {
  std::string source;
  bool modelled = false;
  bool tables = false;
  FabricCounts counts;
  std::vector<WindowResult> results;
  std::vector<int> skipped_windows;  // after sustained loss
  // Why the figures are not those of whole sweeps.
  std::vector<std::string> problems;

  // The smallest fixed window without sustained loss that is within 10% of the fastest such, if
  // any.
  const WindowResult* recommended() const;
};

struct BenchOptions {
  SourceOptions source;
  // The windows ascend, with the adaptive one, which is unset, last.
  std::vector<std::optional<int>> windows;
  int repeat = 3;
  bool tables = false;
};

absl::StatusOr<BenchReport> MeasureWindows(const BenchOptions& options);

}  // namespace ibaudit::app
