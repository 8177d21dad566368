#include "tools/app/source.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "fabric/status_macros.h"
#include "formats/load.h"
#include "formats/read/name_map.h"
#include "tbb/global_control.h"
#include "tools/app/interrupt.h"

namespace ibaudit::app {
namespace {

class FileSource : public Source {
 public:
  explicit FileSource(const SourceOptions& options)
      : paths_(options.inputs), load_options_{.lmc = options.lmc} {}

  bool live() const override { return false; }
  absl::StatusOr<Fabric> Read(const scheduler::SweepScope& /*scope*/) override {
    const AwaitingInput awaiting;
    ExpectReport();
    const absl::Time start = absl::Now();
    absl::StatusOr<Fabric> fabric = formats::LoadFabricFiles(paths_, load_options_);
    stats_.collect_seconds += absl::ToDoubleSeconds(absl::Now() - start);
    return fabric;
  }
  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadList& /*list*/) override {
    return fabric;
  }
  SourceStats stats() const override { return stats_; }

 private:
  std::vector<std::string> paths_;
  formats::LoadOptions load_options_;
  SourceStats stats_;
};

// Adds what the user's own files say to every fabric that another source reads.
class AnnotatedSource : public Source {
 public:
  AnnotatedSource(std::unique_ptr<Source> inner, formats::NodeNameMap names, std::string path_sl)
      : inner_(std::move(inner)), names_(std::move(names)), path_sl_(std::move(path_sl)) {}

  bool live() const override { return inner_->live(); }
  absl::StatusOr<Fabric> Read(const scheduler::SweepScope& scope) override {
    ASSIGN_OR_RETURN(Fabric fabric, inner_->Read(scope));
    if (!names_.empty()) fabric = formats::WithNodeNames(fabric, names_);
    if (path_sl_.empty()) return fabric;
    return formats::WithPathSlFile(fabric, path_sl_);
  }
  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadList& list) override {
    return inner_->ReadMore(fabric, list);
  }
  SourceStats stats() const override { return inner_->stats(); }

 private:
  std::unique_ptr<Source> inner_;
  formats::NodeNameMap names_;
  std::string path_sl_;
};

void LimitThreads(int threads) {
  // TBB keeps the limit for as long as this object lives.
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
}

absl::StatusOr<std::unique_ptr<Source>> OpenPlainSource(const SourceOptions& options) {
  if (options.inputs.empty()) {
    absl::StatusOr<LiveConnection> connection = Connect(options.live, options.sim);
    if (connection.ok()) return MakeLiveSource(*std::move(connection));
    return absl::Status(connection.status().code(),
                        absl::StrCat(connection.status().message(),
                                     options.sim.empty() ? options.advice_if_unreachable : ""));
  }
  if (!options.sim.empty()) return absl::InvalidArgumentError("give files or --sim, not both");
  return std::make_unique<FileSource>(options);
}

}  // namespace

absl::StatusOr<formats::NodeNameMap> LoadNodeNames(const SourceOptions& options) {
  if (options.node_name_map.empty()) return formats::NodeNameMap();
  return formats::LoadNodeNameMap(options.node_name_map);
}

absl::StatusOr<std::unique_ptr<Source>> OpenSource(const SourceOptions& options) {
  if (options.threads) LimitThreads(*options.threads);
  ASSIGN_OR_RETURN(formats::NodeNameMap names, LoadNodeNames(options));
  ASSIGN_OR_RETURN(std::unique_ptr<Source> source, OpenPlainSource(options));
  return std::make_unique<AnnotatedSource>(std::move(source), std::move(names), options.path_sl);
}

}  // namespace ibaudit::app
