#include "audit/routing/flows.h"

#include <algorithm>
#include <ranges>

#include "absl/container/btree_map.h"
#include "audit/routing/route_tree.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

// The base LID of a port, or null.
const Destination* BaseOf(const SwitchGraph& graph, PortRef port) {
  const Port& end = graph.fabric().port(port);
  return end.has_lid() ? graph.FindDestination(end.lid) : nullptr;
}

Outcome OutcomeWithoutLid(const Fabric& fabric, PortRef port) {
  return fabric.port(port).info_unread == Unread::kNo ? Outcome::kBlackHole : Outcome::kUnknown;
}

// The switch at which a port's packets enter, or kNoSwitch if it sends none to a switch.
SwitchIndex LeafOf(const SwitchGraph& graph, PortRef port) {
  const Fabric& fabric = graph.fabric();
  if (!fabric.port(port).has_lid() || LinkFault(fabric, port)) return kNoSwitch;
  return graph.index(fabric.port(port).peer->node);
}

// Sources, by the switch at which they enter. Those that enter at none come under kNoSwitch.
using SourcesByLeaf = std::vector<std::pair<SwitchIndex, std::vector<PortRef>>>;

SourcesByLeaf GroupByLeaf(const SwitchGraph& graph, absl::Span<const PortRef> ports) {
  absl::btree_map<SwitchIndex, std::vector<PortRef>> by_leaf;
  for (const PortRef port : ports) by_leaf[LeafOf(graph, port)].push_back(port);
  return {by_leaf.begin(), by_leaf.end()};
}

// The flows to one port: from `sources`, but for the ports of `own`.
struct Inflow {
  PortRef port;
  Lid lid;
  const SourcesByLeaf* sources;
  const Host* own = nullptr;

  bool IsFrom(PortRef source) const {
    return own == nullptr || std::ranges::count(own->ports, source, &Host::RailPort::port) == 0;
  }
};

// A FlowSet by destination, in the order of the LIDs, which is that of the tables.
class Inflows {
 public:
  Inflows(const SwitchGraph& graph, const FlowSet& flows) {
    absl::btree_map<PortRef, std::vector<PortRef>> listed;
    for (const auto& [source, destination] : flows.listed) listed[destination].push_back(source);
    sources_.reserve(listed.size() + 1);
    for (const auto& [port, sources] : listed) {
      all_.push_back({port, graph.fabric().port(port).lid,
                      &sources_.emplace_back(GroupByLeaf(graph, sources))});
    }
    SourcesByLeaf& everyone = sources_.emplace_back();
    std::vector<PortRef> ports;
    for (const Host& host : flows.all_to_all) {
      for (const Host::RailPort& end : host.ports) {
        ports.push_back(end.port);
        all_.push_back({end.port, graph.fabric().port(end.port).lid, &everyone, &host});
      }
    }
    everyone = GroupByLeaf(graph, ports);
    std::ranges::sort(all_, {}, &Inflow::lid);
  }

  absl::Span<const Inflow> all() const { return all_; }

 private:
  std::vector<SourcesByLeaf> sources_;
  std::vector<Inflow> all_;
};

// The routes from a few leaves to one LID. A RouteTree would visit every switch of the fabric.
class FlowTree {
 public:
  struct Visit {
    uint32_t walk = 0;
    Outcome outcome = Outcome::kLoop;
    SwitchIndex next = kNoSwitch;
    Channel exit = 0;  // if there is a next switch
    int32_t flows = 0;
  };

  explicit FlowTree(const SwitchGraph& graph) : graph_(graph), visits_(graph.size()) {}

  // Leaves at each leaf the flows that enter there. `destination` is no duplicate.
  void Walk(const Inflow& inflow, const Destination& destination) {
    ++walk_;
    downstream_first_.clear();
    for (const auto& [leaf, ports] : *inflow.sources) {
      if (leaf == kNoSwitch) continue;
      Follow(leaf, destination);
      visits_[leaf].flows += static_cast<int32_t>(ports.size());
    }
    if (inflow.own == nullptr) return;
    for (const Host::RailPort& end : inflow.own->ports) {
      if (const SwitchIndex leaf = LeafOf(graph_, end.port); leaf != kNoSwitch)
        --visits_[leaf].flows;
    }
  }

