#include "audit/routing/adaptive.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "audit/routing/choices.h"
#include "audit/routing/tile.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"
#include "tbb/task_arena.h"

namespace ibaudit::routing {
namespace {

// A tile of host LIDs, in which a LID leaves a switch by every port that it may choose.
class AdaptiveTile {
 public:
  AdaptiveTile(const SwitchGraph& graph, const Choices& choices)
      : tile(graph), dead_ports(graph.size()), graph_(graph), choices_(choices) {}

  // Returns false if the tile has no host.
  bool Decide(int number) {
    if (std::ranges::none_of(DestinationsOfTile(graph_, number), &Destination::is_host))
      return false;
    tile.Load(number);
    tile.SortByChannel();
    safe.assign(graph_.size(), {});
    unknown.assign(graph_.size(), {});
    open_.assign(graph_.size(), {});
    for (const Destination& destination : tile.destinations) {
      // For now, the LIDs that each switch has to deliver itself.
      if (destination.home != kNoSwitch)
        open_[destination.home].insert(tile.offset(destination.lid));
    }
    for (SwitchIndex at = 0; at < graph_.size(); ++at) {
      AddGroups(at);
      open_[at] = tile.hosts - FindLost(at, open_[at]);
    }
    SettleSafe();
    if (!std::ranges::all_of(unknown, &LidSet::empty)) SpreadUnknown();
    return true;
  }

  LidSet Sound(SwitchIndex at) const { return safe[at] - unknown[at]; }

  // Whether a walk that is sound may come down to a switch and leave it upwards.
  bool MayHaveValley() const {
    for (SwitchIndex low = 0; low < graph_.size(); ++low) {
      LidSet coming_down;
      LidSet going_up;
      for (const SwitchGraph::Link& link : tile.links_down_and_up[1][low]) {
        coming_down |= Leaving(link.to, link.far_port);
        going_up |= Leaving(low, link.port);
      }
      if (!(coming_down & going_up & Sound(low)).empty()) return true;
    }
    return false;
  }

  // Returns by switch the LIDs of the sound pairs whose walks come to it.
  std::vector<LidSet> SpreadSoundPairs() const {
    std::vector<LidSet> passing(graph_.size());
    for (const SwitchIndex leaf : graph_.leaves()) passing[leaf] = Sound(leaf);
    // From the home switch no sound walk goes on, so its owner needs no exception.
    Settle([&](SwitchIndex at) {
      LidSet more;
      for (const SwitchGraph::Link& link : graph_.links(at))
        more |= passing[link.to] & Leaving(link.to, link.far_port);
      return Gain(passing[at], more);
    });
    return passing;
  }

  const LidSet& Leaving(SwitchIndex at, PortNum port) const {
    return tile.leaving[graph_.channel(at, port)];
  }

  Tile tile;
  // By switch: the LIDs that no walk from it loses or loops, and those for which one needs what is
  // unread.
  std::vector<LidSet> safe;
  std::vector<LidSet> unknown;
  // Over all tiles so far.
  std::vector<PortSet> dead_ports;
  SwitchSet unread;

 private:
  static bool Gain(LidSet& set, const LidSet& more) {
    const bool gains = !(more - set).empty();
    set |= more;
    return gains;
  }

  // Visits the switches up the ranking and down again, until no neighbour of any has changed.
  void Settle(auto changes) const {
    std::vector<char> due(graph_.size(), 1);
    const auto visit = [&](SwitchIndex at) {
      if (std::exchange(due[at], 0) == 0 || !changes(at)) return;
      for (const SwitchGraph::Link& link : graph_.links(at)) due[link.to] = 1;
    };
    while (std::ranges::any_of(due, std::identity())) {
      std::ranges::for_each(graph_.lowest_first(), visit);
      std::ranges::for_each(std::views::reverse(graph_.lowest_first()), visit);
    }
  }

  void AddGroups(SwitchIndex at) {
    const AdaptiveTable* table = choices_.table(at);
    if (table == nullptr) return NoteUnread(at, tile.hosts);
    const auto held =
        absl::MakeConstSpan(table->entries)
            .subspan(std::min<size_t>(tile.first_lid, table->entries.size()), kTileLids);
    std::array<uint16_t, kTileLids> padded;
    const uint16_t* entries = held.data();
    if (held.size() < kTileLids) {
      std::fill(std::ranges::copy(held, padded.begin()).out, padded.end(), AdaptiveTable::kStatic);
      entries = padded.data();
    }
    for (LidSet rest = tile.owned - EntriesOfGroup(entries, AdaptiveTable::kStatic);
         !rest.empty();) {
      const uint16_t position = entries[rest.first()];
      const LidSet lids = rest & EntriesOfGroup(entries, position);
      rest = rest - lids;
      if (position == AdaptiveTable::kUnread) NoteUnread(at, lids & tile.hosts);
      const AdaptiveTable::Group& group = table->groups[position];
      const PortSet usable = choices_.Usable(at, group);
      for (const PortNum port : usable) tile.leaving[graph_.channel(at, port)] |= lids;
      for (size_t w = 0; w < usable.words.size(); ++w)
        dead_ports[at].words[w] |= group.ports.words[w] & ~usable.words[w];
    }
  }

