#include "audit/routing/digraph.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"

namespace ibaudit::routing {

// Tarjan's algorithm.
std::vector<int> StrongComponents(const Digraph& graph) {
  constexpr int kOpen = -1;
  struct Frame {
    int vertex;
    int found_at;
    size_t next_edge;
  };
  std::vector<int> component(graph.size(), kOpen);
  std::vector<int> lowest(graph.size(),
                          0);  // the earliest open vertex in reach; 0 if not yet found
  std::vector<int> open;
  std::vector<Frame> frames;
  int found = 0;
  int closed = 0;
  const auto enter = [&](int vertex) {
    lowest[vertex] = ++found;
    open.push_back(vertex);
    frames.push_back({vertex, found, 0});
  };
  for (int root = 0; root < graph.size(); ++root) {
    if (lowest[root] == 0) enter(root);
    while (!frames.empty()) {
      Frame& frame = frames.back();
      const absl::Span<const int> successors = graph.successors(frame.vertex);
      if (frame.next_edge < successors.size()) {
        const int next = successors[frame.next_edge];
        if (lowest[next] == 0) {
          enter(next);
          continue;
        }
        if (component[next] == kOpen) {
          lowest[frame.vertex] = std::min(lowest[frame.vertex], lowest[next]);
        }
        ++frame.next_edge;
        continue;
      }
      if (lowest[frame.vertex] == frame.found_at) {
        for (; component[frame.vertex] == kOpen; open.pop_back()) component[open.back()] = closed;
        ++closed;
      }
      frames.pop_back();
    }
  }
  return component;
}

std::vector<int> DownstreamFirst(absl::Span<const int> component) {
  // A counting sort: a sound multicast tree is one component, and must cost no more than its size.
  std::vector<int> ends(component.size());
  for (const int number : component) ++ends[number];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<int> vertices(component.size());
  for (int vertex = 0; vertex < std::ssize(component); ++vertex) {
    vertices[--ends[component[vertex]]] = vertex;
  }
  return vertices;
}

std::vector<std::vector<int>> CyclicComponents(const Digraph& graph) {
  const std::vector<int> component = StrongComponents(graph);
  std::vector<int> position(graph.size(), -1);
  std::vector<std::vector<int>> cyclic;
  for (int vertex = 0; vertex < graph.size(); ++vertex) {
    const auto successors = graph.successors(vertex);
    const auto is_fellow = [&](int next) { return component[next] == component[vertex]; };
    if (std::none_of(successors.begin(), successors.end(), is_fellow)) continue;
    int& at = position[component[vertex]];
    if (at < 0) {
      at = static_cast<int>(cyclic.size());
      cyclic.emplace_back();
    }
    cyclic[at].push_back(vertex);
  }
  return cyclic;
}

std::vector<int> ShortestCycle(const Digraph& graph, absl::Span<const int> component) {
  constexpr int kUnseen = -1;
  absl::flat_hash_map<int, int> came_from;
  came_from.reserve(component.size());
  for (const int vertex : component) came_from[vertex] = kUnseen;

  const int start = component.front();
  std::vector<int> queue = {start};
  for (size_t i = 0; came_from[start] == kUnseen; ++i) {
    for (const int next : graph.successors(queue[i])) {
      const auto found = came_from.find(next);
      if (found == came_from.end() || found->second != kUnseen) continue;
      found->second = queue[i];
      queue.push_back(next);
    }
  }
  std::vector<int> cycle;
  for (int vertex = came_from[start]; vertex != start; vertex = came_from[vertex]) {
    cycle.push_back(vertex);
  }
  cycle.push_back(start);
  std::reverse(cycle.begin(), cycle.end());
  return cycle;
}

}  // namespace ibaudit::routing
