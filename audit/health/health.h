// All that `check` says besides routes: what could not be read, addresses, links, subnet managers,
// and what the input gives no way to check. The work is linear in the number of ports.

#pragma once

#include "absl/strings/string_view.h"
#include "audit/audit.h"
#include "fabric/fabric.h"

namespace ibaudit {

// How the message of a duplicate GUID begins if it rests on the ports' GUIDInfo blocks.
inline constexpr absl::string_view kAliasGuidWords = "alias GUID";

// Adds findings and `not_checked` lines. `result` must already hold the route checks: whatever left
// a pair unknown gets its finding here, and on a subnet that no SM has configured one finding
// replaces theirs.
void CheckHealth(const Fabric& fabric, const AuditOptions& options, AuditResult& result);

}  // namespace ibaudit
