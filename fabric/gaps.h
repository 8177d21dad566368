// Whether a fabric lacks something, for the commands that show a fabric and do not audit it. Each
// function gives sentences for people, and none if all is there.

#pragma once

#include <string>
#include <vector>

#include "fabric/fabric.h"
#include "fabric/read_plan.h"

namespace ibaudit {

using Gaps = std::vector<std::string>;

// Cables and addresses, and what the readers remarked on.
Gaps TopologyGaps(const Fabric& fabric);

// Each is for its own kind of table alone.
Gaps LftGaps(const Fabric& fabric);
Gaps MftGaps(const Fabric& fabric);
Gaps SlToVlGaps(const Fabric& fabric);
Gaps GuidTableGaps(const Fabric& fabric);

// The turns that OpenSM programs, from any port to a cabled one, whose SL-to-VL map is not read.
std::vector<Turn> TurnsWithoutMap(const Fabric& fabric);

}  // namespace ibaudit
