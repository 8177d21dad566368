// Which entry to blame. In a loop the last hop before the repeat is often innocent, so entries are
// judged by whether they bring the packet nearer to its destination.

#pragma once

#include <vector>

#include "absl/types/span.h"
#include "audit/finding.h"
#include "audit/switch_graph.h"

namespace ibaudit {

// Those entries of `switches` for `lids` that bring the packet no nearer. The one that leads
// furthest away comes first, then the lowest GUID.
std::vector<Suspect> FindSuspects(const SwitchGraph& graph, absl::Span<const SwitchIndex> switches,
                                  absl::Span<const Lid> lids);

}  // namespace ibaudit
