// The result of `ibaudit traffic` as text and as JSON. `before` is that of --against, or null.

#pragma once

#include <ostream>

#include "tools/app/json.h"
#include "tools/app/traffic.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

void WriteTrafficText(std::ostream& out, const app::JobTraffic& traffic,
                      const app::JobTraffic* before, const TextStyle& style);
app::Json TrafficJson(const app::JobTraffic& traffic, const app::JobTraffic* before);

}  // namespace ibaudit::report
