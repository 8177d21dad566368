// The kinds of finding that `match` reports, besides kinds::kUnread. Scripts match on these
// strings: add, never rename.

#pragma once

#include <array>

#include "absl/strings/string_view.h"

namespace ibaudit::kinds {

// Nodes, boards and systems.
inline constexpr absl::string_view kMissingNode = "missing-node";
inline constexpr absl::string_view kExtraNode = "extra-node";
inline constexpr absl::string_view kReplacedNode = "replaced-node";
inline constexpr absl::string_view kSwappedNodes = "swapped-nodes";

// Cables.
inline constexpr absl::string_view kMissingCable = "missing-cable";
inline constexpr absl::string_view kExtraCable = "extra-cable";
inline constexpr absl::string_view kWrongCable = "wrong-cable";
inline constexpr absl::string_view kSwappedCables = "swapped-cables";
inline constexpr absl::string_view kWrongHostPort = "wrong-host-port";
inline constexpr absl::string_view kSplitLeaf = "split-leaf";
inline constexpr absl::string_view kChassisLink = "chassis-link";
inline constexpr absl::string_view kWrongWidth = "wrong-width";
inline constexpr absl::string_view kWrongSpeed = "wrong-speed";

// The plan as a whole.
inline constexpr absl::string_view kAmbiguousMatch = "ambiguous-match";
inline constexpr absl::string_view kForeignPlan = "foreign-plan";
inline constexpr absl::string_view kIncompletePlan = "incomplete-plan";
inline constexpr absl::string_view kPlanRemark = "plan-remark";

// A run without a plan cannot tell whether any of these is resolved.
inline constexpr std::array kNeedingAPlan = {
    kMissingNode, kExtraNode,      kReplacedNode,  kSwappedNodes,   kMissingCable, kExtraCable,
    kWrongCable,  kSwappedCables,  kWrongHostPort, kSplitLeaf,      kChassisLink,  kWrongWidth,
    kWrongSpeed,  kAmbiguousMatch, kForeignPlan,   kIncompletePlan, kPlanRemark};

}  // namespace ibaudit::kinds
