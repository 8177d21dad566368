#include "tools/ibaudit/plan_flags.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "fabric/formats/plan/load_plan.h"
#include "fabric/status_macros.h"

namespace ibaudit {
namespace {

class SourceWithPlan : public Source {
 public:
  SourceWithPlan(std::unique_ptr<Source> source, LoadedPlan plan, std::optional<MatchResult>& match)
      : source_(std::move(source)), plan_(std::move(plan)), match_(match) {}

  bool live() const override { return source_->live(); }
  absl::StatusOr<Fabric> Read(const SweepScope& scope) override {
    SweepScope whole = scope;
    whole.route.reset();
    ASSIGN_OR_RETURN(const Fabric fabric, source_->Read(whole));
    ASSIGN_OR_RETURN(match_, MatchPlan(plan_.plan, fabric, plan_.anchors));
    return WithPlanNames(fabric, *match_);
  }
  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadPlan& plan) override {
    return source_->ReadMore(fabric, plan);
  }
  SourceStats stats() const override { return source_->stats(); }

 private:
  std::unique_ptr<Source> source_;
  LoadedPlan plan_;
  std::optional<MatchResult>& match_;
};

}  // namespace

void AddPlanFlags(CLI::App& app, const std::string& name, const std::string& description,
                  PlanOptions& options) {
  CLI::Option* plan = app.add_option(name, options.paths, description);
  if (plan->get_positional()) {
    plan->type_name("")->required();
  } else {
    plan->type_name("FILE")->allow_extra_args(false)->group("Plan");
  }
  app.add_option("--ibnl-dir", options.ibnl_folders, "Look here first for .ibnl definitions")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->needs(plan)
      ->group("Plan");
  app.add_option("--anchor", options.anchors, "Pair a planned port with a port or node GUID")
      ->type_name("NAME:PORT=GUID")
      ->allow_extra_args(false)
      ->needs(plan)
      ->group("Plan");
}

std::vector<std::string> PlanArguments(const PlanOptions& options) {
  std::vector<std::string> arguments;
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) arguments.insert(arguments.end(), {flag, value});
  };
  add("--plan", options.paths);
  add("--ibnl-dir", options.ibnl_folders);
  add("--anchor", options.anchors);
  return arguments;
}

absl::StatusOr<std::vector<std::string>> PlanFiles(const PlanOptions& options) {
  std::vector<std::string> files = options.paths;
  if (files.empty()) return files;
  for (const std::string& folder : IbnlFolders(options.ibnl_folders)) {
    ASSIGN_OR_RETURN(const std::vector<std::string> definitions, ListIbnlFiles(folder));
    files.insert(files.end(), definitions.begin(), definitions.end());
  }
  return files;
}

absl::StatusOr<LoadedPlan> LoadPlan(const PlanOptions& options) {
  LoadedPlan loaded;
  for (const std::string& text : options.anchors) {
    ASSIGN_OR_RETURN(loaded.anchors.emplace_back(), ParseAnchor(text));
  }
  ASSIGN_OR_RETURN(loaded.plan, LoadPlanFiles(options.paths, IbnlFolders(options.ibnl_folders)));
  return loaded;
}

absl::StatusOr<std::unique_ptr<Source>> OpenSourceWithPlan(const SourceOptions& source,
                                                           const PlanOptions& plan,
                                                           std::optional<MatchResult>& match) {
  if (plan.paths.empty()) return OpenSource(source);
  ASSIGN_OR_RETURN(LoadedPlan loaded, LoadPlan(plan));
  ASSIGN_OR_RETURN(std::unique_ptr<Source> plain, OpenSource(source));
  return std::make_unique<SourceWithPlan>(std::move(plain), std::move(loaded), match);
}

}  // namespace ibaudit
