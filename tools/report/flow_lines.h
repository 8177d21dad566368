// The text's "flow" lines, for the page.

#pragma once

#include "fabric/fabric.h"
#include "tools/report/findings_text.h"

namespace ibaudit {

// Gives the traffic behind each step of a credit loop. `fabric` must outlive it.
MoreDetails FlowLinesOf(const Fabric& fabric);

}  // namespace ibaudit
