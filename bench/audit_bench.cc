// The audit beside a plain pass over the same table bytes, which no audit can beat.

#include <benchmark/benchmark.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "audit/checks/audit.h"
#include "tbb/global_control.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

// Keeps the last one only: the largest takes 200 MB.
const Fabric& FatTreeToAudit(int64_t ports, const std::string& options) {
  static std::string spec;
  static Fabric fabric((FabricData()));
  const std::string wanted = absl::StrCat("fat-tree:", ports, options);
  if (spec != wanted) fabric = sim::BuildSimFabric(spec = wanted).value();
  return fabric;
}

void CountTableEntries(benchmark::State& state, const Fabric& fabric) {
  double entries = 0;
  for (const NodeId id : fabric.switches()) entries += fabric.node(id).lft->top().value;
  state.counters["per_entry"] = {
      entries, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void PlainPassOverTables(benchmark::State& state) {
  const Fabric& fabric = FatTreeToAudit(state.range(0), ",groups=2");
  for ([[maybe_unused]] auto _ : state) {
    uint64_t sum = 0;
    for (const NodeId id : fabric.switches()) {
      const auto entries = fabric.node(id).lft->entries();
      for (size_t at = 0; at < entries.size(); at += Lft::kBlockSize) {
        std::array<uint64_t, Lft::kBlockSize / sizeof(uint64_t)> words;
        std::memcpy(words.data(), &entries[at], sizeof(words));
        for (const uint64_t word : words) sum += word;
      }
    }
    benchmark::DoNotOptimize(sum);
  }
  CountTableEntries(state, fabric);
}

void AuditFatTree(benchmark::State& state, const std::string& options) {
  const Fabric& fabric = FatTreeToAudit(state.range(0), options);
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, state.range(1));
  for ([[maybe_unused]] auto _ : state) {
    const audit::checks::AuditResult result = audit::checks::Audit(fabric);
    state.counters["findings"] = static_cast<double>(result.findings.size());
  }
  CountTableEntries(state, fabric);
}

void TimeByPortsAndThreads(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"ports", "threads"})->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(PlainPassOverTables)
    ->ArgName("ports")
    ->ArgsProduct({{16, 24, 36, 48, 56}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(AuditFatTree, healthy, ",groups=2")
    ->Apply(TimeByPortsAndThreads)
    ->ArgsProduct({{16, 24, 36, 48, 56}, {2}})
    ->Args({56, 1});
BENCHMARK_CAPTURE(AuditFatTree, faults_in_1_percent, ",groups=2,faulty=1%")
    ->Apply(TimeByPortsAndThreads)
    ->Args({56, 2});
BENCHMARK_CAPTURE(AuditFatTree, random_entries, ",random-entries")
    ->Apply(TimeByPortsAndThreads)
    ->Args({56, 2});
BENCHMARK_CAPTURE(AuditFatTree, adaptive, ",groups=2,adaptive")
    ->Apply(TimeByPortsAndThreads)
    ->Args({36, 2});
BENCHMARK_CAPTURE(AuditFatTree, groups_256, ",groups=256")
    ->Apply(TimeByPortsAndThreads)
    ->Args({24, 2});
BENCHMARK_CAPTURE(AuditFatTree, groups_1024, ",groups=1024")
    ->Apply(TimeByPortsAndThreads)
    ->ArgsProduct({{16, 24}, {2}});

}  // namespace
}  // namespace ibaudit
