// Gives an LMC to the ports whose file has none. A host's own switch shows it: the LIDs that follow
// the host's first leave by the same port. An SM gives all hosts one LMC, so the hosts vote, and a
// few wrong or stale entries change nothing.

#pragma once

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "fabric/formats/join/listed_lft.h"
#include "fabric/formats/join/subnet.h"

namespace ibaudit {

// `given` is --lmc. It is an error if the LIDs leave no room for it.
absl::Status SettleLmcs(const std::vector<ListedLft>& tables, std::optional<int> given,
                        Subnet& subnet);

}  // namespace ibaudit
