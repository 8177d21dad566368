// A plan and a fabric in one form, so that each step of the match is written once for both.
// Nodes keep their numbers: those of PlanNodeId on one side, and of NodeId on the other.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cabling/plan.h"
#include "fabric/fabric.h"

namespace ibaudit::cabling {

enum Side : uint8_t { kPlanned, kFound };
inline constexpr std::array kBothSides = {kPlanned, kFound};
constexpr Side OtherSide(Side side) { return side == kPlanned ? kFound : kPlanned; }

inline constexpr int kNoNode = -1;

// What lies at the other end of a port's cable.
struct FarEnd {
  int node = kNoNode;
  uint8_t port = 0;
  bool unread = false;
  bool internal = false;  // the link runs inside a chassis

  bool cabled() const { return node != kNoNode; }
};

struct GraphNode {
  enum class Role : uint8_t { kUnknown, kSwitch, kHost, kSharp };

  Role role = Role::kUnknown;
  // The NameKey() of the node and of its system. Both are empty if it has only a factory name.
  std::string name;
  std::string system;
  bool repeated_name = false;
  // On the found side: the plan has this system.
  bool planned_system = false;
  bool any_port = false;
  // The input may have lost ports above those that it shows.
  bool may_have_more_ports = false;
  int cables = 0;
  std::vector<FarEnd> ports;  // by number; SHARP nodes count as not cabled

  bool is_switch() const { return role == Role::kSwitch; }
  bool is_host() const { return role == Role::kHost; }
  FarEnd At(size_t port) const {
    return port < ports.size() ? ports[port] : FarEnd{.unread = may_have_more_ports};
  }
};

using CableGraphs = std::array<std::vector<GraphNode>, 2>;  // by Side

CableGraphs CableGraphsOf(const Plan& plan, const Fabric& fabric);

// False for a switch and a host, and for any SHARP node.
bool RolesAgree(const GraphNode& planned, const GraphNode& found);
// Whether the names are equal, or one is the system in which the other lies.
bool NamesAgree(const GraphNode& planned, const GraphNode& found);
// Whether both have a name that someone chose, and these point to different things.
bool NamesConflict(const GraphNode& planned, const GraphNode& found);

// A plan may give a host the ports 1 and 2 where the fabric shows two adapters of one port each, as
// it does for every recent two-port card.
// The plan with a node for each port of such hosts, or nullopt if it has none. Where the numbers
// allow it, port n is the host's nth adapter by name. Otherwise the cables will tell.
std::optional<Plan> WithAnAdapterForEachPort(const Plan& plan, const Fabric& fabric,
                                             const CableGraphs& graphs);

// The plan with numbers for the ports that it names only by label, or nullopt if it has none. It is
// an error if the fabric has no such labels. A label that no cabled port has gets a number past the
// switch's ports, and stays `number_unknown`.
absl::StatusOr<std::optional<Plan>> WithLabelsNumbered(const Plan& plan, const Fabric& fabric);

}  // namespace ibaudit::cabling
