#include "audit/load/pairs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "audit/load/leaf_distances.h"
#include "audit/load/tile_walker.h"
#include "audit/load/tiles.h"
#include "fabric/names.h"
#include "tbb/enumerable_thread_specific.h"

namespace ibaudit {

std::vector<char> FindTroubledLids(const SwitchGraph& graph) {
  std::vector<char> troubled(graph.fabric().top_lid().value + 1);
  tbb::enumerable_thread_specific<TileWalker> walkers([&] { return TileWalker(graph, nullptr); });
  ForEachHostTile(graph, [&](const CopiedTile& tile) {
    TileWalker& walker = walkers.local();
    walker.Follow(tile);
    Columns undelivered = walker.undelivered_from_some_leaf();
    for (const Destination* destination : tile.destinations) {
      troubled[destination->lid.value] = destination->duplicate || (undelivered & 1) != 0 ? 1 : 0;
      undelivered >>= 1;
    }
  });
  return troubled;
}

void ForEachHostPair(const SwitchGraph& graph, PairFilter filter,
                     absl::FunctionRef<bool(const PairRun&)> visit) {
  const bool all = filter == PairFilter::kAll;
  const std::vector<char> troubled = all ? std::vector<char>() : FindTroubledLids(graph);
  const std::vector<SwitchIndex> leaves = ListLeaves(graph);
  RouteTree tree(graph);
  bool wanted = true;
  for (const Destination* destination : HostDestinations(graph)) {
    const auto offer = [&](absl::Span<const PortRef> hosts, const RouteEnd& end, int hops) {
      if (!all && !IsBroken(end.outcome())) return;
      // The owners of a duplicate LID each make a pair with it.
      const size_t owner = destination->duplicate
                               ? hosts.size()
                               : std::ranges::find(hosts, destination->owner) - hosts.begin();
      for (const auto sources :
           {hosts.first(owner), hosts.subspan(std::min(owner + 1, hosts.size()))}) {
        if (wanted && !sources.empty()) wanted = visit({sources, *destination, end, hops});
      }
    };
    if (all || troubled[destination->lid.value] != 0) {
      tree.Reset(*destination);
      for (SwitchIndex leaf : leaves) {
        const RouteEnd end = tree.Follow(leaf);
        offer(graph.hosts(leaf), end, tree.hops(leaf) + 1);
      }
    }
    for (const PortRef& host : graph.stray_hosts()) {
      offer({&host, 1}, StrayRouteEnd(graph, host, *destination), 1);
    }
    if (!wanted) return;
  }
}

std::string DescribeEnd(const SwitchGraph& graph, const RouteEnd& end) {
  const bool at_source = end.at == kNoSwitch;
  const auto node = [&] { return NodeName(graph.node(end.at)); };
  const auto port = [&] {
    return at_source ? "the source's link" : PortName(graph.fabric(), {graph.id(end.at), end.port});
  };
  switch (end.reason) {
    case Reason::kDelivered:
      break;
    case Reason::kNoEntry:
      return node() + " has no entry";
    case Reason::kAboveTop:
      return node() + " has a table that ends below the LID";
    case Reason::kNoSuchPort:
      return port() + " does not exist";
    case Reason::kLinkNotActive:
      return port() + " is not Active";
    case Reason::kWrongSwitch:
      return node() + " keeps the packet for itself";
    case Reason::kWrongHost:
      return port() + " leads to the wrong host";
    case Reason::kLoop:
      return absl::StrCat("loop through ", port());
    case Reason::kEntryUnread:
      return node() + " has an entry that could not be read";
    case Reason::kLinkUnread:
      return port() + " could not be read";
    case Reason::kDuplicateLid:
      return "several ports have the LID";
  }
  return "";
}

}  // namespace ibaudit
