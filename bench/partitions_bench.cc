// The check of partitions beside the analysis of the routes, on 43,904 hosts.

#include <benchmark/benchmark.h>

#include <memory>

#include "audit/checks/checks.h"
#include "tools/sim/random.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

// Each host is in one of 1,000 tenants, and in so many more at random. From two more on, nearly
// every host is a class of its own.
Fabric TenantTree(int64_t more_keys) {
  const Fabric tree = sim::BuildSimFabric("fat-tree:56,partitions=1000").value();
  FabricData data = tree.data();
  sim::SimRandom random(1, sim::SimRandom::Stream::kFaults);
  for (const PortRef host : tree.host_ports()) {
    PkeyTable table = *tree.node(host.node).FindPkeys(host.port);
    for (int i = 0; i < more_keys; ++i) table.Add(Pkey::Full(1 + random.Below(1000)));
    for (const PortRef end : {host, *tree.port(host).peer}) {
      auto tables = std::make_shared<PkeyTables>(*data.node(end.node).pkeys);
      (*tables)[end.port] = table;
      data.node(end.node).pkeys = std::move(tables);
    }
  }
  return Fabric(std::move(data));
}

void PartitionsOf1000Tenants(benchmark::State& state) {
  const Fabric fabric = TenantTree(state.range(0));
  const routing::Routing routing(fabric);
  const audit::checks::PortSurvey survey(fabric);
  for ([[maybe_unused]] auto _ : state) {
    audit::checks::AuditResult result;
    audit::checks::CheckPartitions({fabric, routing, {}, survey, {}}, result);
    state.counters["blocked"] = static_cast<double>(result.partitions->blocked);
  }
}

void RoutesOf1000Tenants(benchmark::State& state) {
  const Fabric fabric = TenantTree(0);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(routing::Routing(fabric));
}

BENCHMARK(PartitionsOf1000Tenants)
    ->ArgName("more_keys")
    ->Arg(0)
    ->Arg(2)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();
BENCHMARK(RoutesOf1000Tenants)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace ibaudit
