// The Source that sweeps a fabric, real or simulated, and the flags that steer it.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "mad/local_port.h"
#include "mad/transport.h"
#include "scheduler/sweeper.h"
#include "tools/ibaudit/ibdiag_conf.h"

namespace CLI {
class App;
}

namespace ibaudit {

class Source;

struct LiveOptions {
  PortWish port;
  int timeout_ms = WindowOptions().timeout.count();
  std::optional<int> window;
  std::string deadline;
  // As typed, so that no message of the flag parser can quote one.
  std::string m_key;
  std::string sa_key;
  std::string guid2mkey;
  std::string neighbors;
  uint64_t max_sa_queries = SaOptions().max_queries;
};

// The heading in --help of the flags that steer a sweep.
inline constexpr char kLiveFlags[] = "Live fabric";

// Declares the flags of `options`, which must outlive the parse.
void AddLiveFlags(CLI::App& app, LiveOptions& options, bool asks_sa);

// Fills in what the flags of the parsed `app` left open: from the environment, and then from
// `conf`.
void ApplyLiveDefaults(const CLI::App& app, const IbdiagConf& conf, LiveOptions& options);

// What it takes to make a Sweeper that shows its progress on a terminal and heeds interrupts.
struct LiveConnection {
  std::unique_ptr<Transport> transport;
  SweepOptions sweep;
};

// To the simulator that `sim` specifies, or if that is empty, to the real fabric.
absl::StatusOr<LiveConnection> Connect(const LiveOptions& options, const std::string& sim);

std::unique_ptr<Source> MakeLiveSource(LiveConnection connection);

}  // namespace ibaudit
