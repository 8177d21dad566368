// All that `check` says besides routes: what could not be read, addresses, links, subnet managers,
// and what the input gives no way to check. The work is linear in the number of ports.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "audit/audit.h"
#include "fabric/fabric.h"

namespace ibaudit {

// How the message of a duplicate GUID begins if it rests on the ports' GUIDInfo blocks.
inline constexpr absl::string_view kAliasGuidWords = "alias GUID";

// The part that needs no routes, so that it can be worked out beside them.
struct Health {
  std::vector<Finding> findings;
  std::vector<std::string> not_checked;
  // Set if no SM has configured the subnet.
  std::optional<Finding> unconfigured;
};

Health CheckHealth(const Fabric& fabric, const AuditOptions& options);

// `result` must already hold the route checks: whatever left a pair unknown gets its finding here,
// and on an unconfigured subnet one finding replaces theirs.
void AddHealth(const Fabric& fabric, Health health, AuditResult& result);

}  // namespace ibaudit
