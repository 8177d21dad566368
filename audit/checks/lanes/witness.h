// Finds a real flow for each step of a cycle. The pass over all routes keeps only one bit for each
// turn, so the few flows that a report needs are looked up afterwards.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "audit/checks/multicast.h"
#include "audit/core/finding.h"
#include "audit/routing/routing.h"

namespace ibaudit::audit::checks {

// `flow` leaves by `channel` on `vl`, and then by the next step's channel.
struct WitnessedStep {
  routing::Channel channel;
  uint8_t vl;
  Flow flow;
};

class WitnessFinder {
 public:
  WitnessFinder(const routing::Routing& routing, const MulticastTrees& trees)
      : routing_(routing), graph_(routing.graph()), trees_(trees) {}

  // Each step gets a flow of the narrowest scope that has one.
  std::vector<WitnessedStep> Witness(absl::Span<const routing::Channel> cycle, uint8_t vl);

 private:
  std::optional<Flow> FindUnicast(routing::Channel from, routing::Channel to,
                                  bool between_hosts) const;
  std::optional<Flow> FindMulticast(routing::Channel from, routing::Channel to) const;

  const routing::Routing& routing_;
  const routing::SwitchGraph& graph_;
  const MulticastTrees& trees_;
};

}  // namespace ibaudit::audit::checks
