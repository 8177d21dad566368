// The few walks that building a fabric and planting its faults need. They share nothing with the
// audit, whose answers they are there to test.

#pragma once

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "fabric/fabric_data.h"

namespace ibaudit::sim {

// The switch exits that take a packet from an end port to the owner of `lid`, or nullopt if it is
// not delivered.
std::optional<std::vector<PortRef>> FollowRoute(const FabricData& data, PortRef source, Lid lid);

// The cables between switches, each by its lower end.
std::vector<PortRef> SwitchCables(const FabricData& data);

// A breadth-first search of the switches.
struct SwitchSearch {
  // Leaves a switch only by the ports that `may_leave` accepts.
  SwitchSearch(const FabricData& data, NodeId root, absl::FunctionRef<bool(PortRef)> may_leave);

  // The switches in the order found, from the root on.
  std::vector<NodeId> found;
  // The port towards the root, by NodeId. Port 0 for the root, and for what was not found.
  std::vector<PortNum> towards_root;
};

}  // namespace ibaudit::sim
