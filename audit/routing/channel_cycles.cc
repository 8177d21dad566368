#include "audit/routing/channel_cycles.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "audit/routing/digraph.h"

namespace ibaudit::routing {
namespace {

PortSet LiveExits(const TurnSet& turns, Channel from, const PortSet& live_at_next) {
  PortSet exits;
  const auto taken = turns.exits(from);
  for (size_t word = 0; word < taken.size(); ++word)
    exits.words[word] = taken[word] & live_at_next.words[word];
  return exits;
}

// Each switch's channels, less some that cannot be on a cycle because all they lead to ends. A few
// rounds over bit sets leave nothing of a tree, and spare building its millions of edges.
std::vector<PortSet> PeelChannels(const SwitchGraph& graph, const TurnSet& turns) {
  constexpr int kMaxRounds = 16;
  std::vector<PortSet> live(graph.size());
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    for (const SwitchGraph::Link& link : graph.links(at)) live[at].insert(link.port);
  }
  bool peeled = true;
  for (int round = 0; peeled && round < kMaxRounds; ++round) {
    peeled = false;
    for (SwitchIndex at = 0; at < graph.size(); ++at) {
      for (const PortNum port : live[at]) {
        const Channel channel = graph.channel(at, port);
        if (!LiveExits(turns, channel, live[graph.next(channel)]).empty()) continue;
        live[at].erase(port);
        peeled = true;
      }
    }
  }
  return live;
}

}  // namespace

std::vector<ChannelComponent> FindChannelCycles(const SwitchGraph& graph, const TurnSet& turns) {
  const std::vector<PortSet> live = PeelChannels(graph, turns);
  if (std::all_of(live.begin(), live.end(), [](const PortSet& ports) { return ports.empty(); })) {
    return {};
  }
  Digraph dependencies;
  for (Channel channel = 0; channel < graph.channel_count(); ++channel) {
    dependencies.AddVertex();
    if (!live[graph.switch_of(channel)].contains(graph.port_of(channel).port)) continue;
    const SwitchIndex next = graph.next(channel);
    for (const PortNum exit : LiveExits(turns, channel, live[next])) {
      dependencies.AddEdge(graph.channel(next, exit));
    }
  }
  std::vector<ChannelComponent> components;
  for (const std::vector<Channel>& channels : CyclicComponents(dependencies)) {
    components.push_back({channels, ShortestCycle(dependencies, channels)});
  }
  return components;
}

std::vector<int> ComponentOfEachChannel(const SwitchGraph& graph,
                                        const std::vector<ChannelComponent>& components) {
  std::vector<int> component_of(graph.channel_count(), kNoComponent);
  for (int i = 0; i < std::ssize(components); ++i) {
    for (const Channel channel : components[i].channels) component_of[channel] = i;
  }
  return component_of;
}

std::vector<Channel> CycleBeyond(const SwitchGraph& graph, const ChannelComponent& component,
                                 const TurnSet& turns, const TurnSet& known) {
  // Vertex 0 stands for the channel before that turn, and has no other way out.
  const std::vector<Channel>& channels = component.channels;
  const auto for_each_turn = [&](Channel from, auto visit) {
    for (const SwitchGraph::Link& link : graph.links(graph.next(from))) {
      const Channel to = graph.channel(graph.next(from), link.port);
      if (turns.contains(from, link.port) && std::ranges::binary_search(channels, to))
        visit(to, link.port);
    }
  };
  std::optional<std::pair<Channel, Channel>> first;
  for (const Channel from : channels) {
    for_each_turn(from, [&](Channel to, PortNum exit) {
      if (!first && !known.contains(from, exit)) first = {from, to};
    });
  }
  if (!first) return {};
  const auto vertex = [&](Channel channel) {
    return channel == first->first
               ? 0
               : 1 + static_cast<int>(std::ranges::lower_bound(channels, channel) -
                                      channels.begin());
  };
  Digraph dependencies;
  dependencies.AddVertex();
  dependencies.AddEdge(vertex(first->second));
  for (const Channel from : channels) {
    dependencies.AddVertex();
    for_each_turn(from, [&](Channel to, PortNum /*exit*/) { dependencies.AddEdge(vertex(to)); });
  }
  std::vector<int> all(dependencies.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Channel> cycle = ShortestCycle(dependencies, all);
  for (Channel& step : cycle) step = step == 0 ? first->first : channels[step - 1];
  return cycle;
}

}  // namespace ibaudit::routing
