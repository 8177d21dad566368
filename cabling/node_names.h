// What a node's name says about it, read the same way in a plan and in a fabric.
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

// The same for all spellings of one name: case, runs of spaces, and the ways to write a board.
std::string NameKey(absl::string_view name);

struct NameParts {
  absl::string_view system;
  absl::string_view board;
  bool is_chip = false;  // one of several in a chassis
};

// `name` is as NodeName() gives it. The parts point into it.
NameParts SplitName(absl::string_view name, std::optional<NodeType> type);

// Whether the name is one that nobody chose, such as a model's name or a GUID.
bool IsFactoryName(absl::string_view name);

// "mlx5_0", "HCA-1", "ibp11s0f0" and the like.
bool IsAdapterName(absl::string_view word);

// "0x" and up to 16 hex digits, or 16 alone, with or without colons.
std::optional<Guid> ParseGuidText(absl::string_view text);

// The same for the chips of one chassis, by their names or else their system GUID. Empty for a
// host, and where nothing tells.
std::string ChassisKey(const Node& node);

}  // namespace ibaudit::cabling
