// A job's counts, its flows and the drain, against the naive walker.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/routing/drain.h"
#include "audit/routing/flows.h"
#include "audit/routing/ring_order.h"
#include "audit/routing/routing.h"
#include "tests/support/full_count.h"
#include "tests/support/naive_walker.h"
#include "tests/support/random_fabric.h"
#include "tools/sim/spec.h"

namespace ibaudit::routing {
namespace {

// A random fabric whose adapters sit in up to `machines` machines.
Fabric RandomCluster(uint64_t seed, int machines, const RandomFabricOptions& options = {}) {
  TestFabric net = RandomFabric(seed, options);
  std::mt19937 random(seed);
  std::vector<int> adapters(machines);
  for (Node& node : net.data.nodes) {
    const size_t machine = random() % machines;
    if (!node.is_switch()) node.description = absl::StrCat("m", machine, " r", adapters[machine]++);
  }
  return net.Build();
}

Job RandomJob(const Fabric& fabric, uint64_t seed) {
  const Hosts hosts(fabric);
  Job job{{hosts.all().begin(), hosts.all().end()}};
  std::mt19937 random(seed);
  std::shuffle(job.hosts.begin(), job.hosts.end(), random);
  job.hosts.resize(job.hosts.size() - random() % (job.hosts.size() / 2 + 1));
  return job;
}

std::map<PortRef, uint64_t> UsedChannels(const SwitchGraph& graph, auto load_of) {
  std::map<PortRef, uint64_t> used;
  for (Channel channel = 0; channel < graph.channel_count(); ++channel) {
    if (load_of(channel) > 0) used[graph.port_of(channel)] = load_of(channel);
  }
  return used;
}

// The exits of a delivered route that lead from switch to switch.
std::vector<PortRef> TrunksOf(const NaiveRoute& route) {
  if (route.outcome != Outcome::kDelivered || route.exits.size() < 3) return {};
  return {route.exits.begin() + 1, route.exits.end() - 1};
}

void ExpectJobCountsOfTheNaiveWalker(const Fabric& fabric, const std::vector<PortRef>& ports) {
  const Routing job = Routing(fabric).Within(ports, {.traffic = true});
  const auto in_job = [&](PortRef port) { return std::ranges::binary_search(ports, port); };
  UnicastSummary naive;
  std::map<PortRef, uint64_t> loads;
  ForEachPairNaively(fabric, [&](const NaivePair& pair) {
    if (!in_job(pair.source) || std::ranges::none_of(fabric.Owners(pair.destination), in_job))
      return;
    ++naive.host_pairs[pair.route.outcome];
    if (pair.route.outcome == Outcome::kDelivered) ++naive.hop_histogram[pair.route.exits.size()];
    for (const PortRef exit : TrunksOf(pair.route)) ++loads[exit];
  });
  EXPECT_EQ(job.summary().host_pairs, naive.host_pairs);
  EXPECT_EQ(job.summary().hop_histogram, naive.hop_histogram);
  EXPECT_EQ(
      UsedChannels(job.graph(), [&](Channel c) { return job.traffic()->by_channel[c].pairs; }),
      loads);

  // The short cut for a few hosts blames what the kernel does.
  const Routing by_tiles(SwitchGraph(fabric, ports));
  EXPECT_EQ(job.summary().host_switch_pairs, by_tiles.summary().host_switch_pairs);
  EXPECT_THAT(job.faults(), testing::UnorderedElementsAreArray(by_tiles.faults()));
  FabricData changed = fabric.data();
  changed.node(fabric.switches()[0]).lft = nullptr;
  for (const Routing& routing : {job, by_tiles}) {
    EXPECT_EQ(routing.For(Fabric(changed)).summary().host_pairs,
              Routing(Fabric(changed)).Within(ports).summary().host_pairs);
  }
}

TEST(Jobs, CountsAndLoadsEqualTheNaiveWalkers) {
  for (int seed = 0; seed < RunCount(100, 3000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Fabric fabric = RandomCluster(seed, 12);
    ExpectJobCountsOfTheNaiveWalker(fabric, RandomJob(fabric, seed).HostPorts(fabric));
  }
  const Fabric tree = *sim::BuildSimFabric("fat-tree:6,faulty=20%,pulled-cables=2");
  ExpectJobCountsOfTheNaiveWalker(tree, RandomJob(tree, 1).HostPorts(tree));
}

// Returns how many flows are on the busiest link.
uint64_t ExpectFlowsOfTheNaiveWalker(const Fabric& fabric, const FlowSet& flows) {
  std::vector<PortFlow> all = flows.listed;
  for (const Host& a : flows.all_to_all) {
    for (const Host& b : flows.all_to_all) {
      for (size_t i = 0; &a != &b && i < a.ports.size() * b.ports.size(); ++i)
        all.emplace_back(a.ports[i / b.ports.size()].port, b.ports[i % b.ports.size()].port);
    }
  }
  PairCounts counts;
  std::map<PortRef, uint64_t> loads;
  std::map<PortRef, std::pair<std::set<PortRef>, std::set<PortRef>>> sharers;
  bool all_have_lids = true;
  for (const auto& [source, destination] : all) {
    const bool have_lids = fabric.port(source).has_lid() && fabric.port(destination).has_lid();
    all_have_lids &= have_lids;
    const NaiveRoute route =
        have_lids ? WalkNaively(fabric, source, fabric.port(destination).lid) : NaiveRoute();
    ++counts[route.outcome];
    for (const PortRef exit : TrunksOf(route)) {
      ++loads[exit];
      sharers[exit].first.insert(source);
      sharers[exit].second.insert(destination);
    }
  }

  const SwitchGraph graph(fabric);
  const FlowLoads found = LoadLinks(graph, flows);
  EXPECT_EQ(found.flows.total(), all.size());
  EXPECT_EQ(found.flows[Outcome::kDelivered], counts[Outcome::kDelivered]);
  EXPECT_TRUE(!all_have_lids || found.flows == counts);
  EXPECT_EQ(UsedChannels(graph, [&](Channel c) { return found.by_channel[c]; }), loads);
  for (const auto& [exit, ends] : sharers) {
    const LinkSharers on_link =
        FindSharers(graph, flows, {graph.channel(graph.index(exit.node), exit.port)})[0];
    EXPECT_THAT(on_link.sources, testing::ElementsAreArray(ends.first));
    EXPECT_THAT(on_link.destinations, testing::ElementsAreArray(ends.second));
  }
  return std::ranges::max(found.by_channel);
}

TEST(Jobs, FlowsOnEachLinkEqualTheNaiveWalkers) {
  uint64_t most = 0;
  for (int seed = 0; seed < RunCount(60, 3000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Fabric fabric = RandomCluster(seed, 12);
    const Job job = RandomJob(fabric, seed);
    most += ExpectFlowsOfTheNaiveWalker(fabric, {.listed = RingFlows(job.hosts)});
    most += ExpectFlowsOfTheNaiveWalker(fabric, {.all_to_all = job.hosts});
  }
  EXPECT_GT(most, 50);
}

uint64_t BusiestInRing(const SwitchGraph& graph, absl::Span<const Host> hosts) {
  std::map<PortRef, uint64_t> loads;
  uint64_t most = 0;
  for (const auto& [source, destination] : RingFlows(hosts)) {
    const Lid lid = graph.fabric().port(destination).lid;
    for (const PortRef exit : TrunksOf(WalkNaively(graph.fabric(), source, lid)))
      most = std::max(most, ++loads[exit]);
  }
  return most;
}

TEST(Jobs, TheRingOfferedIsTheBestOfAllOrders) {
  int offers = 0;
  for (int seed = 0; seed < RunCount(40, 1000); ++seed) {
    const Fabric fabric =
        RandomCluster(seed, 1000, {.damage = false, .unread = false, .duplicate_lids = false});
    const SwitchGraph graph(fabric);
    std::vector<Host> hosts = RandomJob(fabric, seed).hosts;
    std::erase_if(hosts, [](const Host& host) { return host.ports.size() > 1; });
    hosts.resize(std::min<size_t>(hosts.size(), 6));
    const PairCounts flows = LoadLinks(graph, {.all_to_all = hosts}).flows;
    if (hosts.size() < 3 || flows[Outcome::kDelivered] < flows.total()) continue;

    const std::optional<std::vector<Host>> offer = FindBetterRing(graph, hosts);
    const uint64_t given = BusiestInRing(graph, hosts);
    uint64_t best = given;
    std::ranges::sort(hosts, {}, &Host::name);
    do {
      best = std::min(best, BusiestInRing(graph, hosts));
    } while (std::ranges::next_permutation(hosts.begin() + 1, hosts.end(), {}, &Host::name).found);
    ASSERT_EQ(offer.has_value(), best < given) << "seed " << seed;
    if (!offer) continue;
    ++offers;
    EXPECT_EQ(BusiestInRing(graph, *offer), best) << "seed " << seed;
    EXPECT_TRUE(std::ranges::is_permutation(*offer, hosts, {}, &Host::name, &Host::name));
  }
  EXPECT_GT(offers, 0);
}

TEST(Jobs, AShuffledRingOnAFatTreeComesDownToOneFlowALink) {
  const Fabric fabric = *sim::BuildSimFabric("fat-tree:8");
  const SwitchGraph graph(fabric);
  for (int seed = 0; seed < RunCount(5, 100); ++seed) {
    const Job job = RandomJob(fabric, seed);
    ASSERT_GT(BusiestInRing(graph, job.hosts), 1);
    EXPECT_EQ(BusiestInRing(graph, FindBetterRing(graph, job.hosts).value()), 1) << seed;
  }
}

TEST(Drain, LeavesNoBrokenPairAndTakesAtMostTwiceTheFewest) {
  size_t drained = 0;
  for (int seed = 0; seed < RunCount(150, 5000); ++seed) {
    const Fabric fabric = RandomCluster(seed, 4 + seed % 9);
    const Hosts hosts(fabric);
    // Each broken pair as a bit for the host at each end.
    std::set<uint32_t> broken;
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      if (pair.host_ends != 2 || !IsBroken(pair.route.outcome)) return;
      broken.insert(1U << hosts.IndexOf(pair.source.node) |
                    1U << hosts.IndexOf(fabric.Owners(pair.destination)[0].node));
    });
    const auto covers = [&](uint32_t set) {
      return std::ranges::all_of(broken, [&](uint32_t pair) { return (pair & set) != 0; });
    };
    int fewest = static_cast<int>(hosts.all().size());
    for (uint32_t set = 0; set < 1U << hosts.all().size(); ++set) {
      if (std::popcount(set) < fewest && covers(set)) fewest = std::popcount(set);
    }

    const std::vector<int> drain = ChooseDrain(Routing(fabric), {}, hosts);
    uint32_t set = 0;
    for (const int host : drain) set |= 1U << host;
    ASSERT_TRUE(covers(set)) << "seed " << seed;
    ASSERT_LE(drain.size(), 2 * fewest) << "seed " << seed;
    for (const int host : drain) ASSERT_FALSE(covers(set ^ 1U << host)) << "seed " << seed;
    drained += drain.size();
  }
  EXPECT_GT(drained, RunCount(30, 1000));
}

TEST(Drain, TakesALostDestinationAndNotItsSenders) {
  for (const int hosts_per_leaf : {1, 4}) {
    for (const char* at : {"leaf0", "leaf2", "spine0"}) {
      TestFabric net = TestFabric::LeafSpine(3, 1, hosts_per_leaf);
      const Fabric fabric = net.RouteShortestPaths().Entry(at, "h2-0", 255).Build();
      const Hosts hosts(fabric);
      EXPECT_EQ(ChooseDrain(Routing(fabric), {}, hosts), hosts.Find("h2-0")) << at;
    }
  }
}

}  // namespace
}  // namespace ibaudit::routing
