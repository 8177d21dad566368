#include "audit/routing/routing.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_set.h"
#include "audit/routing/tile.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"
#include "tbb/task_arena.h"

namespace ibaudit::routing {
namespace {

// Counts pairs that are not delivered, with a host or a switch at one end and `others` at the
// other.
void CountFailures(UnicastSummary& summary, Outcome outcome, bool is_host, uint64_t other_hosts,
                   uint64_t other_switches) {
  (is_host ? summary.host_pairs : summary.host_switch_pairs)[outcome] += other_hosts;
  (is_host ? summary.host_switch_pairs : summary.switch_pairs)[outcome] += other_switches;
}

struct LidCounts {
  uint64_t hosts = 0;
  uint64_t switches = 0;
};

// How many of an end port's LIDs are destinations that no other port claims.
uint64_t SoleLids(const SwitchGraph& graph, PortRef end) {
  const Port& port = graph.fabric().port(end);
  uint64_t count = 0;
  for (int i = 0; port.has_lid() && i < port.lid_count(); ++i) {
    const Destination* destination = graph.FindDestination(Lid(port.lid.value + i));
    count += destination != nullptr && !destination->duplicate;
  }
  return count;
}

// A stray port's packets all end the same way, so they are counted, not walked.
void CountStray(const SwitchGraph& graph, PortRef source, LidCounts lost, UnicastSummary& summary,
                DamageByFault& damage) {
  const Fabric& fabric = graph.fabric();
  const auto spare = [&](PortRef owner) {
    (fabric.IsHost(owner.node) ? lost.hosts : lost.switches) -= SoleLids(graph, owner);
  };
  const bool from_host = fabric.IsHost(source.node);
  const RouteFault fault = FaultAtSource(graph, source);
  spare(source);
  if (fault.reason == Reason::kWrongHost) {
    const PortRef peer = *fabric.port(source).peer;
    spare(peer);
    if (from_host && fabric.IsHost(peer.node) && SoleLids(graph, peer) > 0) {
      summary.hop_histogram[1] += SoleLids(graph, peer);
    }
  }
  CountFailures(summary, OutcomeOf(fault.reason), from_host, lost.hosts, lost.switches);
  const Damage done = from_host ? Damage{lost.hosts, lost.switches} : Damage{0, lost.hosts};
  if (IsBroken(OutcomeOf(fault.reason)) && done != Damage()) damage[fault] += done;
}

// Completes a summary that holds the failures of routes from switches. What is left is delivered.
void CountTheRest(const SwitchGraph& graph, UnicastSummary& summary, DamageByFault& damage) {
  LidCounts sole;
  LidCounts duplicate;
  for (const Destination& destination : graph.destinations()) {
    LidCounts& counts = destination.duplicate ? duplicate : sole;
    ++(destination.is_host ? counts.hosts : counts.switches);
  }
  for (const auto strays : {graph.stray_hosts(), graph.stray_aggregation_ports()}) {
    for (const PortRef source : strays) CountStray(graph, source, sole, summary, damage);
  }
  const uint64_t hosts = graph.host_count();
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
}

// The host ports of `other` that `graph` has, by their nodes' GUIDs.
std::vector<PortRef> SameHostsIn(const Fabric& other, const SwitchGraph& graph) {
  absl::flat_hash_set<std::pair<Guid, PortNum>> known;
  const auto add = [&](PortRef host) {
    known.emplace(graph.fabric().node(host.node).guid, host.port);
  };
  for (const SwitchIndex leaf : graph.leaves()) std::ranges::for_each(graph.hosts(leaf), add);
  std::ranges::for_each(graph.stray_hosts(), add);
  std::vector<PortRef> hosts;
  std::ranges::copy_if(other.host_ports(), std::back_inserter(hosts), [&](PortRef host) {
    return known.contains(std::pair(other.node(host.node).guid, host.port));
  });
  return hosts;
}

}  // namespace

// One thread's tile and walker, and its share of the results.
class Routing::Worker {
 public:
  // `meter` is null if no loads are wanted.
  Worker(Analysis& analysis, const TrafficMeter* meter)
      : analysis_(analysis),
        graph_(*analysis.graph),
        meter_(meter),
        tile_(graph_),
        counter_(graph_, analysis.paths),
        damage_(graph_) {
    if (meter != nullptr) traffic_.by_channel.resize(graph_.channel_count());
    for (SwitchIndex at = 0; at < graph_.size(); ++at) {
      const auto& lft = graph_.node(at).lft;
      const bool only_counts = graph_.hosts(at).empty() && lft && lft->unread() == Unread::kNo;
      gap_sources_.push_back(only_counts ? 1 + graph_.aggregation_ports(at).size() : 0);
    }
  }

