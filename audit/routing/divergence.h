// Where the routes of one fabric part from those of another. Two routes agree up to the first
// switch that sends the packet over another cable, so one pass over the old routes finds all that
// moved.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "audit/routing/tile.h"
#include "fabric/port_set.h"

namespace ibaudit::routing {

// What an old fabric's parts are in a new one.
struct RouteMapping {
  // Both by old switch.
  std::vector<SwitchIndex> switch_after;
  std::vector<PortSet> recabled;  // ports that were cabled, and no longer to the same port
  // By old LID, in whole tiles: its owner's LID at the same LMC offset, or 0.
  std::vector<Lid> lid_after;
};

// Calls `visit`, from several threads, with each tile's number and, by old switch, the LIDs whose
// routes diverge there or further on. Returns for each old switch how many entries were read in
// both fabrics and differ, but for duplicate LIDs.
std::vector<uint32_t> FindDivergence(
    const SwitchGraph& before, const SwitchGraph& after, const RouteMapping& mapping,
    absl::FunctionRef<void(int number, absl::Span<const LidSet> diverging)> visit);

// How many entries of both fabrics have groups that were read in both, and hold other ports.
uint64_t CountChangedGroups(const SwitchGraph& before, const SwitchGraph& after,
                            const RouteMapping& mapping);

}  // namespace ibaudit::routing
