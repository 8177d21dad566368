// Gives effect to the error lines of a capture: what they name is unread. Lines in a file that has
// nothing else, as when standard error was kept apart, speak for the other files.

#pragma once

#include <vector>

#include "formats/read/contents.h"

namespace ibaudit::formats {

// Marks ports in the files' topologies, and fills `failed_blocks` in their tables. A failure that
// cost nothing, as when the cable was seen from its other end, changes nothing.
void ApplyFailedReads(std::vector<FileContents>& files);

}  // namespace ibaudit::formats
