// Names for people. Whatever these return is printable, whatever a node calls itself.
//
//   NodeName(fabric, id)    // "luna-0560 mlx5_4", or "SLG04-16" for "MF0;SLG04-16:MQM8700/U1"
//   PortName(fabric, ref)   // "SLG04-16 port 5"

#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "fabric/fabric.h"

namespace ibaudit {

// `text` with every byte outside printable ASCII written as \xNN.
std::string Printable(absl::string_view text);

// "0x" and 16 digits.
std::string FormatGuid(Guid guid);

// "16,256".
std::string FormatCount(uint64_t count);

// "1 host pair", "16,256 host pairs", or with `plural` given, "2 switches".
std::string CountOf(uint64_t count, absl::string_view noun, absl::string_view plural = "");

// The node's label, else its description, else its GUID.
std::string NodeName(const Node& node);
// The same, but a SHARP node without a label is named after its switch: "leaf1 SHARP node".
std::string NodeName(const Fabric& fabric, NodeId id);

// "leaf1 port 5", with the port's label in place of the number if it has one.
std::string PortName(const Fabric& fabric, PortRef ref);

// The name of a LID's owner: the node alone, unless it is a host with several cabled ports.
std::string EndPortName(const Fabric& fabric, PortRef ref);

// The machine that an adapter sits in: the first word of its name, as in "node1 HCA-1".
std::string HostName(const Node& node);

// The CA inside a switch that does SHARP's aggregation. A name map can change its description, and
// a file may lack its device id, so either tells.
bool IsSharpNode(const Node& node);

}  // namespace ibaudit
