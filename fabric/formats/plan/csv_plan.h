// A plan as a table of cables, one a row. UFM's NDT files are of this kind.
//
//   StartDevice,StartPort,EndDevice,EndPort,Speed
//   node7,mlx5_0,leaf1,Port 5,HDR

#pragma once

#include <ostream>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "fabric/fabric.h"
#include "fabric/formats/load.h"
#include "fabric/plan/plan_builder.h"

namespace ibaudit {

// Whether a row near the top names any of the four columns that such a table needs.
bool IsCsvPlan(absl::string_view bytes);

absl::Status AddCsvPlan(const NamedText& text, PlanBuilder& builder);

// Every cable of `fabric`, with GUIDs and rates, in the order of the devices' names.
// Fails the stream if the fabric is past the limits of a plan.
void WriteCsvPlan(const Fabric& fabric, std::ostream& out);

}  // namespace ibaudit
