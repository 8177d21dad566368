// Many names in few characters, in the notation of Slurm and pdsh. Every number in a name is a
// dimension, zero padding is kept, and the list expands to exactly the names given.
//
//   Hostlist({"r1n08", "r1n09", "r2n08", "r2n09", "login"})  // "login, r[1-2]n[08-09]"

#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "fabric/fabric.h"

namespace ibaudit {

// The order of `names`, and repeats, make no difference. Terms are joined by ", ".
std::string Hostlist(std::vector<std::string> names);

// The hostlist of the nodes' HostName().
std::string HostlistOf(const Fabric& fabric, absl::Span<const NodeId> nodes);

}  // namespace ibaudit
