// Where a command gets its fabric: live, from files or from the simulator, by the same flags.
//
//   auto options = std::make_shared<SourceOptions>();
//   AddSourceFlags(app, *options);
//   ...
//   RETURN_IF_ERROR(SettleSourceFlags(app, *options));
//   ASSIGN_OR_RETURN(std::unique_ptr<Source> source, OpenSource(*options));
//   ASSIGN_OR_RETURN(Fabric fabric, source->Read({}));

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "fabric/formats/load.h"
#include "fabric/read_plan.h"
#include "scheduler/sweep_scope.h"
#include "tools/ibaudit/live_source.h"

namespace CLI {
class App;
}

namespace ibaudit {

struct SourceOptions {
  std::vector<std::string> inputs;  // -i
  std::string sim;                  // --sim
  std::string node_name_map;
  std::string path_sl;  // a flag of `check` alone
  std::optional<int> lmc;
  std::optional<int> threads;
  LiveOptions live;
};

// What a command does with its source. It gets no flag for anything else.
struct SourceUse {
  bool reads_files = true;
  bool asks_sa = true;
};

// Declares the flags of `options`, which must outlive the parse.
void AddSourceFlags(CLI::App& app, SourceOptions& options, SourceUse use = {});

enum class SourceKind : uint8_t { kFiles, kSimulator, kFabric };

SourceKind KindOf(const SourceOptions& options);

// For after the parse. Refuses a flag that the chosen source would ignore, and gives a sweep its
// defaults. A command that has several sources names their `kinds`.
absl::Status SettleSourceFlags(const CLI::App& app, SourceOptions& options,
                               std::set<SourceKind> kinds = {});

// The flags that make another command read the same fabric. They never hold a key.
std::vector<std::string> SourceArguments(const SourceOptions& options);

struct SourceStats {
  uint64_t smps = 0;
  uint64_t retries = 0;
  uint64_t sa_queries = 0;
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
  virtual absl::StatusOr<Fabric> Read(const SweepScope& scope) = 0;
  // Carries out `plan` on a fabric that came from this source. Files return it unchanged.
  virtual absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadPlan& plan) = 0;
  // Totals over all reads so far.
  virtual SourceStats stats() const = 0;
};

// Empty without --node-name-map.
absl::StatusOr<NodeNameMap> LoadNodeNames(const SourceOptions& options);

// Also applies --threads to the whole process.
absl::StatusOr<std::unique_ptr<Source>> OpenSource(const SourceOptions& options);

}  // namespace ibaudit
