#include "tools/app/plan.h"

#include <utility>

#include "audit/core/verdict.h"
#include "cabling/read/load_plan.h"
#include "fabric/status_macros.h"

namespace ibaudit::app {

absl::StatusOr<std::vector<std::string>> PlanFiles(const PlanOptions& options) {
  std::vector<std::string> files = options.paths;
  if (files.empty()) return files;
  for (const std::string& folder : cabling::IbnlFolders(options.ibnl_folders)) {
    ASSIGN_OR_RETURN(const std::vector<std::string> definitions, cabling::ListIbnlFiles(folder));
    files.insert(files.end(), definitions.begin(), definitions.end());
  }
  return files;
}

absl::StatusOr<std::optional<LoadedPlan>> LoadPlan(const PlanOptions& options) {
  if (options.paths.empty()) return std::nullopt;
  LoadedPlan loaded;
  for (const std::string& text : options.anchors) {
    ASSIGN_OR_RETURN(loaded.anchors.emplace_back(), cabling::ParseAnchor(text));
  }
  ASSIGN_OR_RETURN(loaded.plan, cabling::LoadPlanFiles(options.paths,
                                                       cabling::IbnlFolders(options.ibnl_folders)));
  return loaded;
}

absl::StatusOr<Reading> ReadFabric(Source& source, scheduler::SweepScope scope,
                                   const std::optional<LoadedPlan>& plan) {
  if (plan) scope.route.reset();
  ASSIGN_OR_RETURN(const Fabric fabric, source.Read(scope));
  if (!plan) return Reading{fabric};
  ASSIGN_OR_RETURN(cabling::MatchResult match,
                   cabling::MatchPlan(plan->plan, fabric, plan->anchors));
  return Reading{cabling::WithPlanNames(fabric, match), std::move(match)};
}

absl::StatusOr<MatchReport> ReadAndMatch(const SourceOptions& source, const PlanOptions& plan,
                                         audit::Severity fail_on) {
  ASSIGN_OR_RETURN(const std::optional<LoadedPlan> loaded, LoadPlan(plan));
  ASSIGN_OR_RETURN(const std::unique_ptr<Source> opened, OpenSource(source));
  ASSIGN_OR_RETURN(const Fabric fabric, opened->Read({.lfts = false, .mfts = false}));
  MatchReport report{.fabric = fabric, .plan_files = loaded->plan.files};
  ASSIGN_OR_RETURN(report.match, cabling::MatchPlan(loaded->plan, fabric, loaded->anchors));
  report.findings = cabling::FindingsOf(report.match);
  report.verdict = audit::Judge(report.findings, {}, fail_on);
  return report;
}

}  // namespace ibaudit::app
