// The slow and obvious way to audit unicast routes: one packet at a time, hop by hop, straight from
// the model. It shares no logic with audit/, so the two can check each other.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "audit/checks/audit.h"
#include "audit/routing/outcome.h"
#include "fabric/fabric.h"

namespace ibaudit {

struct NaiveRoute {
  routing::Outcome outcome = routing::Outcome::kUnknown;
  // The port that the packet left by for each cable that it crossed, a host source's own first.
  std::vector<PortRef> exits;
};

// What stops a packet that tries to leave by `exit`, if anything does.
std::optional<routing::Outcome> NaiveObstacle(const Fabric& fabric, PortRef exit);

// `source` is a host port, or port 0 of a switch.
NaiveRoute WalkNaively(const Fabric& fabric, PortRef source, Lid destination);

struct NaivePair {
  PortRef source;
  Lid destination;
  int host_ends = 0;  // 2 for a host pair
  NaiveRoute route;
};

void ForEachPairNaively(const Fabric& fabric, const std::function<void(const NaivePair&)>& visit);

routing::UnicastSummary CountNaively(const Fabric& fabric);

// Whether a directed graph, given as each vertex's successors, has a cycle.
template <typename Vertex>
bool HasCycleNaively(std::map<Vertex, std::set<Vertex>> successors) {
  const auto leads_nowhere = [&](const auto& vertex) {
    for (const Vertex& next : vertex.second) {
      if (successors.contains(next)) return false;
    }
    return true;
  };
  while (std::erase_if(successors, leads_nowhere) > 0) {
  }
  return !successors.empty();
}

}  // namespace ibaudit
