#include "audit/core/counter_growth.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ibaudit::audit {
namespace {

// A counter may grow by `burst` in any interval, or by `per_day` for each day of a longer one.
struct Allowance {
  double burst;
  double per_day;
};

// docs/counters.md gives the reasons.
std::optional<Allowance> AllowanceFor(Counter counter, bool has_host) {
  switch (counter) {
    case Counter::kSymbolErrors:
      return Allowance{10, 240};
    case Counter::kReceiveErrors:
      return Allowance{2, 24};
    case Counter::kLinkRecoveries:
      return Allowance{1, 2};
    case Counter::kLinkDowned:
      return has_host ? Allowance{3, 3} : Allowance{0, 0.5};
    case Counter::kLinkIntegrityErrors:
    case Counter::kBufferOverruns:
      return Allowance{0, 0.5};
    case Counter::kTransmitDiscards:
      return Allowance{100, 2400};
    default:
      return {};
  }
}

}  // namespace

bool HasCounters(const Fabric& fabric) {
  return std::ranges::any_of(fabric.data().counters, [](const auto& entry) {
    return entry.second.last.unread != Unread::kNotAsked;
  });
}

const PortCounters* CountersOf(const Fabric& fabric, PortRef port) {
  const auto& counters = fabric.data().counters;
  const auto found = counters.find(std::pair(fabric.node(port.node).guid, port.port));
  return found == counters.end() ? nullptr : &found->second;
}

bool IsCableCounter(Counter counter) {
  return counter != Counter::kTransmitDiscards && AllowanceFor(counter, false).has_value();
}

std::optional<CounterGrowth> GrowthAt(const Fabric& fabric, PortRef port) {
  const PortCounters* counters = CountersOf(fabric, port);
  if (counters == nullptr || counters->last.unread != Unread::kNo || !counters->earlier ||
      counters->earlier->unread != Unread::kNo) {
    return {};
  }
  const std::optional<PortRef>& peer = fabric.port(port).peer;
  const bool has_host = fabric.IsHost(port.node) || (peer && fabric.IsHost(peer->node));
  CounterGrowth growth{.over = counters->last.time - counters->earlier->time};
  const double days = absl::ToDoubleHours(growth.over) / 24;
  for (const CounterType& type : kCounterTypes) {
    const uint16_t was = (*counters->earlier)[type.counter];
    const uint16_t is = counters->last[type.counter];
    if (is < was) growth.reset.push_back(type.counter);
    const uint16_t count = growth.counts[type.counter] = is < was ? is : is - was;
    const std::optional<Allowance> allowed = AllowanceFor(type.counter, has_host);
    if (allowed && count > std::max(allowed->burst, allowed->per_day * days)) {
      growth.excessive.push_back(type.counter);
    }
  }
  return growth;
}

bool CanShowGrowth(const Fabric& fabric, PortRef port) {
  return GrowthAt(fabric, port) &&
         std::ranges::none_of(kCounterTypes, [&](const CounterType& type) {
           return IsCableCounter(type.counter) &&
                  CountersOf(fabric, port)->last[type.counter] == type.top;
         });
}

Fabric WithEarlierCounters(const Fabric& fabric, const Fabric& earlier) {
  if (earlier.data().counters.empty()) return fabric;
  FabricData data = fabric.data();
  for (const auto& [port, old] : earlier.data().counters) {
    // A run that did not read the port hands on the sample before.
    const std::optional<CounterSample> sample =
        old.last.unread == Unread::kNo ? old.last : old.earlier;
    if (!sample || sample->unread != Unread::kNo) continue;
    const std::optional<NodeId> node = fabric.FindNode(port.first);
    if (!node || !fabric.node(*node).has_port(port.second)) continue;
    const PortCounters not_asked{.last = {.unread = Unread::kNotAsked}};
    PortCounters& counters = data.counters.try_emplace(port, not_asked).first->second;
    if (counters.last.unread == Unread::kNo && sample->time >= counters.last.time) continue;
    const std::optional<CounterGrowth> own = GrowthAt(fabric, {*node, port.second});
    if (!own || own->excessive.empty()) counters.earlier = sample;
  }
  return Fabric(std::move(data));
}

}  // namespace ibaudit::audit
