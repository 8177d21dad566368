// The codec, the window and the whole sweep, in processor time; and on the timed simulator, how the
// adaptive window compares with the best fixed one.

#include <benchmark/benchmark.h>

#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "mad/attributes.h"
#include "mad/smp.h"
#include "scheduler/sweeper.h"
#include "tools/sim/simulator.h"

namespace ibaudit {
namespace {

using mad::Mad;

mad::DirectedRoute FiveHops() {
  return mad::DirectedRoute().Then(1).Then(13).Then(14).Then(2).Then(7);
}

void TurnIntoReply(Mad& mad) {
  mad[3] |= 0x80;
  mad[4] |= 0x80;
}

void BM_EncodeSmp(benchmark::State& state) {
  const mad::DirectedRoute route = FiveHops();
  Mad mad;
  uint32_t block = 0;
  while (state.KeepRunning()) {
    mad::EncodeSmpGet({mad::SmpAttribute::kLft, block++}, route, 0, mad);
    benchmark::DoNotOptimize(mad);
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(BM_EncodeSmp);

void BM_JudgeAndDecodePortInfo(benchmark::State& state) {
  Mad request;
  mad::EncodeSmpGet({mad::SmpAttribute::kPortInfo, 5}, FiveHops(), 0, request);
  Mad reply = request;
  TurnIntoReply(reply);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(mad::JudgeReply(request, reply));
    benchmark::DoNotOptimize(mad::DecodePortInfo(mad::DataOfSmp(reply)));
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(BM_JudgeAndDecodePortInfo);

// Answers at once and in order, so that only the window's own work is left to measure.
class EchoTransport final : public mad::Transport {
 public:
  std::string name() const override { return "echo"; }
  absl::Status Send(const mad::Envelope& /*envelope*/, const Mad& request) override {
    TurnIntoReply(ring_[sent_++ % ring_.size()] = request);
    return absl::OkStatus();
  }
  absl::StatusOr<std::optional<mad::Arrival>> Receive(mad::MadClass /*mad_class*/,
                                                      mad::Nanos /*wait*/) override {
    return mad::Arrival{.mad = ring_[received_++ % ring_.size()]};
  }
  mad::Nanos Now() override { return mad::Nanos(received_); }

 private:
  std::vector<Mad> ring_{2 * scheduler::WindowOptions::kLargestFixedSize};
  size_t sent_ = 0;
  size_t received_ = 0;
};

class BlockReads final : public scheduler::Workload {
 public:
  bool Encode(const scheduler::Request& request, mad::Envelope& /*envelope*/, Mad& mad) override {
    mad::EncodeSmpGet({mad::SmpAttribute::kLft, request.index}, route_, 0, mad);
    return true;
  }
  bool OnReply(const scheduler::Request& /*request*/, const Mad& /*sent*/,
               mad::MadBytes /*reply*/) override {
    return true;
  }
  void OnFailure(const scheduler::Request& /*request*/, scheduler::Failure /*failure*/) override {}

 private:
  mad::DirectedRoute route_ = FiveHops();
};

void BM_Window(benchmark::State& state) {
  EchoTransport transport;
  BlockReads reads;
  scheduler::Window window(transport, {.fixed_size = state.range(0)});
  while (state.KeepRunning()) {
    for (scheduler::AgentId agent = 0; agent < 1000; ++agent) window.Submit({.agent = agent}, 100);
    benchmark::DoNotOptimize(window.Run(reads));
  }
  state.SetItemsProcessed(window.stats().answered);
}
BENCHMARK(BM_Window)->Arg(1)->Arg(8)->Arg(64)->Unit(benchmark::kMillisecond);

// The simulator's work is included.
void BM_SweepFatTree(benchmark::State& state) {
  const auto simulator = sim::OpenSimulator(absl::StrCat("fat-tree:", state.range(0))).value();
  while (state.KeepRunning())
    benchmark::DoNotOptimize(scheduler::Sweeper(*simulator, {}).Sweep({}).value());
  state.SetItemsProcessed(simulator->stats().smps);
}
BENCHMARK(BM_SweepFatTree)->Arg(8)->Arg(24)->Arg(36)->Arg(56)->Unit(benchmark::kMillisecond);

struct ModelledSweep {
  double seconds = INFINITY;
  double dropped_percent = 0;
  int window = 0;
};

ModelledSweep Model(const Fabric& fabric, const sim::SimSpec& spec, std::optional<int> window) {
  sim::Simulator simulator(fabric, spec);
  scheduler::Sweeper sweeper(simulator, {.window = window});
  benchmark::DoNotOptimize(sweeper.Sweep({}).value());
  return {std::chrono::duration<double>(sweeper.stats().elapsed).count(),
          100.0 * simulator.stats().vl15_drops / simulator.stats().smps, sweeper.stats().window};
}

// The counters are in virtual time, and the same on every machine.
void BM_ModelledWindow(benchmark::State& state) {
  const sim::SimSpec spec =
      sim::ParseSimSpec(absl::StrCat("fat-tree:", state.range(0), ",vl15=", state.range(1)))
          .value();
  const Fabric fabric = sim::BuildSimFabric(spec).value();
  while (state.KeepRunning()) {
    ModelledSweep best;
    for (int window = 1; window <= scheduler::WindowSize::kLargest; ++window) {
      const ModelledSweep fixed = Model(fabric, spec, window);
      if (fixed.seconds < best.seconds) best = fixed;
      // Wider windows only drop more.
      if (fixed.dropped_percent > 1) break;
    }
    const ModelledSweep adaptive = Model(fabric, spec, std::nullopt);
    state.counters = {{"best_window", best.window},
                      {"best_s", best.seconds},
                      {"default_s", adaptive.seconds},
                      {"default_over_best", adaptive.seconds / best.seconds},
                      {"default_dropped_percent", adaptive.dropped_percent}};
  }
}
BENCHMARK(BM_ModelledWindow)
    ->ArgNames({"ports", "vl15"})
    ->ArgsProduct({{24}, {4, 8, 16, 64}})
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace ibaudit
