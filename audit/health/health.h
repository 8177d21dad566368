// All that `check` says besides routes: what could not be read, addresses, links, subnet managers,
// and what the input gives no way to check. The work is linear in the number of ports.

#pragma once

#include "audit/audit.h"
#include "fabric/fabric.h"

namespace ibaudit {

// Adds findings and `not_checked` lines. `result` must already hold the route checks: whatever left
// a pair unknown gets its finding here, and on a subnet that no SM has configured one finding
// replaces theirs.
void CheckHealth(const Fabric& fabric, const AuditOptions& options, AuditResult& result);

}  // namespace ibaudit