  void Decide(int number) {
    tile_.Load(number);
    (tile_.routed - tile_.owned).ForEach([&](int offset) {
      const Lid lid(tile_.first_lid + offset);
      if (lid != Lid(0) && graph_.fabric().Owners(lid).empty()) ownerless_.push_back(lid);
    });
    for (const Destination& destination : tile_.destinations) {
      if (destination.duplicate) Keep(destination, {graph_.all(), graph_.all()});
    }
    if (tile_.owned.empty()) return;
    const Tile::Spread spread = tile_.SpreadDelivery();
    may_have_valley_ |= spread != Tile::Spread::kUpThenDown;
    if (spread != Tile::Spread::kUnfinished) return UseSpread();
    for (const Destination& destination : tile_.destinations) {
      if (!destination.duplicate) WalkWhole(destination);
    }
  }

  // For a few hosts, a walk to each costs less than the tiles.
  void DecideWithin(const Routing& whole, const Destination& destination) {
    const Failures& failures = whole.failures(destination.lid);
    if (destination.duplicate) return Keep(destination, failures);
    if (destination.is_host) return WalkWhole(destination);
    if (failures.undelivered.empty()) return;
    counter_.Walk(destination, failures.undelivered);
    BlameEnds(destination, failures.undelivered);
  }

  DamageByFault TakeDamage() { return std::exchange(damage_, DamageByFault(graph_)); }

  void AddTo(Analysis& analysis, DamageByFault& damage) {
    UnicastSummary& summary = analysis.summary;
    summary.host_pairs += summary_.host_pairs;
    summary.host_switch_pairs += summary_.host_switch_pairs;
    summary.switch_pairs += summary_.switch_pairs;
    for (const auto& [hops, pairs] : summary_.hop_histogram) summary.hop_histogram[hops] += pairs;
    TakeDamage().ForEach(
        [&](const RouteFault& fault, const Damage& done) { damage[fault] += done; });
    analysis.unrouted_on_purpose += unrouted_on_purpose_;
    analysis.ownerless_lids.insert(analysis.ownerless_lids.end(), ownerless_.begin(),
                                   ownerless_.end());
    analysis.may_have_valley |= may_have_valley_;
    if (analysis.traffic) *analysis.traffic += traffic_;
  }

 private:
  // A switch that is dead or unread fails LID after LID alike, so those share their sets.
  void Keep(const Destination& destination, Failures failures) {
    if (!last_failures_ || *last_failures_ != failures)
      last_failures_ = std::make_shared<Failures>(std::move(failures));
    analysis_.failures[destination.lid.value] = last_failures_;
  }

  void UseSpread() {
    tile_.CountHops(summary_.hop_histogram);
    const LidSet troubled = FindTroubled();
    std::vector<SwitchSet> undelivered = tile_.SwitchesLacking(troubled);
    troubled.ForEach([&](int offset) {
      const Destination& destination = *graph_.FindDestination(Lid(tile_.first_lid + offset));
      counter_.Walk(destination, undelivered[offset]);
      BlameEnds(destination, std::move(undelivered[offset]));
    });
    if (meter_ == nullptr) return;
    const std::array<uint64_t, kTileLids> links_crossed =
        tile_.AddLoads(absl::MakeSpan(traffic_.by_channel));
    for (const Destination& destination : tile_.destinations) {
      const int offset = tile_.offset(destination.lid);
      if (!destination.is_host || destination.home == kNoSwitch) continue;
      if (!troubled.contains(offset) && meter_->AreShortest(destination, links_crossed[offset]))
        continue;
      counter_.Walk(destination, graph_.all());
      meter_->AddLongRoutes(counter_.tree(), traffic_);
    }
  }

