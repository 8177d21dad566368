// The steps that turn a Comparison into findings. Each adds its faults, and its counts to the
// summary.

#pragma once

#include <optional>
#include <vector>

#include "cabling/match/comparison.h"
#include "cabling/match/match.h"

namespace ibaudit::cabling {

// The one finding for a plan of which next to nothing could be paired.
std::optional<CablingFault> WholePlanFault(const Comparison& comparison, bool anchored);

// Replaced and swapped nodes. Returns, by planned node, which of them are known only as a node with
// another name in the same place.
std::vector<bool> AddIdentityFaults(const Comparison& comparison, MatchResult& result);

// Missing systems, boards and nodes for kPlanned, and extra ones for kFound.
void AddAbsenceFaults(const Comparison& comparison, Side side, MatchResult& result);

// Ties, unread ports, and what the readers had to say.
void AddUndecidedFaults(const Comparison& comparison, MatchResult& result);

// A cable that ends at one of `strangers` does not count as matching.
void AddCableFaults(const Comparison& comparison, const std::vector<bool>& strangers,
                    MatchResult& result);

// For a planned cable that is in place.
std::optional<CablingFault> RateFault(const Comparison& comparison, const PlanCable& cable);

}  // namespace ibaudit::cabling
