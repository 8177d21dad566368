// What a sweep reads besides the topology.

#pragma once

#include <optional>

#include "scheduler/route_scope.h"

namespace ibaudit::scheduler {

struct SweepScope {
  bool lfts = true;
  bool mfts = true;
  bool guid_tables = false;
  // The SA's list of multicast groups, which may hold some that no MFT does.
  bool sa_groups = false;
  // Reads only what this route needs. All else is Unread::kNotAsked.
  std::optional<RouteScope> route;
};

}  // namespace ibaudit::scheduler
