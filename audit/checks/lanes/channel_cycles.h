// The cycles among channels, with all traffic on one lane.

#pragma once

#include <vector>

#include "audit/routing/switch_graph.h"
#include "audit/routing/turns.h"

namespace ibaudit::audit::checks {

// A strongly connected component.
struct ChannelComponent {
  std::vector<routing::Channel> channels;  // ascending
  std::vector<routing::Channel>
      cycle;  // a shortest one through the lowest channel, in travel order
};

// In order of their lowest channel.
std::vector<ChannelComponent> FindChannelCycles(const routing::SwitchGraph& graph,
                                                const routing::TurnSet& turns);

// A shortest cycle of `turns` through the component's first turn that `known` lacks, or none if it
// lacks none.
std::vector<routing::Channel> CycleBeyond(const routing::SwitchGraph& graph,
                                          const ChannelComponent& component,
                                          const routing::TurnSet& turns,
                                          const routing::TurnSet& known);

inline constexpr int kNoComponent = -1;
// For each channel, its position in `components`, or kNoComponent.
std::vector<int> ComponentOfEachChannel(const routing::SwitchGraph& graph,
                                        const std::vector<ChannelComponent>& components);

}  // namespace ibaudit::audit::checks