  absl::Span<const SwitchIndex> downstream_first() const { return downstream_first_; }
  Visit& operator[](SwitchIndex at) { return visits_[at]; }

 private:
  void Follow(SwitchIndex leaf, const Destination& destination) {
    const size_t first = downstream_first_.size();
    Outcome outcome = Outcome::kLoop;
    for (SwitchIndex at = leaf; at != kNoSwitch; at = visits_[at].next) {
      // A switch of this very route still holds kLoop.
      if (visits_[at].walk == walk_) {
        outcome = visits_[at].outcome;
        break;
      }
      const PortNum exit = graph_.entry(at, destination.lid);
      visits_[at] = {
          .walk = walk_, .next = graph_.next(at, exit), .exit = graph_.channel(at, exit)};
      downstream_first_.push_back(at);
      if (visits_[at].next == kNoSwitch)
        outcome = OutcomeOf(WhyRouteEnds(graph_, destination, at, exit));
    }
    const auto route = absl::MakeSpan(downstream_first_).subspan(first);
    std::ranges::reverse(route);
    for (const SwitchIndex at : route) visits_[at].outcome = outcome;
  }

  const SwitchGraph& graph_;
  uint32_t walk_ = 0;
  std::vector<Visit> visits_;  // by switch
  std::vector<SwitchIndex> downstream_first_;
};

// The outcome of a flow that no table decides.
Outcome OutcomeOffTheTables(const SwitchGraph& graph, PortRef source, PortRef port) {
  const Destination* destination = BaseOf(graph, port);
  if (destination == nullptr) return OutcomeWithoutLid(graph.fabric(), port);
  if (!graph.fabric().port(source).has_lid()) return OutcomeWithoutLid(graph.fabric(), source);
  return StrayRouteEnd(graph, source, *destination).outcome();
}

void AddInflow(const SwitchGraph& graph, const Inflow& inflow, FlowTree& tree, FlowLoads& loads) {
  const Destination* destination = BaseOf(graph, inflow.port);
  const bool walkable = destination != nullptr && !destination->duplicate;
  PairCounts counts;
  for (const auto& [leaf, ports] : *inflow.sources) {
    // Those that enter at no switch come first.
    if (walkable && leaf != kNoSwitch) break;
    for (const PortRef source : ports)
      counts[OutcomeOffTheTables(graph, source, inflow.port)] += inflow.IsFrom(source);
  }
  if (walkable) {
    tree.Walk(inflow, *destination);
    const absl::Span<const SwitchIndex> order = tree.downstream_first();
    for (const SwitchIndex at : std::views::reverse(order)) {
      const FlowTree::Visit& visit = tree[at];
      if (visit.outcome != Outcome::kDelivered || visit.next == kNoSwitch) {
        counts[visit.outcome] += visit.flows;
        continue;
      }
      loads.by_channel[visit.exit] += visit.flows;
      tree[visit.next].flows += visit.flows;
    }
  }
  loads.flows += counts;
  if (counts.broken() > 0) loads.unreached.push_back(inflow.port);
}

void SortUnique(std::vector<PortRef>& ports) {
  std::ranges::sort(ports);
  ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
}

