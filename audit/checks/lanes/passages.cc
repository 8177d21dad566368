#include "audit/checks/lanes/passages.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "audit/core/host_classes.h"
#include "audit/routing/multicast/flood.h"
#include "audit/routing/route_tree.h"
#include "tbb/blocked_range.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::audit::checks {
namespace {

using routing::SwitchGraph;
using routing::SwitchIndex;

bool HasSa(const Fabric& fabric) {
  const auto& managers = fabric.data().managers;
  return managers && std::ranges::any_of(*managers, [](const SubnetManager& sm) {
           return sm.state == SubnetManager::State::kMaster || sm.unread != Unread::kNo;
         });
}

void KeepLowestFlow(Passages& passages, const Passage& passage, Flow flow) {
  Flow& kept = passages.try_emplace(passage, flow).first->second;
  kept = std::min(kept, flow);
}

// The routes from hosts to one destination, and which of them meet a region.
class RegionRoutes {
 public:
  RegionRoutes(const SwitchGraph& graph, const Region& region)
      : graph_(graph), region_(region), tree_(graph), meets_(graph.size()) {}

  void Reset(const routing::Destination& destination) { tree_.Walk(destination); }

  const routing::RouteTree& tree() const { return tree_; }
  // Whether the route from a switch meets the region, there or later.
  bool Meets(SwitchIndex from) {
    if (from == routing::kNoSwitch || tree_.end(from).reason == routing::Reason::kLoop)
      return false;
    const Lid lid = tree_.destination().lid;
    SwitchIndex last = from;
    while (last != routing::kNoSwitch && meets_[last].first != lid && !Holds(last))
      last = tree_.next(last);
    const bool meets =
        last != routing::kNoSwitch && (meets_[last].first != lid || meets_[last].second);
    for (SwitchIndex at = from; at != last; at = tree_.next(at)) meets_[at] = {lid, meets};
    return meets;
  }
  bool Holds(SwitchIndex at) const {
    const std::optional<routing::Channel> exit = ExitOf(at);
    return exit && region_.Holds(*exit, ExitOf(tree_.next(at)));
  }

 private:
  std::optional<routing::Channel> ExitOf(SwitchIndex at) const {
    if (at == routing::kNoSwitch || tree_.exit(at).value > graph_.port_count(at)) return {};
    return graph_.channel(at, tree_.exit(at));
  }

  const SwitchGraph& graph_;
  const Region& region_;
  routing::RouteTree tree_;
  std::vector<std::pair<Lid, bool>> meets_;  // by switch: the last answer, and its destination
};

// Calls `visit` on many threads, with the routes to each destination of host traffic. If it returns
// false, the rest of that thread's run of destinations is skipped.
void ForEachRegionRoutes(const SwitchGraph& graph, const Region& region, auto visit) {
  tbb::enumerable_thread_specific<RegionRoutes> all_routes(std::cref(graph), std::cref(region));
  tbb::parallel_for(tbb::blocked_range<size_t>(0, graph.destinations().size(), 64),
                    [&](const auto& range) {
                      RegionRoutes& routes = all_routes.local();
                      for (size_t i = range.begin(); i < range.end(); ++i) {
                        const routing::Destination& destination = graph.destinations()[i];
                        if (!destination.is_host || destination.duplicate) continue;
                        routes.Reset(destination);
                        if (!visit(routes, destination)) return;
                      }
                    });
}

const PathSls& PathSlsOf(const Fabric& fabric, PortRef host) {
  static const PathSls none;
  const auto found = fabric.data().path_sls.find(fabric.port(host).guid);
  return found == fabric.data().path_sls.end() ? none : *found->second;
}

// Adds the passages of one flow, up to where an earlier flow of its SL has been.
void AddFlowPassages(const SwitchGraph& graph, const Region& region, RegionRoutes& routes,
                     PortRef source, uint8_t sl,
                     std::vector<std::array<Lid, kServiceLevels + 1>>& earlier,
                     Passages& passages) {
  const Fabric& fabric = graph.fabric();
  const routing::RouteTree& tree = routes.tree();
  const Flow flow{fabric.port(source).lid, tree.destination().lid};
  for (PortRef entry = *fabric.port(source).peer;;) {
    const SwitchIndex at = graph.index(entry.node);
    if (routes.Holds(at)) {
      const PortNum next_exit = region.steps ? tree.exit(tree.next(at)) : kNoRoute;
      KeepLowestFlow(passages, {graph.channel(at, tree.exit(at)), entry.port, next_exit, sl}, flow);
    }
    const bool trodden = std::exchange(earlier[at][sl], flow.destination) == flow.destination;
    if (trodden || !routes.Meets(tree.next(at))) return;
    entry = *fabric.port({entry.node, tree.exit(at)}).peer;
  }
}

uint8_t GroupSl(const Fabric& fabric, Lid mlid) {
  const auto found = fabric.data().groups.find(mlid);
  if (found == fabric.data().groups.end()) return Passage::kUnknownSl;
  return found->second.sl.value_or(Passage::kUnknownSl);
}

void AddGroupPassages(const routing::GroupGraph& group, const Region& region, uint8_t sl,
                      Passages& passages) {
  const SwitchGraph& graph = group.graph;
  for (const routing::Flood::Arrival& arrival : routing::FloodGroup(group).arrivals) {
    const Flow flow{graph.fabric().port(group.members[arrival.sender].port).lid, group.mlid};
    const routing::GroupGraph::Stop& stop = group.stops[arrival.stop];
    if (!region.steps) {
      for (const PortNum port : stop.mask) {
        const routing::Channel exit = graph.channel(stop.at, port);
        if (port == arrival.in || !region.Holds(exit, {})) continue;
        KeepLowestFlow(passages, {exit, arrival.in, kNoRoute, sl}, flow);
      }
      continue;
    }
    for (const routing::GroupGraph::Branch& branch : group.branches_of(arrival.stop)) {
      if (branch.port == arrival.in) continue;
      const routing::Channel exit = graph.channel(stop.at, branch.port);
      for (const routing::GroupGraph::Branch& next : group.branches_of(branch.to)) {
        const routing::Channel next_exit = graph.channel(group.stops[branch.to].at, next.port);
        if (next.port == branch.far_port || !region.Holds(exit, next_exit)) continue;
        KeepLowestFlow(passages, {exit, arrival.in, next.port, sl}, flow);
      }
    }
  }
}

}  // namespace

