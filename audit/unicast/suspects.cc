#include "audit/unicast/suspects.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace ibaudit {
namespace {

std::optional<PortNum> ShortestPathPort(const SwitchGraph& graph, SwitchIndex at,
                                        const Destination& destination,
                                        const std::vector<int>& distances) {
  if (at == destination.home) return destination.home_port;
  for (const SwitchGraph::Link& link : graph.links(at)) {
    if (distances[link.to] < distances[at]) return link.port;
  }
  return {};
}

}  // namespace

std::vector<Suspect> FindSuspects(const SwitchGraph& graph, absl::Span<const SwitchIndex> switches,
                                  absl::Span<const Lid> lids) {
  std::vector<std::pair<int, Suspect>> by_detour;
  for (const Lid lid : lids) {
    const Destination& destination = *graph.FindDestination(lid);
    const std::vector<int> distances = destination.home == kNoSwitch
                                           ? std::vector(graph.size(), SwitchGraph::kUnreachable)
                                           : graph.DistancesTo(destination.home);
    for (const SwitchIndex at : switches) {
      const PortNum exit = graph.entry(at, lid);
      const SwitchIndex next = graph.next(at, exit);
      const int detour = next == kNoSwitch ? 0 : distances[next] - distances[at];
      if (detour < 0) continue;
      by_detour.emplace_back(detour, Suspect{At(graph.fabric(), {graph.id(at), exit}), lid,
                                             ShortestPathPort(graph, at, destination, distances)});
    }
  }
  std::stable_sort(by_detour.begin(), by_detour.end(), [](const auto& a, const auto& b) {
    return std::tie(b.first, a.second.at.guid) < std::tie(a.first, b.second.at.guid);
  });
  std::vector<Suspect> suspects;
  suspects.reserve(by_detour.size());
  for (auto& [detour, suspect] : by_detour) suspects.push_back(std::move(suspect));
  return suspects;
}

}  // namespace ibaudit
