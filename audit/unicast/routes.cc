#include "audit/unicast/routes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "audit/route_tree.h"
#include "audit/unicast/tile.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit {
namespace {

// Counts pairs that are not delivered. What is left at the end is.
void CountFailures(UnicastSummary& summary, Outcome outcome, bool to_host, uint64_t hosts,
                   uint64_t switches) {
  (to_host ? summary.host_pairs : summary.host_switch_pairs)[outcome] += hosts;
  (to_host ? summary.host_switch_pairs : summary.switch_pairs)[outcome] += switches;
}

// One thread's tile and its share of the results.
class TileWorker {
 public:
  TileWorker(const SwitchGraph& graph, const UpDownPaths& paths)
      : graph_(graph), paths_(paths), tile_(graph), tree_(graph) {
    routes.host_turns = TurnSet(graph);
    routes.other_turns = TurnSet(graph);
    for (SwitchIndex at = 0; at < graph.size(); ++at) {
      const Node& node = graph.node(at);
      bool plain = graph.hosts(at).empty() && node.lft && node.lft->unread() == Unread::kNo;
      for (int i = 0; i < node.ports[0].lid_count(); ++i) {
        plain &= graph.entry(at, Lid(node.ports[0].lid.value + i)) == PortNum(0);
      }
      for (const PortRef own : graph.aggregation_ports(at)) {
        const Port& port = graph.fabric().port(own);
        for (int i = 0; i < port.lid_count(); ++i) {
          plain &= graph.entry(at, Lid(port.lid.value + i)) == port.peer->port;
        }
      }
      counts_gaps_.push_back(plain);
    }
  }

  void Decide(int first_lid, absl::Span<const Destination> destinations) {
    LoadTile(tile_, first_lid, destinations);
    for (int offset = first_lid == 0 ? 1 : 0; offset < kTileLids; ++offset) {
      const Lid lid(first_lid + offset);
      if (tile_.routed.contains(offset) && graph_.fabric().Owners(lid).empty()) {
        routes.ownerless_lids.push_back(lid);
      }
    }
    if (destinations.empty()) return;
    SpreadDelivery(tile_, histogram);
    for (SwitchIndex at = 0; at < graph_.size(); ++at) ListUnproven(at);
    for (const Destination& destination : destinations) WalkUnproven(destination);
    CollectTurns(tile_, routes.host_turns, routes.other_turns);
  }

  UnicastRoutes routes;
  Tile::Histogram histogram{};

 private:
  struct Sources {
    uint64_t hosts = 0;
    uint64_t switches = 0;
  };

  void ListUnproven(SwitchIndex at) {
    for (int word = 0; word < LidSet::kWords; ++word) {
      uint64_t unproven = tile_.owned.words[word] & ~tile_.delivered[at].words[word];
      if (unproven != 0) unproven &= ~CountSwitchGaps(at, word, unproven);
      for (; unproven != 0; unproven &= unproven - 1) {
        unproven_[64 * word + std::countr_zero(unproven)].push_back(at);
      }
    }
  }

  // Healthy trees have millions of missing entries between switches, and they need only a count.
  // Returns those of `lids` that it counted.
  uint64_t CountSwitchGaps(SwitchIndex at, int word, uint64_t lids) {
    if (!counts_gaps_[at]) return 0;
    lids &= ~tile_.hosts.words[word] & ~tile_.forwarded[at].words[word];
    routes.summary.switch_pairs[Outcome::kBlackHole] +=
        std::popcount(lids) * (1 + graph_.aggregation_ports(at).size());
    return lids;
  }

