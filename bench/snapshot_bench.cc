// Saving and loading a fat tree, and the checks that are not about routes.

#include <benchmark/benchmark.h>

#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "formats/snapshot/snapshot.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

Fabric TreeToSave(const benchmark::State& state) {
  return sim::BuildSimFabric(absl::StrCat("fat-tree:", state.range(0))).value();
}

std::string SavedTree(const Fabric& fabric) {
  std::ostringstream out;
  formats::WriteSnapshot(fabric, out);
  return out.str();
}

void SaveSnapshot(benchmark::State& state) {
  const Fabric fabric = TreeToSave(state);
  while (state.KeepRunning()) {
    state.counters["file_bytes"] = static_cast<double>(SavedTree(fabric).size());
  }
}
BENCHMARK(SaveSnapshot)->Arg(24)->Arg(56)->Unit(benchmark::kMillisecond)->UseRealTime();

void LoadSnapshot(benchmark::State& state) {
  const std::string bytes = SavedTree(TreeToSave(state));
  while (state.KeepRunning())
    benchmark::DoNotOptimize(Fabric(formats::ParseSnapshot(bytes).value()));
}
BENCHMARK(LoadSnapshot)->Arg(24)->Arg(56)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace ibaudit
