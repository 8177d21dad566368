// Which SLs really pass through which turns. An SL belongs to a pair, so this alone of the audit
// costs pairs x hops, and it looks only at the flows that a caller cares about.

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "audit/checks/audit.h"
#include "audit/routing/multicast/group_graph.h"
#include "audit/routing/switch_graph.h"

namespace ibaudit::audit::checks {

// A little more than all the pairs of 11,664 hosts.
inline constexpr uint64_t kMaxPathsToAsk = 150'000'000;

// Traffic of one SL that enters a switch by `in` and leaves by `exit`.
struct Passage {
  static constexpr uint8_t kUnknownSl = kServiceLevels;

  routing::Channel exit;
  PortNum in;
  PortNum next_exit;  // at the next switch, where a Region asks for steps; else kNoRoute
  uint8_t sl;

  friend auto operator<=>(const Passage&, const Passage&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Passage& passage) {
    return H::combine(std::move(hash), passage.exit, passage.in, passage.next_exit, passage.sl);
  }
};

// Each with the lowest flow that takes it.
using Passages = absl::flat_hash_map<Passage, Flow>;

// The traffic of interest.
struct Region {
  static constexpr int kOutside = -1;

  // By channel: a number that the channels of one part share, or kOutside.
  std::vector<int> part;
  // Whether it takes a step from one channel to another of the same part, or just one channel.
  bool steps = false;

  // `next` is the channel that follows `exit`, if one does.
  bool Holds(routing::Channel exit, std::optional<routing::Channel> next) const {
    return part[exit] != kOutside && (!steps || (next && part[*next] == part[exit]));
  }
};

// A pair that partitions block sends nothing, and needs no SL.
Passages HostPassages(const routing::SwitchGraph& graph, const Region& region,
                      const AuditOptions& options);
Passages MulticastPassages(const routing::SwitchGraph& graph, const routing::GroupSwitches& groups,
                           const Region& region, const AuditOptions& options);

// The host flows in `region` whose SL has not been read. Empty if there is no SA to ask, or if they
// are so many that listing them would be a burden of its own.
std::vector<PathQuery> PathsToAsk(const routing::SwitchGraph& graph, const Region& region);

// Whether an empty PathsToAsk() means that no SL is missing.
bool CouldAskForEveryPath(const Fabric& fabric);

// A host whose paths the SA withheld because the local port shares no partition with it.
std::optional<PortRef> HostHiddenFromAsker(const Fabric& fabric);

// The groups whose SL has not been read. Empty if there is no SA to ask.
std::vector<Lid> GroupSlsToAsk(const routing::SwitchGraph& graph,
                               const routing::GroupSwitches& groups);

}  // namespace ibaudit::audit::checks
