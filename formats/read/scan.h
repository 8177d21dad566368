// Recognises the files of a fabric, one by one or in a folder, and hands them to the readers.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fabric/fabric_data.h"
#include "formats/read/contents.h"
#include "formats/text/input.h"

namespace ibaudit::formats {

// Reads one input of any format, in pieces and on all threads. It holds a few pieces at a time,
// however large the input. Text that no reader knows gives empty contents, which is no error.
absl::StatusOr<FileContents> Scan(Input& input);

// Scans all that an input holds once it is unpacked. The members of an archive are chosen as the
// files of a folder are. If none is, the result is one empty file with the archive's name.
absl::StatusOr<std::vector<FileContents>> ScanUnpacked(Input& input, bool named);

// Whether the path has the name of a log, a cache or another dump that OpenSM writes beside its
// topology and tables. A glob brings them along, and no verdict rests on them.
bool HasNameOfOpenSmExtra(absl::string_view path);

struct FoundFile {
  std::string path;
  // Given by name, as against found in a folder.
  bool named = false;
  bool is_snapshot = false;
  bool has_topology = false;
  // A large opensm-lfts.dump next to the .fdbs that OpenSM wrote with it, from the same tables.
  bool is_large_twin = false;
};

struct FoundFiles {
  std::vector<FoundFile> files;  // by path
  // Why files or folders could not be opened. Any of them may hold tables, so they are unread.
  std::vector<Remark> failures;
};

// Finds the files of a fabric among logs and whatever else lies in a folder, by their first 64 KiB.
// Looks four folders deep, but not into hidden or linked ones.
absl::StatusOr<FoundFiles> SearchFolder(const std::string& folder);

}  // namespace ibaudit::formats
