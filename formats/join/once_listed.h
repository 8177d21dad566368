// A .lst that lists no cable twice is whole as ibdiagnet writes it, but so is the start of
// OpenSM's. The tables tell them apart: after a cut, they lead out of ports whose lines would lie
// outside the file.

#pragma once

#include <vector>

#include "formats/read/contents.h"

namespace ibaudit::formats {

// Makes unread the unlisted ports of each such topology that seems cut.
void LookForCutsInOnceListed(std::vector<FileContents>& files);

}  // namespace ibaudit::formats
