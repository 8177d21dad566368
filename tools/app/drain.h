// The hosts of `check --drain`: those without which no host pair is broken or at risk.

#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "audit/checks/audit.h"

namespace ibaudit::app {

struct Drain {
  size_t hosts = 0;  // that it takes
  size_t hosts_in_fabric = 0;
  // The rest is empty if the fabric is to be repaired instead, so that no script drains most of it.
  std::vector<std::string> names;      // in order, and fit for SlurmHostlist()
  std::vector<audit::Place> nameless;  // the adapters of those that have no such name
  // The hostlist of other hosts with a port that has no LID, and so is in no pair.
  std::string without_lid;

  bool repair_instead() const { return 2 * hosts > hosts_in_fabric; }
};

// The drain also takes the hosts of the ports that are `cut_off`: from `whole` by a what-if, or
// from the fabric since the baseline.
Drain PlanDrain(const routing::Routing& routing, const audit::checks::AuditResult& audit,
                const Fabric& whole, absl::Span<const audit::Place> cut_off);

}  // namespace ibaudit::app
