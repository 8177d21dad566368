// A cabling plan beside a fabric. The plan is loaded first, so that a mistake in it costs no sweep.
//
//   ASSIGN_OR_RETURN(const std::optional<LoadedPlan> plan, LoadPlan(options));
//   ASSIGN_OR_RETURN(const Reading reading, ReadFabric(*source, {}, plan));
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cabling/match/match.h"
#include "cabling/plan.h"
#include "tools/app/source.h"

namespace ibaudit::app {

struct PlanOptions {
  std::vector<std::string> paths;
  std::vector<std::string> ibnl_folders;
  std::vector<std::string> anchors;
};

// The paths given, and the definitions that may be read for them.
absl::StatusOr<std::vector<std::string>> PlanFiles(const PlanOptions& options);

struct LoadedPlan {
  cabling::Plan plan;
  std::vector<cabling::Anchor> anchors;
};

// The plan, or nullopt if the options name none.
absl::StatusOr<std::optional<LoadedPlan>> LoadPlan(const PlanOptions& options);

struct Reading {
  Fabric fabric;  // with the plan's names
  std::optional<cabling::MatchResult> match;
};

// Reads the fabric once. With a plan, the read covers the whole topology whatever the scope.
absl::StatusOr<Reading> ReadFabric(Source& source, scheduler::SweepScope scope,
                                   const std::optional<LoadedPlan>& plan);

// All that `ibaudit match` finds out.
struct MatchReport {
  Fabric fabric;
  std::vector<std::string> plan_files;
  cabling::MatchResult match;
  std::vector<audit::Finding> findings;  // FindingsOf(match)
  audit::Verdict verdict = audit::Verdict::kIncomplete;
};

absl::StatusOr<MatchReport> ReadAndMatch(const SourceOptions& source, const PlanOptions& plan,
                                         audit::Severity fail_on);

}  // namespace ibaudit::app
