// How a fabric should be cabled: plain data, whichever files it came from.
//
// A system is a box with a name, such as a host or a director switch. It holds nodes, which are
// the chips that a sweep finds, and a chassis holds them on boards:
//
//   {.name = "core1/leaf3/U1", .system = "core1", .board = "leaf3"}
//   {.name = "node7 mlx5_0", .system = "node7"}

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabric/ids.h"
#include "fabric/link_rate.h"
#include "fabric/node.h"

namespace ibaudit::cabling {

// A position in Plan::nodes.
using PlanNodeId = Id<struct PlanNodeIdTag, uint32_t>;

struct PlanEnd {
  PlanNodeId node;
  PortNum port;

  friend constexpr auto operator<=>(PlanEnd, PlanEnd) = default;
};

// The rate that a cable should run at. A field is zero where the plan does not say.
struct PlannedRate {
  Width width = Width::kUnknown;
  Speed speed = Speed::kUnknown;
  uint16_t gbps = 0;  // of all lanes together, as in "200G"

  friend bool operator==(const PlannedRate&, const PlannedRate&) = default;
};

struct PlanCable {
  PlanEnd a;
  PlanEnd b;
  PlannedRate rate;
  // A link between two chips of one chassis, which nobody can unplug.
  bool internal = false;
  uint32_t file = 0;  // a position in Plan::files
  uint32_t line = 0;  // 0 if the file has no line for it

  PlanEnd Opposite(PlanEnd end) const { return end == a ? b : a; }
};

struct PlanPort {
  std::optional<uint32_t> cable;  // a position in Plan::cables
  // The plan cables it in two ways, or is a known-good fabric in which it could not be read.
  bool unknown = false;
  // What the system's front panel calls the port. Empty if its number says it all.
  std::string label;
  // The plan gives only the label, so the port stands at a number that means nothing.
  bool number_unknown = false;
  Guid guid;  // of a host's port in a known-good fabric, or zero
};

struct PlanNode {
  // The name, system and board are printable. A node without a name of its own goes by its GUID.
  std::string name;
  std::string system;
  std::string board;
  std::optional<NodeType> type;
  Guid guid;  // zero if the plan has none
  // `guid` is a port's, as the source gave none for the node.
  bool borrows_port_guid = false;
  // The plan names this adapter but not its ports, so their numbers here mean nothing.
  bool any_port = false;
  // If the node is a host, its port n is the adapter mlx5_(n-1), as on NVIDIA's sheet.
  bool ports_are_adapters = false;
  std::vector<PlanPort> ports;  // by number, up to the highest that the plan knows of
};

struct Plan {
  std::vector<PlanNode> nodes;
  std::vector<PlanCable> cables;
  std::vector<std::string> files;
  // What the files hold that was not understood, and so is not checked.
  std::vector<std::string> remarks;
  // The first of the places where they give one port two cables. Neither is in `cables`.
  std::vector<std::string> conflicts;

  PlanNode& node(PlanNodeId id) { return nodes[id.value]; }
  const PlanNode& node(PlanNodeId id) const { return nodes[id.value]; }
  PlanPort& port(PlanEnd end) { return node(end.node).ports[end.port.value]; }
  const PlanPort& port(PlanEnd end) const { return node(end.node).ports[end.port.value]; }

  // "plan.csv:12", or the file alone.
  std::string SourceOf(const PlanCable& cable) const;
  // As a technician finds it: "core1 port L3/P7", "leaf1 port 5" or "node7 mlx5_0".
  std::string EndName(PlanEnd end) const;
  // The two parts of EndName(). The second is empty where the plan names no port.
  const std::string& DeviceOf(PlanEnd end) const;
  std::string PanelPortOf(PlanEnd end) const;
};

// "leaf1 port 5", or the device alone if `port` is empty.
std::string DevicePort(const std::string& device, const std::string& port);

}  // namespace ibaudit::cabling
