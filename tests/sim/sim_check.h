// `ibaudit check` on the simulator, in this process, so that a test can look at both sides.

#pragma once

#include <memory>
#include <string>
#include <utility>

#include "tools/ibaudit/audit_loop.h"
#include "tools/ibaudit/live_source.h"
#include "tools/ibaudit/source.h"
#include "tools/sim/simulator.h"

namespace ibaudit {

class SimCheck {
 public:
  explicit SimCheck(const std::string& spec, SweepOptions sweep = {})
      : SimCheck(OpenSimulator(spec).value(), std::move(sweep)) {}
  SimCheck(std::unique_ptr<Simulator> simulator, SweepOptions sweep)
      : simulator_(*simulator), source_(MakeLiveSource({std::move(simulator), std::move(sweep)})) {}

  Fabric ReadOnce() { return source_->Read({}).value(); }

  absl::StatusOr<AuditedFabric> Run(const AuditOptions& options = {},
                                    const SweepScope& scope = {}) {
    absl::StatusOr<Fabric> fabric = source_->Read(scope);
    if (!fabric.ok()) return fabric.status();
    return AuditUntilSettled(*source_, *std::move(fabric), scope, options);
  }

  Simulator& simulator() { return simulator_; }

 private:
  Simulator& simulator_;
  std::unique_ptr<Source> source_;
};

}  // namespace ibaudit
