#include "audit/routing/damage.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "audit/routing/switch_graph.h"

namespace ibaudit::routing {

uint64_t HashOfCycle(const SwitchGraph& graph, const RouteTree& tree, SwitchIndex lowest) {
  uint64_t hash = 0;
  for (SwitchIndex at = tree.next(lowest); at != lowest; at = tree.next(at)) {
    hash = (hash + graph.channel(at, tree.exit(at))) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

RouteFault FaultAtSource(const SwitchGraph& graph, PortRef source) {
  const PortRef facing = *graph.fabric().port(source).peer;
  return {LinkFault(graph.fabric(), source).value_or(Reason::kWrongHost),
          graph.index(facing.node) != kNoSwitch ? facing : source};
}

DamageCounter::DamageCounter(const SwitchGraph& graph, const UpDownPaths& paths)
    : graph_(graph), paths_(paths), tree_(graph), by_switch_(graph.size()) {
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    by_switch_[at].hosts = graph.hosts(at).size();
    by_switch_[at].switches = 1 + graph.aggregation_ports(at).size();
  }
}

void DamageCounter::Walk(const Destination& destination, const SwitchSet& switches) {
  tree_.Walk(destination, switches);
  by_end_.assign(tree_.ends().size(), {});
  for (const SwitchIndex at : tree_.upstream_first()) {
    Sources& sources = by_end_[tree_.end_index(at)];
    sources = {sources.hosts + by_switch_[at].hosts, sources.switches + by_switch_[at].switches};
  }
  // The owner sends nothing to itself.
  if (destination.home == kNoSwitch || !switches.contains(destination.home)) return;
  Sources& at_home = by_end_[tree_.end_index(destination.home)];
  --(destination.is_host ? at_home.hosts : at_home.switches);
}

bool UpDownPaths::Join(SwitchIndex from, SwitchIndex to) const {
  std::call_once(searched_, [this] { Search(); });
  return (reaches_[cluster_[from]][cluster_[to] / 64] >> (cluster_[to] % 64) & 1) != 0;
}

void UpDownPaths::Search() const {
  const auto tier = [&](SwitchIndex at) { return graph_.tiers().of(graph_.id(at)); };

  // Clusters are numbered from the lowest tier up, so a link leads down if its number falls.
  cluster_.assign(graph_.size(), -1);
  std::vector<SwitchIndex> by_cluster;
  int clusters = 0;
  for (const SwitchIndex first : graph_.lowest_first()) {
    if (cluster_[first] >= 0) continue;
    cluster_[first] = clusters++;
    by_cluster.push_back(first);
    for (size_t i = by_cluster.size() - 1; i < by_cluster.size(); ++i) {
      for (const SwitchGraph::Link& link : graph_.links(by_cluster[i])) {
        if (tier(link.to) != tier(first) || cluster_[link.to] >= 0) continue;
        cluster_[link.to] = cluster_[first];
        by_cluster.push_back(link.to);
      }
    }
  }

  reaches_.assign(clusters, std::vector<uint64_t>(clusters / 64 + 1));
  for (int i = 0; i < clusters; ++i) reaches_[i][i / 64] = uint64_t{1} << (i % 64);
  const auto take_over = [&](SwitchIndex at, auto is_ahead) {
    std::vector<uint64_t>& row = reaches_[cluster_[at]];
    for (const SwitchGraph::Link& link : graph_.links(at)) {
      if (!is_ahead(cluster_[link.to], cluster_[at])) continue;
      std::ranges::transform(row, reaches_[cluster_[link.to]], row.begin(), std::bit_or());
    }
  };
  for (const SwitchIndex at : by_cluster) take_over(at, std::less());
  for (const SwitchIndex at : std::views::reverse(by_cluster)) take_over(at, std::greater());
}

}  // namespace ibaudit::routing