  // Returns the LIDs that need a walk. The others fail only where a switch without hosts has no
  // entry for another switch, and those pairs are counted here.
  LidSet FindTroubled() {
    const LidSet of_switches = tile_.owned - tile_.hosts;
    LidSet troubled;
    for (const Destination& destination : tile_.destinations) {
      const int offset = tile_.offset(destination.lid);
      const bool at_home =
          destination.home != kNoSwitch && tile_.reached[destination.home].contains(offset);
      if (!at_home && !destination.duplicate) troubled.insert(offset);
    }
    for (SwitchIndex at = 0; at < graph_.size(); ++at) {
      troubled |= (gap_sources_[at] == 0 ? tile_.owned : tile_.hosts | tile_.forwarded[at]) -
                  tile_.reached[at];
    }
    for (SwitchIndex at = 0; at < graph_.size(); ++at) {
      if (gap_sources_[at] == 0) continue;
      summary_.switch_pairs[Outcome::kBlackHole] +=
          gap_sources_[at] * (of_switches - troubled - tile_.reached[at]).size();
    }
    return troubled;
  }

  // For a tile whose spread gave up: the walk alone tells all.
  void WalkWhole(const Destination& destination) {
    counter_.Walk(destination, graph_.all());
    const RouteTree& tree = counter_.tree();
    SwitchSet undelivered =
        SwitchesWhose([](const RouteEnd& end) { return end.reason != Reason::kDelivered; });
    BlameEnds(destination, undelivered |= graph_.uncharted());
    if (!destination.is_host) return;
    std::vector<uint64_t> pairs_by_links(graph_.size());
    for (const SwitchIndex at : tree.walked()) {
      if (tree.end(at).reason == Reason::kDelivered)
        pairs_by_links[tree.links(at)] += graph_.SourceCount(at, destination);
    }
    auto bar = summary_.hop_histogram.begin();
    for (int links = 0; links < graph_.size(); ++links) {
      if (pairs_by_links[links] == 0) continue;
      bar = summary_.hop_histogram.try_emplace(bar, links + 2);
      (bar++)->second += pairs_by_links[links];
    }
    if (meter_ == nullptr) return;
    meter_->AddLoads(tree, traffic_);
    meter_->AddLongRoutes(tree, traffic_);
  }

  SwitchSet SwitchesWhose(auto end_is_such) const {
    const RouteTree& tree = counter_.tree();
    if (std::ranges::none_of(tree.ends(), end_is_such)) return {};
    SwitchSet switches(graph_.size());
    for (const SwitchIndex at : tree.walked()) switches.InsertIf(end_is_such(tree.end(at)), at);
    return switches;
  }

  void BlameEnds(const Destination& destination, SwitchSet undelivered) {
    const RouteTree& tree = counter_.tree();
    damage_.Add(counter_);
    for (size_t end = 0; end < tree.ends().size(); ++end) {
      const Outcome outcome = tree.ends()[end].outcome();
      if (outcome == Outcome::kDelivered) continue;
      CountFailures(summary_, outcome, destination.is_host, counter_.sources(end).hosts,
                    counter_.sources(end).switches);
      if (counter_.IsUnroutedOnPurpose(end))
        unrouted_on_purpose_ += counter_.damage(end).host_switch_pairs;
    }
    CountFailures(summary_, Outcome::kUnknown, destination.is_host,
                  counter_.uncharted_sources().hosts, counter_.uncharted_sources().switches);

    Failures failures{std::move(undelivered), SwitchesWhose([](const RouteEnd& end) {
                        return end.outcome() == Outcome::kUnknown;
                      })};
    failures.unknown |= graph_.uncharted();
    if (!tree.looping().empty()) failures.looping = SwitchSet(tree.looping().back());
    for (const SwitchIndex at : tree.looping()) failures.looping.InsertIf(true, at);
    may_have_valley_ =
        may_have_valley_ || std::ranges::any_of(tree.walked(), [&](SwitchIndex at) {
          const SwitchIndex low = tree.next(at);
          return low != kNoSwitch && tree.next(low) != kNoSwitch &&
                 !failures.looping.contains(at) &&
                 graph_.rank(low) < std::min(graph_.rank(at), graph_.rank(tree.next(low)));
        });
    Keep(destination, std::move(failures));
  }

