#include "audit/routing/turns.h"

#include <algorithm>

#include "absl/strings/string_view.h"
#include "audit/routing/routing.h"
#include "audit/routing/tile.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

// Leaves in `tile.reached` the LIDs whose routes from each switch carry packets and do not loop.
void MarkRoutesInUse(const Routing& routing, Tile& tile) {
  const SwitchGraph& graph = routing.graph();
  std::ranges::fill(tile.reached, tile.owned);
  for (const Destination& destination : tile.destinations) {
    const auto erase = [&](SwitchIndex at) {
      tile.reached[at].erase(tile.offset(destination.lid));
    };
    const Failures& failures = routing.failures(destination.lid);
    failures.looping.ForEach(erase);
    // A switch sends nothing to itself, so its own entry matters only if others' packets come to
    // it.
    const SwitchIndex home = destination.home;
    if (home == kNoSwitch || !failures.undelivered.contains(home)) continue;
    const auto enters = [&](const SwitchGraph::Link& link) {
      return graph.entry(link.to, destination.lid) == link.far_port;
    };
    if (graph.SourceCount(home, destination) + graph.SwitchSourceCount(home, destination) == 0 &&
        std::ranges::none_of(graph.links(home), enters)) {
      erase(home);
    }
  }
}

// The LID of a port at `at` that sends to `destination`.
std::optional<Lid> SourceAt(const SwitchGraph& graph, SwitchIndex at,
                            const Destination& destination, bool hosts_only) {
  for (const PortRef host : graph.hosts(at)) {
    if (host != destination.owner) return graph.fabric().port(host).lid;
  }
  if (hosts_only || graph.SwitchSourceCount(at, destination) == 0) return {};
  const bool is_owner = graph.id(at) == destination.owner.node;
  return graph.fabric().port(is_owner ? graph.aggregation_ports(at)[0] : PortRef{graph.id(at)}).lid;
}

std::optional<Turn> FindUsedTurn(const SwitchGraph& graph, SwitchIndex at) {
  const auto turn_for = [&](PortNum in, Lid lid) -> std::optional<Turn> {
    const Destination* destination = graph.FindDestination(lid);
    const PortNum out = graph.entry(at, lid);
    const bool leaves = out != in && out != PortNum(0) && out.value <= graph.port_count(at) &&
                        !graph.link_fault(graph.channel(at, out));
    if (destination == nullptr || !destination->is_host || !leaves) return {};
    return Turn{graph.id(at), in, out};
  };
  for (const PortRef host : graph.hosts(at).subspan(0, 1)) {
    for (const Destination& destination : graph.destinations()) {
      if (auto turn = turn_for(graph.fabric().port(host).peer->port, destination.lid)) return turn;
    }
  }
  for (const SwitchGraph::Link& link : graph.links(at)) {
    const absl::Span<const uint8_t> table = graph.table(link.to);
    const absl::string_view entries(reinterpret_cast<const char*>(table.data()), table.size());
    const auto port = static_cast<char>(link.far_port.value);
    for (size_t lid = entries.find(port); lid != absl::string_view::npos;
         lid = entries.find(port, lid + 1)) {
      if (auto turn = turn_for(link.port, Lid(lid))) return turn;
    }
  }
  return {};
}

}  // namespace

void TurnSet::AddFromSets(const Tile& tile, SwitchIndex at, const LidSet& lids) {
  const SwitchGraph& graph = tile.graph;
  for (const SwitchGraph::Link& link : graph.links(at)) {
    const Channel from = graph.channel(at, link.port);
    const LidSet crossing = lids & tile.leaving[from];
    if (crossing.empty()) continue;
    for (const SwitchGraph::Link& next : graph.links(link.to)) {
      if (contains(from, next.port)) continue;
      const bool taken = !(crossing & tile.leaving[graph.channel(link.to, next.port)]).empty();
      exits(from)[next.port.value / 64] |= uint64_t{taken} << (next.port.value % 64);
    }
  }
}

bool HasValley(const SwitchGraph& graph, const TurnSet& turns) {
  for (SwitchIndex low = 0; turns.has_graph() && low < graph.size(); ++low) {
    const auto climbs = [&](const SwitchGraph::Link& link) {
      return graph.rank(link.to) >= graph.rank(low);
    };
    PortSet up;
    for (const SwitchGraph::Link& link : graph.links(low)) {
      if (climbs(link)) up.insert(link.port);
    }
    for (const SwitchGraph::Link& link : graph.links(low)) {
      const absl::Span<const uint64_t> exits = turns.exits(graph.channel(link.to, link.far_port));
      for (size_t word = 0; climbs(link) && word < exits.size(); ++word) {
        if ((exits[word] & up.words[word]) != 0) return true;
      }
    }
  }
  return false;
}

UnicastTurns CollectTurns(const Routing& routing) {
  const SwitchGraph& graph = routing.graph();
  const auto no_turns = [&] { return UnicastTurns{TurnSet(graph), TurnSet(graph)}; };
  tbb::enumerable_thread_specific<Tile> tiles(std::cref(graph));
  tbb::enumerable_thread_specific<UnicastTurns> shares(no_turns);
  tbb::parallel_for(
      0, TileCount(graph),
      [&](int number) {
        UnicastTurns& share = shares.local();
        if (DestinationsOfTile(graph, number).empty()) return;
        Tile& tile = tiles.local();
        tile.Load(number);
        MarkRoutesInUse(routing, tile);
        tile.CollectTurns(share.between_hosts, share.others);
      },
      tbb::simple_partitioner());
  UnicastTurns turns;
  for (UnicastTurns& share : shares) {
    turns.between_hosts.Absorb(std::move(share.between_hosts));
    turns.others.Absorb(std::move(share.others));
  }
  return turns;
}

std::optional<std::pair<Lid, Lid>> FindFlowOfTurn(const Routing& routing, Channel from, Channel to,
                                                  bool between_hosts) {
  const SwitchGraph& graph = routing.graph();
  const auto takes = [&](Channel channel, Lid lid) {
    return graph.entry(graph.switch_of(channel), lid) == graph.port_of(channel).port;
  };
  for (const Destination& destination : graph.destinations()) {
    const Lid lid = destination.lid;
    if (destination.duplicate || (between_hosts && !destination.is_host)) continue;
    if (!takes(from, lid) || !takes(to, lid)) continue;
    if (routing.failures(lid).looping.contains(graph.switch_of(from))) continue;
    for (const SwitchIndex at : SwitchesUpstream(graph, graph.switch_of(from), lid)) {
      if (const auto source = SourceAt(graph, at, destination, between_hosts))
        return {{*source, lid}};
    }
  }
  return {};
}

std::vector<Turn> SampleTurns(const SwitchGraph& graph) {
  std::vector<Turn> turns;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (const std::optional<Turn> turn = FindUsedTurn(graph, at)) turns.push_back(*turn);
  }
  // The local host is the one that is sure to answer.
  const std::optional<PortRef> local = graph.fabric().data().origin.local_port;
  if (!turns.empty() && local && graph.fabric().IsHost(local->node)) {
    turns.push_back({local->node, PortNum(0), local->port});
  }
  return turns;
}

}  // namespace ibaudit::routing
