// A discovery that follows one route hop by hop, and reads nothing else. See RouteScope.

#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "scheduler/discovery.h"

namespace ibaudit::scheduler {

class RouteReader final : public Discovery {
 public:
  using Discovery::Discovery;

  // After Start(). An end that is not there is no error: the fabric then lacks it.
  absl::Status Follow(const RouteScope& route);

 private:
  using Spot = std::optional<PortRef>;  // an end port

  // Finds the end from the local port, or by exploring everything.
  absl::StatusOr<Spot> Locate(const RouteAddress& end);
  absl::StatusOr<Spot> WalkDirected(const std::vector<PortNum>& exits);
  absl::Status WalkToLid(PortRef from, Lid lid);
  absl::Status Flood(PortRef from, Lid mlid);
  // Reads both ends of the cables at `exits`, and the nodes at their far ends.
  absl::Status Cross(const std::vector<PortRef>& exits);
  Spot KnownOwner(Lid lid) const;
  // The LID that packets for that end carry.
  Lid LidOf(const RouteAddress& end, Spot spot) const;
};

}  // namespace ibaudit::scheduler
