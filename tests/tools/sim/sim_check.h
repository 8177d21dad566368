// `ibaudit check` on the simulator, in this process, so that a test can look at both sides.

#pragma once

#include <memory>
#include <string>
#include <utility>

#include "tools/app/audit_loop.h"
#include "tools/app/source.h"
#include "tools/sim/simulator.h"

namespace ibaudit::sim {

class SimCheck {
 public:
  explicit SimCheck(const std::string& spec, scheduler::SweepOptions sweep = {})
      : SimCheck(OpenSimulator(spec).value(), std::move(sweep)) {}
  SimCheck(std::unique_ptr<Simulator> simulator, scheduler::SweepOptions sweep)
      : simulator_(*simulator),
        source_(app::MakeLiveSource({std::move(simulator), std::move(sweep)})) {}

  Fabric ReadOnce() { return source_->Read({}).value(); }

  absl::StatusOr<app::Audited> Run(const audit::checks::AuditOptions& options = {},
                                   const scheduler::SweepScope& scope = {}) {
    return app::AuditUntilSettled(*source_, {options, scope});
  }

  uint64_t sa_queries() const { return source_->stats().sa_queries; }
  Simulator& simulator() { return simulator_; }

 private:
  Simulator& simulator_;
  std::unique_ptr<app::Source> source_;
};

}  // namespace ibaudit::sim
