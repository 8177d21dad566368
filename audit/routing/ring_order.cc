#include "audit/routing/ring_order.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <ranges>
#include <tuple>
#include <utility>

#include "audit/routing/flows.h"

namespace ibaudit::routing {
namespace {

constexpr size_t kMostHostsTriedInEveryOrder = 8;
// How many flows the exchanges may route in all.
constexpr int64_t kRingSearchFlows = 100'000;

// The loads of one order, kept up to date as hosts change places. Step i is from the host in
// place i to the next.
class RingSearch {
 public:
  RingSearch(const SwitchGraph& graph, absl::Span<const Host> hosts)
      : graph_(graph), hosts_(hosts), steps_(hosts.size()), loads_(graph.channel_count()) {
    std::vector<int> order(hosts.size());
    std::iota(order.begin(), order.end(), 0);
    Adopt(std::move(order));
    flows_wanted_ = flows_;
    for (const Step& step : steps_) {
      for (const Channel channel : step.channels) limit_ = std::max(limit_, loads_[channel]);
    }
    excess_ = 0;
    LowerLimit();
  }

  // No order does better than one flow on a link, and a ring that is broken needs a repair first.
  std::optional<std::vector<int>> Run() && {
    if (limit_ < 1 || failed_ > 0) return {};
    if (hosts_.size() <= kMostHostsTriedInEveryOrder) {
      std::vector<int> order = order_;
      while (limit_ > 0 && std::next_permutation(order.begin() + 1, order.end())) {
        Adopt(order);
        KeepIfBetter();
      }
    } else {
      Adopt(OrderByPlace());
      KeepIfBetter();
      ExchangeHosts();
    }
    return best_;
  }

 private:
  struct Step {
    std::vector<Channel> channels;
    int flows = 0;
    int failed = 0;
  };

  // Zero if the order is better than any before it.
  int64_t cost() const { return excess_ + failed_ + std::max(0, flows_wanted_ - flows_); }

  void Count(const Step& step, int sign) {
    flows_ += sign * step.flows;
    failed_ += sign * step.failed;
    for (const Channel channel : step.channels) {
      excess_ -= std::max(0, loads_[channel] - limit_);
      loads_[channel] += sign;
      excess_ += std::max(0, loads_[channel] - limit_);
    }
  }

  Step RouteStep(size_t place) {
    Step step;
    const Host& next = hosts_[order_[(place + 1) % order_.size()]];
    for (const PortFlow& flow : PairRails(hosts_[order_[place]], next)) {
      ++step.flows;
      step.failed += AddChannelsOf(graph_, flow, step.channels) ? 0 : 1;
    }
    routed_ += step.flows;
    return step;
  }

  // Returns the step that was there.
  Step Replace(size_t place, Step step) {
    Count(steps_[place], -1);
    Count(step, 1);
    return std::exchange(steps_[place], std::move(step));
  }

  void Adopt(std::vector<int> order) {
    order_ = std::move(order);
    for (size_t place = 0; place < order_.size(); ++place) Replace(place, RouteStep(place));
  }

  void LowerLimit() {
    for (const Step& step : steps_) Count(step, -1);
    --limit_;
    for (const Step& step : steps_) Count(step, 1);
  }

  void KeepIfBetter() {
    if (cost() == 0) best_ = order_;
    while (limit_ > 0 && cost() == 0) LowerLimit();
  }

  // Hosts of one leaf come together, and so do leaves under the same switches. A host counts by the
  // lowest of its leaves, so that crossed rails do not part it from its neighbours.
  std::vector<int> OrderByPlace() const {
    const Fabric& fabric = graph_.fabric();
    std::vector<std::pair<SwitchIndex, PortRef>> places;
    for (const Host& host : hosts_) {
      PortRef lowest = *fabric.port(host.ports[0].port).peer;
      for (const Host::RailPort& end : host.ports)
        lowest = std::min(lowest, *fabric.port(end.port).peer);
      SwitchIndex above = graph_.size();
      if (const SwitchIndex leaf = graph_.index(lowest.node); leaf != kNoSwitch) {
        for (const SwitchGraph::Link& link : graph_.links(leaf)) above = std::min(above, link.to);
      }
      places.emplace_back(above, lowest);
    }
    std::vector<int> order = order_;
    std::ranges::sort(order, {}, [&](int host) { return places[host]; });
    return order;
  }

  bool IsOverLimit(const Step& step) const {
    return step.failed > 0 || std::ranges::any_of(step.channels, [&](Channel channel) {
             return loads_[channel] > limit_;
           });
  }

  // Exchanges an end of each step that is over the limit with another host, unless that is worse.
  void ExchangeHosts() {
    constexpr size_t kNearby = 16;
    const size_t size = order_.size();
    std::mt19937 random(size);
    routed_ = 0;
    for (size_t place = 0, calm = 0; limit_ > 0 && routed_ < kRingSearchFlows && calm < size;
         place = (place + 1) % size) {
      ++calm;
      if (!IsOverLimit(steps_[place])) continue;
      calm = 0;
      const size_t a = (place + random() % 2) % size;
      // A neighbour in the ring is most likely on the same leaf, and leaves the other steps alone.
      const size_t reach = random() % 2 == 0 ? size : std::min(size, 2 * kNearby);
      const size_t b = (a + size - reach / 2 + random() % reach) % size;
      const int64_t before = cost();
      std::swap(order_[a], order_[b]);
      std::vector<std::pair<size_t, Step>> replaced;
      for (const size_t step : {a, b, (a + size - 1) % size, (b + size - 1) % size})
        replaced.emplace_back(step, Replace(step, RouteStep(step)));
      if (cost() <= before) {
        KeepIfBetter();
        continue;
      }
      std::swap(order_[a], order_[b]);
      for (auto& old : std::views::reverse(replaced)) Replace(old.first, std::move(old.second));
    }
  }

  const SwitchGraph& graph_;
  absl::Span<const Host> hosts_;
  std::vector<int> order_;
  std::vector<Step> steps_;
  std::vector<int> loads_;  // by channel
  // The most flows that a link may carry in an order that is better than `best_`.
  int limit_ = 0;
  int64_t excess_ = 0;  // over `limit_`, summed over the links
  int flows_ = 0;
  int flows_wanted_ = 0;
  int failed_ = 0;
  int64_t routed_ = 0;
  std::optional<std::vector<int>> best_;
};

}  // namespace

std::optional<std::vector<Host>> FindBetterRing(const SwitchGraph& graph,
                                                absl::Span<const Host> hosts) {
  if (hosts.size() < 3) return {};
  const std::optional<std::vector<int>> order = RingSearch(graph, hosts).Run();
  if (!order) return {};
  std::vector<Host> ordered;
  ordered.reserve(hosts.size());
  for (const int host : *order) ordered.push_back(hosts[host]);
  return ordered;
}

}  // namespace ibaudit::routing
