// What a job's own traffic puts on each link. A flow goes from a host's port to the base LID of
// another, over the static route. Flows to one LID share their walk, so an all-to-all costs its
// LIDs times the switches that it crosses, however many flows that is.
//
//   FlowLoads loads = LoadLinks(graph, {.listed = RingFlows(job.hosts)});
//   loads.by_channel[graph.channel(leaf, uplink)];

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/outcome.h"
#include "audit/routing/switch_graph.h"
#include "fabric/hosts.h"

namespace ibaudit::routing {

// A source and a destination, both cabled ports of hosts.
using PortFlow = std::pair<PortRef, PortRef>;

struct FlowSet {
  // A flow that is listed twice counts twice.
  std::vector<PortFlow> listed;
  // Besides, each port of these hosts sends to every port of the others.
  absl::Span<const Host> all_to_all;
};

// From each host to the next, and from the last to the first, rail by rail.
std::vector<PortFlow> RingFlows(absl::Span<const Host> hosts);

struct FlowLoads {
  PairCounts flows;
  // The delivered flows that leave by each channel that leads to a switch.
  std::vector<uint64_t> by_channel;
  // The destinations of the flows that are broken, ascending.
  std::vector<PortRef> unreached;
};

// Runs on TBB. A flow with an end that has no LID is a black hole.
FlowLoads LoadLinks(const SwitchGraph& graph, const FlowSet& flows);

// The ends of the delivered flows that leave by one channel, ascending.
struct LinkSharers {
  std::vector<PortRef> sources;
  std::vector<PortRef> destinations;
};
std::vector<LinkSharers> FindSharers(const SwitchGraph& graph, const FlowSet& flows,
                                     absl::Span<const Channel> channels);

// Adds to `channels` those between switches that a flow leaves by, if it is delivered. Returns
// whether it is.
bool AddChannelsOf(const SwitchGraph& graph, PortFlow flow, std::vector<Channel>& channels);

}  // namespace ibaudit::routing
