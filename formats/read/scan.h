// Reads one input of any format, in pieces and on all threads. It holds a few pieces at a time,
// however large the input.

#pragma once

#include "absl/status/statusor.h"
#include "formats/input.h"
#include "formats/read/contents.h"

namespace ibaudit::formats {

// Text that no reader knows gives empty contents, which is no error.
absl::StatusOr<FileContents> Scan(Input& input);

}  // namespace ibaudit::formats
