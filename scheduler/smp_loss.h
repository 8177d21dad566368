// Finds the switches that drop SMPs. All that lies behind such a switch seems lossy as well, so
// losses are counted by directed route, and the switch that best explains them is blamed.
//
//   ledger.Count(spine, route, /*lost=*/true);
//   data.lossy_switches = ledger.Blame(data);

#pragma once

#include <vector>

#include "fabric/fabric_data.h"
#include "mad/smp.h"

namespace ibaudit::scheduler {

class LossLedger {
 public:
  // Counts a request that the switch answered in the end, whose first attempt took `route`.
  void Count(NodeId target, const mad::DirectedRoute& route, bool lost);
  // Loss that is spread evenly over the fabric is no switch's fault.
  absl::btree_map<Guid, SmpLoss> Blame(const FabricData& data) const;

 private:
  std::vector<std::vector<std::pair<mad::DirectedRoute, SmpLoss>>> routes_;  // by NodeId
  bool any_lost_ = false;
};

}  // namespace ibaudit::scheduler
