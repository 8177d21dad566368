// ibdm's .topo plans: a section for each system, with a line for each cable.
//
//   MTS14400 core1 CFG: leaf12=R
//     L1/P1 -4x-5G-> Cougar node1 P1

#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cabling/plan_builder.h"
#include "cabling/read/ibnl.h"
#include "formats/load.h"

namespace ibaudit::cabling {

// Whether the text's first lines are those of such a plan. ibnetdiscover's output is often called
// .topo too.
bool IsTopoPlan(absl::string_view bytes);

// Takes all files at once, since one may use a system that another configures. A type that the
// library lacks is a single chip whose ports are P1, P2 and so on.
absl::Status AddTopoPlans(absl::Span<const formats::NamedText> texts, SystemLibrary& library,
                          PlanBuilder& builder);

}  // namespace ibaudit::cabling
