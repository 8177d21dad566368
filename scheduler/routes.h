// The directed route to each node, over the cables known so far: short, spread over parallel
// cables, and with a detour for a request that keeps getting lost.

#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "fabric/fabric_data.h"
#include "mad/smp.h"

namespace ibaudit::scheduler {

class DirectedRoutes {
 public:
  // Routes start at data.origin.local_port. `data` may grow, and must outlive this.
  explicit DirectedRoutes(const FabricData& data) : data_(data) {}

  // Forgets all routes, and finds shortest ones.
  void Recompute();
  // Tells of the cable at `from`, which may be a better way to the switch at its far end.
  void Offer(PortRef from);

  // The route to a switch, or to a host through that very port. Nothing if out of reach.
  std::optional<mad::DirectedRoute> To(PortRef target, int attempt = 0);
  // The route to whatever is cabled to `from`.
  std::optional<mad::DirectedRoute> Beyond(PortRef from, int attempt = 0);

  // Whether that attempt goes by other cables than the first did, where there are any.
  static bool IsDetour(int attempt) { return attempt >= 2 && attempt % 2 == 0; }
  // Makes a detour that was answered the usual way. They take what To() and Beyond() gave.
  void AdoptTo(PortRef target, const mad::DirectedRoute& route);
  void AdoptBeyond(PortRef from, const mad::DirectedRoute& route) { AdoptTo(from, route.Back()); }

 private:
  struct Choice {
    std::optional<mad::DirectedRoute> route;
    uint32_t equals = 0;  // how many of this length were offered
  };

  Choice& ChoiceFor(NodeId id);
  std::optional<mad::DirectedRoute> ToSwitch(NodeId id, int attempt);
  std::optional<mad::DirectedRoute> Detour(NodeId target, const mad::DirectedRoute& usual);
  // The switch at the far end of a working cable.
  std::optional<NodeId> SwitchBeyond(PortRef from) const;
  // The ports that a route may leave `id` by, first to last.
  std::pair<int, int> Exits(NodeId id) const;

  const FabricData& data_;
  std::vector<Choice> choices_;
  std::minstd_rand random_;
};

}  // namespace ibaudit::scheduler
