// Host pairs one by one, for reports that list them. Nothing is stored for a pair.
//
//   ForEachHostPair(routing, PairFilter::kBroken, [&](const PairRun& run) {
//     for (PortRef source : run.sources) Print(source, run.destination.lid, run.end.outcome());
//     return true;
//   });

#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "audit/routing/routing.h"

namespace ibaudit::routing {

// Pairs with one destination and one end.
struct PairRun {
  absl::Span<const PortRef> sources;
  const Destination& destination;
  RouteEnd end;
  int hops = 0;  // if delivered
};

enum class PairFilter { kBroken, kAll };

// Visits the pairs by destination LID, and stops when `visit` returns false.
void ForEachHostPair(const Routing& routing, PairFilter filter,
                     absl::FunctionRef<bool(const PairRun&)> visit);

}  // namespace ibaudit::routing