Passages HostPassages(const SwitchGraph& graph, const Region& region, const AuditOptions& options) {
  struct Share {
    Passages passages;
    // By switch and SL: the destination of the last flow that left it.
    std::vector<std::array<Lid, kServiceLevels + 1>> earlier;
  };
  tbb::enumerable_thread_specific<Share> shares;
  ForEachRegionRoutes(
      graph, region, [&](RegionRoutes& routes, const routing::Destination& destination) {
        Share& share = shares.local();
        share.earlier.resize(graph.size());
        for (const SwitchIndex at : graph.leaves()) {
          if (!routes.Meets(at)) continue;
          for (const PortRef host : graph.hosts(at)) {
            if (host == destination.owner || IsBlocked(graph.fabric(), host, destination.owner))
              continue;
            const uint8_t sl =
                options.sl ? *options.sl : PathSlsOf(graph.fabric(), host).Entry(destination.lid);
            AddFlowPassages(graph, region, routes, host, std::min(sl, Passage::kUnknownSl),
                            share.earlier, share.passages);
          }
        }
        return true;
      });
  Passages all;
  for (const Share& share : shares) {
    for (const auto& [passage, flow] : share.passages) KeepLowestFlow(all, passage, flow);
  }
  return all;
}

Passages MulticastPassages(const SwitchGraph& graph, const routing::GroupSwitches& groups,
                           const Region& region, const AuditOptions& options) {
  Passages passages;
  for (const auto& [mlid, switches] : groups) {
    AddGroupPassages(routing::GroupGraph(graph, mlid, switches), region,
                     options.sl.value_or(GroupSl(graph.fabric(), mlid)), passages);
  }
  return passages;
}

std::vector<PathQuery> PathsToAsk(const SwitchGraph& graph, const Region& region) {
  if (!HasSa(graph.fabric())) return {};
  std::atomic<uint64_t> paths = 0;
  tbb::enumerable_thread_specific<std::vector<std::vector<Lid>>> lids_by_switch(graph.size());
  ForEachRegionRoutes(graph, region,
                      [&](RegionRoutes& routes, const routing::Destination& destination) {
                        std::vector<std::vector<Lid>>& lids = lids_by_switch.local();
                        uint64_t sources = 0;
                        for (const SwitchIndex at : graph.leaves()) {
                          if (!routes.Meets(at)) continue;
                          lids[at].push_back(destination.lid);
                          sources += graph.hosts(at).size();
                        }
                        return (paths += sources) <= kMaxPathsToAsk;
                      });
  if (paths > kMaxPathsToAsk) return {};

  std::vector<PathQuery> queries;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    std::vector<Lid> lids;
    for (const auto& share : lids_by_switch) {
      lids.insert(lids.end(), share[at].begin(), share[at].end());
    }
    std::ranges::sort(lids);
    for (const PortRef host : graph.hosts(at)) {
      const PathSls& known = PathSlsOf(graph.fabric(), host);
      PathQuery query{host, lids};
      std::erase_if(query.destinations, [&](Lid lid) {
        const PortRef owner = graph.fabric().Owners(lid).front();
        return known.Entry(lid) != PathSls::kNotRead || owner == host ||
               IsBlocked(graph.fabric(), host, owner);
      });
      if (!query.destinations.empty()) queries.push_back(std::move(query));
    }
  }
  return queries;
}

bool CouldAskForEveryPath(const Fabric& fabric) {
  const uint64_t hosts = fabric.host_ports().size();
  return HasSa(fabric) && hosts * hosts <= kMaxPathsToAsk;
}

std::optional<PortRef> HostHiddenFromAsker(const Fabric& fabric) {
  const std::optional<PortRef>& asker = fabric.data().origin.local_port;
  for (const PortRef host : asker ? fabric.host_ports() : absl::Span<const PortRef>()) {
    if (IsBlocked(fabric, *asker, host) &&
        std::ranges::count(PathSlsOf(fabric, host).entries(), PathSls::kNoPath) > 0)
      return host;
  }
  return {};
}

std::vector<Lid> GroupSlsToAsk(const SwitchGraph& graph, const routing::GroupSwitches& groups) {
  std::vector<Lid> mlids;
  if (!HasSa(graph.fabric())) return mlids;
  for (const auto& [mlid, switches] : groups) {
    if (GroupSl(graph.fabric(), mlid) == Passage::kUnknownSl) mlids.push_back(mlid);
  }
  return mlids;
}

}  // namespace ibaudit::audit::checks
