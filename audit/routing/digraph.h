// Cycles in a directed graph, without recursion.
//
//   Digraph graph;
//   for (...) { graph.AddVertex(); graph.AddEdge(7); graph.AddEdge(9); }
//   for (const auto& component : CyclicComponents(graph)) Show(ShortestCycle(graph, component));

#pragma once

#include <cstddef>
#include <vector>

#include "absl/types/span.h"

namespace ibaudit::routing {

class Digraph {
 public:
  void AddVertex() { starts_.push_back(targets_.size()); }
  // From the vertex added last.
  void AddEdge(int to) {
    targets_.push_back(to);
    ++starts_.back();
  }

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  absl::Span<const int> successors(int vertex) const {
    return {targets_.data() + starts_[vertex], starts_[vertex + 1] - starts_[vertex]};
  }

 private:
  std::vector<size_t> starts_ = {0};
  std::vector<int> targets_;
};

// The number of each vertex's strongly connected component. No edge leads to a higher number.
std::vector<int> StrongComponents(const Digraph& graph);

// The vertices in the order of those numbers, or of any others that are less than their count.
std::vector<int> DownstreamFirst(absl::Span<const int> component);

// The components that hold a cycle, each ascending, in order of their lowest vertex.
std::vector<std::vector<int>> CyclicComponents(const Digraph& graph);

// A shortest cycle through the lowest vertex of a cyclic component, starting there.
std::vector<int> ShortestCycle(const Digraph& graph, absl::Span<const int> component);

}  // namespace ibaudit::routing
