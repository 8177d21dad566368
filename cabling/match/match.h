// Is the fabric cabled as planned? A pure function, in time about linear in the number of cables.
//
//   ASSIGN_OR_RETURN(MatchResult result, MatchPlan(plan, fabric));
//   Verdict verdict = Judge(FindingsOf(result));
//   Fabric named = WithPlanNames(fabric, result);
//
// First nodes are paired (pairing.h), and those left over are missing, extra or unknown.
// Then the cables between paired nodes are compared, and differences grouped by cause.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/core/finding.h"
#include "cabling/plan.h"
#include "fabric/fabric.h"

namespace ibaudit::cabling {

// Says that the plan's `name` and `port` are the port, or lie on the node, that has `guid`.
struct Anchor {
  std::string name;
  std::string port;
  Guid guid;
};

// "NAME:PORT=GUID".
absl::StatusOr<Anchor> ParseAnchor(absl::string_view text);

struct CableEnd {
  std::string device;
  std::string port;  // as on the front panel; empty where the plan names only the adapter
  // Set if the node is in the fabric.
  std::optional<audit::Place> place;

  // The port's number and label, where the fabric's own file gives it one.
  std::string labelled_port;

  std::string Name() const {
    return DevicePort(device, labelled_port.empty() ? port : labelled_port);
  }
};

struct NamedCable {
  CableEnd from;
  CableEnd to;
  std::string source;  // the plan's file and line, for a planned cable
};

// A finding with its facts as data.
struct CablingFault {
  audit::Finding finding;
  std::string fix;
  std::vector<NamedCable> planned;
  std::vector<NamedCable> found;
  // What a finding about nodes is about: "system", "board" or "node", and their names.
  std::string level;
  std::vector<std::string> names;
  std::vector<std::string> boards;  // of a chassis
  std::vector<std::string> behind;  // what can be reached only through them
};

struct MatchSummary {
  int planned_nodes = 0;
  int paired_by_anchor = 0;
  int paired_by_guid = 0;
  int paired_by_name = 0;
  int paired_by_position = 0;
  int missing_nodes = 0;
  int unknown_nodes = 0;
  int extra_nodes = 0;
  // Paired nodes with other names than the plan's, where that is the rule and so no finding.
  int differently_named = 0;

  int planned_cables = 0;
  int matching_cables = 0;
  int unknown_cables = 0;
  int unplanned_chassis_links = 0;

  int paired_nodes() const {
    return paired_by_anchor + paired_by_guid + paired_by_name + paired_by_position;
  }
};

// What the plan calls one of the fabric's nodes. Empty where it has nothing better.
struct PlanLabels {
  std::string node;
  std::vector<std::string> ports;
};

struct MatchResult {
  MatchSummary summary;
  // Every fault, in report order.
  std::vector<CablingFault> faults;
  std::vector<PlanLabels> labels;  // by NodeId
};

// The only errors are anchors that name nothing, and port labels where the fabric has none.
absl::StatusOr<MatchResult> MatchPlan(const Plan& given, const Fabric& fabric,
                                      absl::Span<const Anchor> anchors = {});

// In the order of `faults`, with those past kMaxFindingsOfAKind folded.
std::vector<audit::Finding> FindingsOf(const MatchResult& result);

// Sets Node::label and Node::port_labels. NodeIds stay as they are.
Fabric WithPlanNames(const Fabric& fabric, const MatchResult& result);

}  // namespace ibaudit::cabling
