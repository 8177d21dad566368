#include "audit/checks/lanes/lane_cycles.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "audit/routing/digraph.h"

namespace ibaudit::audit::checks {

std::optional<SlToVl> LaneMaps::Find(Turn turn) {
  if (const auto& table = fabric_.node(turn.node).sl_to_vl) {
    const auto found = table->find({turn.in, turn.out});
    if (found != table->end()) return found->second;
  }
  if (fabric_.node(turn.node).HasNoLaneMap(turn.out)) return SlToVl{};

  missing_.insert(turn);
  if (any_read_) return {};
  // Only a port that may map is taken to keep SLs apart. Files give no capabilities at all.
  constexpr uint32_t kMapsSls = 1U << 6;
  const uint32_t mask = fabric_.port(fabric_.EndPort({turn.node, turn.out})).capability_mask;
  SlToVl map{};
  if (mask == 0 || (mask & kMapsSls) != 0) std::iota(map.begin(), map.end(), 0);
  return map;
}

std::vector<LaneGraph::Doubt> LaneGraph::Add(const Passages& passages) {
  std::vector<Doubt> doubts;
  for (const auto& [passage, flow] : passages) {
    const PortRef exit = graph_.port_of(passage.exit);
    const PortRef entry = *graph_.fabric().port(exit).peer;
    const routing::Channel next = graph_.channel(graph_.next(passage.exit), passage.next_exit);
    const std::optional<SlToVl> here = maps_.Find({exit.node, passage.in, exit.port});
    const std::optional<SlToVl> there = maps_.Find({entry.node, entry.port, passage.next_exit});
    if (passage.sl == Passage::kUnknownSl || !here || !there) {
      doubts.push_back({passage.exit, next, passage.sl == Passage::kUnknownSl});
      continue;
    }
    const Vertex from(passage.exit, (*here)[passage.sl]);
    const Vertex to(next, (*there)[passage.sl]);
    if (from.second == kDropVl || to.second == kDropVl) continue;
    // An MLID is above every unicast LID, so a host flow is the witness wherever there is one.
    Flow& kept = edges_.try_emplace({from, to}, flow).first->second;
    if (std::tie(flow.destination, flow.source) < std::tie(kept.destination, kept.source)) {
      kept = flow;
    }
  }
  return doubts;
}

std::vector<std::vector<WitnessedStep>> LaneGraph::Cycles() const {
  // A vertex without an edge out is on no cycle.
  std::vector<Vertex> vertices;
  for (const auto& [edge, flow] : edges_) {
    if (vertices.empty() || vertices.back() != edge.first) vertices.push_back(edge.first);
  }
  routing::Digraph dependencies;
  for (const auto& [edge, flow] : edges_) {
    if (dependencies.size() == 0 || vertices[dependencies.size() - 1] != edge.first) {
      dependencies.AddVertex();
    }
    const auto to = std::ranges::lower_bound(vertices, edge.second);
    if (to != vertices.end() && *to == edge.second) dependencies.AddEdge(to - vertices.begin());
  }

  std::vector<std::vector<WitnessedStep>> cycles;
  for (const std::vector<int>& component : routing::CyclicComponents(dependencies)) {
    const std::vector<int> cycle = routing::ShortestCycle(dependencies, component);
    std::vector<WitnessedStep>& steps = cycles.emplace_back();
    for (size_t i = 0; i < cycle.size(); ++i) {
      const Vertex from = vertices[cycle[i]];
      steps.push_back(
          {from.first, from.second, edges_.at({from, vertices[cycle[(i + 1) % cycle.size()]]})});
    }
  }
  return cycles;
}

}  // namespace ibaudit::audit::checks
