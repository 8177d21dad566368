// Many names in few characters, in the notation of Slurm and pdsh. Every number in a name is a
// dimension, zero padding is kept, and the list expands to exactly the names given.
//
//   Hostlist({"r1n08", "r1n09", "r2n08", "r2n09", "login"})  // "login, r[1-2]n[08-09]"

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/fabric.h"

namespace ibaudit {

// The order of `names`, and repeats, make no difference. Terms are joined by ", ".
std::string Hostlist(std::vector<std::string> names);

// More than any subnet has hosts.
inline constexpr size_t kMaxHostlistNames = 1 << 16;

// The names in a hostlist as Slurm reads it, in its order and with its repeats. Commas or white
// space part the terms. An error quotes the term that is malformed or makes the list too long.
absl::StatusOr<std::vector<std::string>> ParseHostlist(absl::string_view list);

// The names in a hostlist whose terms are parted by commas. A term that is malformed, or that would
// take the list past any subnet's size, stands for itself.
std::vector<std::string> ExpandHostlist(absl::string_view list);

// Whether Slurm and a shell both read `name` as one plain name. "ALL" is none: it means every node.
bool IsSlurmName(absl::string_view name);

// The order in which people list names: "gpu9" comes before "gpu10".
bool NameBefore(absl::string_view a, absl::string_view b);

// A hostlist that every release of Slurm takes: one word, which expands to `names` in their order.
// Each of them IsSlurmName().
std::string SlurmHostlist(absl::Span<const std::string> names);

// The hostlist of the nodes' HostName(), without SHARP nodes.
std::string HostlistOf(const Fabric& fabric, absl::Span<const NodeId> nodes);

}  // namespace ibaudit
