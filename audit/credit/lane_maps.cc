#include "audit/credit/lane_maps.h"

#include <numeric>

namespace ibaudit {

std::optional<SlToVl> LaneMaps::Find(Turn turn) {
  if (const auto& table = fabric_.node(turn.node).sl_to_vl) {
    const auto found = table->find({turn.in, turn.out});
    if (found != table->end()) return found->second;
  }
  // A port that cannot map has VL 0 alone. Files give no capabilities at all.
  constexpr uint32_t kMapsSls = 1U << 6;
  const uint32_t capabilities =
      fabric_.port(fabric_.EndPort({turn.node, turn.out})).capability_mask;
  SlToVl map{};
  if (capabilities != 0 && (capabilities & kMapsSls) == 0) return map;

  missing_.insert(turn);
  if (any_read_) return {};
  std::iota(map.begin(), map.end(), 0);
  return map;
}

}  // namespace ibaudit
