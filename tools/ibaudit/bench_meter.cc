#include "tools/ibaudit/bench_meter.h"

#include <algorithm>
#include <chrono>

#include "fabric/names.h"

namespace ibaudit {
namespace {

constexpr size_t kSlowestSwitchesShown = 5;

double InMicroseconds(Nanos time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

std::optional<NodeId> SwitchAtEndOf(const Fabric& fabric, const DirectedRoute& route) {
  NodeId at = fabric.data().origin.local_port->node;
  for (const uint8_t exit : route.exits()) {
    const Node& node = fabric.node(at);
    if (!node.has_port(PortNum(exit)) || !node.ports[exit].peer) return {};
    at = node.ports[exit].peer->node;
  }
  if (!fabric.node(at).is_switch()) return {};
  return at;
}

}  // namespace

absl::Status SmpMeter::Send(const Envelope& envelope, const Mad& request) {
  ++sent_[AttributeOfSmp(request)];
  flights_[TransactionId(request.data())] = {Now(), RouteOfSmp(request), AttributeOfSmp(request)};
  return inner_.Send(envelope, request);
}

absl::StatusOr<std::optional<Arrival>> SmpMeter::Receive(MadClass mad_class, Nanos wait) {
  absl::StatusOr<std::optional<Arrival>> result = inner_.Receive(mad_class, wait);
  if (!result.ok() || !*result || (*result)->mad.size() < kMadHeaderSize) return result;
  const auto found = flights_.find(TransactionId((*result)->mad.data()));
  if (found == flights_.end()) return result;
  if (!(*result)->timed_out) {
    const Flight& flight = found->second;
    const Nanos latency = Now() - flight.sent;
    microseconds_by_hops_[flight.route.hops()].push_back(InMicroseconds(latency));
    // Each probe takes a route of its own, which would only swell the map.
    if (flight.attribute != SmpAttribute::kNodeInfo) {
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
  for (int hops = 0; hops <= kMaxHops; ++hops) {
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

}  // namespace ibaudit
