// Plants seeded faults in a fabric.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {

// Fails if the fabric has no room for that many: each unicast fault takes a destination of its
// own, and each multicast fault a group.
absl::StatusOr<Fabric> PlantFaults(const Fabric& healthy, const SimFaults& faults, uint64_t seed);

}  // namespace ibaudit::sim
