// What the port counters of a fabric show.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "audit/core/counter_growth.h"
#include "audit/core/finding.h"

namespace ibaudit::audit::checks {

struct CounterSummary {
  struct Entry {
    PortRef port;
    CounterSample counts;
    std::optional<CounterGrowth> growth;
  };

  uint64_t ports_read = 0;
  uint64_t ports_unread = 0;
  uint64_t ports_compared = 0;  // those with an earlier sample
  // The ports with a counter above zero, ascending.
  std::vector<Entry> ports;
};

// Adds to each black hole what its switch has counted of the packets that it drops.
void AttachDropCounters(const Fabric& fabric, std::vector<Finding>& findings);

}  // namespace ibaudit::audit::checks
