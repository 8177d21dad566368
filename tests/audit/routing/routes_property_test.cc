// The audit against a naive walker and a naive flood, on random damaged fabrics.

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "audit/change/route_changes.h"
#include "audit/checks/audit.h"
#include "audit/checks/multicast.h"
#include "audit/core/kinds.h"
#include "audit/routing/routing.h"
#include "audit/routing/tile.h"
#include "fabric/hostlist.h"
#include "hwy/targets.h"
#include "tbb/task_arena.h"
#include "tests/support/full_count.h"
#include "tests/support/naive_diff.h"
#include "tests/support/naive_flood.h"
#include "tests/support/naive_walker.h"
#include "tests/support/random_fabric.h"
#include "tools/sim/spec.h"

namespace ibaudit::routing {
namespace {

using audit::CycleStep;
using audit::Finding;
using audit::Scope;
using audit::checks::Audit;
using audit::checks::AuditResult;
using audit::checks::FollowTrees;

using NaiveTurns = std::set<std::pair<PortRef, PortRef>>;

// Runs `property` on the same random fabrics every time, and stops at the first that fails it.
void ForRandomFabrics(const std::function<void(const Fabric&)>& property, int count = 400) {
  for (int seed = 1; seed <= RunCount(count, 50 * count) && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "RandomFabric(" << seed << ")");
    property(RandomFabric(seed).Build());
  }
}

bool JoinsSwitches(const Fabric& fabric, PortRef exit) {
  return exit.port != PortNum(0) && fabric.node(exit.node).is_switch() &&
         !NaiveObstacle(fabric, exit) && fabric.node(fabric.port(exit).peer->node).is_switch();
}

NaiveTurns TurnsOfRoute(const NaiveRoute& route) {
  NaiveTurns turns;
  for (size_t i = 1; i < route.exits.size() && route.outcome != Outcome::kLoop; ++i) {
    turns.emplace(route.exits[i - 1], route.exits[i]);
  }
  return turns;
}

// By scope; each holds those before it.
std::array<NaiveTurns, 3> TurnsByScope(const Fabric& fabric) {
  std::array<NaiveTurns, 3> turns;
  ForEachPairNaively(fabric, [&](const NaivePair& pair) {
    turns[pair.host_ends == 2 ? 0 : 2].merge(TurnsOfRoute(pair.route));
  });
  turns[1] = FloodAllNaively(fabric).turns;
  turns[1].insert(turns[0].begin(), turns[0].end());
  turns[2].insert(turns[1].begin(), turns[1].end());
  for (NaiveTurns& scope : turns) {
    std::erase_if(scope, [&](const auto& turn) {
      return !JoinsSwitches(fabric, turn.first) || !JoinsSwitches(fabric, turn.second);
    });
  }
  return turns;
}

NaiveTurns ListTurns(const SwitchGraph& graph, const TurnSet& set) {
  NaiveTurns turns;
  for (Channel from = 0; from < graph.channel_count(); ++from) {
    if (graph.next(from) == kNoSwitch) continue;
    for (const SwitchGraph::Link& link : graph.links(graph.next(from))) {
      if (!set.contains(from, link.port)) continue;
      turns.emplace(graph.port_of(from), PortRef{graph.id(graph.next(from)), link.port});
    }
  }
  return turns;
}

bool TurnsHaveCycle(const NaiveTurns& turns) {
  std::map<PortRef, std::set<PortRef>> successors;
  for (const auto& [from, to] : turns) successors[from].insert(to);
  return HasCycleNaively(successors);
}

PortRef PortOfStep(const Fabric& fabric, const CycleStep& step) {
  return {*fabric.FindNode(step.at.guid), *step.at.port};
}

// Whether the flow of `step` really leaves by its port and then by that of `next`.
bool Replays(const Fabric& fabric, const CycleStep& step, const CycleStep& next, Scope scope) {
  const auto is_host = [&](PortRef port) { return fabric.IsHost(port.node); };
  const std::pair turn(PortOfStep(fabric, step), PortOfStep(fabric, next));
  for (const PortRef source : fabric.Owners(step.source_lid)) {
    if (IsMulticast(step.dest_lid)) {
      const NaiveFlood flood = FloodNaively(fabric, source, step.dest_lid);
      if (scope != Scope::kHosts && !flood.loops && flood.turns.contains(turn)) return true;
      continue;
    }
    const PortRef owner = fabric.Owners(step.dest_lid).front();
    const bool in_scope = scope == Scope::kSwitches || (is_host(source) && is_host(owner));
    const NaiveTurns turns = TurnsOfRoute(WalkNaively(fabric, source, step.dest_lid));
    if (in_scope && source != owner && turns.contains(turn)) return true;
  }
  return false;
}

void ExpectNaiveRoutes(const Fabric& fabric) {
  const Routing routing(fabric, {.traffic = true});
  const SwitchGraph& graph = routing.graph();
  const UnicastSummary naive = CountNaively(fabric);
  EXPECT_EQ(routing.summary().host_pairs.by_outcome, naive.host_pairs.by_outcome);
  EXPECT_EQ(routing.summary().host_switch_pairs.by_outcome, naive.host_switch_pairs.by_outcome);
  EXPECT_EQ(routing.summary().switch_pairs.by_outcome, naive.switch_pairs.by_outcome);
  EXPECT_EQ(routing.summary().hop_histogram, naive.hop_histogram);

  const std::array<NaiveTurns, 3> naive_turns = TurnsByScope(fabric);
  TurnSet turns = routing.turns().between_hosts;
  EXPECT_TRUE(ListTurns(graph, turns) == naive_turns[0]);
  EXPECT_TRUE(ListTurns(graph, turns |= FollowTrees(graph).turns) == naive_turns[1]);
  EXPECT_TRUE(ListTurns(graph, turns |= routing.turns().others) == naive_turns[2]);
  // The shortcut past the turns must never hide a cycle.
  if (!routing.may_have_valley() && !HasValley(graph, FollowTrees(graph).turns)) {
    EXPECT_FALSE(TurnsHaveCycle(naive_turns[2]));
  }

  auto loads = LoadLinksNaively(fabric);
  for (Channel link = 0; link < graph.channel_count(); ++link) {
    if (graph.next(link) == kNoSwitch) continue;
    EXPECT_EQ(routing.traffic()->by_channel[link], loads[graph.port_of(link)]);
  }
}

TEST(RoutesProperty, CountsAndTurnsAreThoseOfANaiveWalk) { ForRandomFabrics(ExpectNaiveRoutes); }

TEST(RoutesProperty, RoutesLongerThanTheFastPathFollowsAreExact) {
  ExpectNaiveRoutes(TestFabric::Ring(135).RouteShortestPaths().Build());
  // With hosts on every other switch the tiers zigzag, and each hop takes a sweep of its own.
  TestFabric zigzag = TestFabric::Ring(100);
  for (int i = 1; i < 100; i += 2) zigzag.data.Disconnect(zigzag.Ref(absl::StrCat("h", i), 1));
  ExpectNaiveRoutes(zigzag.RouteShortestPaths().Build());
}

TEST(RoutesProperty, SwitchesFarFromAnyTableAreCountedWithoutAWalk) {
  TestFabric net = TestFabric::Ring(70);
  net.RouteShortestPaths();
  const Fabric whole = net.Build();
  FabricData data = whole.data();
  for (const NodeId id : whole.switches().subspan(2)) data.node(id).lft = nullptr;
  const Fabric fabric(std::move(data));
  ExpectNaiveRoutes(fabric);
  const Routing routing(fabric);
  std::set<const Failures*> kept;
  for (const Destination& destination : routing.graph().destinations())
    kept.insert(&routing.failures(destination.lid));
  EXPECT_LT(kept.size(), 10);
  EXPECT_TRUE(routing.graph().uncharted().contains(35));
}

TEST(RoutesProperty, ASoundTreeNeedsNoTurns) {
  const Routing routing(
      sim::BuildSimFabric("fat-tree:6,sharp,groups=2,black-holes=2,loops=2").value());
  EXPECT_FALSE(routing.may_have_valley());
  EXPECT_FALSE(HasValley(routing.graph(), FollowTrees(routing.graph()).turns));
}

TEST(RoutesProperty, TablesThatAreRandomThroughoutGiveExactTotals) {
  const Fabric fabric = sim::BuildSimFabric("fat-tree:6,lmc=4,random-entries").value();
  ASSERT_GT(fabric.top_lid().value, kTileLids);
  const AuditResult result = Audit(fabric);
  EXPECT_TRUE(result.unicast == CountNaively(fabric));
  uint64_t blamed = 0;
  for (const Finding& finding : result.findings) blamed += finding.pairs;
  EXPECT_EQ(blamed, result.unicast.host_pairs.broken());
}

TEST(RoutesProperty, PairsOfFindingsAddUpToTheTotals) {
  ForRandomFabrics([](const Fabric& fabric) {
    const AuditResult result = Audit(fabric);
    std::map<absl::string_view, uint64_t> pairs;
    for (const Finding& finding : result.findings) pairs[finding.kind] += finding.pairs;
    const PairCounts naive = CountNaively(fabric).host_pairs;
    EXPECT_EQ(pairs[audit::kinds::kBlackHole], naive[Outcome::kBlackHole]);
    EXPECT_EQ(pairs[audit::kinds::kForwardingLoop], naive[Outcome::kLoop]);
    EXPECT_EQ(pairs[audit::kinds::kMisdelivery], naive[Outcome::kMisdelivered]);
    if (naive.total() > naive[Outcome::kDelivered]) {
      EXPECT_NE(audit::Judge(result.findings), audit::Verdict::kPass);
    }
  });
}

// What a finding about routes blames: the ports of a loop, or one switch and its entry.
struct Blame {
  std::string kind;
  std::set<PortRef> ports;
  bool above_top = false;

