// Makes a Fabric of the files that administrators have. Each is recognised by its content.
//
//   ASSIGN_OR_RETURN(Fabric fabric, LoadFabricFiles({"/var/log"}));
//
// What a cut or damaged file lacks is unread in the fabric, with a Remark that names the file, the
// line and the cause. An error means that the files do not describe one subnet.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "formats/text/input.h"

namespace ibaudit::formats {

struct LoadOptions {
  // The LMC of hosts for which the files give none. If unset, it is inferred from the tables.
  std::optional<int> lmc;
};

// Each path is a snapshot, a text file, an archive, a folder to search, or "-" for standard input.
absl::StatusOr<Fabric> LoadFabricFiles(const std::vector<std::string>& paths,
                                       const LoadOptions& options = {});

// The files that LoadFabricFiles() would take for `paths`: those named, and those found in folders.
absl::StatusOr<std::vector<std::string>> ListFabricFiles(const std::vector<std::string>& paths);

// LoadFabricFiles() for files that are in memory.
absl::StatusOr<Fabric> LoadFabricTexts(const std::vector<NamedText>& texts,
                                       const LoadOptions& options = {});

// Adds the path SLs of a .psl file. NodeIds stay as they are.
absl::StatusOr<Fabric> WithPathSlFile(const Fabric& fabric, const std::string& path);

}  // namespace ibaudit::formats
