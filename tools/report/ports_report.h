// What reports say of the P_Key tables and the counters of ports.

#pragma once

#include <string>
#include <vector>

#include "tools/app/check.h"
#include "tools/app/json.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

// "; 240 host pairs blocked by partitions", or "".
std::string PartitionsHeadline(const audit::checks::AuditResult& audit);

// Adds the rows Partitions and Counters, where the audit has them.
void AddPortRows(const app::CheckReport& report, const TextStyle& style,
                 std::vector<audit::Detail>& rows);
// Adds the fields `partitions` and `counters` likewise.
void AddPortsJson(const app::CheckReport& report, app::Json& json);

}  // namespace ibaudit::report
