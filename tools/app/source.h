// Where a command gets its fabric: live, from files or from the simulator.
//
//   ASSIGN_OR_RETURN(std::unique_ptr<Source> source, OpenSource({.sim = "fat-tree:8"}));
//   ASSIGN_OR_RETURN(Fabric fabric, source->Read({}));
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "fabric/read_list.h"
#include "formats/load.h"
#include "formats/read/name_map.h"
#include "mad/local_port.h"
#include "mad/transport.h"
#include "scheduler/sweeper.h"

namespace ibaudit::app {

struct LiveOptions {
  mad::PortFilter port;
  int timeout_ms = scheduler::WindowOptions().timeout.count();
  std::optional<int> window;
  std::string deadline;
  // As typed, so that no message of the flag parser can quote one.
  std::string m_key;
  std::string sa_key;
  std::string guid2mkey;
  std::string neighbors;
  uint64_t max_sa_queries = scheduler::SaOptions().max_queries;
  // Called while a read goes on, and at its end. Either may be null.
  std::function<void(const scheduler::SweepProgress&)> on_progress;
  std::function<void()> on_read_end;
};

struct SourceOptions {
  std::vector<std::string> inputs;
  std::string sim;  // a spec
  std::string node_name_map;
  std::string path_sl;
  std::optional<int> lmc;
  std::optional<int> threads;
  LiveOptions live;
  // Ends the error if the live fabric cannot be opened.
  std::string advice_if_unreachable;
};

struct SourceStats {
  uint64_t smps = 0;
  uint64_t retries = 0;
  uint64_t sa_queries = 0;
  uint64_t counter_queries = 0;
  double collect_seconds = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  // Whether reading again can tell anything new: true for a real or a simulated fabric.
  virtual bool live() const = 0;
  // Files give whatever they hold, whatever the scope. What could not be read is data in the
  // fabric. An error means that there is nothing to audit, or that a repeated sweep was cut short
  // and so tells less than the one before.
  virtual absl::StatusOr<Fabric> Read(const scheduler::SweepScope& scope) = 0;
  // Carries out `list` on a fabric that came from this source. Files return it unchanged.
  virtual absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadList& list) = 0;
  // Totals over all reads so far.
  virtual SourceStats stats() const = 0;
};

// Empty if the options name no map.
absl::StatusOr<formats::NodeNameMap> LoadNodeNames(const SourceOptions& options);

// Also applies `threads` to the whole process.
absl::StatusOr<std::unique_ptr<Source>> OpenSource(const SourceOptions& options);

// What it takes to make a Sweeper that heeds interrupts.
struct LiveConnection {
  std::unique_ptr<mad::Transport> transport;
  scheduler::SweepOptions sweep;
  std::function<void()> on_read_end;
  // The simulator's groups, which stand in for a file's: no SMP reads any.
  decltype(FabricData::adaptive) adaptive;
};

// Connects to the simulator that `sim` specifies, or if that is empty, to the real fabric.
absl::StatusOr<LiveConnection> Connect(const LiveOptions& options, const std::string& sim);

std::unique_ptr<Source> MakeLiveSource(LiveConnection connection);

}  // namespace ibaudit::app
