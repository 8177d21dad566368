// A check's result for spreadsheets, for monitoring and for a browser. The manual describes
// each. Names from the fabric stay text in all of them.

#pragma once

#include <ostream>

#include "absl/time/time.h"
#include "audit/routing/pairs.h"
#include "tools/report/check_report.h"

namespace ibaudit::report {

// One row for each host pair, streamed. It stops early if `out` fails.
void WritePairsCsv(std::ostream& out, const routing::Routing& routing, routing::PairFilter filter);

// Prometheus's text format, for the node exporter's textfile collector. Unless `subnet` is empty,
// it labels every sample.
void WritePrometheus(std::ostream& out, const app::CheckReport& report, absl::Time now,
                     absl::string_view subnet = "");

// One page that needs nothing else, and stays under 5 MB whatever the fabric. The report has
// its balance and its reachability.
void WriteHtml(std::ostream& out, const app::CheckReport& report, const TextStyle& style);

}  // namespace ibaudit::report
