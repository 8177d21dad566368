// What `ibaudit bench` measured, as a table and as JSON.

#pragma once

#include <ostream>

#include "tools/app/bench.h"
#include "tools/report/findings_json.h"

namespace ibaudit::report {

void WriteBenchText(std::ostream& out, const app::BenchReport& report);
app::Json BenchJson(const app::BenchReport& report);

}  // namespace ibaudit::report
