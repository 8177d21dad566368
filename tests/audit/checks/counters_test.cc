#include <gmock/gmock.h>

#include <map>

#include "audit/checks/audit.h"
#include "audit/routing/cable_use.h"
#include "tests/support/findings.h"
#include "tests/support/naive_walker.h"
#include "tests/support/test_fabric.h"
#include "tools/sim/paths.h"
#include "tools/sim/spec.h"

namespace ibaudit::audit::checks {
namespace {

void SetCounter(TestFabric& net, const std::string& node, int port, Counter counter, int was,
                int is, absl::Duration over = absl::Hours(24)) {
  PortCounters& counters = net.data.counters[{net.GuidOf(node), PortNum(port)}];
  if (!counters.earlier) counters.earlier.emplace();
  counters.last.time = counters.earlier->time + over;
  (*counters.earlier)[counter] = was;
  counters.last[counter] = is;
}

TEST(Counters, OnlyGrowthPastItsAllowanceIsAFault) {
  using enum Counter;
  struct Case {
    int port;  // of leaf0: 1 faces a host, and 3 a spine
    Counter counter;
    int was, is, hours;
    absl::string_view kind;
  };
  for (const Case& c : std::vector<Case>{{3, kSymbolErrors, 9000, 9000, 24, "old-link-errors"},
                                         {3, kSymbolErrors, 0, 200, 24, "old-link-errors"},
                                         {3, kSymbolErrors, 0, 200, 1, "link-errors"},
                                         {3, kSymbolErrors, 9000, 5, 1, "old-link-errors"},
                                         {3, kSymbolErrors, 9000, 500, 1, "link-errors"},
                                         {3, kSymbolErrors, 65535, 65535, 1, "stuck-counters"},
                                         {3, kLinkDowned, 0, 1, 24, "link-errors"},
                                         {1, kLinkDowned, 0, 3, 24, "old-link-errors"},
                                         {1, kLinkDowned, 0, 4, 24, "link-errors"},
                                         {3, kTransmitDiscards, 0, 5000, 24, "link-errors"},
                                         {3, kRelayErrors, 0, 5000, 24, ""}}) {
    TestFabric net = TestFabric::LeafSpine(2, 2, 2);
    net.RouteShortestPaths();
    SetCounter(net, "leaf0", c.port, c.counter, c.was, c.is, absl::Hours(c.hours));
    std::string found;
    for (const Finding& finding : Audit(net.Build()).findings) found += finding.kind;
    EXPECT_EQ(found, c.kind) << static_cast<int>(c.counter) << ": " << c.was << " to " << c.is;
  }
}

TEST(Counters, ACableWhoseErrorsAreStuckAtTheTopIsAWarning) {
  for (const auto& [counter, severity] : {std::pair(Counter::kSymbolErrors, Severity::kWarning),
                                          {Counter::kTransmitDiscards, Severity::kNote}}) {
    TestFabric net = TestFabric::LeafSpine(2, 1, 2);
    net.RouteShortestPaths();
    SetCounter(net, "leaf0", 3, counter, 65535, 65535);
    EXPECT_EQ(OnlyFinding(Audit(net.Build()).findings, kinds::kStuckCounters).severity, severity);
  }
}

TEST(Counters, BothEndsOfACableMakeOneFinding) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.RouteShortestPaths();
  SetCounter(net, "leaf0", 3, Counter::kSymbolErrors, 0, 900);
  SetCounter(net, "spine0", 1, Counter::kReceiveErrors, 0, 900);
  const Finding finding = OnlyFinding(Audit(net.Build()).findings, kinds::kLinkErrors);
  EXPECT_EQ(finding.places.size(), 2);
  EXPECT_EQ(finding.pairs_crossing, 8);
  EXPECT_THAT(finding.details, testing::Contains(Detail{"if pulled", "it cuts off 2 host ports"}));
}

TEST(Counters, DropsAtABlackHoleAreItsEvidence) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.RouteShortestPaths().Entry("spine0", "h1-0", 255);
  SetCounter(net, "spine0", 1, Counter::kRelayErrors, 100, 400);
  SetCounter(net, "spine0", 2, Counter::kTransmitDiscards, 0, 9000);
  const std::vector<Finding> findings = Audit(net.Build()).findings;
  EXPECT_THAT(OnlyFinding(findings, kinds::kBlackHole).details,
              testing::Contains(Detail{
                  "counters", "PortRcvSwitchRelayErrors 400 on the ports of spine0, +300 in 24h"}));
  EXPECT_THAT(FindingsOfKind(findings, kinds::kLinkErrors), testing::IsEmpty());
}

TEST(Counters, TheUseOfEveryCableIsThatOfTheNaiveWalker) {
  for (const char* spec :
       {"fat-tree:4,lmc=1,faulty=20%", "fat-tree:4,pulled-cables=9", "chain:5", "ring:5"}) {
    SCOPED_TRACE(spec);
    const Fabric fabric = sim::BuildSimFabric(spec).value();
    std::map<PortRef, uint64_t> crossing;
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      if (pair.host_ends != 2 || pair.route.outcome != routing::Outcome::kDelivered) return;
      for (const PortRef exit : pair.route.exits) ++crossing[exit];
    });
    const routing::Routing routing(fabric);
    routing::CableUse use(routing);
    for (const PortRef host : fabric.host_ports()) {
      EXPECT_EQ(use.PairsCrossing(host), crossing[host] + crossing[*fabric.port(host).peer]);
    }
    for (const PortRef end : sim::SwitchCables(fabric.data())) {
      const PortRef peer = *fabric.port(end).peer;
      EXPECT_EQ(use.PairsCrossing(end), crossing[end] + crossing[peer]);
      const sim::SwitchSearch rest(fabric.data(), end.node,
                                   [&](PortRef exit) { return exit != end && exit != peer; });
      size_t near = 0;
      for (const PortRef host : fabric.host_ports())
        near += std::ranges::count(rest.found, fabric.port(host).peer->node);
      EXPECT_EQ(use.HostsCutOffWithout(end), std::min(near, fabric.host_ports().size() - near));
    }
  }
}

}  // namespace
}  // namespace ibaudit::audit::checks
