// How a command gets its plan, by the same flags everywhere. The plan is loaded first, so that a
// mistake in it costs no sweep.
//
//   std::optional<MatchResult> match;
//   ASSIGN_OR_RETURN(auto source, OpenSourceWithPlan(options.source, options.plan, match));
//   ASSIGN_OR_RETURN(const Fabric named, source->Read({}));

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/match/match.h"
#include "fabric/plan/plan.h"
#include "tools/ibaudit/source.h"

namespace CLI {
class App;
}

namespace ibaudit {

struct PlanOptions {
  std::vector<std::string> paths;
  std::vector<std::string> ibnl_folders;
  std::vector<std::string> anchors;
};

// Declares `name`, which is "--plan" or a bare "PLAN", with --ibnl-dir and --anchor. `options` must
// outlive the parse.
void AddPlanFlags(CLI::App& app, const std::string& name, const std::string& description,
                  PlanOptions& options);

// The flags that make another command use the same plan.
std::vector<std::string> PlanArguments(const PlanOptions& options);

// The paths given, and the definitions that may be read for them.
absl::StatusOr<std::vector<std::string>> PlanFiles(const PlanOptions& options);

struct LoadedPlan {
  Plan plan;
  std::vector<Anchor> anchors;
};

absl::StatusOr<LoadedPlan> LoadPlan(const PlanOptions& options);

// As OpenSource(). If a plan is given, each Read() covers the whole topology, has the plan's names,
// and sets `match`, which must outlive the source.
absl::StatusOr<std::unique_ptr<Source>> OpenSourceWithPlan(const SourceOptions& source,
                                                           const PlanOptions& plan,
                                                           std::optional<MatchResult>& match);

}  // namespace ibaudit
