// The fabric as it would be without some nodes or cables, before the SM has rerouted.
//
//   WhatIf what_if = RemoveParts(fabric, {{spine, PortNum(3)}});
//   Audit(what_if.fabric);  // the pairs that break, by cause
//
// Like a sweep after the event, the result lacks whatever is cut off from the rest. The rest is the
// part with the most hosts.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "audit/change/route_changes.h"
#include "audit/core/finding.h"

namespace ibaudit::audit::change {

// The cable at a port, or a whole node.
struct Part {
  NodeId node;
  std::optional<PortNum> port;
};

struct WhatIf {
  Fabric fabric;
  std::vector<Place> parts;
  // Host ports that no rerouting could save, and the hostlist of their machines.
  std::vector<Place> cut_off;
  std::string cut_off_hosts;
  // An error, if a host is cut off that is not itself among the parts.
  std::vector<Finding> findings;
};

WhatIf RemoveParts(const Fabric& fabric, absl::Span<const Part> parts);

// `broken` lasts until the SM reroutes; `gone` has an end that is cut off, delivered or not.
PairChanges PairsLostWithout(const routing::Routing& whole, const routing::Routing& rest);

}  // namespace ibaudit::audit::change
