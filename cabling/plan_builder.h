// Makes one plan of what several files say. A node is known by its name, and a cable may be listed
// any number of times, from either end.
//
//   PlanBuilder builder;
//   builder.At("plan.csv", 2);
//   ASSIGN_OR_RETURN(PlanNodeId leaf, builder.AddNode({.name = "leaf1"}));
//   ASSIGN_OR_RETURN(PlanNodeId host, builder.AddNode({.name = "node7 mlx5_0"}));
//   RETURN_IF_ERROR(builder.Connect({leaf, PortNum(5)}, {host, kAnyPort}));
//   Plan plan = std::move(builder).Finish();

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cabling/plan.h"
#include "fabric/fabric.h"

namespace ibaudit::cabling {

// The limits of a plan, which has room for about twice the nodes that a subnet can address.
inline constexpr size_t kMaxPlanNodes = 100'000;
inline constexpr size_t kMaxPlanPorts = 2'000'000;
inline constexpr size_t kMaxPlanNameBytes = 255;

// In place of a port number: whichever port of the adapter it is.
inline constexpr PortNum kAnyPort(0);

class PlanBuilder {
 public:
  // Sets the file and line that later calls come from. Errors name that place.
  void At(absl::string_view file, int64_t line);
  absl::Status Error(absl::string_view message) const;
  void Remark(absl::string_view message);

  // Finds the node by its name, or adds it, and notes its type and GUID. The system and the board
  // are read from the name unless given.
  absl::StatusOr<PlanNodeId> AddNode(PlanNode node);
  absl::Status Connect(PlanEnd a, PlanEnd b, PlannedRate rate = {}, bool internal = false);
  absl::Status Label(PlanEnd end, absl::string_view label);
  // Finds or adds a port that is known only by its label. MatchPlan() gives it its number.
  absl::StatusOr<PlanEnd> AddLabelledPort(PlanNodeId node, absl::string_view label);
  // The port of `system` that has this label, in either case.
  std::optional<PlanEnd> FindLabel(absl::string_view system, absl::string_view label) const;

  // Adds every node and cable of a known-good fabric, but for its SHARP nodes.
  absl::Status AddFabric(const Fabric& fabric);

  Plan Finish() &&;

 private:
  absl::Status Merge(PlanNode& known, const PlanNode& again) const;
  absl::Status MakeRoomFor(PlanEnd end);
  PlanEnd ResolveAnyPort(PlanEnd end, PlanEnd far);
  void NoteConflict(PlanEnd near, PlanEnd far);
  absl::Status MergeRate(PlanCable& cable, PlannedRate rate) const;

  Plan plan_;
  std::string file_name_;
  uint32_t file_ = 0;
  uint32_t line_ = 0;
  size_t port_count_ = 0;
  absl::flat_hash_set<uint32_t> disputed_cables_;
  absl::flat_hash_map<std::string, uint32_t> files_;
  absl::flat_hash_map<std::string, PlanNodeId> by_name_;
  absl::flat_hash_map<std::string, PlanEnd> by_label_;
};

// The rate of the cable at `end`. Tools that do not know a speed print a lower one, so where the
// two ends disagree this is the higher.
PlannedRate RateOfCable(const Fabric& fabric, PortRef end);

}  // namespace ibaudit::cabling
