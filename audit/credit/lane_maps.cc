#include "audit/credit/lane_maps.h"

#include <numeric>

namespace ibaudit {

std::optional<SlToVl> LaneMaps::Find(Turn turn) {
  if (const auto& table = fabric_.node(turn.node).sl_to_vl) {
    const auto found = table->find({turn.in, turn.out});
    if (found != table->end()) return found->second;
  }
  if (fabric_.node(turn.node).HasNoLaneMap(turn.out)) return SlToVl{};

  missing_.insert(turn);
  if (any_read_) return {};
  // Only a port that may map is taken to keep SLs apart. Files give no capabilities at all.
  constexpr uint32_t kMapsSls = 1U << 6;
  const uint32_t mask = fabric_.port(fabric_.EndPort({turn.node, turn.out})).capability_mask;
  SlToVl map{};
  if (mask == 0 || (mask & kMapsSls) != 0) std::iota(map.begin(), map.end(), 0);
  return map;
}

}  // namespace ibaudit