LinkSharers SharersOf(const SwitchGraph& graph, const Inflows& inflows, Channel channel) {
  const SwitchIndex via = graph.switch_of(channel);
  const PortNum exit = graph.port_of(channel).port;
  LinkSharers sharers;
  FlowTree tree(graph);
  std::vector<char> crosses(graph.size());
  // By switch: the sources from it that are all listed already.
  std::vector<const SourcesByLeaf*> listed(graph.size());
  for (const Inflow& inflow : inflows.all()) {
    if (graph.entry(via, inflow.lid) != exit) continue;
    const Destination* destination = BaseOf(graph, inflow.port);
    if (destination == nullptr || destination->duplicate) continue;
    tree.Walk(inflow, *destination);
    for (const SwitchIndex at : tree.downstream_first()) {
      const FlowTree::Visit& visit = tree[at];
      crosses[at] =
          static_cast<char>(visit.outcome == Outcome::kDelivered && visit.next != kNoSwitch &&
                            (at == via || crosses[visit.next] != 0));
    }
    bool used = false;
    for (const auto& [leaf, ports] : *inflow.sources) {
      if (leaf == kNoSwitch || crosses[leaf] == 0 || tree[leaf].flows == 0) continue;
      used = true;
      if (listed[leaf] == inflow.sources) continue;
      if (tree[leaf].flows == std::ssize(ports)) listed[leaf] = inflow.sources;
      std::ranges::copy_if(ports, std::back_inserter(sharers.sources),
                           [&](PortRef source) { return inflow.IsFrom(source); });
    }
    if (used) sharers.destinations.push_back(inflow.port);
  }
  SortUnique(sharers.sources);
  SortUnique(sharers.destinations);
  return sharers;
}

}  // namespace

std::vector<PortFlow> RingFlows(absl::Span<const Host> hosts) {
  std::vector<PortFlow> flows;
  for (size_t i = 0; hosts.size() > 1 && i < hosts.size(); ++i)
    std::ranges::copy(PairRails(hosts[i], hosts[(i + 1) % hosts.size()]),
                      std::back_inserter(flows));
  return flows;
}

FlowLoads LoadLinks(const SwitchGraph& graph, const FlowSet& flows) {
  const Inflows inflows(graph, flows);
  FlowLoads total{.by_channel = std::vector<uint64_t>(graph.channel_count())};
  tbb::enumerable_thread_specific<std::pair<FlowTree, FlowLoads>> shares(
      [&] { return std::pair(FlowTree(graph), total); });
  // Neighbouring LIDs share the tables' cache lines.
  constexpr size_t kRun = 64;
  tbb::parallel_for(tbb::blocked_range<size_t>(0, inflows.all().size(), kRun),
                    [&](const tbb::blocked_range<size_t>& run) {
                      auto& [tree, loads] = shares.local();
                      for (size_t i = run.begin(); i < run.end(); ++i)
                        AddInflow(graph, inflows.all()[i], tree, loads);
                    });
  for (const auto& [tree, loads] : shares) {
    total.flows += loads.flows;
    std::ranges::transform(total.by_channel, loads.by_channel, total.by_channel.begin(),
                           std::plus());
    std::ranges::copy(loads.unreached, std::back_inserter(total.unreached));
  }
  SortUnique(total.unreached);
  return total;
}

std::vector<LinkSharers> FindSharers(const SwitchGraph& graph, const FlowSet& flows,
                                     absl::Span<const Channel> channels) {
  const Inflows inflows(graph, flows);
  std::vector<LinkSharers> sharers(channels.size());
  tbb::parallel_for(size_t{0}, channels.size(),
                    [&](size_t i) { sharers[i] = SharersOf(graph, inflows, channels[i]); });
  return sharers;
}

bool AddChannelsOf(const SwitchGraph& graph, PortFlow flow, std::vector<Channel>& channels) {
  const Destination* destination = BaseOf(graph, flow.second);
  SwitchIndex at = LeafOf(graph, flow.first);
  if (destination == nullptr || destination->duplicate || at == kNoSwitch)
    return OutcomeOffTheTables(graph, flow.first, flow.second) == Outcome::kDelivered;
  const size_t first = channels.size();
  // A longer route has come to some switch twice.
  for (int steps = 0; steps < graph.size() && at != kNoSwitch; ++steps) {
    const PortNum exit = graph.entry(at, destination->lid);
    if (at == destination->home && exit == destination->home_port) return true;
    channels.push_back(graph.channel(at, exit));
    at = graph.next(at, exit);
  }
  channels.resize(first);
  return false;
}

}  // namespace ibaudit::routing
