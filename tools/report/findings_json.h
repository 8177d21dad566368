// Findings as JSON, for any command's report. docs/json.md lists the fields.

#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include "absl/types/span.h"
#include "audit/causes/causes.h"
#include "audit/core/finding.h"
#include "tools/app/json.h"

namespace ibaudit::report {

// Raised only when a field changes its meaning or goes away.
inline constexpr int kJsonSchema = 1;

app::Json ToJson(const audit::Finding& finding);
app::Json ToJson(absl::Span<const audit::Finding> findings);
// `findings` are those that the cause was gathered from.
app::Json ToJson(const audit::causes::Cause& cause, absl::Span<const audit::Finding> findings);
app::Json ToJson(const FabricCounts& counts);
app::Json ToJson(const Origin& origin);

// Indented, with a final newline.
void WriteJson(std::ostream& out, const app::Json& json);

}  // namespace ibaudit::report
