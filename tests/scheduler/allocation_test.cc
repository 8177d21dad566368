// A sweep allocates for nodes and tables, and never for a MAD. To count, this file replaces the
// program's operator new, which the sanitizers need for themselves.

#if !IBAUDIT_SANITIZED

#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "tests/scheduler/sweep_rig.h"

namespace {

using ibaudit::sim::Simulator;

thread_local uint64_t allocations_so_far = 0;

}  // namespace

void* operator new(size_t size) {
  ++allocations_so_far;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace ibaudit::scheduler {
namespace {

// Leaves its own allocations out of the count.
class UncountedSimulator final : public Simulator {
 public:
  using Simulator::Simulator;

  absl::Status Send(const mad::Envelope& envelope, const mad::Mad& request) override {
    const uint64_t before = allocations_so_far;
    absl::Status status = Simulator::Send(envelope, request);
    allocations_so_far = before;
    return status;
  }
};

struct SweepCost {
  uint64_t smps;
  uint64_t allocations;
};

// Of two switches with so many cables between them, and so many blocks in each table.
SweepCost CostOfSweep(int cables, int blocks) {
  TestFabric net;
  net.Switch("a", cables + 1).Switch("b", cables).Host("h", "a", cables + 1);
  for (int port = 1; port <= cables; ++port) net.Cable("a", port, "b", port);
  FabricData data = Servable(net, "h").data();
  for (const char* name : {"a", "b"}) {
    Node& node = data.node(net.Id(name));
    node.switch_info.lft_capacity = blocks * Lft::kBlockSize;
    node.switch_info.mft_capacity = blocks * Mft::kBlockSize;
    node.lft = std::make_shared<Lft>(Lft::LastOf(blocks - 1));
  }
  UncountedSimulator simulator{Fabric(std::move(data))};
  Sweeper sweeper(simulator, {});
  const uint64_t before = allocations_so_far;
  EXPECT_EQ(sweeper.Sweep({}).value().counts().links, cables + 1);
  return {simulator.stats().smps, allocations_so_far - before};
}

TEST(Allocations, DoNotGrowWithTheNumberOfMads) {
  const SweepCost small = CostOfSweep(/*cables=*/2, /*blocks=*/1);
  const SweepCost large = CostOfSweep(/*cables=*/200, /*blocks=*/100);
  EXPECT_GT(small.allocations, 0U);
  EXPECT_GT(large.smps, small.smps + 3000);
  // A few queues double as they fill.
  EXPECT_LT(large.allocations, small.allocations + 30);
}

}  // namespace
}  // namespace ibaudit::scheduler

#endif
