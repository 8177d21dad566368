#include "tools/app/bench.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "fabric/fabric.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/read/name_map.h"
#include "mad/smp.h"
#include "mad/transport.h"
#include "tools/app/interrupt.h"

namespace ibaudit::app {
namespace {

using mad::Nanos;

constexpr size_t kSlowestSwitchesShown = 5;

double InMicroseconds(Nanos time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

std::optional<NodeId> SwitchAtEndOf(const Fabric& fabric, const mad::DirectedRoute& route) {
  NodeId at = fabric.data().origin.local_port->node;
  for (const uint8_t exit : route.exits()) {
    const Node& node = fabric.node(at);
    if (!node.has_port(PortNum(exit)) || !node.ports[exit].peer) return {};
    at = node.ports[exit].peer->node;
  }
  if (!fabric.node(at).is_switch()) return {};
  return at;
}

// A Transport that passes everything on to another, and times each SMP on the way.
class SmpMeter final : public mad::Transport {
 public:
  explicit SmpMeter(mad::Transport& inner) : inner_(inner) {}

  std::string name() const override { return inner_.name(); }
  uint64_t port_guid() const override { return inner_.port_guid(); }
  absl::Status Send(const mad::Envelope& envelope, const mad::Mad& request) override;
  absl::StatusOr<std::optional<mad::Arrival>> Receive(mad::MadClass mad_class, Nanos wait) override;
  Nanos Now() override { return inner_.Now(); }

  // Those of one sweep, if all `sweeps` were alike. `fabric` tells which switch a route leads to.
  void Summarize(const Fabric& fabric, int sweeps, WindowResult& result);

 private:
  struct Flight {
    Nanos sent;
    mad::DirectedRoute route;
    mad::SmpAttribute attribute;
  };
  struct Tally {
    Nanos total{0};
    Nanos longest{0};
    uint64_t count = 0;
  };

  std::vector<HopLatency> LatencyByHops();
  std::vector<SlowSwitch> SlowestSwitches(const Fabric& fabric) const;

  mad::Transport& inner_;
  absl::flat_hash_map<uint32_t, Flight> flights_;
  std::map<mad::SmpAttribute, uint64_t> sent_;
  std::vector<std::vector<float>> microseconds_by_hops_{mad::kMaxHops + 1};
  absl::flat_hash_map<mad::DirectedRoute, Tally> by_route_;
};

absl::Status SmpMeter::Send(const mad::Envelope& envelope, const mad::Mad& request) {
  ++sent_[mad::AttributeOfSmp(request)];
  flights_[mad::TransactionId(request.data())] = {Now(), mad::RouteOfSmp(request),
                                                  mad::AttributeOfSmp(request)};
  return inner_.Send(envelope, request);
}

absl::StatusOr<std::optional<mad::Arrival>> SmpMeter::Receive(mad::MadClass mad_class, Nanos wait) {
  absl::StatusOr<std::optional<mad::Arrival>> result = inner_.Receive(mad_class, wait);
  if (!result.ok() || !*result || (*result)->mad.size() < mad::kMadHeaderSize) return result;
  const auto found = flights_.find(mad::TransactionId((*result)->mad.data()));
  if (found == flights_.end()) return result;
  if (!(*result)->timed_out) {
    const Flight& flight = found->second;
    const Nanos latency = Now() - flight.sent;
    microseconds_by_hops_[flight.route.hops()].push_back(InMicroseconds(latency));
    // Each probe takes a route of its own, which would only swell the map.
    if (flight.attribute != mad::SmpAttribute::kNodeInfo) {
      Tally& tally = by_route_[flight.route];
      tally = {tally.total + latency, std::max(tally.longest, latency), tally.count + 1};
    }
  }
  flights_.erase(found);
  return result;
}

void SmpMeter::Summarize(const Fabric& fabric, int sweeps, WindowResult& result) {
  for (const auto& [attribute, count] : sent_) {
    result.attributes.emplace_back(Name(attribute), count / sweeps);
  }
  result.latency = LatencyByHops();
  result.slowest = SlowestSwitches(fabric);
}

std::vector<HopLatency> SmpMeter::LatencyByHops() {
  std::vector<HopLatency> rows;
  for (int hops = 0; hops <= mad::kMaxHops; ++hops) {
    std::vector<float>& samples = microseconds_by_hops_[hops];
    if (samples.empty()) continue;
    const auto percentile = [&](size_t percent) -> double {
      const auto nth = samples.begin() + ((samples.size() * percent + 99) / 100 - 1);
      std::nth_element(samples.begin(), nth, samples.end());
      return *nth;
    };
    rows.push_back(
        {hops, samples.size(), percentile(50), percentile(90), percentile(99), percentile(100)});
  }
  return rows;
}

std::vector<SlowSwitch> SmpMeter::SlowestSwitches(const Fabric& fabric) const {
  std::map<NodeId, Tally> by_switch;
  for (const auto& [route, tally] : by_route_) {
    const std::optional<NodeId> id = SwitchAtEndOf(fabric, route);
    if (!id) continue;
    Tally& sum = by_switch[*id];
    sum = {sum.total + tally.total, std::max(sum.longest, tally.longest), sum.count + tally.count};
  }
  std::vector<SlowSwitch> switches;
  switches.reserve(by_switch.size());
  for (const auto& [id, tally] : by_switch) {
    switches.push_back({NodeName(fabric, id), fabric.node(id).guid,
                        InMicroseconds(tally.total) / tally.count, InMicroseconds(tally.longest)});
  }
  std::stable_sort(switches.begin(), switches.end(),
                   [](const SlowSwitch& a, const SlowSwitch& b) { return a.mean_us > b.mean_us; });
  switches.resize(std::min(switches.size(), kSlowestSwitchesShown));
  return switches;
}

bool HasUnreadPart(const Node& node) {
  return node.switch_info_unread != Unread::kNo ||
         (node.lft && node.lft->unread() != Unread::kNo) ||
         (node.mft && node.mft->unread() != Unread::kNo) ||
         std::ranges::any_of(node.ports, [](const Port& port) {
           return port.info_unread != Unread::kNo || port.peer_unread != Unread::kNo;
         });
}

class WindowSurvey {
 public:
  WindowSurvey(const BenchOptions& options, LiveConnection connection, formats::NodeNameMap names)
      : options_(options),
        connection_(std::move(connection)),
        names_(std::move(names)),
        started_(connection_.transport->Now()),
        report_{.source = connection_.transport->name(),
                .modelled = connection_.sweep.origin == Origin::Kind::kSimulated,
                .tables = options.tables} {}

  absl::StatusOr<BenchReport> Run() {
    ExpectReport();
    const absl::Cleanup end = [this] {
      if (connection_.on_read_end) connection_.on_read_end();
    };
    for (const std::optional<int> window : options_.windows) {
      if (stopped_) break;
      // A wider window would only drop more, the subnet manager's SMPs included.
      if (window && !report_.results.empty() && report_.results.back().sustained_loss()) {
        report_.skipped_windows.push_back(*window);
      } else {
        RETURN_IF_ERROR(Measure(window));
      }
    }
    return report_;
  }

 private:
  absl::Status Measure(std::optional<int> window) {
    SmpMeter meter(*connection_.transport);
    WindowResult result{.window = window};
    std::optional<Fabric> fabric;
    while (std::ssize(result.seconds) < options_.repeat && !result.sustained_loss()) {
      scheduler::SweepOptions sweep = connection_.sweep;
      sweep.window = window;
      if (sweep.deadline) *sweep.deadline -= meter.Now() - started_;
      scheduler::Sweeper sweeper(meter, std::move(sweep));
      absl::StatusOr<Fabric> swept =
          sweeper.Sweep({.lfts = options_.tables, .mfts = options_.tables});
      // A sweep that was cut short has no time to report.
      stopped_ = sweeper.stopped();
      if (stopped_) {
        AddProblem("the measurement was stopped early");
        return absl::OkStatus();
      }
      ASSIGN_OR_RETURN(fabric, std::move(swept));
      NoteProblems(*fabric);

      const scheduler::SweepStats stats = sweeper.stats();
      result.seconds.push_back(std::chrono::duration<double>(stats.elapsed).count());
      result.final_window = stats.window;
      result.smps += stats.smps.sent;
      result.retries += stats.smps.retries;
      result.lost += stats.smps.recovered;
    }
    report_.counts = fabric->counts();
    meter.Summarize(names_.empty() ? *fabric : formats::WithNodeNames(*fabric, names_),
                    std::ssize(result.seconds), result);
    report_.results.push_back(std::move(result));
    return absl::OkStatus();
  }

  void NoteProblems(const Fabric& fabric) {
    for (const Remark& remark : fabric.data().remarks) {
      if (remark.kind == Remark::Kind::kUnread) AddProblem(remark.text);
    }
    if (std::ranges::any_of(fabric.nodes(), HasUnreadPart)) {
      AddProblem("some nodes could not be read, and waiting for them took time; see ibaudit check");
    }
  }

  void AddProblem(const std::string& text) {
    if (std::ranges::count(report_.problems, text) > 0) return;
    report_.problems.push_back(text);
  }

  const BenchOptions& options_;
  const LiveConnection connection_;
  const formats::NodeNameMap names_;
  const Nanos started_;
  BenchReport report_;
  bool stopped_ = false;
};

}  // namespace

double WindowResult::median_seconds() const {
  std::vector<double> sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

const WindowResult* BenchReport::recommended() const {
  const auto is_safe = [](const WindowResult& result) {
    return result.window && !result.sustained_loss();
  };
  double fastest = INFINITY;
  for (const WindowResult& result : results) {
    if (is_safe(result)) fastest = std::min(fastest, result.median_seconds());
  }
  const auto best = std::find_if(results.begin(), results.end(), [&](const WindowResult& result) {
    return is_safe(result) && result.median_seconds() <= 1.1 * fastest;
  });
  return best == results.end() ? nullptr : &*best;
}

absl::StatusOr<BenchReport> MeasureWindows(const BenchOptions& options) {
  ASSIGN_OR_RETURN(formats::NodeNameMap names, LoadNodeNames(options.source));
  ASSIGN_OR_RETURN(LiveConnection connection, Connect(options.source.live, options.source.sim));
  return WindowSurvey(options, std::move(connection), std::move(names)).Run();
}

}  // namespace ibaudit::app
