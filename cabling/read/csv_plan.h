// A plan as a table of cables, one a row. UFM's NDT files are of this kind.
//
//   StartDevice,StartPort,EndDevice,EndPort,Speed
//   node7,mlx5_0,leaf1,Port 5,HDR

#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "cabling/plan_builder.h"
#include "formats/load.h"

namespace ibaudit::cabling {

// Whether a row near the top names any of the four columns that such a table needs.
bool IsCsvPlan(absl::string_view bytes);

// `text` is a PlainText() for which IsCsvPlan() holds.
absl::Status AddCsvPlan(const formats::NamedText& text, PlanBuilder& builder);

}  // namespace ibaudit::cabling
