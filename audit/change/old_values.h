// What only an earlier fabric can tell of a finding: the far end of a cable that is now down, and
// the old value of a suspect entry.

#pragma once

#include "absl/strings/string_view.h"
#include "audit/core/finding.h"
#include "audit/routing/routing.h"
#include "fabric/fabric.h"

namespace ibaudit::audit::change {

// The label of the details that ExplainFromBefore() adds.
inline constexpr absl::string_view kBeforeLabel = "before";

// `finding` is of `after`.
void ExplainFromBefore(const routing::Routing& old_routing, const routing::Routing& routing,
                       Finding& finding);

}  // namespace ibaudit::audit::change
