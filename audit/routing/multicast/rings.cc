#include "audit/routing/multicast/rings.h"

#include <algorithm>
#include <ranges>

namespace ibaudit::routing {
namespace {

// The cables that a stop has left. Each goes by the number of one of its branches.
struct CablesLeft {
  int count = 0;
  int xor_of_branches = 0;  // so the last one is known without a list

  void Change(int branch, int by) {
    count += by;
    xor_of_branches ^= branch;
  }
};

std::vector<CablesLeft> CablesInUse(const GroupGraph& group) {
  std::vector<CablesLeft> cables(group.stops.size());
  for (int number = 0; number < std::ssize(group.branches); ++number) {
    const GroupGraph::Branch& branch = group.branches[number];
    if (branch.to < branch.from && group.stops[branch.to].mask.contains(branch.far_port)) continue;
    cables[branch.from].Change(number, 1);
    cables[branch.to].Change(number, 1);
  }
  return cables;
}

struct PrunedStop {
  int stop;
  int parent;  // at the other end of its last cable
  PortNum port;
};

// Each comes before its parent.
std::vector<PrunedStop> PruneTwigs(const GroupGraph& group, std::vector<CablesLeft>& cables) {
  std::vector<PrunedStop> pruned;
  pruned.reserve(cables.size());
  for (int twig = 0; twig < std::ssize(cables); ++twig) {
    for (int stop = twig; cables[stop].count == 1; stop = pruned.back().parent) {
      const int last = cables[stop].xor_of_branches;
      const GroupGraph::Branch& branch = group.branches[last];
      cables[branch.from].Change(last, -1);
      cables[branch.to].Change(last, -1);
      pruned.push_back(branch.from == stop ? PrunedStop{stop, branch.to, branch.port}
                                           : PrunedStop{stop, branch.from, branch.far_port});
    }
  }
  return pruned;
}

}  // namespace

std::vector<int> FirstStopsAmongRings(const GroupGraph& group) {
  std::vector<CablesLeft> cables = CablesInUse(group);
  const std::vector<PrunedStop> pruned = PruneTwigs(group, cables);
  if (std::ranges::count(cables, 0, &CablesLeft::count) == std::ssize(cables)) return {};

  std::vector<int> first(cables.size());
  for (int stop = 0; stop < std::ssize(first); ++stop) {
    first[stop] = cables[stop].count > 0 ? stop : GroupGraph::kNoStop;
  }
  for (const PrunedStop& twig : std::views::reverse(pruned)) {
    if (group.stops[twig.stop].mask.contains(twig.port)) first[twig.stop] = first[twig.parent];
  }
  return first;
}

}  // namespace ibaudit::routing
