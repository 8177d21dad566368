#include "tools/ibaudit/match_flags.h"

#include <CLI/CLI.hpp>

#include "fabric/formats/plan/load_plan.h"
#include "fabric/status_macros.h"

namespace ibaudit {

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

absl::StatusOr<LoadedPlan> LoadPlan(const PlanOptions& options) {
  LoadedPlan loaded;
  for (const std::string& text : options.anchors) {
    ASSIGN_OR_RETURN(loaded.anchors.emplace_back(), ParseAnchor(text));
  }
  ASSIGN_OR_RETURN(loaded.plan, LoadPlanFiles(options.paths, IbnlFolders(options.ibnl_folders)));
  return loaded;
}

}  // namespace ibaudit
