#include "tools/ibaudit/source.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "fabric/formats/load.h"
#include "fabric/status_macros.h"
#include "tbb/global_control.h"
#include "tools/ibaudit/interrupt.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

class FileSource : public Source {
 public:
  explicit FileSource(const SourceOptions& options)
      : paths_(options.inputs), load_options_{.lmc = options.lmc} {}

  bool live() const override { return false; }
  absl::StatusOr<Fabric> Read(const SweepScope& /*scope*/) override {
    const AwaitingInput awaiting;
    ExpectReport();
    const absl::Time start = absl::Now();
    absl::StatusOr<Fabric> fabric = LoadFabricFiles(paths_, load_options_);
    stats_.collect_seconds += absl::ToDoubleSeconds(absl::Now() - start);
    return fabric;
  }
  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadPlan& /*plan*/) override {
    return fabric;
  }
  SourceStats stats() const override { return stats_; }

 private:
  std::vector<std::string> paths_;
  LoadOptions load_options_;
  SourceStats stats_;
};

// Adds what the user's own files say to every fabric that another source reads.
class AnnotatedSource : public Source {
 public:
  AnnotatedSource(std::unique_ptr<Source> inner, NodeNameMap names, std::string path_sl)
      : inner_(std::move(inner)), names_(std::move(names)), path_sl_(std::move(path_sl)) {}

  bool live() const override { return inner_->live(); }
  absl::StatusOr<Fabric> Read(const SweepScope& scope) override {
    ASSIGN_OR_RETURN(Fabric fabric, inner_->Read(scope));
    if (!names_.empty()) fabric = WithNodeNames(fabric, names_);
    if (path_sl_.empty()) return fabric;
    return WithPathSlFile(fabric, path_sl_);
  }
  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadPlan& plan) override {
    return inner_->ReadMore(fabric, plan);
  }
  SourceStats stats() const override { return inner_->stats(); }

 private:
  std::unique_ptr<Source> inner_;
  NodeNameMap names_;
  std::string path_sl_;
};

void LimitThreads(int threads) {
  // TBB keeps the limit for as long as this object lives.
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
}

absl::StatusOr<std::unique_ptr<Source>> OpenPlainSource(const SourceOptions& options) {
  if (options.inputs.empty()) {
    ASSIGN_OR_RETURN(LiveConnection connection, Connect(options.live, options.sim));
    return MakeLiveSource(std::move(connection));
  }
  if (!options.sim.empty()) return absl::InvalidArgumentError("give files or --sim, not both");
  return std::make_unique<FileSource>(options);
}

}  // namespace

void AddSourceFlags(CLI::App& app, SourceOptions& options, SourceUse use) {
  const std::string group = use.reads_files ? "Fabric (live unless files or --sim are given)"
                                            : "Fabric (live unless --sim is given)";
  if (use.reads_files) {
    app.add_option("-i,--input", options.inputs,
                   "A snapshot, a dump file or a folder of them; may be repeated")
        ->type_name("PATH")
        ->allow_extra_args(false)
        ->group(group);
    app.add_option("--lmc", options.lmc, "The hosts' LMC, where files do not give it")
        ->type_name("N")
        ->check(CLI::Range(0, 7).description(""))
        ->group(group);
    app.add_option("--threads", options.threads, "Use at most N threads (default: one a core)")
        ->type_name("N")
        ->check(CLI::Range(1, 4096).description(""));
  }
  app.add_option("--sim", options.sim, "The built-in simulator, such as fat-tree:8")
      ->type_name("SPEC")
      ->group(group);
  app.add_option("--node-name-map", options.node_name_map, "Names for nodes, by GUID")
      ->type_name("FILE")
      ->group(group);
  AddLiveFlags(app, options.live, use.asks_sa);
}

SourceKind KindOf(const SourceOptions& options) {
  if (!options.inputs.empty()) return SourceKind::kFiles;
  return options.sim.empty() ? SourceKind::kFabric : SourceKind::kSimulator;
}

absl::Status SettleSourceFlags(const CLI::App& app, SourceOptions& options,
                               std::set<SourceKind> kinds) {
  if (kinds.empty()) kinds = {KindOf(options)};
  const bool real = kinds.contains(SourceKind::kFabric);
  const bool sweeps = real || kinds.contains(SourceKind::kSimulator);
  for (const CLI::Option* flag : app.get_options()) {
    if (flag->empty()) continue;
    const auto refuse = [&](const char* why) {
      return absl::InvalidArgumentError(absl::StrCat(flag->get_name(), " would be ignored: ", why));
    };
    if (!sweeps && flag->get_group() == kLiveFlags) return refuse("files are not swept");
    if (!real && (flag->check_name("-C") || flag->check_name("-P"))) {
      return refuse("the simulator uses no local port");
    }
    if (!kinds.contains(SourceKind::kFiles) && flag->check_name("--lmc")) {
      return refuse("a sweep reads each port's LMC");
    }
  }
  // This machine's port and keys are not the simulator's.
  ASSIGN_OR_RETURN(const IbdiagConf conf, real ? LoadIbdiagConf() : IbdiagConf());
  if (sweeps) ApplyLiveDefaults(app, conf, options.live);
  return absl::OkStatus();
}

std::vector<std::string> SourceArguments(const SourceOptions& options) {
  std::vector<std::string> arguments;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) arguments.insert(arguments.end(), {flag, value});
  };
  for (const std::string& input : options.inputs) add("-i", input);
  if (const auto spec = ParseSimSpec(options.sim); spec.ok()) add("--sim", spec->text);
  add("-C", options.live.port.device);
  if (options.live.port.number != 0) add("-P", absl::StrCat(options.live.port.number));
  add("--guid2mkey", options.live.guid2mkey);
  add("--neighbors", options.live.neighbors);
  add("--node-name-map", options.node_name_map);
  if (options.lmc) add("--lmc", absl::StrCat(*options.lmc));
  return arguments;
}

absl::StatusOr<NodeNameMap> LoadNodeNames(const SourceOptions& options) {
  if (options.node_name_map.empty()) return NodeNameMap();
  return LoadNodeNameMap(options.node_name_map);
}

absl::StatusOr<std::unique_ptr<Source>> OpenSource(const SourceOptions& options) {
  if (options.threads) LimitThreads(*options.threads);
  ASSIGN_OR_RETURN(NodeNameMap names, LoadNodeNames(options));
  ASSIGN_OR_RETURN(std::unique_ptr<Source> source, OpenPlainSource(options));
  return std::make_unique<AnnotatedSource>(std::move(source), std::move(names), options.path_sl);
}

}  // namespace ibaudit
