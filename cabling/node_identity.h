// What a node's name and GUIDs say about which node it is, in a plan and in a fabric alike.
//
//   NameKey("CORE1/leaf3/U1") == NameKey("core1/L03/U1")
//   SplitName("core1/L03/U1", NodeType::kSwitch)   // system "core1", board "L03"
//   SplitName("node7 mlx5_0", NodeType::kCa)       // system "node7"

#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "fabric/node.h"

namespace ibaudit::cabling {

// A key that all spellings of one name share, whatever their case, spaces or way to write a board.
std::string NameKey(absl::string_view name);

struct NameParts {
  absl::string_view system;
  absl::string_view board;
  bool is_chip = false;  // one of several in a chassis
};

// `name` is as NodeName() gives it. The parts point into it.
NameParts SplitName(absl::string_view name, std::optional<NodeType> type);

// Whether the name is one that nobody chose, such as a model's name or a GUID.
bool IsUnchosenName(absl::string_view name);

// "mlx5_0", "HCA-1", "ibp11s0f0" and the like.
bool IsAdapterName(absl::string_view word);

// "0x" and up to 16 hex digits, or 16 alone, with or without colons.
std::optional<Guid> ParseGuidText(absl::string_view text);

// A key that the chips of one chassis share, by their names or else their system GUID. Empty for a
// host, and where nothing tells.
std::string ChassisKey(const Node& node);

// Some formats give no node GUIDs, and their readers fill the gap. What they fill in says nothing
// about which hardware a node is.
// Whether the source gave no vendor or device. `ibnetdiscover -p` gives neither, and with them it
// lacks port counts and node GUIDs.
bool LacksNodeInfo(const Node& node);

// Whether the node's GUIDs were counted, as for an ibsim file that has no GUIDs or LIDs.
bool HasCountedGuids(const Node& node);

// Whether an adapter goes by a port's GUID for want of its own.
bool BorrowsPortGuid(const Node& node);

}  // namespace ibaudit::cabling
