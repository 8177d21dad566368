#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <utility>

#include "audit/checks/audit.h"
#include "audit/checks/balance.h"
#include "audit/core/kinds.h"
#include "audit/routing/pairs.h"
#include "audit/routing/reachability.h"
#include "tests/support/findings.h"
#include "tests/support/naive_diff.h"
#include "tests/support/naive_walker.h"
#include "tests/support/random_fabric.h"
#include "tools/sim/spec.h"

namespace ibaudit::routing {
namespace {

using audit::checks::Balance;

constexpr uint64_t kLoadSeeds = 150;

Balance BalanceOf(const Fabric& fabric) {
  return *audit::checks::Audit(Routing(fabric, {.traffic = true})).balance;
}

// What measuring the traffic adds to an audit's findings.
std::vector<audit::Finding> BalanceNotes(const Fabric& fabric) {
  std::vector<audit::Finding> findings =
      audit::checks::Audit(Routing(fabric, {.traffic = true})).findings;
  const std::set<absl::string_view> others = audit::checks::Audit(fabric).coverage.sought;
  std::erase_if(findings,
                [&](const audit::Finding& finding) { return others.contains(finding.kind); });
  return findings;
}

std::map<PortRef, LinkLoad> UsedLinks(const Balance& balance) {
  std::map<PortRef, LinkLoad> loads;
  for (const audit::checks::LoadedLink& link : balance.links) {
    if (link.load != LinkLoad()) loads[link.from] = link.load;
  }
  return loads;
}

TEST(Balance, LoadsAndLongRoutesEqualTheNaiveWalkers) {
  uint64_t all_long_pairs = 0;
  for (uint64_t seed = 0; seed < kLoadSeeds; ++seed) {
    const Fabric fabric = RandomFabric(seed).Build();
    const SwitchGraph graph(fabric);
    const Balance balance = BalanceOf(fabric);
    ASSERT_EQ(UsedLinks(balance), LoadLinksNaively(fabric)) << "seed " << seed;

    uint64_t long_pairs = 0;
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      const auto& exits = pair.route.exits;
      if (pair.host_ends != 2 || pair.route.outcome != Outcome::kDelivered || exits.size() < 2)
        return;
      int shortest = 0;
      for (std::set<NodeId> reached = {exits[1].node}; !reached.contains(exits.back().node);
           ++shortest) {
        for (const NodeId id : std::set(reached)) {
          for (const SwitchGraph::Link& link : graph.links(graph.index(id)))
            reached.insert(graph.id(link.to));
        }
      }
      long_pairs += std::ssize(exits) - 2 > shortest;
    });
    ASSERT_EQ(balance.long_route_pairs, long_pairs) << "seed " << seed;
    all_long_pairs += long_pairs;
  }
  EXPECT_GT(all_long_pairs, 0);
}

TEST(Balance, ABalancedTreeDrawsNoRemark) {
  // Over 8,192 LIDs and 64 leaves, so it takes several tiles and searches.
  const Fabric fabric = sim::BuildSimFabric("fat-tree:12,lmc=5").value();
  const Balance balance = BalanceOf(fabric);
  EXPECT_TRUE(BalanceNotes(fabric).empty());
  EXPECT_TRUE(balance.idle_cables.empty());
  ASSERT_EQ(balance.tiers.size(), 4);
  // A leaf's 6 hosts send to 426 others, of 32 LIDs each, over 6 uplinks.
  EXPECT_EQ(balance.tiers[0].name(), "tier 0 up to 1");
  EXPECT_EQ(balance.tiers[0].fewest_pairs, 426 * 32);
  EXPECT_EQ(balance.tiers[0].busiest.load.pairs, 426 * 32);
}

TEST(Balance, NamesTheSpineThatCarriesEverything) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 4);
  const Balance balance = BalanceOf(net.RouteShortestPaths().Build());
  EXPECT_EQ(balance.links[0].load.pairs, 4 * 8);
  EXPECT_EQ(balance.idle_cables.size(), 3);
  EXPECT_EQ(FindingsOfKind(BalanceNotes(net.Build()), audit::kinds::kUnbalancedLinks).size(), 2);
  EXPECT_EQ(OnlyFinding(BalanceNotes(net.Build()), audit::kinds::kIdleCables).severity,
            audit::Severity::kNote);
}

TEST(Balance, OneDestinationCannotBeSpread) {
  TestFabric net = TestFabric::LeafSpine(2, 4, 1);
  EXPECT_TRUE(BalanceNotes(net.RouteShortestPaths().Build()).empty());
}

