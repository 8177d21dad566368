#include "audit/checks/balance.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/routing/tiers.h"
#include "fabric/gaps.h"
#include "fabric/names.h"
#include "tbb/parallel_sort.h"

namespace ibaudit::audit::checks {
namespace {

// The busiest link of a tier draws a note above this multiple of the mean.
constexpr double kUnbalancedRatio = 1.5;
constexpr size_t kIdleCablesNamed = 3;

// Takes the links with the most pairs first.
void AddToTier(const LoadedLink& link, TierLoad& tier) {
  if (tier.links++ == 0) {
    tier.busiest = link;
    tier.fewest_lids = link.load.lids;
  }
  tier.idle_links += link.load.pairs == 0;
  tier.pairs += link.load.pairs;
  tier.fewest_pairs = link.load.pairs;
  tier.fewest_lids = std::min(tier.fewest_lids, link.load.lids);
  tier.most_lids = std::max(tier.most_lids, link.load.lids);
}

// A destination cannot be split, so an excess of less than one is no imbalance.
bool IsUnbalanced(const TierLoad& tier) {
  const routing::LinkLoad& most = tier.busiest.load;
  const auto pairs = static_cast<double>(most.pairs);
  return pairs > kUnbalancedRatio * tier.mean_pairs() &&
         pairs - pairs / most.lids >= tier.mean_pairs();
}

Finding UnbalancedNote(const Fabric& fabric, const TierLoad& tier) {
  Finding note = NewFinding(kinds::kUnbalancedLinks, Severity::kNote, {},
                            absl::StrCat(tier.from_tier, ">", tier.to_tier));
  note.places = {At(fabric, tier.busiest.from)};
  note.message = absl::StrFormat("%s is unbalanced: its busiest link has %.1f times the mean load",
                                 tier.name(), tier.busiest.load.pairs / tier.mean_pairs());
  note.details = {{"busiest", absl::StrCat(LinkName(fabric, tier.busiest), ": ",
                                           CountOf(tier.busiest.load.pairs, "host pair"), ", ",
                                           CountOf(tier.busiest.load.lids, "LID"))}};
  return note;
}

Finding IdleNote(const Fabric& fabric, const std::vector<LoadedLink>& cables) {
  Finding note = NewFinding(kinds::kIdleCables, Severity::kNote, {});
  note.magnitude = cables.size();
  note.message = absl::StrCat("no host pair uses ", CountOf(cables.size(), "cable"),
                              ", while other links of the same tier are shared");
  for (size_t i = 0; i < std::min(cables.size(), kIdleCablesNamed); ++i) {
    note.details.push_back({i == 0 ? "such as" : "", LinkName(fabric, cables[i])});
  }
  return note;
}

Finding LongRoutesNote(const routing::SwitchGraph& graph, const routing::LongRoutes& routes) {
  const Fabric& fabric = graph.fabric();
  Finding note = NewFinding(kinds::kLongRoutes, Severity::kNote, {});
  note.magnitude = routes.pairs;
  note.message = absl::StrCat("the route is longer than the shortest path for ",
                              CountOf(routes.pairs, "host pair"));
  note.details = {
      {"worst", absl::StrCat(EndPortName(fabric, graph.hosts(routes.worst.leaf)[0]), " to ",
                             EndPortName(fabric, fabric.Owners(routes.worst.lid)[0]), ", by ",
                             CountOf(routes.worst.extra_hops, "hop"))}};
  return note;
}

// Hosts that were not seen make no pairs, not even unknown ones, yet they load the links.
bool AreLoadsInDoubt(const routing::Routing& routing) {
  const Fabric& fabric = routing.fabric();
  return routing.summary().host_pairs[routing::Outcome::kUnknown] > 0 || !fabric.has_lfts() ||
         fabric.top_lid() == Lid(0) || std::ranges::any_of(fabric.nodes(), [](const Node& node) {
           return HasUnreadLid(node) || std::ranges::any_of(node.ports, IsCablingUnread);
         });
}

}  // namespace

std::string TierLoad::name() const {
  if (from_tier == to_tier) return absl::StrCat("within tier ", from_tier);
  return absl::StrCat("tier ", from_tier, from_tier < to_tier ? " up to " : " down to ", to_tier);
}

std::string LinkName(const Fabric& fabric, const LoadedLink& link) {
  return absl::StrCat(PortName(fabric, link.from), " -> ", NodeName(fabric, link.to.node));
}

void CheckBalance(const CheckInput& input, AuditResult& result) {
  if (!input.routing.traffic()) return;
  const Fabric& fabric = input.fabric;
  const routing::SwitchGraph& graph = input.routing.graph();
  const routing::Traffic& traffic = *input.routing.traffic();
  Balance& balance =
      result.balance.emplace(Balance{.long_route_pairs = traffic.long_routes.pairs,
                                     .most_extra_hops = traffic.long_routes.worst.extra_hops,
                                     .partial = AreLoadsInDoubt(input.routing)});
  for (routing::SwitchIndex at = 0; at < graph.size(); ++at) {
    for (const routing::SwitchGraph::Link& link : graph.links(at)) {
      const LoadedLink& added =
          balance.links.emplace_back(LoadedLink{{graph.id(at), link.port},
                                                {graph.id(link.to), link.far_port},
                                                traffic.by_channel[graph.channel(at, link.port)]});
      if (added.from <= added.to && added.load.pairs == 0 &&
          traffic.by_channel[graph.channel(link.to, link.far_port)].pairs == 0) {
        balance.idle_cables.push_back(added);
      }
    }
  }
  tbb::parallel_sort(balance.links, [](const LoadedLink& a, const LoadedLink& b) {
    return std::tie(b.load.pairs, a.from) < std::tie(a.load.pairs, b.from);
  });

  const routing::Tiers& tiers = graph.tiers();
  std::map<std::pair<int, int>, TierLoad> by_tier;
  const auto tier_of = [&](PortRef from, PortRef to) -> TierLoad& {
    return by_tier[{tiers.of(from.node), tiers.of(to.node)}];
  };
  for (const LoadedLink& link : balance.links) AddToTier(link, tier_of(link.from, link.to));
  for (auto& [ends, tier] : by_tier) {
    if (ends.first == routing::Tiers::kNone) continue;
    std::tie(tier.from_tier, tier.to_tier) = ends;
    balance.tiers.push_back(tier);
  }
  if (balance.partial) return balance.idle_cables.clear();

  result.coverage.Seek({kinds::kUnbalancedLinks, kinds::kIdleCables, kinds::kLongRoutes});
  for (const TierLoad& tier : balance.tiers) {
    if (IsUnbalanced(tier)) result.findings.push_back(UnbalancedNote(fabric, tier));
  }

  // With more links than destinations, some must be idle.
  std::vector<LoadedLink> wasted;
  for (const LoadedLink& cable : balance.idle_cables) {
    if (tier_of(cable.from, cable.to).most_lids > 1) wasted.push_back(cable);
  }
  if (!wasted.empty()) result.findings.push_back(IdleNote(fabric, wasted));
  if (balance.long_route_pairs > 0) {
    result.findings.push_back(LongRoutesNote(graph, traffic.long_routes));
  }
}

}  // namespace ibaudit::audit::checks
