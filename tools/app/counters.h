// Port counters in a run: which ports can be asked, and what their growth is measured from.

#pragma once

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tools/app/audit_loop.h"

namespace ibaudit::app {

// The routing's fabric with the counters of every cabled port, read twice if `over` is above zero.
// A port that no query by LID could reach is marked unread without one.
absl::StatusOr<Fabric> ReadCounters(Source& source, const routing::Routing& routing,
                                    absl::Duration over);

// Audits again with the counters of `earlier` to measure growth from, if both fabrics have any.
void MeasureCountersFrom(const Fabric& earlier, const audit::checks::AuditOptions& options,
                         Audited& audited);

}  // namespace ibaudit::app
