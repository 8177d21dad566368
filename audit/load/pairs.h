// Host pairs one by one, for reports that list them. The routes cost switches x LIDs; nothing is
// stored for a pair.
//
//   ForEachHostPair(graph, PairFilter::kBroken, [&](const PairRun& run) {
//     for (PortRef source : run.sources) Print(source, run.destination.lid, run.end.outcome());
//     return true;
//   });

#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "audit/route_tree.h"

namespace ibaudit {

// Pairs with one destination and one end.
struct PairRun {
  absl::Span<const PortRef> sources;
  const Destination& destination;
  RouteEnd end;
  int hops = 0;  // if delivered
};

enum class PairFilter { kBroken, kAll };

// By destination LID. Stops when `visit` returns false.
void ForEachHostPair(const SwitchGraph& graph, PairFilter filter,
                     absl::FunctionRef<bool(const PairRun&)> visit);

// By LID: whether it is a host's, and some switch with hosts does not deliver to it. Runs on TBB.
std::vector<char> FindTroubledLids(const SwitchGraph& graph);

// Why the route ends, as in "leaf1 has no entry". Empty if it is delivered.
std::string DescribeEnd(const SwitchGraph& graph, const RouteEnd& end);

}  // namespace ibaudit