  void WalkUnproven(const Destination& destination) {
    const int offset = destination.lid.value - tile_.first_lid;
    std::vector<SwitchIndex>& starts = unproven_[offset];
    if (starts.empty()) return;
    tree_.Reset(destination);
    sources_by_end_.clear();
    for (const SwitchIndex at : starts) {
      const Outcome outcome = tree_.Follow(at).outcome();
      const int hosts = graph_.SourceCount(at, destination);
      if (outcome == Outcome::kDelivered) {
        if (destination.is_host && hosts > 0) {
          routes.summary.hop_histogram[tree_.hops(at) + 1] += hosts;
        }
        continue;
      }
      if (outcome == Outcome::kLoop) tile_.Erase(at, offset);
      sources_by_end_.resize(tree_.ends().size());
      Sources& sources = sources_by_end_[tree_.end_index(at)];
      sources.hosts += hosts;
      sources.switches += graph_.SwitchSourceCount(at, destination);
    }
    // A switch sends nothing to itself, so its own entry matters only if others' packets come to
    // it.
    const auto enters_home = [&](SwitchIndex at) { return tree_.next(at) == destination.home; };
    if (destination.home != kNoSwitch &&
        graph_.SwitchSourceCount(destination.home, destination) == 0 &&
        !tile_.delivered[destination.home].contains(offset) &&
        graph_.hosts(destination.home).empty() &&
        std::none_of(starts.begin(), starts.end(), enters_home)) {
      tile_.Erase(destination.home, offset);
    }
    starts.clear();
    BlameEnds(destination);
  }

  void BlameEnds(const Destination& destination) {
    bool damaged = false;
    for (size_t i = 0; i < sources_by_end_.size(); ++i) {
      const RouteEnd& end = tree_.ends()[i];
      const auto [hosts, switches] = sources_by_end_[i];
      CountFailures(routes.summary, end.outcome(), destination.is_host, hosts, switches);
      const Damage damage = destination.is_host ? Damage{hosts, switches} : Damage{0, hosts};
      if (!IsBroken(end.outcome()) || damage == Damage()) continue;
      if (IsUnroutedOnPurpose(paths_, destination, end, damage)) {
        routes.unrouted_on_purpose += damage.host_switch_pairs;
        continue;
      }
      routes.damage[CauseOf(graph_, tree_, end)] += damage;
      damaged = true;
    }
    if (damaged) routes.damaged_lids.push_back(destination.lid);
  }

  const SwitchGraph& graph_;
  const UpDownPaths& paths_;
  Tile tile_;
  RouteTree tree_;
  std::array<std::vector<SwitchIndex>, kTileLids> unproven_;  // by LID
  std::vector<Sources> sources_by_end_;
  // By switch: no host starts there, its table is whole, and it takes its own LIDs.
  std::vector<bool> counts_gaps_;
};

void MergeWorker(TileWorker& worker, UnicastRoutes& all) {
  const UnicastRoutes& part = worker.routes;
  all.summary.host_pairs += part.summary.host_pairs;
  all.summary.host_switch_pairs += part.summary.host_switch_pairs;
  all.summary.switch_pairs += part.summary.switch_pairs;
  for (const auto& [hops, pairs] : part.summary.hop_histogram)
    all.summary.hop_histogram[hops] += pairs;
  for (int links = 0; links <= Tile::kMaxLinks; ++links) {
    if (worker.histogram[links] > 0)
      all.summary.hop_histogram[links + 2] += worker.histogram[links];
  }
  all.unrouted_on_purpose += part.unrouted_on_purpose;
  for (const auto& [cause, damage] : part.damage) all.damage[cause] += damage;
  for (const auto lids : {&UnicastRoutes::damaged_lids, &UnicastRoutes::ownerless_lids}) {
    (all.*lids).insert((all.*lids).end(), (part.*lids).begin(), (part.*lids).end());
    std::sort((all.*lids).begin(), (all.*lids).end());
  }
  all.host_turns.Absorb(std::move(worker.routes.host_turns));
  all.other_turns.Absorb(std::move(worker.routes.other_turns));
}

UnicastRoutes DecideTiles(const SwitchGraph& graph) {
  int top = graph.fabric().top_lid().value;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (const auto& lft = graph.node(at).lft) top = std::max<int>(top, lft->top().value);
  }
  const auto first_from = [&](int lid) {
    return std::partition_point(graph.destinations().begin(), graph.destinations().end(),
                                [&](const Destination& d) { return d.lid.value < lid; });
  };
  const UpDownPaths paths(graph);
  tbb::enumerable_thread_specific<TileWorker> workers(std::cref(graph), std::cref(paths));
  tbb::parallel_for(
      0, top / kTileLids + 1,
      [&](int tile) {
        const int first = tile * kTileLids;
        workers.local().Decide(
            first, {first_from(first),
                    static_cast<size_t>(first_from(first + kTileLids) - first_from(first))});
      },
      tbb::simple_partitioner());
  UnicastRoutes routes;
  for (TileWorker& worker : workers) MergeWorker(worker, routes);
  return routes;
}