  // The threads share `analysis_`, and write only the failures of their own tiles' LIDs.
  Analysis& analysis_;
  const SwitchGraph& graph_;
  const TrafficMeter* meter_;
  Tile tile_;
  DamageCounter counter_;
  // By switch: the sources that a missing entry for a switch fails, or 0 if that takes a walk.
  std::vector<uint64_t> gap_sources_;

  UnicastSummary summary_;
  DamageByFault damage_;
  uint64_t unrouted_on_purpose_ = 0;
  std::vector<Lid> ownerless_;
  Traffic traffic_;
  bool may_have_valley_ = false;
  std::shared_ptr<const Failures> last_failures_;
};

Routing::Routing(SwitchGraph graph, RoutingOptions options)
    : Routing(std::move(graph), options, nullptr) {}

Routing::Routing(SwitchGraph graph, RoutingOptions options, std::shared_ptr<const Routing> whole)
    : whole_(std::move(whole)), graph_(std::make_shared<SwitchGraph>(std::move(graph))) {
  auto analysis = std::make_shared<Analysis>(graph_);
  std::optional<TrafficMeter> meter;
  if (options.traffic) {
    meter.emplace(*graph_);
    analysis->traffic = Traffic{std::vector<LinkLoad>(graph_->channel_count())};
  }
  tbb::enumerable_thread_specific<Worker> workers(std::ref(*analysis), meter ? &*meter : nullptr);
  constexpr int kWalksForATile = 8;
  const bool by_walks = whole_ && graph_->host_count() <= kWalksForATile * TileCount(*graph_);
  tbb::parallel_for(
      0, TileCount(*graph_),
      [&](int tile) {
        Worker& worker = workers.local();
        if (!by_walks) return worker.Decide(tile);
        for (const Destination& destination : DestinationsOfTile(*graph_, tile))
          worker.DecideWithin(*whole_, destination);
      },
      tbb::simple_partitioner());
  DamageByFault damage = workers.begin()->TakeDamage();
  for (Worker& worker : workers) worker.AddTo(*analysis, damage);
  workers.clear();
  CountTheRest(*graph_, analysis->summary, damage);
  damage.ForEach([&](const RouteFault& fault, const Damage& done) {
    analysis->faults.emplace_back(fault, done);
  });
  std::ranges::sort(analysis->ownerless_lids);
  if (whole_) {
    analysis->summary.switch_pairs = whole_->summary().switch_pairs;
    analysis->ownerless_lids = whole_->analysis_->ownerless_lids;
    analysis->may_have_valley = whole_->may_have_valley();
  }
  analysis_ = std::move(analysis);
}

Routing Routing::Within(absl::Span<const PortRef> hosts, RoutingOptions options) const {
  return {whole().graph().Within(hosts), options, std::make_shared<Routing>(whole())};
}

Routing Routing::For(const Fabric& other) const {
  if (&other.data() == &fabric().data()) return *this;
  if (whole_)
    return whole_->For(other).Within(SameHostsIn(other, *graph_), {traffic().has_value()});
  if (!graph_->Describes(other)) {
    const bool all_hosts = graph_->host_count() == fabric().counts().host_ports;
    return Routing(all_hosts ? SwitchGraph(other) : SwitchGraph(other, SameHostsIn(other, *graph_)),
                   {.traffic = traffic().has_value()});
  }
  Routing routing = *this;
  routing.graph_ = std::make_shared<SwitchGraph>(graph_->Over(other));
  return routing;
}

const UnicastTurns& Routing::turns() const {
  // Isolation keeps this thread from taking up a task that asks for the turns too.
  std::call_once(analysis_->turns_collected, [&] {
    tbb::this_task_arena::isolate([&] { analysis_->turns = CollectTurns(*this); });
  });
  return analysis_->turns;
}

}  // namespace ibaudit::routing
