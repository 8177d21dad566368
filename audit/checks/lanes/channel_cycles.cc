#include "audit/checks/lanes/channel_cycles.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "audit/routing/digraph.h"

namespace ibaudit::audit::checks {
namespace {

PortSet LiveExits(const routing::TurnSet& turns, routing::Channel from,
                  const PortSet& live_at_next) {
  PortSet exits;
  const auto taken = turns.exits(from);
  for (size_t word = 0; word < taken.size(); ++word)
    exits.words[word] = taken[word] & live_at_next.words[word];
  return exits;
}

// Each switch's channels, less some that cannot be on a cycle because all they lead to ends. A few
// rounds over bit sets leave nothing of a tree, and spare building its millions of edges.
std::vector<PortSet> PeelChannels(const routing::SwitchGraph& graph,
                                  const routing::TurnSet& turns) {
  constexpr int kMaxRounds = 16;
  std::vector<PortSet> live(graph.size());
  for (routing::SwitchIndex at = 0; at < graph.size(); ++at) {
    for (const routing::SwitchGraph::Link& link : graph.links(at)) live[at].insert(link.port);
  }
  bool peeled = true;
  for (int round = 0; peeled && round < kMaxRounds; ++round) {
    peeled = false;
    for (routing::SwitchIndex at = 0; at < graph.size(); ++at) {
      for (const PortNum port : live[at]) {
        const routing::Channel channel = graph.channel(at, port);
        if (!LiveExits(turns, channel, live[graph.next(channel)]).empty()) continue;
        live[at].erase(port);
        peeled = true;
      }
    }
  }
  return live;
}

}  // namespace

std::vector<ChannelComponent> FindChannelCycles(const routing::SwitchGraph& graph,
                                                const routing::TurnSet& turns) {
  const std::vector<PortSet> live = PeelChannels(graph, turns);
  if (std::all_of(live.begin(), live.end(), [](const PortSet& ports) { return ports.empty(); })) {
    return {};
  }
  routing::Digraph dependencies;
  for (routing::Channel channel = 0; channel < graph.channel_count(); ++channel) {
    dependencies.AddVertex();
    if (!live[graph.switch_of(channel)].contains(graph.port_of(channel).port)) continue;
    const routing::SwitchIndex next = graph.next(channel);
    for (const PortNum exit : LiveExits(turns, channel, live[next])) {
      dependencies.AddEdge(graph.channel(next, exit));
    }
  }
  std::vector<ChannelComponent> components;
  for (const std::vector<routing::Channel>& channels : routing::CyclicComponents(dependencies)) {
    components.push_back({channels, routing::ShortestCycle(dependencies, channels)});
  }
  return components;
}

std::vector<int> ComponentOfEachChannel(const routing::SwitchGraph& graph,
                                        const std::vector<ChannelComponent>& components) {
  std::vector<int> component_of(graph.channel_count(), kNoComponent);
  for (int i = 0; i < std::ssize(components); ++i) {
    for (const routing::Channel channel : components[i].channels) component_of[channel] = i;
  }
  return component_of;
}

std::vector<routing::Channel> CycleBeyond(const routing::SwitchGraph& graph,
                                          const ChannelComponent& component,
                                          const routing::TurnSet& turns,
                                          const routing::TurnSet& known) {
  // Vertex 0 stands for the channel before that turn, and has no other way out.
  const std::vector<routing::Channel>& channels = component.channels;
  const auto for_each_turn = [&](routing::Channel from, auto visit) {
    for (const routing::SwitchGraph::Link& link : graph.links(graph.next(from))) {
      const routing::Channel to = graph.channel(graph.next(from), link.port);
      if (turns.contains(from, link.port) && std::ranges::binary_search(channels, to))
        visit(to, link.port);
    }
  };
  std::optional<std::pair<routing::Channel, routing::Channel>> first;
  for (const routing::Channel from : channels) {
    for_each_turn(from, [&](routing::Channel to, PortNum exit) {
      if (!first && !known.contains(from, exit)) first = {from, to};
    });
  }
  if (!first) return {};
  const auto vertex = [&](routing::Channel channel) {
    return channel == first->first
               ? 0
               : 1 + static_cast<int>(std::ranges::lower_bound(channels, channel) -
                                      channels.begin());
  };
  routing::Digraph dependencies;
  dependencies.AddVertex();
  dependencies.AddEdge(vertex(first->second));
  for (const routing::Channel from : channels) {
    dependencies.AddVertex();
    for_each_turn(from,
                  [&](routing::Channel to, PortNum /*exit*/) { dependencies.AddEdge(vertex(to)); });
  }
  std::vector<int> all(dependencies.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<routing::Channel> cycle = ShortestCycle(dependencies, all);
  for (routing::Channel& step : cycle) step = step == 0 ? first->first : channels[step - 1];
  return cycle;
}

}  // namespace ibaudit::audit::checks
