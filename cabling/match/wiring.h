// A plan and a fabric in one form, so that each step of the match is written once for both.
// Nodes keep their numbers: those of PlanNodeId on one side, and of NodeId on the other.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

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

struct WiredNode {
  enum class Role : uint8_t { kUnknown, kSwitch, kHost, kSharp };

  Role role = Role::kUnknown;
  // Both as NameKey() gives them, and empty if the node has only a factory name.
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

using Wiring = std::array<std::vector<WiredNode>, 2>;  // by Side

Wiring WiringOf(const Plan& plan, const Fabric& fabric);

// False for a switch and a host, and for any SHARP node.
bool RolesAgree(const WiredNode& planned, const WiredNode& found);
// Whether the names are equal, or one is the system in which the other lies.
bool NamesAgree(const WiredNode& planned, const WiredNode& found);
// Whether both have a name that someone chose, and these point to different things.
bool NamesConflict(const WiredNode& planned, const WiredNode& found);

}  // namespace ibaudit::cabling