  void NoteUnread(SwitchIndex at, const LidSet& lids) {
    unknown[at] |= lids;
    if (!(lids & tile.forwarded[at]).empty()) unread.insert(at);
  }

  // Returns the LIDs that some exit of `at` loses, and notes those whose exit is unread.
  LidSet FindLost(SwitchIndex at, const LidSet& at_home) {
    LidSet lost = tile.hosts - tile.forwarded[at];
    const auto& lft = graph_.node(at).lft;
    for (int w = 0; w < LidSet::kWords && !lost.empty(); ++w) {
      const uint64_t unread_lids =
          lft ? lft->UnreadMask(tile.first_lid / Lft::kBlockSize + w) : ~uint64_t{0};
      unknown[at].words[w] |= lost.words[w] & unread_lids;
      lost.words[w] &= ~unread_lids;
    }
    for (int port = 0; port <= graph_.port_count(at); ++port) {
      const Channel exit = graph_.channel(at, PortNum(port));
      if (graph_.next(exit) != kNoSwitch) continue;
      LidSet lids = tile.leaving[exit];
      (lids & at_home).ForEach([&](int offset) {
        if (graph_.FindDestination(Lid(tile.first_lid + offset))->home_port.value == port)
          lids.erase(offset);
      });
      (graph_.link_fault(exit) == Reason::kLinkUnread ? unknown[at] : lost) |= lids;
    }
    return lost;
  }

  // A LID is safe at a switch once it is safe at every switch that it may go to next. One that can
  // circle never is.
  void SettleSafe() {
    Settle([&](SwitchIndex at) {
      LidSet ready = open_[at] - safe[at];
      if (ready.empty()) return false;
      for (const SwitchGraph::Link& link : graph_.links(at))
        ready = ready - (Leaving(at, link.port) - safe[link.to]);
      return Gain(safe[at], ready);
    });
  }

  void SpreadUnknown() {
    Settle([&](SwitchIndex at) {
      LidSet more;
      for (const SwitchGraph::Link& link : graph_.links(at))
        more |= Leaving(at, link.port) & unknown[link.to];
      return Gain(unknown[at], more);
    });
  }

  const SwitchGraph& graph_;
  const Choices& choices_;
  std::vector<LidSet> open_;  // by switch: the host LIDs that none of its own exits loses
};

// One thread's tile, and what the groups change of the static outcomes.
struct WalkCounter {
  WalkCounter(const Routing& static_routing, const Choices& all_choices)
      : routing(static_routing), choices(all_choices), walks(routing.graph(), choices) {}

  void Count(int number) {
    if (!walks.Decide(number)) return;
    const SwitchGraph& graph = routing.graph();
    may_have_valley = may_have_valley || walks.MayHaveValley();
    LidSet troubled;
    for (const SwitchIndex leaf : graph.leaves()) troubled |= walks.tile.hosts - walks.Sound(leaf);
    troubled.ForEach(
        [&](int offset) { CountLid(*graph.FindDestination(Lid(walks.tile.first_lid + offset))); });
  }

  void CountLid(const Destination& destination) {
    const SwitchGraph& graph = routing.graph();
    const int offset = walks.tile.offset(destination.lid);
    const Failures& failures = routing.failures(destination.lid);
    std::vector<SwitchIndex> sources;
    for (const SwitchIndex leaf : graph.leaves()) {
      const int hosts = graph.SourceCount(leaf, destination);
      const bool was_unknown = failures.unknown.contains(leaf);
      if (hosts == 0 || (failures.undelivered.contains(leaf) && !was_unknown)) continue;
      if (!walks.safe[leaf].contains(offset)) {
        (was_unknown ? unknown_at_risk : delivered_at_risk) += hosts;
        sources.push_back(leaf);
      } else if (!was_unknown && walks.unknown[leaf].contains(offset)) {
        delivered_unknown += hosts;
      }
    }
    if (sources.empty()) return;
    SwitchSet unsafe(graph.size());
    for (SwitchIndex at = 0; at < graph.size(); ++at)
      unsafe.InsertIf(!walks.safe[at].contains(offset), at);
    for (const Choices::Risk& found : choices.FindRisks(destination, sources, unsafe)) {
      AdaptiveRoutes::Risk& risk = risks[found.fault];
      risk.victims.lids.push_back(destination.lid);
      for (const SwitchIndex leaf : found.sources) {
        risk.pairs += graph.SourceCount(leaf, destination);
        risk.victims.AddSources(graph, leaf, destination);
      }
    }
    leaves_at_risk[destination.lid] = std::move(sources);
  }

