// The fewest cables from a switch to an end port, as OpenSM counts them: Active or not.

#pragma once

#include <cstdint>
#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::formats {

class HopCounts {
 public:
  static constexpr int kNoPath = 0xFF;

  // Takes a byte for each pair of switches.
  explicit HopCounts(const Fabric& fabric);

  int From(NodeId from_switch, PortRef owner) const;
  // If the first cable is the one at `exit`, which may be any number.
  int Through(PortRef exit, PortRef owner) const;

 private:
  const Fabric& fabric_;
  std::vector<int> index_;  // by NodeId; negative for a host
  std::vector<std::vector<uint8_t>> between_switches_;
};

}  // namespace ibaudit::formats
