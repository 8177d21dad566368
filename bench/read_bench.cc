// Loading the dumps of OpenSM and ibdiagnet 2 from the page cache, beside a plain read of the same
// bytes.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "formats/load.h"
#include "formats/write/writers.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

using DumpWriter = void (*)(const Fabric&, std::ostream&);

// Gives each switch a group of its upper half of ports, for the hosts' LIDs that leave by those.
Fabric WithUplinkGroups(const Fabric& fabric) {
  FabricData data = fabric.data();
  for (const NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    auto table = std::make_shared<AdaptiveTable>();
    table->groups.push_back({.number = 1});
    PortSet& uplinks = table->groups.back().ports;
    for (int port = node.port_count(); 2 * port > node.port_count(); --port)
      uplinks.insert(PortNum(port));
    for (const PortRef host : fabric.host_ports()) {
      const Lid lid = fabric.port(host).lid;
      if (uplinks.contains(*node.lft->Lookup(lid))) table->Set(lid, table->groups.size() - 1);
    }
    data.adaptive[node.guid] = std::move(table);
  }
  return Fabric(std::move(data));
}

// One form of a fat tree's topology and one of its tables, in temporary files.
class DumpsOnDisk {
 public:
  DumpsOnDisk(int64_t ports, DumpWriter write_topology, DumpWriter write_tables) {
    const Fabric fabric =
        WithUplinkGroups(sim::BuildSimFabric(absl::StrCat("fat-tree:", ports)).value());
    for (const DumpWriter write : {write_topology, write_tables}) {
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
  const DumpsOnDisk dumps(state.range(0), formats::WriteSubnetLst, formats::WriteFdbs);
  std::vector<char> buffer(256 << 10);
  for ([[maybe_unused]] auto _ : state) {
    for (const std::string& path : dumps.paths()) {
      std::ifstream in(path, std::ios::binary);
      while (in.read(buffer.data(), std::ssize(buffer))) benchmark::ClobberMemory();
    }
  }
  state.SetBytesProcessed(state.iterations() * dumps.bytes());
}

void LoadDumps(benchmark::State& state, DumpWriter write_topology, DumpWriter write_tables) {
  const DumpsOnDisk dumps(state.range(0), write_topology, write_tables);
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
BENCHMARK_CAPTURE(LoadDumps, fdbs, formats::WriteSubnetLst, formats::WriteFdbs)
    ->Apply(InMillisecondsOfWallTime)
    ->Arg(36);
BENCHMARK_CAPTURE(LoadDumps, far, formats::WriteSubnetLst, formats::WriteFar)
    ->Apply(InMillisecondsOfWallTime)
    ->Arg(36);
BENCHMARK_CAPTURE(LoadDumps, db_csv_and_far, formats::WriteDbCsv, formats::WriteFar)
    ->Apply(InMillisecondsOfWallTime)
    ->Arg(36);
BENCHMARK_CAPTURE(LoadDumps, lfts, formats::WriteSubnetLst, formats::WriteLfts)
    ->Apply(InMillisecondsOfWallTime);

}  // namespace
}  // namespace ibaudit
