// The Source that sweeps a fabric, real or simulated.
#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"
#include "mad/umad_transport.h"
#include "tools/app/interrupt.h"
#include "tools/app/source.h"
#include "tools/sim/simulator.h"

namespace ibaudit::app {
namespace {

absl::StatusOr<std::optional<uint64_t>> ParseKeyFlag(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  uint64_t key = 0;
  const bool hex = absl::StartsWithIgnoreCase(text, "0x");
  if (hex ? absl::SimpleHexAtoi(text, &key) : absl::SimpleAtoi(text, &key)) return key;
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " takes a 64-bit number, in decimal or in hex after 0x"));
}

absl::StatusOr<std::optional<mad::Nanos>> ParseDeadline(const std::string& text) {
  if (text.empty()) return std::nullopt;
  absl::Duration deadline;
  const bool parsed =
      absl::ParseDuration(text, &deadline) || absl::ParseDuration(text + "s", &deadline);
  if (parsed && deadline > absl::ZeroDuration()) return absl::ToChronoNanoseconds(deadline);
  return absl::InvalidArgumentError("--deadline takes a time above zero, such as 30, 500ms or 2m");
}

absl::Status AddKeyFile(const std::string& path, scheduler::ManagementKeys& keys,
                        absl::Status (scheduler::ManagementKeys::*add)(absl::string_view,
                                                                       absl::string_view)) {
  if (path.empty()) return absl::OkStatus();
  // The neighbors file of the largest subnet is a quarter of this.
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, /*max_bytes=*/64 << 20));
  return (keys.*add)(path, text);
}

absl::StatusOr<scheduler::SweepOptions> SweepOptionsFrom(const LiveOptions& options) {
  scheduler::SweepOptions sweep{.window = options.window,
                                .timeout = std::chrono::milliseconds(options.timeout_ms)};
  ASSIGN_OR_RETURN(sweep.deadline, ParseDeadline(options.deadline));
  ASSIGN_OR_RETURN(sweep.sa.key, ParseKeyFlag("--sa-key", options.sa_key));
  sweep.sa.max_queries = options.max_sa_queries;
  ASSIGN_OR_RETURN(const std::optional<uint64_t> m_key, ParseKeyFlag("-y", options.m_key));
  sweep.keys = scheduler::ManagementKeys(m_key.value_or(0));
  RETURN_IF_ERROR(
      AddKeyFile(options.guid2mkey, sweep.keys, &scheduler::ManagementKeys::AddGuidToMkey));
  RETURN_IF_ERROR(
      AddKeyFile(options.neighbors, sweep.keys, &scheduler::ManagementKeys::AddNeighbors));
  sweep.interrupted = Interrupted;
  sweep.on_progress = options.on_progress;
  return sweep;
}

class LiveSource final : public Source {
 public:
  explicit LiveSource(LiveConnection connection)
      : transport_(std::move(connection.transport)),
        sweeper_(*transport_, std::move(connection.sweep)),
        on_read_end_(std::move(connection.on_read_end)),
        adaptive_(std::move(connection.adaptive)) {}

  bool live() const override { return true; }

  absl::StatusOr<Fabric> Read(const scheduler::SweepScope& scope) override {
    ExpectReport();
    const absl::Cleanup end = [this] {
      if (on_read_end_) on_read_end_();
    };
    absl::StatusOr<Fabric> fabric = sweeper_.Sweep(scope);
    const bool repeated = std::exchange(swept_, true);
    if (repeated && sweeper_.stopped()) return absl::CancelledError("the sweep was cut short");
    if (!fabric.ok() || adaptive_.empty()) return fabric;
    FabricData data = fabric->data();
    data.adaptive = adaptive_;
    return Fabric(std::move(data));
  }

  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadList& list) override {
    ExpectReport();
    const absl::Cleanup end = [this] {
      if (on_read_end_) on_read_end_();
    };
    return sweeper_.Read(fabric, list);
  }

  SourceStats stats() const override {
    const scheduler::SweepStats stats = sweeper_.stats();
    return {.smps = stats.smps.sent,
            .retries = stats.smps.retries + stats.sa_retries,
            .sa_queries = stats.sa_queries,
            .counter_queries = stats.counter_queries,
            .collect_seconds = std::chrono::duration<double>(stats.elapsed).count()};
  }

 private:
  std::unique_ptr<mad::Transport> transport_;
  scheduler::Sweeper sweeper_;
  std::function<void()> on_read_end_;
  decltype(FabricData::adaptive) adaptive_;
  bool swept_ = false;
};

}  // namespace

absl::StatusOr<LiveConnection> Connect(const LiveOptions& options, const std::string& sim) {
  LiveConnection connection{.on_read_end = options.on_read_end};
  ASSIGN_OR_RETURN(connection.sweep, SweepOptionsFrom(options));
  if (sim.empty()) {
    ASSIGN_OR_RETURN(connection.transport, mad::OpenUmadTransport(options.port));
  } else {
    ASSIGN_OR_RETURN(std::unique_ptr<sim::Simulator> simulator, sim::OpenSimulator(sim));
    connection.adaptive = simulator->fabric().data().adaptive;
    connection.transport = std::move(simulator);
    connection.sweep.origin = Origin::Kind::kSimulated;
  }
  return connection;
}

std::unique_ptr<Source> MakeLiveSource(LiveConnection connection) {
  return std::make_unique<LiveSource>(std::move(connection));
}

}  // namespace ibaudit::app
