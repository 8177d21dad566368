#include "tools/ibaudit/live_source.h"

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "fabric/formats/input.h"
#include "fabric/status_macros.h"
#include "mad/umad_transport.h"
#include "tools/ibaudit/live_terminal.h"
#include "tools/ibaudit/source.h"
#include "tools/sim/simulator.h"

namespace ibaudit {
namespace {

absl::StatusOr<std::optional<uint64_t>> ParseKeyFlag(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  uint64_t key = 0;
  const bool hex = absl::StartsWithIgnoreCase(text, "0x");
  if (hex ? absl::SimpleHexAtoi(text, &key) : absl::SimpleAtoi(text, &key)) return key;
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " takes a 64-bit number, in decimal or in hex after 0x"));
}

absl::StatusOr<std::optional<Nanos>> ParseDeadline(const std::string& text) {
  if (text.empty()) return std::nullopt;
  absl::Duration deadline;
  const bool parsed =
      absl::ParseDuration(text, &deadline) || absl::ParseDuration(text + "s", &deadline);
  if (parsed && deadline > absl::ZeroDuration()) return absl::ToChronoNanoseconds(deadline);
  return absl::InvalidArgumentError("--deadline takes a time above zero, such as 30, 500ms or 2m");
}

absl::Status AddKeyFile(const std::string& path, ManagementKeys& keys,
                        absl::Status (ManagementKeys::*add)(absl::string_view, absl::string_view)) {
  if (path.empty()) return absl::OkStatus();
  // The neighbors file of the largest subnet is a quarter of this.
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, /*max_bytes=*/64 << 20));
  return (keys.*add)(path, text);
}

absl::StatusOr<SweepOptions> SweepOptionsFrom(const LiveOptions& options) {
  SweepOptions sweep{.window = options.window,
                     .timeout = std::chrono::milliseconds(options.timeout_ms)};
  ASSIGN_OR_RETURN(sweep.deadline, ParseDeadline(options.deadline));
  ASSIGN_OR_RETURN(sweep.sa.key, ParseKeyFlag("--sa-key", options.sa_key));
  sweep.sa.max_queries = options.max_sa_queries;
  ASSIGN_OR_RETURN(const std::optional<uint64_t> m_key, ParseKeyFlag("-y", options.m_key));
  sweep.keys = ManagementKeys(m_key.value_or(0));
  RETURN_IF_ERROR(AddKeyFile(options.guid2mkey, sweep.keys, &ManagementKeys::AddGuidToMkey));
  RETURN_IF_ERROR(AddKeyFile(options.neighbors, sweep.keys, &ManagementKeys::AddNeighbors));
  AttachTerminal(sweep);
  return sweep;
}

class LiveSource final : public Source {
 public:
  explicit LiveSource(LiveConnection connection)
      : transport_(std::move(connection.transport)),
        sweeper_(*transport_, std::move(connection.sweep)) {}

  bool live() const override { return true; }

  absl::StatusOr<Fabric> Read(const SweepScope& scope) override {
    const SweepInProgress in_progress;
    absl::StatusOr<Fabric> fabric = sweeper_.Sweep(scope);
    const bool repeated = std::exchange(swept_, true);
    if (repeated && sweeper_.stopped()) return absl::CancelledError("the sweep was cut short");
    return fabric;
  }

  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadPlan& plan) override {
    const SweepInProgress in_progress;
    return sweeper_.Read(fabric, plan);
  }

  SourceStats stats() const override {
    const SweepStats stats = sweeper_.stats();
    return {.smps = stats.smps.sent,
            .retries = stats.smps.retries + stats.sa_retries,
            .sa_queries = stats.sa_queries,
            .collect_seconds = std::chrono::duration<double>(stats.elapsed).count()};
  }

 private:
  std::unique_ptr<Transport> transport_;
  Sweeper sweeper_;
  bool swept_ = false;
};

}  // namespace

void AddLiveFlags(CLI::App& app, LiveOptions& options, bool asks_sa) {
  const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
    return app.add_option(names, value, help)->type_name(type)->group(kLiveFlags);
  };
  const auto between = [](int low, int high) { return CLI::Range(low, high).description(""); };
  add("-C,--Ca", options.port.device, "NAME", "Use this adapter");
  add("-P,--Port", options.port.number, "N", "Use this port")->check(between(0, kMaxPorts));
  add("-t,--timeout", options.timeout_ms, "MS", "Wait this long for a reply")
      ->check(between(1, kLongestTimeoutMs))
      ->capture_default_str();
  add("--window", options.window, "N", "Keep N requests in flight (default: 8 to 64, adapting)")
      ->check(between(1, WindowOptions::kLargestFixedSize));
  add("--deadline", options.deadline, "TIME",
      "Stop reading after this long: 30, 500ms, 2m (or $IBAUDIT_DEADLINE)");
  add("-y,--m_key,--m-key", options.m_key, "KEY", "The fabric's M_Key (or $IBAUDIT_M_KEY)");
  auto* guid2mkey = add("--guid2mkey", options.guid2mkey, "FILE", "OpenSM's M_Key for each port");
  add("--neighbors", options.neighbors, "FILE", "OpenSM's list of cables, to choose among those")
      ->needs(guid2mkey);
  if (!asks_sa) return;
  add("--sa-key,--sa_key", options.sa_key, "KEY",
      "The SA's key, which multicast members need (or $IBAUDIT_SA_KEY)");
  add("--max-sa-queries", options.max_sa_queries, "N", "Ask the SA no more than this")
      ->check(between(0, 1'000'000'000))
      ->capture_default_str();
}

void ApplyLiveDefaults(const CLI::App& app, const IbdiagConf& conf, LiveOptions& options) {
  const auto is_open = [&](const char* flag) {
    const CLI::Option* option = app.get_option_no_throw(flag);
    return option != nullptr && option->empty();
  };
  const auto fill = [&](const char* flag, const char* variable, uint64_t set, std::string& value) {
    if (!is_open(flag)) return;
    if (const char* text = std::getenv(variable)) value = text;
    if (value.empty() && set != 0) value = absl::StrCat(set);
  };
  fill("--deadline", "IBAUDIT_DEADLINE", 0, options.deadline);
  fill("-y", "IBAUDIT_M_KEY", conf.m_key, options.m_key);
  fill("--sa-key", "IBAUDIT_SA_KEY", conf.sa_key, options.sa_key);
  if (is_open("-C")) options.port.device = conf.device;
  if (is_open("-P")) options.port.number = static_cast<int>(conf.port);
  if (is_open("-t") && conf.timeout_ms != 0) options.timeout_ms = static_cast<int>(conf.timeout_ms);
}

absl::StatusOr<LiveConnection> Connect(const LiveOptions& options, const std::string& sim) {
  LiveConnection connection;
  ASSIGN_OR_RETURN(connection.sweep, SweepOptionsFrom(options));
  if (sim.empty()) {
    ASSIGN_OR_RETURN(connection.transport, OpenUmadTransport(options.port));
  } else {
    ASSIGN_OR_RETURN(connection.transport, OpenSimulator(sim));
    connection.sweep.origin = Origin::Kind::kSimulated;
  }
  return connection;
}

std::unique_ptr<Source> MakeLiveSource(LiveConnection connection) {
  return std::make_unique<LiveSource>(std::move(connection));
}

}  // namespace ibaudit
