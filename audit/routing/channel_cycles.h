// The cycles among channels, with all traffic on one lane.

#pragma once

#include <vector>

#include "audit/routing/switch_graph.h"
#include "audit/routing/turns.h"

namespace ibaudit::routing {

// A strongly connected component.
struct ChannelComponent {
  std::vector<Channel> channels;  // ascending
  // A shortest one through the lowest channel, in travel order.
  std::vector<Channel> cycle;
};

// In order of their lowest channel.
std::vector<ChannelComponent> FindChannelCycles(const SwitchGraph& graph, const TurnSet& turns);

// A shortest cycle of `turns` through the component's first turn that `known` lacks, or none if it
// lacks none.
std::vector<Channel> CycleBeyond(const SwitchGraph& graph, const ChannelComponent& component,
                                 const TurnSet& turns, const TurnSet& known);

inline constexpr int kNoComponent = -1;
// For each channel, its position in `components`, or kNoComponent.
std::vector<int> ComponentOfEachChannel(const SwitchGraph& graph,
                                        const std::vector<ChannelComponent>& components);

}  // namespace ibaudit::routing
