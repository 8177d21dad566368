// What broken routes have in common when they belong to one finding, and how many pairs that is.
//
//   DamageCounter counter(graph, paths);  // one for each thread
//   counter.Walk(destination, switches);
//   if (counter.IsFault(end)) Report(counter.fault(end), counter.damage(end));
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "audit/routing/route_tree.h"

namespace ibaudit::routing {

struct RouteFault {
  Reason reason = Reason::kNoEntry;
  // The last switch and its entry. For a loop, the cycle's lowest switch and a hash of the cycle.
  PortRef exit;
  uint64_t cycle_hash = 0;

  friend auto operator<=>(const RouteFault&, const RouteFault&) = default;

  template <typename H>
  friend H AbslHashValue(H hash, const RouteFault& fault) {
    return H::combine(std::move(hash), fault.reason, fault.exit, fault.cycle_hash);
  }
};

// The hash orders findings, so it is the same in every run, which absl::Hash is not.
uint64_t HashOfCycle(const SwitchGraph& graph, const RouteTree& tree, SwitchIndex lowest);

// The fault at a broken end of `tree`.
inline RouteFault FaultOf(const SwitchGraph& graph, const RouteTree& tree, const RouteEnd& end) {
  return {end.reason,
          {graph.id(end.at), end.port},
          end.reason == Reason::kLoop ? HashOfCycle(graph, tree, end.at) : 0};
}

// The fault that loses a stray port's packets. A dead link to a switch is one fault both ways.
RouteFault FaultAtSource(const SwitchGraph& graph, PortRef source);

// The broken pairs of a fault, but for those between two switches.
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

// Which switches a path joins that climbs the tiers and then descends. The updn and ftree engines
// route over such paths alone, and leave other pairs unrouted on purpose.
class UpDownPaths {
 public:
  explicit UpDownPaths(const SwitchGraph& graph) : graph_(graph) {}

  // Links within a tier may be taken anywhere on the way. The first call, from whichever thread,
  // does the search, which sound fabrics never need.
  bool Join(SwitchIndex from, SwitchIndex to) const;

 private:
  void Search() const;

  const SwitchGraph& graph_;
  mutable std::once_flag searched_;
  // Switches that links within a tier connect share a cluster, and a row of bits for all clusters.
  mutable std::vector<int> cluster_;
  mutable std::vector<std::vector<uint64_t>> reaches_;
};

// Walks one destination's routes, and counts the sources whose packets come to each end.
class DamageCounter {
 public:
  struct alignas(8) Sources {
    uint32_t hosts = 0;
    uint32_t switches = 0;  // with their SHARP nodes

    Sources& operator+=(Sources more) {
      return *this = {hosts + more.hosts, switches + more.switches};
    }
  };

  DamageCounter(const SwitchGraph& graph, const UpDownPaths& paths);

  // As RouteTree::Walk(), for a destination that is no duplicate. It leaves out uncharted switches,
  // so tree() has no result for those.
  void Walk(const Destination& destination, const SwitchSet& switches);
  const RouteTree& tree() const { return tree_; }

  // The sources at the uncharted switches.
  Sources uncharted_sources() const { return uncharted_now_; }

  // Each of these takes a position in tree().ends().
  Sources sources(size_t end) const { return by_end_[end]; }
  Damage damage(size_t end) const {
    const auto [hosts, switches] = by_end_[end];
    return tree_.destination().is_host ? Damage{hosts, switches} : Damage{0, hosts};
  }
  // Whether the end is an entry that updn and ftree leave out: it breaks no host pair, and no path
  // that goes up and then down leads from its switch to the destination.
  bool IsUnroutedOnPurpose(size_t end) const {
    const SwitchIndex home = tree_.destination().home;
    return tree_.ends()[end].reason == Reason::kNoEntry && damage(end).host_pairs == 0 &&
           damage(end).host_switch_pairs > 0 && home != kNoSwitch &&
           !paths_.Join(tree_.ends()[end].at, home);
  }
  // Whether the end is a fault: it is broken, hurts a host, and is not on purpose.
  bool IsFault(size_t end) const {
    return IsBroken(tree_.ends()[end].outcome()) && damage(end) != Damage() &&
           !IsUnroutedOnPurpose(end);
  }
  RouteFault fault(size_t end) const { return FaultOf(graph_, tree_, tree_.ends()[end]); }

 private:
  const SwitchGraph& graph_;
  const UpDownPaths& paths_;
  RouteTree tree_;
  std::vector<Sources> by_switch_;
  std::vector<Sources> by_end_;
  Sources uncharted_;
  Sources uncharted_now_;  // without the destination's owner
};

// The damage of each fault. Once there are many, those of ports need no hashing.
class DamageByFault {
 public:
  explicit DamageByFault(const SwitchGraph& graph) : graph_(&graph) {}

  Damage& operator[](const RouteFault& fault);
  // Adds the faults of the counter's last walk.
  void Add(const DamageCounter& counter);
  void ForEach(absl::FunctionRef<void(const RouteFault&, const Damage&)> visit) const;

 private:
  Damage& Find(const RouteFault& fault);
  bool IsByChannel(Reason reason) const {
    return !by_channel_.empty() && reason >= Reason::kLinkNotActive && reason <= Reason::kWrongHost;
  }

  const SwitchGraph* graph_;
  std::vector<Damage> by_channel_;
  // The rest, and apart from them the loops, of which there can be millions.
  std::array<absl::flat_hash_map<RouteFault, Damage>, 2> hashed_;
  std::vector<std::pair<RouteFault, Damage>> fetched_;  // working memory of Add()
};

}  // namespace ibaudit::routing
