// The fewest working links from some switches to every switch, whatever the tables say.
//
//   Distances distances(graph, {home});
//   if (distances.Between(0, next) < distances.Between(0, at)) ...
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::routing {

class Distances {
 public:
  static constexpr int kUnreachable = UINT16_MAX;
  // One search serves this many origins, with a bit of a word for each.
  static constexpr size_t kBatch = 64;

  // Runs on TBB.
  Distances(const SwitchGraph& graph, absl::Span<const SwitchIndex> origins);

  // The distance from the origin at that position in `origins`.
  int Between(size_t origin, SwitchIndex at) const {
    return batches_[origin / kBatch][at][origin % kBatch];
  }

 private:
  using Batch = std::vector<std::array<uint16_t, kBatch>>;  // by switch and origin

  static Batch Search(const SwitchGraph& graph, absl::Span<const SwitchIndex> origins);

  std::vector<Batch> batches_;
};

}  // namespace ibaudit::routing
