// The data of the page's picture of the switches by tier, which page/topology.js draws.

#pragma once

#include "absl/types/span.h"
#include "tools/app/check.h"
#include "tools/app/json.h"
#include "tools/report/clear_names.h"

namespace ibaudit::report {

// `causes` are those on the page, and marks refer to them by position.
app::Json TopologyData(const app::CheckReport& report,
                       absl::Span<const app::ListedCause* const> causes, ClearNames& names);

}  // namespace ibaudit::report
