// Which hosts to take out of service so that no host pair among the others is broken or at risk.
//
//   for (int host : ChooseDrain(routing, at_risk, hosts)) Print(hosts.all()[host].name);

#pragma once

#include <vector>

#include "audit/routing/adaptive.h"
#include "audit/routing/routing.h"
#include "fabric/hosts.h"

namespace ibaudit::routing {

// Positions in `hosts.all()`, ascending. None of them can be spared, and they are at most twice as
// many as the fewest that would do; the very fewest are a minimum vertex cover, which is NP-hard.
// The work grows with LIDs x leaves, and not with the pairs.
std::vector<int> ChooseDrain(const Routing& routing, const LeavesAtRisk& at_risk,
                             const Hosts& hosts);

}  // namespace ibaudit::routing
