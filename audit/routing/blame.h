// The details of faults: whose traffic each breaks, and which entry to suspect. Damaged tables can
// hold millions of faults, so Routing only counts, and these serve the few that are reported.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/routing.h"

namespace ibaudit::routing {

struct Victims {
  // The destinations of the host pairs that meet the fault at a switch, ascending. If there is no
  // such pair, those of the host-switch pairs.
  std::vector<Lid> lids;
  // The host ports that send those packets: all at these switches, and some others.
  SwitchSet source_switches;
  std::vector<PortRef> other_sources;

  struct HostPair {
    Lid destination;
    PortRef source;

    friend auto operator<=>(const HostPair&, const HostPair&) = default;
  };
  // The lowest host pair that meets the fault at a switch.
  std::optional<HostPair> example;

  // Adds the hosts at the leaf `at` that send to `destination`.
  void AddSources(const SwitchGraph& graph, SwitchIndex at, const Destination& destination);
  // Adds another thread's share. Settle() must follow the last.
  void Merge(const Victims& share);
  void Settle(const SwitchGraph& graph);

  size_t CountSources(const SwitchGraph& graph) const;
  std::vector<NodeId> ListSources(const SwitchGraph& graph) const;
};

// The victims of each of `faults`. Runs on TBB.
std::vector<Victims> FindVictims(const Routing& routing, absl::Span<const RouteFault> faults);

// An entry that may bring a packet no nearer to its destination. In a loop the last hop before the
// repeat is often innocent, so entries are judged by distance.
struct EntryInDoubt {
  SwitchIndex at;
  Lid lid;

  // Set by JudgeEntries().
  PortNum exit;
  int detour = 0;  // -1 if it leads nearer, 1 if further away
  std::optional<PortNum> shortest_path_port;
};

// Entries for destinations at one switch share a search. Runs on TBB.
void JudgeEntries(const SwitchGraph& graph, absl::Span<EntryInDoubt> entries);

// The entry of the switch with that GUID, if it is there and was read.
std::optional<PortNum> EntryOf(const SwitchGraph& graph, Guid guid, Lid lid);

}  // namespace ibaudit::routing
