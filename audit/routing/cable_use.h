// How much depends on a cable: the pairs that cross it, and the hosts that have no other way.
//
//   CableUse use(routing);
//   use.PairsCrossing(uplink);

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "audit/routing/routing.h"

namespace ibaudit::routing {

// Each question takes either end of a cable. The first about a cable between switches does the work
// for all of them.
class CableUse {
 public:
  explicit CableUse(const Routing& routing) : routing_(routing), graph_(routing.graph()) {}

  // The delivered host pairs, in both directions together.
  uint64_t PairsCrossing(PortRef end);
  // The host ports that no rerouting could reach without the cable: those of the smaller part.
  uint64_t HostsCutOffWithout(PortRef end);

 private:
  uint64_t PairsOfHost(PortRef host) const;
  void FindBridges();

  const Routing& routing_;
  const SwitchGraph& graph_;
  std::optional<Traffic> traffic_;
  std::vector<uint64_t> cut_off_;  // by channel, at one end of each cable
};

}  // namespace ibaudit::routing
