// The subnet administrator: PathRecords by LID, and MCMemberRecords, as OpenSM gives them.

#pragma once

#include <cstdint>
#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::sim {

struct AdministratorRules {
  uint64_t key = 1;
  // Without it, a table is cut as ibsim cuts it.
  bool rmpp = true;
  // Whether a path that the model has no SL for is on SL 0, rather than unread.
  bool default_lanes = true;
};

// Turns the 256-byte request in `mad` into its reply. False if the SA ignores it.
bool AskAdministrator(const Fabric& fabric, const AdministratorRules& rules,
                      std::vector<uint8_t>& mad);

}  // namespace ibaudit::sim
