// Link loads and route changes the slow and obvious way, from the naive walker's routes.

#pragma once

#include <cstdint>
#include <map>

#include "audit/change/route_changes.h"
#include "fabric/fabric.h"

namespace ibaudit {

// By exit port, for the links between switches that carry a delivered host pair.
std::map<PortRef, routing::LinkLoad> LoadLinksNaively(const Fabric& fabric);

// Neither fabric may have a duplicate LID or GUID.
audit::change::PairChanges ComparePairsNaively(const Fabric& before, const Fabric& after);
uint64_t CountChangedEntriesNaively(const Fabric& before, const Fabric& after);

// The same routes under other LIDs, as after an SM that lost its LID cache.
Fabric WithShuffledLids(const Fabric& fabric, uint64_t seed);

}  // namespace ibaudit
