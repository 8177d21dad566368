// Whose traffic each cause breaks. Damaged tables can hold millions of causes, so the first pass
// only counts, and this second one gathers the details of the few that are reported.

#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "audit/switch_graph.h"
#include "audit/unicast/cause.h"

namespace ibaudit {

struct Victims {
  // The destinations of the host pairs that meet the cause at a switch, ascending. If there is no
  // such pair, those of the host-switch pairs.
  std::vector<Lid> lids;
  // The host ports that send those packets: all at these switches, and some others.
  std::vector<bool> source_switches;
  std::vector<PortRef> other_sources;

  struct HostPair {
    Lid destination;
    PortRef source;

    friend auto operator<=>(const HostPair&, const HostPair&) = default;
  };
  // The lowest of them, unless the cause hurts no host pair at a switch.
  std::optional<HostPair> example;
};

// One for each of `causes`.
std::vector<Victims> FindVictims(const SwitchGraph& graph, absl::Span<const Cause> causes,
                                 absl::Span<const Lid> damaged_lids);

size_t CountSources(const SwitchGraph& graph, const Victims& victims);
std::vector<NodeId> ListSources(const SwitchGraph& graph, const Victims& victims);

}  // namespace ibaudit
