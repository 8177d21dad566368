// An .mcfdbs that is cut between lines looks whole, as it omits switches without entries and has no
// trailer. But an SM sets a tree's bits at both ends of a cable, so the cut shows where a listed
// bit leads to a row that would have come after the file's end, or before its start.

#pragma once

#include <vector>

#include "absl/types/span.h"
#include "fabric/mft.h"
#include "formats/join/subnet.h"
#include "formats/read/contents.h"

namespace ibaudit::formats {

// Complains of each loss, and gives for each switch the first MLID that the file may have lost, or
// one past the last. `listed` has the file's tables, or null. Both are by NodeId.
std::vector<int> FindMcfdbsLosses(const FileContents& file, absl::Span<const Mft* const> listed,
                                  Subnet& subnet);

}  // namespace ibaudit::formats
