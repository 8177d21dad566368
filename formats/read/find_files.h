// Finds the files of a fabric in a folder, among logs and whatever else lies there.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric_data.h"

namespace ibaudit::formats {

struct FoundFile {
  std::string path;
  bool is_snapshot = false;
  bool has_topology = false;
  // A large opensm-lfts.dump next to the .fdbs that OpenSM wrote with it, from the same tables.
  bool is_large_twin = false;
};

struct FolderSearch {
  std::vector<FoundFile> found;  // by path
  // Why files or folders could not be opened. Any of them may hold tables, so they are unread.
  std::vector<Remark> failures;
};

// Judges each file by its first 64 KiB. Looks four folders deep, but not into hidden or linked
// ones.
absl::StatusOr<FolderSearch> SearchFolder(const std::string& folder);

}  // namespace ibaudit::formats
