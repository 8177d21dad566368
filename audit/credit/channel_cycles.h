// The cycles among channels, with all traffic on one lane.

#pragma once

#include <vector>

#include "audit/switch_graph.h"
#include "audit/turn_set.h"

namespace ibaudit {

// A strongly connected component.
struct ChannelComponent {
  std::vector<Channel> channels;  // ascending
  std::vector<Channel> cycle;     // a shortest one through the lowest channel, in travel order
};

// In order of their lowest channel.
std::vector<ChannelComponent> FindChannelCycles(const SwitchGraph& graph, const TurnSet& turns);

inline constexpr int kNoComponent = -1;
// For each channel, its position in `components`, or kNoComponent.
std::vector<int> ComponentOfEachChannel(const SwitchGraph& graph,
                                        const std::vector<ChannelComponent>& components);

}  // namespace ibaudit
