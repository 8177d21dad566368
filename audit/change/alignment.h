// Two fabrics laid side by side: their switches, their sources and their destinations.

#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "audit/change/counterparts.h"
#include "audit/switch_graph.h"
#include "fabric/port_set.h"

namespace ibaudit {

// Where a host's packets start in one fabric. Hosts with equal entrances share every outcome.
struct Entrance {
  enum class Kind : uint8_t { kAbsent, kLeaf, kDeadLink, kUnreadLink, kOtherHost };

  Kind kind = Kind::kAbsent;
  SwitchIndex leaf = kNoSwitch;
  PortRef other_host;

  friend auto operator<=>(const Entrance&, const Entrance&) = default;
};

struct SourceGroup {
  Entrance before;
  Entrance after;
  bool same_cable = false;

  friend auto operator<=>(const SourceGroup&, const SourceGroup&) = default;
};

struct Alignment {
  Alignment(const SwitchGraph& old_graph, const SwitchGraph& new_graph);

  const SwitchGraph& before;
  const SwitchGraph& after;
  // Both by switch of `before`.
  std::vector<SwitchIndex> switch_after;
  std::vector<PortSet> recabled;  // ports that were cabled, and no longer to the same port

  std::vector<SourceGroup> groups;
  std::vector<uint32_t> group_sizes;
  absl::flat_hash_map<PortRef, int> group_of_host;

  // In step, with null for a destination that one fabric lacks. Hosts come first.
  std::vector<const Destination*> destinations_before;
  std::vector<const Destination*> destinations_after;

 private:
  void AlignSwitches(const Counterparts& in_after);
  void AlignSources(const Counterparts& in_after);
  void AlignDestinations(const Counterparts& in_after);
};

}  // namespace ibaudit
