// All that `ibaudit trace` finds out: the routes that were asked for, one after the other.
//
//   ASSIGN_OR_RETURN(const TraceRun run, PrepareTraces(options));
//   Verdict verdict = RunTraces(run, options, [](const auto& trace) { ... });

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "audit/trace/trace.h"
#include "tools/app/plan.h"
#include "tools/app/trace_address.h"

namespace ibaudit::app {

struct TraceOptions {
  SourceOptions source;
  PlanOptions plan;
  // What to trace, as typed: two ends, a file of such, a directed route from `from`, or a port.
  std::string from;
  std::string to;
  std::string ports_file;
  std::string path;
  std::string through;
  AddressForm form = AddressForm::kAny;
  bool force = false;  // follow the tables to a LID that no port has
  bool both = false;
  bool min_hop = false;
  std::optional<Lid> mlid;
};

struct TracePair {
  TraceAddress from;
  TraceAddress to;
  // Opens a message about it: "pairs.txt:7: ", or "".
  std::string where;
};

struct TraceRun {
  Reading reading;
  std::vector<TracePair> pairs;  // none for `through`
};

// Parses the addresses, and then reads as little of the fabric as they need.
absl::StatusOr<TraceRun> PrepareTraces(const TraceOptions& options);

// Calls `show` with each trace, or with why a pair has none. A machine with several adapters gets a
// trace for each rail. The verdict is that of the traces that there are.
audit::Verdict RunTraces(const TraceRun& run, const TraceOptions& options,
                         absl::FunctionRef<void(const absl::StatusOr<audit::trace::Trace>&)> show);

}  // namespace ibaudit::app
