// Makes one fabric of what several files say. Where they fall short or disagree, the result is
// unread, so that the fault of a file is never taken for a fault of the fabric.

#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric_data.h"
#include "formats/load.h"
#include "formats/read/contents.h"

namespace ibaudit::formats {

// At least one of `files` is not empty.
absl::StatusOr<FabricData> JoinFiles(std::vector<FileContents> files, const LoadOptions& options);

// Adds the lanes and names of `files` to a fabric that has its topology and tables already.
// `source` is what messages call that fabric.
FabricData WithAdditions(FabricData data, const FileLine& source,
                         const std::vector<FileContents>& files);

}  // namespace ibaudit::formats
