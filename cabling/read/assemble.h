// Builds one system of a plan from its type's definition.

#pragma once

#include <cstdint>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cabling/plan_builder.h"
#include "cabling/read/ibnl.h"

namespace ibaudit::cabling {

inline constexpr int kMaxBoardDepth = 8;
// Parts and wires of all the systems of a plan. A few lines can nest boards into billions.
inline constexpr int64_t kMaxAssemblySteps = 10'000'000;

struct Connector {
  PlanEnd end;
  PlannedRate rate;
};

// By name in lower case.
using Connectors = absl::flat_hash_map<std::string, Connector>;

// What CFG says, in lower case: "leaf3" to "r" removes that board, and to "12x" picks a variant.
using BoardModifiers = absl::btree_map<std::string, std::string>;

// Adds the system's nodes and internal links, and returns its front panel. Counts down `steps`.
absl::StatusOr<Connectors> AssembleSystem(const Netlist& netlist, absl::string_view name,
                                          BoardModifiers modifiers, int64_t& steps,
                                          PlanBuilder& builder);

// `rate`, with what it leaves open taken from `fallback`.
PlannedRate RateOr(PlannedRate rate, PlannedRate fallback);

}  // namespace ibaudit::cabling
