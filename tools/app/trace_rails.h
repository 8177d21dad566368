// The traces that `trace hostA hostB` stands for where a machine has several adapters.

#pragma once

#include <utility>
#include <vector>

#include "fabric/hosts.h"
#include "tools/app/trace_address.h"

namespace ibaudit::app {

// One pair of ends for each rail. Against a single port, each adapter of the machine gets one.
// Addresses that name no machine are returned as they are.
std::vector<std::pair<TraceAddress, TraceAddress>> TracesByRail(const Fabric& fabric,
                                                                const Hosts& hosts,
                                                                const TraceAddress& from,
                                                                const TraceAddress& to);

}  // namespace ibaudit::app
