#include "audit/trace/trace.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "tests/support/naive_walker.h"
#include "tests/support/random_fabric.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::audit::trace {
namespace {

using routing::Outcome;
using routing::SwitchGraph;

std::vector<PortRef> ExitsOfTrace(const Trace& trace) {
  std::vector<PortRef> exits;
  exits.reserve(trace.hops.size());
  for (const Trace::Hop& hop : trace.hops) exits.push_back(hop.exit);
  return exits;
}

TEST(TraceTables, AgreesWithTheNaiveWalker) {
  std::set<Outcome> seen;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    const Fabric fabric = RandomFabric(seed).Build();
    const SwitchGraph graph(fabric);
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      const Trace trace = TraceTables(graph, pair.source, pair.destination);
      seen.insert(trace.outcome);
      ASSERT_EQ(trace.outcome, pair.route.outcome) << "seed " << seed << ": " << trace.cause;
      ASSERT_EQ(trace.cause.empty(), trace.outcome == Outcome::kDelivered);
      if (fabric.Owners(pair.destination).size() > 1) return;
      ASSERT_TRUE(ExitsOfTrace(trace) == pair.route.exits) << "seed " << seed;
    });
  }
  EXPECT_EQ(seen.size(), routing::kOutcomes.size());
}

TEST(TraceTables, TheFlowsThatLeaveAPortAreThoseOfTheNaiveWalker) {
  using Crossing = std::tuple<PortRef, PortRef, Lid, Outcome>;
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    const Fabric fabric = RandomFabric(seed, {.duplicate_lids = false}).Build();
    const SwitchGraph graph(fabric);
    std::set<Crossing> naive;
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      if (pair.host_ends != 2) return;
      for (const PortRef exit : pair.route.exits) {
        naive.emplace(exit, pair.source, pair.destination, pair.route.outcome);
      }
    });
    std::set<Crossing> found;
    for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
      for (PortRef exit{id, PortNum(1)}; fabric.node(id).has_port(exit.port); ++exit.port.value) {
        if (routing::LinkFault(fabric, exit)) continue;
        ForEachFlowLeaving(graph, exit,
                           [&](const routing::Destination& to, auto sources, Outcome outcome) {
                             for (const PortRef source : sources)
                               found.emplace(exit, source, to.lid, outcome);
                           });
      }
    }
    EXPECT_TRUE(found == naive) << "seed " << seed;
  }
}

TEST(TraceCables, TheShortestPathIgnoresTablesAndAvoidsDeadLinks) {
  TestFabric net = TestFabric::Ring(5);
  const auto shortest = [&] {
    return TraceShortest(SwitchGraph(net.Build()), net.Ref("h0", 1), net.Ref("h1", 1));
  };
  EXPECT_EQ(shortest().hops.size(), 3);
  net.PortOf("s0", 2).state = PortState::kInit;
  EXPECT_EQ(shortest().hops.size(), 6);
  EXPECT_EQ(shortest().last(), net.Ref("h1", 1));
  net.data.Disconnect(net.Ref("s2", 2));
  EXPECT_EQ(shortest().outcome, Outcome::kBlackHole);
}

TEST(TraceCables, ADirectedRouteCrossesInitLinksButNoHost) {
  TestFabric net = TestFabric::Ring(3);
  net.PortOf("s0", 2).state = PortState::kInit;
  const auto directed = [&](const std::vector<PortNum>& exits) {
    return TraceDirected(net.Build(), net.Ref("h0", 1), exits);
  };
  EXPECT_EQ(directed({PortNum(1), PortNum(2), PortNum(1)}).last(), net.Ref("h1", 1));
  EXPECT_EQ(directed({PortNum(1), PortNum(1), PortNum(1)}).cause,
            "h0 is no switch, and cannot forward");
  EXPECT_EQ(directed({PortNum(1), PortNum(9)}).cause, "s0 has no port 9 to leave by");
}

TEST(TraceMulticast, EndsInALoopAndIsUnknownBehindAnUnreadMask) {
  TestFabric net = TestFabric::Ring(3);
  net.Multicast("s0", 0xC001, {1, 2, 3}).Multicast("s1", 0xC001, {2, 3});
  net.Multicast("s2", 0xC001, {1, 2, 3});
  const auto to = [&](const char* host) {
    return TraceMulticast(SwitchGraph(net.Build()), net.Ref("h0", 1), net.Ref(host, 1),
                          Lid(0xC001));
  };
  EXPECT_EQ(to("h2").hops.size(), 3);
  EXPECT_EQ(to("h1").cause, "MLID 0xc001 comes no nearer to h1 than s1");
  net.EditMft("s1").MarkUnread(Lid(0xC001), Lid(0xC001), Unread::kNoReply);
  EXPECT_EQ(to("h1").outcome, Outcome::kUnknown);
  EXPECT_EQ(to("h2").outcome, Outcome::kDelivered);
}

TEST(TraceCables, SaysWhichEndOrLinkIsAtFault) {
  TestFabric net = TestFabric::Ring(3);
  const auto shortest = [&](const char* from, int from_port, const char* to, int to_port) {
    return TraceShortest(SwitchGraph(net.Build()), net.Ref(from, from_port), net.Ref(to, to_port));
  };
  EXPECT_EQ(shortest("h0", 1, "h0", 1).hops.size(), 0);
  EXPECT_EQ(shortest("h0", 1, "s0", 0).hops.size(), 1);
  net.PortOf("s1", 1).state = PortState::kArmed;
  EXPECT_EQ(shortest("h0", 1, "h1", 1).cause,
            "h1 port 1 has a link to s1 port 1 that is not Active");
  EXPECT_EQ(shortest("h1", 1, "h0", 1).outcome, Outcome::kBlackHole);
  net.data.Disconnect(net.Ref("s0", 2));
  net.PortOf("s0", 3).info_unread = Unread::kNoReply;
  EXPECT_EQ(shortest("h0", 1, "h2", 1).outcome, Outcome::kUnknown);

  const auto directed = [&](const char* from, int from_port, int exit) {
    return TraceDirected(net.Build(), net.Ref(from, from_port), {PortNum(exit)}).cause;
  };
  EXPECT_EQ(directed("h0", 1, 2), "h0 sends from port 1, not 2");
  EXPECT_EQ(directed("s0", 0, 2), "s0 port 2 is down");
  net.PortOf("s0", 2).state = PortState::kInit;
  EXPECT_EQ(directed("s0", 0, 2), "s0 port 2 is not Active");
}

TEST(TraceMulticast, StopsAtADeadLinkAndIsUnknownAtAnUnreadOne) {
  TestFabric net = TestFabric::Ring(3).Multicast("s0", 0xC001, {2}).Multicast("s1", 0xC001, {1});
  const auto cause = [&] {
    return TraceMulticast(SwitchGraph(net.Build()), net.Ref("h0", 1), net.Ref("h1", 1), Lid(0xC001))
        .cause;
  };
  net.PortOf("s1", 3).info_unread = Unread::kNoReply;
  EXPECT_EQ(cause(), "s0 port 2 has a link that could not be read");
  net.PortOf("s0", 2).state = PortState::kInit;
  EXPECT_EQ(cause(), "MLID 0xc001 comes no nearer to h1 than s0");
  net.data.Disconnect(net.Ref("h1", 1));
  EXPECT_EQ(cause(), "MLID 0xc001 comes no nearer to h1 than s0");
  net.data.Disconnect(net.Ref("h0", 1));
  EXPECT_EQ(cause(), "h0 port 1 is down");
}

}  // namespace
}  // namespace ibaudit::audit::trace
