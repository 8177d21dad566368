// The readers of plans, and the fields that they read alike: ports, rates and arrows.

#pragma once

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cabling/plan_builder.h"
#include "cabling/read/ibnl.h"
#include "formats/load.h"

namespace ibaudit::cabling {

// Whether a row near the top names any of the four columns that such a table needs.
bool IsCsvPlan(absl::string_view bytes);

// `text` is a PlainText() for which IsCsvPlan() holds.
absl::Status AddCsvPlan(const formats::NamedText& text, PlanBuilder& builder);

// ibdm's .topo plans: a section for each system, with a line for each cable.
//
//   MTS14400 core1 CFG: leaf12=R
//     L1/P1 -4x-5G-> Cougar node1 P1

// Whether the text's first lines are those of such a plan. ibnetdiscover's output is often called
// .topo too.
bool IsTopoPlan(absl::string_view bytes);

// Takes all files at once, since one may use a system that another configures. A type that the
// library lacks is a single chip whose ports are P1, P2 and so on.
absl::Status AddTopoPlans(absl::Span<const formats::NamedText> texts, SystemLibrary& library,
                          PlanBuilder& builder);

// One end of a cable, as text.
struct EndText {
  absl::string_view device;
  absl::string_view port;
  std::optional<NodeType> type;
  Guid guid;
  bool ports_are_adapters = false;  // as in PlanNode
};

// Finds or adds the node and port that `text` means. The port may be a label that a chassis
// definition gave the device, or one of these:
//
//   21, P21, Port 21       that port of the device
//   1/17/1, Port 1/17/1    the port of a switch that has this label
//   Blade 16_Port 2/20     port 20 of the device's chip L16/U2
//   mlx5_0, mlx5_0/1       the device's adapter of that name, and perhaps its port
//   node7 mlx5_0           the same, by its whole description
//   (empty)                any port of the device
absl::StatusOr<PlanEnd> AddPlanEnd(PlanBuilder& builder, const EndText& text);

// "7", "P7" and "Port 7", up to kMaxPorts.
std::optional<PortNum> ParsePlanPort(absl::string_view text);

// A spreadsheet's "HDR", "4x HDR", "HDR100", "200G", "200 Gb/s", or "200000" in Mb/s.
std::optional<PlannedRate> ParseCableRate(absl::string_view text);

// A line of a .topo or .ibnl file that has an arrow: "P1 -4x-5G-> Cougar H-1 P1".
struct ArrowLine {
  absl::string_view before;
  PlannedRate rate;  // speeds are those of one lane
  absl::string_view after;
};

// Nullopt if the line has no arrow. The error says what is wrong with the arrow, but not where.
absl::StatusOr<std::optional<ArrowLine>> SplitAtArrow(absl::string_view line);

// `line` up to its "#", without blanks at either end.
absl::string_view WithoutPlanComment(absl::string_view line);

// The words between blanks.
std::vector<absl::string_view> PlanWords(absl::string_view text);

}  // namespace ibaudit::cabling
