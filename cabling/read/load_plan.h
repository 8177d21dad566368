// Makes one Plan of any mix of files, each recognised by its content: ibdm .topo and .ibnl, tables
// of cables, and known-good topologies or snapshots.
//
//   ASSIGN_OR_RETURN(Plan plan, LoadPlanFiles({"hosts.ndt", "core.topo"}, IbnlFolders({})));

#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cabling/plan.h"
#include "fabric/fabric.h"
#include "formats/load.h"

namespace ibaudit::cabling {

// The limit of a .topo, .ibnl or CSV file. cabling/plan_builder.h limits the plan itself.
inline constexpr uint64_t kMaxPlanFileBytes = 64 << 20;

// `given`, then those of $IBDM_IBNL_PATH and of libibdm1 that exist.
std::vector<std::string> IbnlFolders(std::vector<std::string> given);

// The .ibnl files of a folder, in the order in which they are read.
absl::StatusOr<std::vector<std::string>> ListIbnlFiles(const std::string& folder);

// Definitions among `paths` come before those in `ibnl_folders`.
absl::StatusOr<Plan> LoadPlanFiles(const std::vector<std::string>& paths,
                                   const std::vector<std::string>& ibnl_folders);

// LoadPlanFiles() for files that are in memory, with no definitions but those among them.
absl::StatusOr<Plan> LoadPlanTexts(const std::vector<formats::NamedText>& texts);

// Every cable as a row of a CSV plan, with GUIDs and rates, in the order of the devices' names.
// Fails the stream if the fabric is past the limits of a plan.
void WriteCsvPlan(const Fabric& fabric, std::ostream& out);

}  // namespace ibaudit::cabling
