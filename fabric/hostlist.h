// Many names in few characters, in the notation of Slurm and pdsh. Every number in a name is a
// dimension, zero padding is kept, and the list expands to exactly the names given.
//
//   Hostlist({"r1n08", "r1n09", "r2n08", "r2n09", "login"})  // "login, r[1-2]n[08-09]"

#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/fabric.h"

namespace ibaudit {

// The order of `names`, and repeats, make no difference. Terms are joined by ", ".
std::string Hostlist(std::vector<std::string> names);

// The names in a hostlist whose terms are parted by commas. A term that is malformed, or that would
// take the list past any subnet's size, stands for itself.
std::vector<std::string> ExpandHostlist(absl::string_view list);

// The hostlist of the nodes' HostName(), without SHARP nodes.
std::string HostlistOf(const Fabric& fabric, absl::Span<const NodeId> nodes);

}  // namespace ibaudit
