#include "audit/routing/traffic.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <tuple>

#include "audit/routing/digraph.h"
#include "tbb/parallel_for_each.h"

namespace ibaudit::routing {
namespace {

std::vector<SwitchIndex> LeavesWithTables(const SwitchGraph& graph) {
  std::vector<SwitchIndex> leaves;
  std::ranges::copy_if(graph.leaves(), std::back_inserter(leaves),
                       [&](SwitchIndex at) { return !graph.table(at).empty(); });
  return leaves;
}

}  // namespace

void LongRoutes::Add(uint64_t more_pairs, const Example& example) {
  pairs += more_pairs;
  if (std::tie(worst.extra_hops, example.lid, example.leaf) <
      std::tie(example.extra_hops, worst.lid, worst.leaf)) {
    worst = example;
  }
}

Traffic& Traffic::operator+=(const Traffic& other) {
  for (size_t channel = 0; channel < by_channel.size(); ++channel) {
    by_channel[channel].pairs += other.by_channel[channel].pairs;
    by_channel[channel].lids += other.by_channel[channel].lids;
  }
  long_routes.Add(other.long_routes.pairs, other.long_routes.worst);
  return *this;
}

TrafficMeter::TrafficMeter(const SwitchGraph& graph)
    : graph_(graph),
      leaves_(LeavesWithTables(graph)),
      distances_(graph, leaves_),
      fewest_links_(graph.size()) {
  tbb::parallel_for_each(leaves_, [&](SwitchIndex home) {
    uint64_t links = 0;
    for (size_t i = 0; i < leaves_.size(); ++i) {
      links += distances_.Between(i, home) * graph.hosts(leaves_[i]).size();
    }
    fewest_links_[home] = links;
  });
}

void TrafficMeter::AddLoads(const RouteTree& tree, Traffic& traffic) const {
  std::vector<uint32_t> senders(graph_.size());
  std::vector<int> links(tree.walked().size());
  std::ranges::transform(tree.walked(), links.begin(), [&](auto at) { return tree.links(at); });
  const std::vector<int> nearest_first = DownstreamFirst(links);
  for (const int position : std::views::reverse(nearest_first)) {
    const SwitchIndex at = tree.walked()[position];
    senders[at] += graph_.hosts(at).size();
    if (senders[at] == 0 || tree.next(at) == kNoSwitch || tree.end(at).reason != Reason::kDelivered)
      continue;
    LinkLoad& load = traffic.by_channel[graph_.channel(at, tree.exit(at))];
    load.pairs += senders[at];
    ++load.lids;
    senders[tree.next(at)] += senders[at];
  }
}

void TrafficMeter::AddLongRoutes(const RouteTree& tree, Traffic& traffic) const {
  const Destination& destination = tree.destination();
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const SwitchIndex leaf = leaves_[i];
    if (tree.end(leaf).reason != Reason::kDelivered) continue;
    const int extra_hops = tree.links(leaf) - distances_.Between(i, destination.home);
    if (extra_hops > 0)
      traffic.long_routes.Add(graph_.hosts(leaf).size(), {extra_hops, destination.lid, leaf});
  }
}

}  // namespace ibaudit::routing
