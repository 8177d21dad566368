// Makes one Plan of any mix of files, each recognised by its content: ibdm .topo and .ibnl, tables
// of cables, and known-good topologies or snapshots.
//
//   ASSIGN_OR_RETURN(Plan plan, LoadPlanFiles({"hosts.ndt", "core.topo"}, IbnlFolders({})));

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/formats/load.h"
#include "fabric/plan/plan.h"

namespace ibaudit {

// For a .topo, .ibnl or CSV file. fabric/plan/plan_builder.h limits the plan itself.
inline constexpr uint64_t kMaxPlanFileBytes = 64 << 20;

// `given`, then those of $IBDM_IBNL_PATH and of libibdm1 that exist.
std::vector<std::string> IbnlFolders(std::vector<std::string> given);

// The definitions that are read from one of those, in order.
absl::StatusOr<std::vector<std::string>> ListIbnlFiles(const std::string& folder);

// Definitions among `paths` come before those in `ibnl_folders`.
absl::StatusOr<Plan> LoadPlanFiles(const std::vector<std::string>& paths,
                                   const std::vector<std::string>& ibnl_folders);

// The same for files that are in memory, with no definitions but those among them.
absl::StatusOr<Plan> LoadPlanTexts(const std::vector<NamedText>& texts);

}  // namespace ibaudit
