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
  graph.uncharted().ForEach([&](SwitchIndex at) { uncharted_ += by_switch_[at]; });
}

void DamageCounter::Walk(const Destination& destination, const SwitchSet& switches) {
  tree_.Walk(destination, switches - graph_.uncharted());
  by_end_.assign(tree_.ends().size(), {});
  uncharted_now_ = uncharted_;
  for (const SwitchIndex at : tree_.walked()) by_end_[tree_.end_index(at)] += by_switch_[at];
  // The owner sends nothing to itself.
  const SwitchIndex home = destination.home;
  if (home == kNoSwitch || !switches.contains(home)) return;
  Sources& at_home =
      graph_.uncharted().contains(home) ? uncharted_now_ : by_end_[tree_.end_index(home)];
  --(destination.is_host ? at_home.hosts : at_home.switches);
}

Damage& DamageByFault::operator[](const RouteFault& fault) {
  if (by_channel_.empty() && std::ssize(hashed_[0]) > graph_->channel_count() / 256) {
    by_channel_.resize(graph_->channel_count());
    for (const auto& [known, damage] : std::exchange(hashed_[0], {})) Find(known) = damage;
  }
  return Find(fault);
}

Damage& DamageByFault::Find(const RouteFault& fault) {
  const SwitchIndex at = graph_->index(fault.exit.node);
  if (IsByChannel(fault.reason) && at != kNoSwitch)
    return by_channel_[graph_->channel(at, fault.exit.port)];
  return hashed_[static_cast<int>(fault.reason == Reason::kLoop)][fault];
}

void DamageByFault::Add(const DamageCounter& counter) {
  const absl::Span<const RouteEnd> ends = counter.tree().ends();
  // The values would otherwise miss the cache one by one.
  for (const RouteEnd& end : by_channel_.empty() ? absl::Span<const RouteEnd>() : ends)
    Prefetch(&by_channel_[graph_->nearest_channel(end.at, end.port)]);
  fetched_.clear();
  for (size_t i = 0; i < ends.size(); ++i) {
    if (!counter.IsFault(i)) continue;
    if (IsByChannel(ends[i].reason)) {
      by_channel_[graph_->channel(ends[i].at, ends[i].port)] += counter.damage(i);
      continue;
    }
    const RouteFault& fault = fetched_.emplace_back(counter.fault(i), counter.damage(i)).first;
    if (fault.reason == Reason::kLoop) hashed_[1].prefetch(fault);
  }
  for (const auto& [fault, damage] : fetched_) (*this)[fault] += damage;
}

void DamageByFault::ForEach(absl::FunctionRef<void(const RouteFault&, const Damage&)> visit) const {
  for (const auto& hashed : hashed_) {
    for (const auto& [fault, damage] : hashed) visit(fault, damage);
  }
  for (Channel channel = 0; channel < std::ssize(by_channel_); ++channel) {
    if (by_channel_[channel] == Damage()) continue;
    const PortRef exit = graph_->port_of(channel);
    const Reason reason = graph_->link_fault(channel).value_or(Reason::kWrongHost);
    visit({exit.port == PortNum(0) ? Reason::kWrongSwitch : reason, exit}, by_channel_[channel]);
  }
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