  const Routing& routing;
  const Choices& choices;
  AdaptiveTile walks;
  // Host pairs by their static outcome, then their adaptive one.
  uint64_t delivered_at_risk = 0;
  uint64_t delivered_unknown = 0;
  uint64_t unknown_at_risk = 0;
  std::map<RouteFault, AdaptiveRoutes::Risk> risks;
  std::map<Lid, std::vector<SwitchIndex>> leaves_at_risk;
  bool may_have_valley = false;
  TurnSet turns;
};

}  // namespace

AdaptiveRoutes DecideWalks(const Routing& routing) {
  const SwitchGraph& graph = routing.graph();
  const Choices choices(graph);
  tbb::enumerable_thread_specific<WalkCounter> counters(std::cref(routing), std::cref(choices));
  const auto for_each_tile = [&](auto work) {
    // Blaming a loop runs on TBB too, and must not take up another tile in the middle of one.
    tbb::parallel_for(
        0, TileCount(graph),
        [&](int number) { tbb::this_task_arena::isolate([&] { work(counters.local(), number); }); },
        tbb::simple_partitioner());
  };
  for_each_tile([](WalkCounter& counter, int number) { counter.Count(number); });
  if (std::ranges::any_of(counters, &WalkCounter::may_have_valley)) {
    for_each_tile([&](WalkCounter& counter, int number) {
      if (!counter.walks.Decide(number)) return;
      if (!counter.turns.has_graph()) counter.turns = TurnSet(graph);
      const std::vector<LidSet> passing = counter.walks.SpreadSoundPairs();
      for (SwitchIndex at = 0; at < graph.size(); ++at)
        counter.turns.AddFromSets(counter.walks.tile, at, passing[at]);
    });
  }

  const PairCounts& fixed = routing.summary().host_pairs;
  AdaptiveRoutes routes{
      .pairs = {fixed[Outcome::kDelivered], fixed.broken(), fixed[Outcome::kUnknown]},
      .dead_ports = std::vector<PortSet>(graph.size())};
  for (WalkCounter& counter : counters) {
    routes.pairs.sound -= counter.delivered_at_risk + counter.delivered_unknown;
    routes.pairs.at_risk += counter.delivered_at_risk + counter.unknown_at_risk;
    routes.pairs.unknown += counter.delivered_unknown - counter.unknown_at_risk;
    for (const auto& [fault, risk] : counter.risks) {
      routes.risks[fault].pairs += risk.pairs;
      routes.risks[fault].victims.Merge(risk.victims);
    }
    for (SwitchIndex at = 0; at < graph.size(); ++at) {
      for (const PortNum port : counter.walks.dead_ports[at]) routes.dead_ports[at].insert(port);
    }
    routes.unread |= counter.walks.unread;
    routes.leaves_at_risk.merge(counter.leaves_at_risk);
    routes.turns.Absorb(std::move(counter.turns));
  }
  for (auto& [fault, risk] : routes.risks) risk.victims.Settle(graph);
  return routes;
}

std::vector<std::pair<Lid, Lid>> FindAdaptiveFlows(const Routing& routing,
                                                   absl::Span<const Channel> cycle) {
  const SwitchGraph& graph = routing.graph();
  const Choices choices(graph);
  AdaptiveTile walks(graph, choices);
  std::vector<std::pair<Lid, Lid>> flows(cycle.size());
  const auto is_open = [](const std::pair<Lid, Lid>& flow) { return flow.second == Lid(); };
  for (int number = 0; number < TileCount(graph) && std::ranges::any_of(flows, is_open); ++number) {
    if (!walks.Decide(number)) continue;
    const std::vector<LidSet> passing = walks.SpreadSoundPairs();
    for (size_t i = 0; i < cycle.size(); ++i) {
      SwitchIndex at = graph.switch_of(cycle[i]);
      const LidSet lids = passing[at] & walks.tile.leaving[cycle[i]] &
                          walks.tile.leaving[cycle[(i + 1) % cycle.size()]];
      if (!is_open(flows[i]) || lids.empty()) continue;
      // Sound walks do not circle, so going upstream ends at a leaf that sends.
      const int offset = lids.first();
      while (graph.hosts(at).empty()) {
        const absl::Span<const SwitchGraph::Link> links = graph.links(at);
        at = std::ranges::find_if(links, [&](const SwitchGraph::Link& link) {
               return (passing[link.to] & walks.Leaving(link.to, link.far_port)).contains(offset);
             })->to;
      }
      flows[i] = {graph.fabric().port(graph.hosts(at)[0]).lid, Lid(walks.tile.first_lid + offset)};
    }
  }
  return flows;
}

}  // namespace ibaudit::routing
