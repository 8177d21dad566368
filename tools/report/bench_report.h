// What `ibaudit bench` measured, as a table and as JSON.

#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "fabric/fabric.h"
#include "tools/app/bench.h"
#include "tools/report/findings_json.h"

namespace ibaudit::report {

void WriteBenchText(std::ostream& out, const app::BenchReport& report);
app::Json BenchJson(const app::BenchReport& report);

}  // namespace ibaudit::report
