// Reads the counters of the ports that a query by LID can reach.

#pragma once

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "audit/routing/routing.h"
#include "tools/app/source.h"

namespace ibaudit::app {

// The routing's fabric with the counters of every cabled port, read twice if `over` is above zero.
// A port that no query by LID could reach is marked unread without one.
absl::StatusOr<Fabric> ReadCounters(Source& source, const routing::Routing& routing,
                                    absl::Duration over);

}  // namespace ibaudit::app
