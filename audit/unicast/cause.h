// What broken routes have in common when they belong to one finding.

#pragma once

#include <compare>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "audit/route_tree.h"
#include "audit/unicast/up_down.h"

namespace ibaudit {

struct Cause {
  Reason reason = Reason::kNoEntry;
  // The last switch and its entry. For a loop, the cycle's lowest switch and a hash of the cycle.
  PortRef exit;
  uint64_t cycle_hash = 0;

  friend auto operator<=>(const Cause&, const Cause&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Cause& cause) {
    return H::combine(std::move(hash), cause.reason, cause.exit, cause.cycle_hash);
  }
};

// `end` is a broken end of `tree`.
Cause CauseOf(const SwitchGraph& graph, const RouteTree& tree, const RouteEnd& end);

// For a stray host whose packets are all lost. A dead link to a switch is one cause both ways.
Cause CauseAtSource(const SwitchGraph& graph, PortRef host, Reason reason);

// The broken pairs of a cause, but for those between two switches.
struct Damage {
  uint64_t host_pairs = 0;
  uint64_t host_switch_pairs = 0;

  Damage& operator+=(const Damage& other) {
    host_pairs += other.host_pairs;
    host_switch_pairs += other.host_switch_pairs;
    return *this;
  }
  friend auto operator<=>(const Damage&, const Damage&) = default;
};

// Whether `end` is an entry that updn and ftree leave out: it breaks no host pair, and no path that
// goes up and then down leads from its switch to the destination.
bool IsUnroutedOnPurpose(const UpDownPaths& paths, const Destination& destination,
                         const RouteEnd& end, const Damage& damage);

using DamageByCause = absl::flat_hash_map<Cause, Damage>;

}  // namespace ibaudit
