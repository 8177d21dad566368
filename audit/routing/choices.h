// The walks to one destination under adaptive routing. At each switch a packet may take the entry's
// static port, or any Active port of its group.
//
//   const Choices choices(graph);
//   for (const Choices::Risk& risk : choices.FindRisks(destination, leaves, graph.all())) ...
#pragma once

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "audit/routing/damage.h"

namespace ibaudit::routing {

class Choices {
 public:
  explicit Choices(const SwitchGraph& graph);

  // A switch's groups, or null if they are unread.
  const AdaptiveTable* table(SwitchIndex at) const { return tables_[at]; }
  // The ports of a group that the switch may choose. It skips those that are known not to be
  // Active.
  PortSet Usable(SwitchIndex at, const AdaptiveTable::Group& group) const;
  // The group of an entry, or null if the entry is static or its group is unread.
  const AdaptiveTable::Group* GroupOf(SwitchIndex at, Lid lid) const;
  // The ports by which a packet for `lid` may leave `at`, the static one first.
  absl::InlinedVector<PortNum, 64> Exits(SwitchIndex at, Lid lid) const;

  // The switches that some walk from `sources` comes to, those first, while it stays `within`.
  std::vector<SwitchIndex> SwitchesOnWalks(absl::Span<const SwitchIndex> sources, Lid lid,
                                           const SwitchSet& within) const;

  // An exit that loses a packet, or one that closes a loop and leads no nearer.
  struct Risk {
    RouteFault fault;
    std::vector<SwitchIndex> sources;  // those from which some walk comes to it
  };
  // The risks of the walks from `sources`, which are sought only `within` those switches. The work
  // follows the links, never the number of walks, so it gives no more than 64.
  std::vector<Risk> FindRisks(const Destination& destination, absl::Span<const SwitchIndex> sources,
                              const SwitchSet& within) const;

  // A shortest walk from `source` that meets a risk. If that is a loop, it goes once round.
  Route ExampleWalk(SwitchIndex source, Lid lid, const RouteFault& fault) const;

 private:
  std::vector<Route::Step> ShortestWalk(SwitchIndex from, SwitchIndex to, Lid lid) const;

  const SwitchGraph& graph_;
  // Both by switch.
  std::vector<const AdaptiveTable*> tables_;
  std::vector<PortSet> usable_;
};

}  // namespace ibaudit::routing
