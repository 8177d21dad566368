// An order of a ring's hosts that puts fewer flows on its busiest link.
//
//   if (const auto better = FindBetterRing(graph, job.hosts)) Offer(*better);

#pragma once

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/switch_graph.h"
#include "fabric/hosts.h"

namespace ibaudit::routing {

// The hosts in a better order, in which every flow is delivered and none is given up, or nullopt.
// Up to 8 hosts it tries every order. Beyond that it sorts them by their place in the fabric, and
// then exchanges hosts for a bounded time. The result is the same in every run.
std::optional<std::vector<Host>> FindBetterRing(const SwitchGraph& graph,
                                                absl::Span<const Host> hosts);

}  // namespace ibaudit::routing