TEST(Balance, NamesTheRouteThatGoesTheLongWayRound) {
  TestFabric net = TestFabric::Ring(5);
  net.RouteShortestPaths().Entry("s0", "h1", 3).Entry("s4", "h1", 3);
  const Balance balance = BalanceOf(net.Build());
  EXPECT_EQ(balance.long_route_pairs, 2);
  EXPECT_EQ(OnlyFinding(BalanceNotes(net.Build()), audit::kinds::kLongRoutes).details[0].text,
            "h0 to h1, by 3 hops");
}

TEST(HostPairs, AreThoseOfTheNaiveWalker) {
  using Outcomes = std::map<std::pair<PortRef, Lid>, std::pair<Outcome, int>>;
  for (uint64_t seed = 0; seed < kLoadSeeds; ++seed) {
    const Fabric fabric = RandomFabric(seed).Build();
    Outcomes expected;
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      if (pair.host_ends != 2) return;
      const bool delivered = pair.route.outcome == Outcome::kDelivered;
      expected[{pair.source, pair.destination}] = {pair.route.outcome,
                                                   delivered ? pair.route.exits.size() : 0};
    });
    for (const PairFilter filter : {PairFilter::kAll, PairFilter::kBroken}) {
      Outcomes listed;
      ForEachHostPair(Routing(fabric), filter, [&](const PairRun& run) {
        for (PortRef source : run.sources) {
          listed[{source, run.destination.lid}] = {
              run.end.outcome(), run.end.reason == Reason::kDelivered ? run.hops : 0};
        }
        return true;
      });
      ASSERT_EQ(listed, expected) << "seed " << seed;
      std::erase_if(expected, [](const auto& pair) { return !IsBroken(pair.second.first); });
    }
  }
}

TEST(Reachability, CellsHoldTheNaiveWalkersCounts) {
  for (uint64_t seed = 0; seed < kLoadSeeds; ++seed) {
    const Fabric fabric = RandomFabric(seed, {.duplicate_lids = false}).Build();
    const size_t max_groups = seed % 2 == 0 ? 100 : 3;
    const Reachability map = MapReachability(Routing(fabric), max_groups);
    ASSERT_LE(map.groups.size(), max_groups);
    std::map<PortRef, size_t> group_of;
    for (size_t i = 0; i < map.groups.size(); ++i) {
      for (PortRef host : map.groups[i].hosts) group_of[host] = i;
    }
    std::map<std::pair<size_t, size_t>, PairCounts> expected;
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      if (pair.host_ends != 2) return;
      ++expected[{group_of.at(pair.source), group_of.at(fabric.Owners(pair.destination)[0])}]
                [pair.route.outcome];
    });
    for (const auto& [cell, counts] : expected) {
      const ReachCell found = map.at(cell.first, cell.second);
      ASSERT_EQ(found.broken, counts.broken()) << "seed " << seed;
      ASSERT_EQ(found.unknown, counts[Outcome::kUnknown]) << "seed " << seed;
    }
  }
}

TEST(HostPairs, StopWhenAsked) {
  int runs = 0;
  ForEachHostPair(Routing(TestFabric::Ring(3).Build()), PairFilter::kAll,
                  [&](const PairRun&) { return ++runs < 2; });
  EXPECT_EQ(runs, 2);
}

TEST(HostPairs, EachEndHasItsWords) {
  const SwitchGraph graph(TestFabric::Ring(3).Build());
  const std::pair<Reason, const char*> words[] = {
      {Reason::kDelivered, ""},
      {Reason::kNoEntry, "s1 has no entry"},
      {Reason::kAboveTop, "s1 has a table that ends below the LID"},
      {Reason::kNoSuchPort, "s1 port 99 does not exist"},
      {Reason::kLinkNotActive, "s1 port 99 is not Active"},
      {Reason::kWrongSwitch, "s1 keeps the packet for itself"},
      {Reason::kWrongHost, "s1 port 99 leads to the wrong host"},
      {Reason::kLoop, "loop through s1 port 99"},
      {Reason::kEntryUnread, "s1 has an entry that could not be read"},
      {Reason::kLinkUnread, "s1 port 99 could not be read"},
      {Reason::kDuplicateLid, "several ports have the LID"}};
  for (const auto& [reason, text] : words)
    EXPECT_EQ(DescribeEnd(graph, {reason, 1, PortNum(99)}), text);
  EXPECT_EQ(DescribeEnd(graph, {Reason::kLinkNotActive}), "the source's link is not Active");
}

}  // namespace
}  // namespace ibaudit::routing