  friend auto operator<=>(const Blame&, const Blame&) = default;
};

struct NaiveVictims {
  uint64_t pairs = 0;
  std::vector<std::string> sources;
  std::vector<std::string> destinations;
  std::set<Lid> lids;
};

// Whether the packet was lost before it came to any switch.
bool EndsAtItsSource(const Fabric& fabric, const NaivePair& pair) {
  return NaiveObstacle(fabric, pair.source) ||
         !fabric.node(fabric.port(pair.source).peer->node).is_switch();
}

Blame BlameNaively(const Fabric& fabric, const NaivePair& pair) {
  const std::vector<PortRef>& exits = pair.route.exits;
  const auto far_end = [&](PortRef exit) { return *fabric.port(exit).peer; };
  if (pair.route.outcome == Outcome::kMisdelivered) return {"misdelivery", {exits.back()}};
  if (pair.route.outcome == Outcome::kLoop) {
    const auto first = std::ranges::find(exits, far_end(exits.back()).node, &PortRef::node);
    return {"forwarding-loop", {first, exits.end()}};
  }
  if (exits.empty()) {
    const PortRef facing = far_end(pair.source);
    return {"black-hole", {fabric.node(facing.node).is_switch() ? facing : pair.source}};
  }
  const NodeId last = far_end(exits.back()).node;
  const Lft& lft = *fabric.node(last).lft;
  return {"black-hole", {{last, *lft.Lookup(pair.destination)}}, pair.destination > lft.top()};
}

void ExpectNaiveBlame(const Fabric& fabric) {
  std::map<Blame, NaiveVictims> naive;
  ForEachPairNaively(fabric, [&](const NaivePair& pair) {
    if (pair.host_ends != 2 || !IsBroken(pair.route.outcome)) return;
    NaiveVictims& victims = naive[BlameNaively(fabric, pair)];
    ++victims.pairs;
    victims.sources.push_back(fabric.node(pair.source.node).description);
    // A host that can send nothing does not make everyone else a victim.
    if (EndsAtItsSource(fabric, pair)) return;
    victims.destinations.push_back(
        fabric.node(fabric.Owners(pair.destination)[0].node).description);
    victims.lids.insert(pair.destination);
  });
  for (const Finding& finding : Audit(fabric).findings) {
    if (finding.pairs == 0 || finding.kind == audit::kinds::kUnconfiguredSubnet) continue;
    SCOPED_TRACE(finding.message);
    Blame blame{finding.kind, {}, absl::StrContains(finding.message, "forwards only up to")};
    for (const audit::Place& place : finding.places) {
      blame.ports.insert({*fabric.FindNode(place.guid), place.port.value_or(kNoRoute)});
    }
    const auto found = naive.extract(blame);
    ASSERT_FALSE(found.empty());
    const NaiveVictims& victims = found.mapped();
    EXPECT_EQ(finding.pairs, victims.pairs);
    EXPECT_EQ(finding.sources, Hostlist(victims.sources));
    EXPECT_EQ(finding.destinations, Hostlist(victims.destinations));
    EXPECT_TRUE(std::ranges::equal(finding.lids, victims.lids));
  }
  EXPECT_EQ(naive.size(), 0);
}

TEST(RoutesProperty, EveryFindingBlamesAndNamesWhatANaiveWalkDoes) {
  ForRandomFabrics(ExpectNaiveBlame);
}

TEST(RoutesProperty, EveryInstructionSetAgreesWithANaiveWalk) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ForRandomFabrics(ExpectNaiveRoutes, 30);
    ForRandomFabrics(ExpectNaiveBlame, 30);
    ExpectNaiveRoutes(TestFabric::Ring(16).RouteShortestPaths().Build());
    const Fabric before = sim::BuildSimFabric("fat-tree:4,lmc=3").value();
    const Fabric after = sim::BuildSimFabric("fat-tree:4,lmc=3,faulty=20%").value();
    for (const Fabric& other : {after, WithShuffledLids(after, 1)}) {
      EXPECT_EQ(audit::change::CompareRoutes(Routing(before), Routing(other)).pairs,
                ComparePairsNaively(before, other));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(RoutesProperty, AnySetOfHostsCanBeTheSources) {
  ForRandomFabrics(
      [](const Fabric& fabric) {
        std::vector<PortRef> hosts;
        std::ranges::copy_if(fabric.host_ports(), std::back_inserter(hosts),
                             [](PortRef host) { return host.node.value % 3 != 0; });
        const auto is_chosen = [&](PortRef port) {
          return std::ranges::binary_search(hosts, port);
        };
        PairCounts naive;
        ForEachPairNaively(fabric, [&](const NaivePair& pair) {
          if (is_chosen(pair.source) &&
              std::ranges::any_of(fabric.Owners(pair.destination), is_chosen))
            ++naive[pair.route.outcome];
        });
        EXPECT_EQ(Routing(SwitchGraph(fabric, hosts)).summary().host_pairs.by_outcome,
                  naive.by_outcome);
      },
      150);
}

TEST(RoutesProperty, MulticastVerdictsAreThoseOfANaiveFlood) {
  const auto fields = [](const audit::checks::MulticastSummary& s) {
    return std::array{s.groups,         s.with_loop, s.with_unreached_members, s.with_duplicates,
                      s.with_dead_ends, s.unknown,   s.with_named_members};
  };
  std::array<int, 7> seen{};
  ForRandomFabrics(
      [&](const Fabric& fabric) {
        const auto naive = fields(FloodAllNaively(fabric).summary);
        EXPECT_EQ(fields(FollowTrees(SwitchGraph(fabric)).summary), naive);
        for (size_t i = 0; i < seen.size(); ++i) seen[i] += naive[i];
      },
      1000 * kThinning);  // duplicates are rare
  for (const int groups : seen) EXPECT_GT(groups, 0) << "the generator no longer makes this fault";
}

TEST(RoutesProperty, CreditLoopsAreReportedInTheNarrowestScopeWithFlowsThatReplay) {
  std::set<Scope> seen;
  ForRandomFabrics([&](const Fabric& fabric) {
    std::optional<Scope> narrowest;
    for (const Finding& finding : Audit(fabric, {.sl = 0}).findings) {
      if (finding.kind != audit::kinds::kCreditLoop) continue;
      narrowest = std::min(narrowest.value_or(Scope::kSwitches), *finding.scope);
      seen.insert(*finding.scope);
      EXPECT_EQ(finding.severity == audit::Severity::kError, finding.scope == Scope::kHosts);
      const std::vector<CycleStep>& cycle = finding.cycle;
      for (size_t i = 0; i < cycle.size(); ++i) {
        EXPECT_TRUE(Replays(fabric, cycle[i], cycle[(i + 1) % cycle.size()], *finding.scope));
      }
    }
    const std::array<NaiveTurns, 3> turns = TurnsByScope(fabric);
    for (const Scope scope : {Scope::kHosts, Scope::kMulticast, Scope::kSwitches}) {
      EXPECT_EQ(TurnsHaveCycle(turns[static_cast<int>(scope)]), narrowest && *narrowest <= scope);
    }
  });
  EXPECT_EQ(seen.size(), 3) << "the generator no longer makes a cycle in every scope";
}

TEST(RoutesProperty, LanesGiveACycleExactlyWhereANaiveWalkHasOne) {
  std::set<bool> seen;
  ForRandomFabrics([&](const Fabric& plain) {
    const auto sl_of = [](Lid source, Lid destination) {
      return (source.value + destination.value) % 3;
    };
    const auto vl_of = [](PortNum in, PortNum out, int sl) {
      return (in.value * out.value + sl) % 2;
    };
    FabricData data = plain.data();
    std::map<NodeId, SlToVlTable> tables;
    std::map<Guid, PathSls> paths;
    std::map<std::pair<PortRef, int>, std::set<std::pair<PortRef, int>>> successors;
    ForEachPairNaively(plain, [&](const NaivePair& pair) {
      if (pair.host_ends != 2 || pair.route.outcome == Outcome::kLoop) return;
      const int sl = sl_of(plain.port(pair.source).lid, pair.destination);
      paths[plain.port(pair.source).guid].Set(pair.destination, sl);
      std::optional<std::pair<PortRef, int>> previous;
      for (size_t i = 1; i < pair.route.exits.size(); ++i) {
        const PortRef exit = pair.route.exits[i];
        const PortNum in = plain.port(pair.route.exits[i - 1]).peer->port;
        tables[exit.node][{in, exit.port}][sl] = vl_of(in, exit.port, sl);
        const std::pair lane(exit, vl_of(in, exit.port, sl));
        if (previous) successors[*previous].insert(lane);
        previous = lane;
      }
    });
    for (auto& [id, table] : tables) data.node(id).sl_to_vl = std::make_shared<SlToVlTable>(table);
    for (auto& [guid, sls] : paths) data.path_sls[guid] = std::make_shared<PathSls>(sls);

    const AuditResult result = Audit(Fabric(data));
    bool found = false;
    for (const Finding& finding : result.findings) {
      if (finding.scope != Scope::kHosts) continue;
      EXPECT_EQ(finding.severity, audit::Severity::kError);
      found = true;
    }
    EXPECT_EQ(found, HasCycleNaively(successors));
    if (found || result.lanes_break_cycle) seen.insert(found);
  });
  // The few seeds of a sanitized run need not show both.
  EXPECT_GE(seen.size(), kThinning == 1 ? 2 : 1)
      << "lanes should break some cycles and leave others";
}

TEST(RoutesProperty, OneThreadAndManyGiveTheSameFindings) {
  ForRandomFabrics(
      [](const Fabric& fabric) {
        const auto audit = [&] { return Audit(fabric, {.sl = 0}); };
        const AuditResult one = tbb::task_arena(1).execute(audit);
        const AuditResult many = audit();
        EXPECT_TRUE(one.unicast == many.unicast && one.multicast == many.multicast);
        ASSERT_EQ(one.findings.size(), many.findings.size());
        const auto fields = [](const Finding& f) {
          return std::tie(f.id, f.message, f.pairs, f.places, f.lids, f.suspects, f.cycle,
                          f.sources, f.destinations, f.example);
        };
        for (size_t i = 0; i < one.findings.size(); ++i) {
          EXPECT_TRUE(fields(one.findings[i]) == fields(many.findings[i]))
              << one.findings[i].message;
        }
      },
      150);
}

}  // namespace
}  // namespace ibaudit::routing
