// What two samples of a port's counters say: how much each counter grew, and whether that is more
// than a sound cable gives.
//
//   if (auto growth = GrowthAt(fabric, port)) growth->counts[Counter::kSymbolErrors];

#pragma once

#include <optional>
#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::audit {

// Whether the run asked for any counters. One that did not may still hand on earlier samples.
bool HasCounters(const Fabric& fabric);

// A port's counters, which may be unread. Null if the fabric holds none.
const PortCounters* CountersOf(const Fabric& fabric, PortRef port);

// Whether the counter tells of the port's own cable, and not of routes, partitions or load.
bool IsCableCounter(Counter counter);

struct CounterGrowth {
  absl::Duration over;
  // A counter that fell was reset, and has grown by at least its present value.
  CounterSample counts;
  std::vector<Counter> reset;
  // The counters that grew by more than their allowance.
  std::vector<Counter> excessive;
};

// Nothing unless the port has two samples.
std::optional<CounterGrowth> GrowthAt(const Fabric& fabric, PortRef port);

// Whether the port would show a failing cable: it has two samples, and no counter of the cable is
// stuck at its top.
bool CanShowGrowth(const Fabric& fabric, PortRef port);

// `fabric` with the samples of `earlier` to measure growth from. A port keeps two samples of its
// own if they already show a fault. A port that was not asked gets the sample too, for the next
// run.
Fabric WithEarlierCounters(const Fabric& fabric, const Fabric& earlier);

}  // namespace ibaudit::audit
