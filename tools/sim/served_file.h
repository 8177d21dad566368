// A snapshot or other fabric file, made fit to be served.

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "fabric/fabric_data.h"

namespace ibaudit::sim {

// Fills in what every agent must state and a text file may not: table capacities, port GUIDs,
// capability bits, an SM and a port to attach at. What is unread stays so.
absl::StatusOr<FabricData> LoadServedFile(const std::string& path);

}  // namespace ibaudit::sim
