// Gives an LMC to the ports whose file has none. The tables show it: the LIDs that follow a host's
// first are routed too, and end nowhere else. An SM gives all hosts one LMC, so the hosts vote, and
// neither a stale entry nor the faults that the audit is to find change the result.

#pragma once

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "formats/join/listed_lft.h"
#include "formats/join/subnet.h"

namespace ibaudit::formats {

// `given` is --lmc. It is an error if the LIDs leave no room for it.
absl::Status SettleLmcs(const std::vector<ListedLft>& tables, std::optional<int> given,
                        Subnet& subnet);

}  // namespace ibaudit::formats
