// The analysis of a fabric's unicast tables: every pair is decided once, in work proportional to
// switches x LIDs, and checks, comparisons and reports all take the result. It is immutable, and a
// copy costs three pointers.
//
//   Routing routing(fabric, {.traffic = true});
//   routing.summary().host_pairs.broken();
//   routing.failures(lid).undelivered.contains(leaf);
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "audit/routing/damage.h"
#include "audit/routing/switch_graph.h"
#include "audit/routing/traffic.h"
#include "audit/routing/turns.h"

namespace ibaudit::routing {

struct RoutingOptions {
  // Count the pairs on each link too, which about doubles the work.
  bool traffic = false;
};

// The switches from which one LID is not reached.
struct Failures {
  SwitchSet undelivered;
  // Both are parts of `undelivered`.
  SwitchSet unknown;
  SwitchSet looping;

  friend bool operator==(const Failures&, const Failures&) = default;
};

class Routing {
 public:
  // Both run on TBB. The result does not depend on the number of threads.
  explicit Routing(const Fabric& fabric, RoutingOptions options = {})
      : Routing(SwitchGraph(fabric), options) {}
  explicit Routing(SwitchGraph graph, RoutingOptions options = {});

  // The routing of `other`, which shares this one's work if they differ only in lanes, groups or
  // names. One that is limited to some hosts stays so.
  Routing For(const Fabric& other) const;

  // The routing of a job: only `hosts`, which ascend, send and receive. A few hosts cost next to
  // nothing, since whole() has shown where to look.
  Routing Within(absl::Span<const PortRef> hosts, RoutingOptions options = {}) const;
  // The routing that this one is Within(), or else this one.
  const Routing& whole() const { return whole_ ? *whole_ : *this; }

  const SwitchGraph& graph() const { return *graph_; }
  const Fabric& fabric() const { return graph_->fabric(); }

  const UnicastSummary& summary() const { return analysis_->summary; }
  // The failures of a destination. Healthy trees have millions of missing entries between switches,
  // so a switch's LID that has no other failure is only counted, and shows none here.
  const Failures& failures(Lid lid) const { return *analysis_->failures[lid.value]; }
  // The faults, in no order, and the host-switch pairs that are broken without one.
  absl::Span<const std::pair<RouteFault, Damage>> faults() const { return analysis_->faults; }
  uint64_t unrouted_on_purpose() const { return analysis_->unrouted_on_purpose; }
  const UpDownPaths& up_down_paths() const { return analysis_->paths; }
  // The LIDs that some switch has an entry for and no port owns, ascending.
  absl::Span<const Lid> ownerless_lids() const { return analysis_->ownerless_lids; }

  // The loads, if the options asked for them.
  const std::optional<Traffic>& traffic() const { return analysis_->traffic; }

  // Whether some route that does not loop may go down the ranking and then up. Every cycle of
  // channels has such a turn, so without one there is no need to look at turns().
  bool may_have_valley() const { return analysis_->may_have_valley; }
  // The turns take a second pass over the tables, which the first call makes.
  const UnicastTurns& turns() const;

 private:
  class Worker;
  struct Analysis {
    explicit Analysis(std::shared_ptr<const SwitchGraph> analysed)
        : graph(std::move(analysed)),
          paths(*graph),
          failures(graph->fabric().top_lid().value + 1, std::make_shared<Failures>()) {}

    std::shared_ptr<const SwitchGraph> graph;
    UpDownPaths paths;
    UnicastSummary summary;
    std::vector<std::shared_ptr<const Failures>> failures;  // by LID; neighbours may share
    std::vector<std::pair<RouteFault, Damage>> faults;
    uint64_t unrouted_on_purpose = 0;
    std::vector<Lid> ownerless_lids;
    std::optional<Traffic> traffic;
    bool may_have_valley = false;
    mutable std::once_flag turns_collected;
    mutable UnicastTurns turns;
  };

  Routing(SwitchGraph graph, RoutingOptions options, std::shared_ptr<const Routing> whole);

  std::shared_ptr<const Routing> whole_;
  std::shared_ptr<const SwitchGraph> graph_;
  std::shared_ptr<const Analysis> analysis_;
};

}  // namespace ibaudit::routing