struct LidCounts {
  uint64_t hosts = 0;
  uint64_t switches = 0;
};

// How many of an end port's LIDs no other port claims.
uint64_t SoleLids(const Fabric& fabric, PortRef end) {
  const Port& port = fabric.port(end);
  uint64_t count = 0;
  for (int i = 0; port.has_lid() && i < port.lid_count(); ++i) {
    count += fabric.Owners(Lid(port.lid.value + i)).size() == 1;
  }
  return count;
}

// A stray port's packets all end the same way, so they are counted, not walked.
void CountStray(const SwitchGraph& graph, PortRef source, LidCounts lost, UnicastRoutes& routes) {
  const Fabric& fabric = graph.fabric();
  const auto spare = [&](PortRef owner) {
    (fabric.IsHost(owner.node) ? lost.hosts : lost.switches) -= SoleLids(fabric, owner);
  };
  const bool from_host = fabric.IsHost(source.node);
  const Reason reason = LinkFault(fabric, source).value_or(Reason::kWrongHost);
  spare(source);
  if (reason == Reason::kWrongHost) {
    const PortRef peer = *fabric.port(source).peer;
    spare(peer);
    if (from_host && fabric.IsHost(peer.node) && SoleLids(fabric, peer) > 0) {
      routes.summary.hop_histogram[1] += SoleLids(fabric, peer);
    }
  }
  CountFailures(routes.summary, OutcomeOf(reason), from_host, lost.hosts, lost.switches);
  const Damage damage = from_host ? Damage{lost.hosts, lost.switches} : Damage{0, lost.hosts};
  if (IsBroken(OutcomeOf(reason)) && damage != Damage()) {
    routes.damage[CauseAtSource(graph, source, reason)] += damage;
  }
}

}  // namespace

UnicastRoutes DecideRoutes(const SwitchGraph& graph) {
  UnicastRoutes routes = DecideTiles(graph);
  UnicastSummary& summary = routes.summary;

  LidCounts sole;
  LidCounts duplicate;
  for (const Destination& destination : graph.destinations()) {
    LidCounts& counts = destination.duplicate ? duplicate : sole;
    ++(destination.is_host ? counts.hosts : counts.switches);
  }
  for (const PortRef host : graph.stray_hosts()) CountStray(graph, host, sole, routes);
  for (const PortRef port : graph.stray_aggregation_ports()) CountStray(graph, port, sole, routes);

  const uint64_t hosts = graph.fabric().host_ports().size();
  const uint64_t switches = graph.size() + graph.fabric().aggregation_ports().size();
  const auto deliver_the_rest = [](PairCounts& counts, uint64_t pairs) {
    counts[Outcome::kDelivered] = pairs - counts.total();
  };
  deliver_the_rest(summary.host_pairs, sole.hosts * hosts - sole.hosts);
  deliver_the_rest(summary.host_switch_pairs, sole.hosts * switches + sole.switches * hosts);
  deliver_the_rest(summary.switch_pairs, sole.switches * switches - sole.switches);
  CountFailures(summary, Outcome::kUnknown, true, duplicate.hosts * hosts,
                duplicate.hosts * switches);
  CountFailures(summary, Outcome::kUnknown, false, duplicate.switches * hosts,
                duplicate.switches * switches);
  return routes;
}

}  // namespace ibaudit
