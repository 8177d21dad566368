// A Transport that passes everything on to another, and times each SMP on the way.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "fabric/fabric.h"
#include "mad/smp.h"
#include "mad/transport.h"
#include "tools/report/bench_report.h"

namespace ibaudit {

class SmpMeter final : public Transport {
 public:
  explicit SmpMeter(Transport& inner) : inner_(inner) {}

  std::string name() const override { return inner_.name(); }
  uint64_t port_guid() const override { return inner_.port_guid(); }
  absl::Status Send(const Envelope& envelope, const Mad& request) override;
  absl::StatusOr<std::optional<Arrival>> Receive(MadClass mad_class, Nanos wait) override;
  Nanos Now() override { return inner_.Now(); }

  // Those of one sweep, if all `sweeps` were alike. `fabric` tells which switch a route leads to.
  void Summarize(const Fabric& fabric, int sweeps, WindowResult& result);

 private:
  struct Flight {
    Nanos sent;
    DirectedRoute route;
    SmpAttribute attribute;
  };
  struct Tally {
    Nanos total{0};
    Nanos longest{0};
    uint64_t count = 0;
  };

  std::vector<HopLatency> LatencyByHops();
  std::vector<SlowSwitch> SlowestSwitches(const Fabric& fabric) const;

  Transport& inner_;
  absl::flat_hash_map<uint32_t, Flight> flights_;
  std::map<SmpAttribute, uint64_t> sent_;
  std::vector<std::vector<float>> microseconds_by_hops_{kMaxHops + 1};
  absl::flat_hash_map<DirectedRoute, Tally> by_route_;
};

}  // namespace ibaudit
