// What `check --balance` and `diff` add to the audits.

#include <benchmark/benchmark.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "audit/change/fabric_changes.h"
#include "audit/checks/balance.h"
#include "tbb/global_control.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

Fabric SeededFatTree(const benchmark::State& state, int seed) {
  return sim::BuildSimFabric(absl::StrCat("fat-tree:", state.range(0), ",groups=2,seed=", seed))
      .value();
}

void RoutingWithTraffic(benchmark::State& state) {
  const Fabric fabric = SeededFatTree(state, 1);
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, state.range(1));
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(routing::Routing(fabric, {.traffic = true}));
  }
}

// Another seed scatters the LIDs in another way, which is the worst case for the cache.
void CompareFatTrees(benchmark::State& state, int second_seed) {
  const routing::Routing before(SeededFatTree(state, 1));
  const routing::Routing after(SeededFatTree(state, second_seed));
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, state.range(1));
  for ([[maybe_unused]] auto _ : state) {
    const audit::change::FabricChanges changes = audit::change::CompareFabrics(before, after);
    state.counters["lids_reassigned"] = static_cast<double>(changes.lids.size());
    state.counters["pairs_moved"] = static_cast<double>(changes.pairs.moved);
  }
}

void OverFatTreeSizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"ports", "threads"})->ArgsProduct({{24, 36, 56}, {2}})->Args({56, 1});
  benchmark->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(RoutingWithTraffic)->Apply(OverFatTreeSizes);
BENCHMARK_CAPTURE(CompareFatTrees, same_lids, 1)->Apply(OverFatTreeSizes);
BENCHMARK_CAPTURE(CompareFatTrees, other_lids, 2)->Apply(OverFatTreeSizes);

}  // namespace
}  // namespace ibaudit
