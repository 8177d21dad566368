#include "scheduler/smp_loss.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace ibaudit::scheduler {
namespace {

constexpr double kLeastLossRate = 0.1;
// How many times lossier than all other routes those through a switch must be.
constexpr double kLeastContrast = 3;
// The log of a likelihood ratio that chance reaches less than once in a million times.
constexpr double kLeastEvidence = 12;
constexpr uint32_t kLeastLostAtFirstHop = 16;

struct LossyRoute {
  std::vector<NodeId> switches;  // the target last
  SmpLoss count;
};

void AddLoss(SmpLoss more, SmpLoss& sum) { sum = {sum.asked + more.asked, sum.lost + more.lost}; }
SmpLoss LossWithout(SmpLoss all, SmpLoss part) {
  return {all.asked - part.asked, all.lost - part.lost};
}
double LossRate(SmpLoss count) { return count.asked == 0 ? 0 : 1.0 * count.lost / count.asked; }

// Of a count, at the rate that fits it best.
double LogLikelihood(SmpLoss count) {
  const double rate = LossRate(count);
  if (count.lost == 0 || count.lost == count.asked) return 0;
  return count.lost * std::log(rate) + (count.asked - count.lost) * std::log1p(-rate);
}

std::vector<NodeId> SwitchesOn(const FabricData& data, const mad::DirectedRoute& route,
                               NodeId target) {
  std::vector<NodeId> switches;
  NodeId at = data.origin.local_port->node;
  for (const uint8_t exit : route.exits()) {
    const Node& node = data.node(at);
    if (node.is_switch()) switches.push_back(at);
    // The cable may have gone since.
    if (!node.has_port(PortNum(exit)) || !node.ports[exit].peer) break;
    at = node.ports[exit].peer->node;
  }
  std::erase(switches, target);
  switches.push_back(target);
  return switches;
}

// The switch that best explains the losses, with the count of the requests to itself.
std::optional<std::pair<NodeId, SmpLoss>> LossiestSwitch(const std::vector<LossyRoute>& routes,
                                                         size_t nodes) {
  std::vector<SmpLoss> own(nodes);
  std::vector<SmpLoss> through(nodes);
  SmpLoss all;
  for (const LossyRoute& route : routes) {
    AddLoss(route.count, all);
    AddLoss(route.count, own[route.switches.back().value]);
    for (const NodeId id : route.switches) AddLoss(route.count, through[id.value]);
  }
  std::optional<std::pair<NodeId, SmpLoss>> best;
  double best_evidence = kLeastEvidence;
  for (size_t i = 0; i < nodes; ++i) {
    if (LossRate(own[i]) < kLeastLossRate) continue;
    const SmpLoss rest = LossWithout(all, through[i]);
    // Every route crosses the first switch. It is at fault if further hops add no loss.
    if (rest.asked == 0 && own[i].lost >= kLeastLostAtFirstHop && !best &&
        LossRate(LossWithout(all, own[i])) <= 1.25 * LossRate(own[i])) {
      best = {NodeId(i), own[i]};
    }
    const double evidence = LogLikelihood(through[i]) + LogLikelihood(rest) - LogLikelihood(all);
    if (LossRate(through[i]) >= kLeastContrast * LossRate(rest) && evidence > best_evidence) {
      best = {NodeId(i), own[i]};
      best_evidence = evidence;
    }
  }
  return best;
}

}  // namespace

void LossLedger::Count(NodeId target, const mad::DirectedRoute& route, bool lost) {
  if (target.value >= routes_.size()) routes_.resize(target.value + 1);
  auto& routes = routes_[target.value];
  if (routes.empty() || routes.back().first != route) routes.emplace_back(route, SmpLoss());
  AddLoss({1, lost}, routes.back().second);
  any_lost_ |= lost;
}

absl::btree_map<Guid, SmpLoss> LossLedger::Blame(const FabricData& data) const {
  absl::btree_map<Guid, SmpLoss> blamed;
  std::vector<LossyRoute> routes;
  for (NodeId id; any_lost_ && id.value < routes_.size(); ++id.value) {
    for (const auto& [route, count] : routes_[id.value]) {
      routes.push_back({SwitchesOn(data, route, id), count});
    }
  }
  while (const auto worst = LossiestSwitch(routes, any_lost_ ? data.nodes.size() : 0)) {
    blamed[data.node(worst->first).guid] = worst->second;
    std::erase_if(routes, [&](const LossyRoute& route) {
      return std::ranges::count(route.switches, worst->first) > 0;
    });
  }
  return blamed;
}

}  // namespace ibaudit::scheduler
