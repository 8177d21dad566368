// Healthy fabrics, cabled, addressed and routed as an SM would leave them.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric_data.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {

struct SimShape {
  FabricData data;
  std::vector<PortRef> hosts;
  // Where a multicast tree may have its root and keep to the rule that the routes follow.
  std::vector<NodeId> roots;

  NodeId AddSwitch(int ports, std::string name);
  void AddHost(std::string name, PortRef on);
  void Cable(PortRef a, PortRef b);
  // Scatters the LIDs, and returns the highest.
  absl::StatusOr<Lid> AssignLids(const SimSpec& spec);
  // Gives each switch of the routed shape one more port, with a SHARP aggregation node on it. The
  // node's LIDs lie above all others, and have the routes of its switch's LID.
  void AddAggregationNodes(int lmc);
};

// Three levels of K-port switches with up/down routes that spread the destinations evenly.
absl::StatusOr<SimShape> BuildFatTree(const SimSpec& spec);

// A ring or a chain, with a host on each switch and min-hop routes.
absl::StatusOr<SimShape> BuildLine(const SimSpec& spec);

}  // namespace ibaudit::sim
