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

// `text` as its user typed it, but with \xNN for each byte that is not UTF-8, or is of a character
// that controls a terminal, turns the direction of writing, or cannot be seen.
std::string Printable(absl::string_view text);

// `text` with \xNN for each byte outside ASCII. A node's own description is shown so, since one
// node must not pass for another by a letter that looks the same.
std::string AsciiOnly(absl::string_view text);

// "leaf1" for "MF0;leaf1:MQM8700/U1", and "core1/L16/U2" for a chassis's "MF0;core1:CS8500/L16/U2".
// Any other text comes back as it is.
std::string WithoutManagementPrefix(absl::string_view description);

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

// "5", or "33 (1/17/1)" for a port whose label says more than its number.
std::string PortNumberAndLabel(const Node& node, PortNum port);

// "leaf1 port 5", or "leaf1 port 33 (1/17/1)".
std::string PortName(const Fabric& fabric, PortRef ref);

// The name of a LID's owner: the node alone, unless it is a host with several cabled ports.
std::string EndPortName(const Fabric& fabric, PortRef ref);

// The machine that an adapter sits in: the first word of its name, as in "node1 HCA-1".
std::string HostName(const Node& node);

// The CA inside a switch that does SHARP's aggregation. A name map can change its description, and
// a file may lack its device id, so either tells.
bool IsSharpNode(const Node& node);

}  // namespace ibaudit
