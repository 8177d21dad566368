// Finds a real flow for each step of a cycle. The pass over all routes keeps only one bit for each
// turn, so the few flows that a report needs are looked up afterwards.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "audit/finding.h"
#include "audit/multicast/trees.h"
#include "audit/route_tree.h"
#include "audit/unicast/routes.h"

namespace ibaudit {

// `flow` leaves by `channel` on `vl`, and then by the next step's channel.
struct WitnessedStep {
  Channel channel;
  uint8_t vl;
  Flow flow;
};

class WitnessFinder {
 public:
  WitnessFinder(const SwitchGraph& graph, const UnicastRoutes& routes, const MulticastTrees& trees)
      : graph_(graph), routes_(routes), trees_(trees), tree_(graph) {}

  // Each step gets a flow of the narrowest scope that has one.
  std::vector<WitnessedStep> Witness(absl::Span<const Channel> cycle, uint8_t vl);

 private:
  std::optional<Flow> FindUnicast(Channel from, Channel to, bool between_hosts);
  std::optional<Lid> FindSource(SwitchIndex via, const Destination& destination,
                                bool hosts_only) const;
  std::optional<Flow> FindMulticast(Channel from, Channel to) const;

  const SwitchGraph& graph_;
  const UnicastRoutes& routes_;
  const MulticastTrees& trees_;
  RouteTree tree_;
};

}  // namespace ibaudit
