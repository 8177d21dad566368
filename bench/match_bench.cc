// Reading a plan and matching it, from 128 to 11,664 hosts. Both should grow with the cables.

#include <benchmark/benchmark.h>

#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cabling/match/match.h"
#include "cabling/read/load_plan.h"
#include "formats/write/writers.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

// Returns the tree, and sets `csv` to its plan.
Fabric PlannedTree(const benchmark::State& state, std::string& csv) {
  Fabric tree = sim::BuildSimFabric(absl::StrCat("fat-tree:", state.range(0))).value();
  std::ostringstream out;
  cabling::WriteCsvPlan(tree, out);
  csv = out.str();
  return tree;
}

void CountCables(benchmark::State& state, const Fabric& tree) {
  state.SetComplexityN(tree.counts().links);
  state.counters["hosts"] = tree.counts().cas;
}

void ReadCsvPlan(benchmark::State& state) {
  std::string csv;
  const Fabric tree = PlannedTree(state, csv);
  for (auto _ : state) benchmark::DoNotOptimize(cabling::LoadPlanTexts({{"plan.csv", csv}}));
  CountCables(state, tree);
}

// The plan has no GUIDs. The hosts or the switches lose their names, and the first host is
// anchored.
void MatchTree(benchmark::State& state, bool named_hosts, bool named_switches) {
  std::string csv;
  FabricData data = PlannedTree(state, csv).data();
  cabling::Plan plan = cabling::LoadPlanTexts({{"plan.csv", csv}}).value();
  for (cabling::PlanNode& node : plan.nodes) node.guid = Guid();
  cabling::Anchor anchor;
  for (Node& node : data.nodes) {
    if (node.description == "h0-0-0") anchor = {node.description, "1", node.guid};
    if (!(node.is_switch() ? named_switches : named_hosts)) node.description.clear();
  }
  const Fabric tree(std::move(data));
  for (auto _ : state) {
    const cabling::MatchResult result = cabling::MatchPlan(plan, tree, {anchor}).value();
    if (result.summary.matching_cables != tree.counts().links) state.SkipWithError("no match");
  }
  CountCables(state, tree);
}

void TreeSizes(benchmark::internal::Benchmark* benchmark) {
  for (const int ports : {8, 16, 24, 36}) benchmark->Arg(ports);
  benchmark->Unit(benchmark::kMillisecond)->Complexity(benchmark::oN);
}

BENCHMARK(ReadCsvPlan)->Apply(TreeSizes);
BENCHMARK_CAPTURE(MatchTree, ByName, true, true)->Apply(TreeSizes);
BENCHMARK_CAPTURE(MatchTree, UnnamedSwitches, true, false)->Apply(TreeSizes);
BENCHMARK_CAPTURE(MatchTree, AnchorOnly, false, false)->Apply(TreeSizes);

}  // namespace
}  // namespace ibaudit
