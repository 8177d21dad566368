// A plan may give a host the ports 1 and 2 where the fabric shows two adapters of one port each, as
// it does for every recent two-port card.

#pragma once

#include <optional>

#include "cabling/match/wiring.h"
#include "cabling/plan.h"
#include "fabric/fabric.h"

namespace ibaudit::cabling {

// The plan with a node for each port of such hosts, or nullopt if it has none. Where the numbers
// allow it, port n is the host's nth adapter by name. Otherwise the cables will tell.
std::optional<Plan> WithAnAdapterForEachPort(const Plan& plan, const Fabric& fabric,
                                             const Wiring& wiring);

}  // namespace ibaudit::cabling
