// Which switches a path joins that climbs the tiers and then descends. The updn and ftree engines
// route over such paths alone, and leave other pairs unrouted on purpose.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "audit/switch_graph.h"

namespace ibaudit {

class UpDownPaths {
 public:
  explicit UpDownPaths(const SwitchGraph& graph) : graph_(graph) {}

  // Links within a tier may be taken anywhere on the way. The first call, from whichever thread,
  // does the search, which sound fabrics never need.
  bool Join(SwitchIndex from, SwitchIndex to) const;

 private:
  void Search() const;

  const SwitchGraph& graph_;
  mutable std::once_flag searched_;
  // Switches that links within a tier connect share a cluster, and a row of bits for all clusters.
  mutable std::vector<int> cluster_;
  mutable std::vector<std::vector<uint64_t>> reaches_;
};

}  // namespace ibaudit
