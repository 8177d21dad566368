// Loading OpenSM's dumps from the page cache, beside a plain read of the same bytes.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "formats/load.h"
#include "formats/write/writers.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

using DumpWriter = void (*)(const Fabric&, std::ostream&);

// The .lst of a fat tree and one form of its tables, in temporary files.
class DumpsOnDisk {
 public:
  DumpsOnDisk(int64_t ports, DumpWriter write_tables) {
    const Fabric fabric = sim::BuildSimFabric(absl::StrCat("fat-tree:", ports)).value();
    for (const DumpWriter write : {formats::WriteSubnetLst, write_tables}) {
      paths_.push_back(std::filesystem::temp_directory_path() /
                       absl::StrCat("ibaudit-read-bench-", getpid(), "-", paths_.size()));
      std::ofstream out(paths_.back(), std::ios::binary);
      write(fabric, out);
      bytes_ += out.tellp();
    }
  }
  ~DumpsOnDisk() {
    for (const std::string& path : paths_) unlink(path.c_str());
  }

  const std::vector<std::string>& paths() const { return paths_; }
  int64_t bytes() const { return bytes_; }

 private:
  std::vector<std::string> paths_;
  int64_t bytes_ = 0;
};

void PlainReadOfDumps(benchmark::State& state) {
  const DumpsOnDisk dumps(state.range(0), formats::WriteFdbs);
  std::vector<char> buffer(256 << 10);
  for ([[maybe_unused]] auto _ : state) {
    for (const std::string& path : dumps.paths()) {
      std::ifstream in(path, std::ios::binary);
      while (in.read(buffer.data(), std::ssize(buffer))) benchmark::ClobberMemory();
    }
  }
  state.SetBytesProcessed(state.iterations() * dumps.bytes());
}

void LoadDumps(benchmark::State& state, DumpWriter write_tables) {
  const DumpsOnDisk dumps(state.range(0), write_tables);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(formats::LoadFabricFiles(dumps.paths()).value().counts().links);
  }
  state.SetBytesProcessed(state.iterations() * dumps.bytes());
}

// The argument is the ports of a switch: 24 gives 3,456 hosts, and 36 gives 11,664.
void InMillisecondsOfWallTime(benchmark::internal::Benchmark* one) {
  one->Unit(benchmark::kMillisecond)->UseRealTime()->Iterations(5)->Arg(24);
}

BENCHMARK(PlainReadOfDumps)->Apply(InMillisecondsOfWallTime)->Arg(36);
BENCHMARK_CAPTURE(LoadDumps, fdbs, formats::WriteFdbs)->Apply(InMillisecondsOfWallTime)->Arg(36);
BENCHMARK_CAPTURE(LoadDumps, lfts, formats::WriteLfts)->Apply(InMillisecondsOfWallTime);

}  // namespace
}  // namespace ibaudit
