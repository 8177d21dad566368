// Plants events in routed trees, as they are before the SM has swept, and counts the causes.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "audit/causes/causes.h"
#include "audit/change/what_if.h"
#include "audit/checks/audit.h"
#include "fabric/names.h"
#include "formats/load.h"
#include "tests/support/full_count.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::audit::causes {
namespace {

using ::testing::HasSubstr;
using Spot = std::pair<Guid, int>;  // a whole node as its port 0

Fabric SimulatedFabric(const std::string& spec) {
  const TempDir dir;
  RunIbaudit({"check", "--sim", spec, "--save", dir.Path("saved")});
  return formats::LoadFabricFiles({dir.Path("saved")}).value();
}

// The causes of errors and warnings.
std::vector<Cause> CausesOf(const Fabric& fabric, const std::optional<Fabric>& baseline = {}) {
  const routing::Routing routing(fabric);
  checks::AuditResult audit = checks::Audit(routing);
  change::Losses losses;
  if (baseline) losses = change::FindLosses(*baseline, {}, fabric);
  AddFindings(change::LossFindings(losses), audit.findings, audit.coverage);
  const Events events = JoinFindings(routing, {&losses}, audit.findings);
  std::vector<Cause> causes = GatherCauses(audit.findings, events);
  std::erase_if(causes,
                [](const Cause& cause) { return cause.summary.severity == Severity::kNote; });
  return causes;
}

std::string Listed(const std::vector<Cause>& causes) {
  std::string text;
  for (const Cause& cause : causes) text += "\n  " + cause.summary.message;
  return text;
}

void Reboot(NodeId id, FabricData& data) {
  Node& node = data.node(id);
  node.lft = std::make_shared<Lft>(Lid(0));
  if (node.mft) node.mft = std::make_shared<Mft>(node.port_count());
  node.ports[0].lid = Lid(0);
  for (Port& port : node.ports) {
    if (port.peer) port.state = data.port(*port.peer).state = PortState::kInit;
  }
}

class Planter {
 public:
  struct Planted {
    std::string what;
    // Where its cause may point, and where it must.
    std::set<Spot> allowed;
    std::set<Spot> required;
  };

  Planter(const Fabric& healthy, int seed)
      : healthy_(healthy), data_(healthy.data()), random_(seed) {
    for (const int count = 1 + seed % 5; std::ssize(planted) < count;) PlantOne();
  }

  Fabric Build() const { return change::RemoveParts(Fabric(data_), removed_).fabric; }

  std::vector<Planted> planted;

 private:
  Spot SpotOf(PortRef port) const { return {healthy_.node(port.node).guid, port.port.value}; }

  // Unrelated events share no switch, and no cable joins a switch that fails to another event's.
  void PlantOne() {
    const NodeId id = healthy_.switches()[random_() % healthy_.switches().size()];
    const Node& node = healthy_.node(id);
    const PortRef port{id, PortNum(1 + random_() % node.port_count())};
    const std::optional<PortRef> peer = healthy_.port(port).peer;
    if (!peer || touched_.contains(id) || beside_failed_.contains(id)) return;
    const unsigned choice = random_() % 5;
    if (choice >= 3) return FailSwitch(id, /*dies=*/choice == 3);
    if (touched_.contains(peer->node) || beside_failed_.contains(peer->node)) return;
    if (IsSharpNode(healthy_.node(peer->node))) return;
    const bool to_host = healthy_.IsHost(peer->node);
    if (to_host || choice == 0) {
      data_.port(port).state = data_.port(*peer).state = PortState::kInit;
    } else {
      data_.Disconnect(port);
    }
    touched_.insert({id, peer->node});
    const std::set<Spot> ends = {SpotOf(port), SpotOf(*peer)};
    planted.push_back(
        {PortName(healthy_, port) + (to_host || choice == 0 ? " stuck" : " pulled"), ends, ends});
  }

  void FailSwitch(NodeId id, bool dies) {
    Planted event{NodeName(healthy_, id) + (dies ? " dead" : " rebooted"),
                  {SpotOf({id, PortNum(0)})}};
    if (!dies) event.required = event.allowed;
    std::vector<NodeId> neighbours;
    for (const Port& port : healthy_.node(id).ports) {
      if (!port.peer) continue;
      if (touched_.contains(port.peer->node)) return;
      neighbours.push_back(port.peer->node);
      event.allowed.insert(SpotOf(*port.peer));
    }
    touched_.insert(id);
    beside_failed_.insert(neighbours.begin(), neighbours.end());
    dies ? removed_.push_back({id}) : Reboot(id, data_);
    planted.push_back(event);
  }

  const Fabric& healthy_;
  FabricData data_;
  std::mt19937 random_;
  std::vector<change::Part> removed_;
  std::set<NodeId> touched_;
  std::set<NodeId> beside_failed_;
};

TEST(PlantedEvents, EachIsOneCauseAtItsPlace) {
  for (const char* spec : {"fat-tree:8", "fat-tree:8,groups=2,sharp,lmc=1,seed=5"}) {
    const Fabric healthy = SimulatedFabric(spec);
    ASSERT_EQ(Listed(CausesOf(healthy)), "");
    for (int seed = 0; seed < RunCount(25, 500); ++seed) {
      const Planter planter(healthy, seed);
      const Fabric broken = planter.Build();
      std::string story = absl::StrCat(spec, ", seed ", seed, ":");
      for (const Planter::Planted& event : planter.planted) story += " " + event.what + ";";
      for (const bool with_baseline : {false, true}) {
        const std::vector<Cause> causes =
            CausesOf(broken, with_baseline ? std::optional(healthy) : std::nullopt);
        SCOPED_TRACE(story + (with_baseline ? " with a baseline" : "") + Listed(causes));
        EXPECT_EQ(causes.size(), planter.planted.size());
        for (const Planter::Planted& event : planter.planted) {
          const auto is_its = [&](const Cause& cause) {
            std::set<Spot> spots;
            for (const Place& place : cause.summary.places) {
              spots.emplace(place.guid, place.port.value_or(PortNum(0)).value);
            }
            return !spots.empty() && !cause.fix.empty() &&
                   std::ranges::includes(event.allowed, spots) &&
                   std::ranges::includes(spots, event.required);
          };
          EXPECT_EQ(std::ranges::count_if(causes, is_its), 1) << event.what;
        }
      }
    }
  }
}

TEST(PlantedEvents, ADeadLeafIsFoundThoughItsLidsCrossARebootedCore) {
  const Fabric healthy = SimulatedFabric("fat-tree:8");
  for (const int seed : {318, 382}) {
    const Planter planter(healthy, seed);
    const std::vector<Cause> causes = CausesOf(planter.Build());
    EXPECT_EQ(causes.size(), planter.planted.size()) << Listed(causes);
  }
}

TEST(PlantedEvents, SwitchesThatDieSideBySideStayApart) {
  const Fabric healthy = SimulatedFabric("fat-tree:8");
  const auto id = [&](const char* name) {
    const absl::Span<const NodeId> switches = healthy.switches();
    return *std::ranges::find(switches, name, [&](NodeId n) { return NodeName(healthy, n); });
  };
  for (const auto& [a, b] : {std::pair("agg0-0", "agg0-1"),
                             {"agg0-0", "agg1-0"},
                             {"agg0-0", "leaf0-1"},
                             {"leaf0-0", "leaf0-1"},
                             {"core0-0", "agg2-0"},
                             {"core0-0", "core0-1"}}) {
    const Fabric broken = change::RemoveParts(healthy, {{id(a)}, {id(b)}}).fabric;
    EXPECT_EQ(CausesOf(broken).size(), 2) << a << " " << b << Listed(CausesOf(broken));
    const std::vector<Cause> named = CausesOf(broken, healthy);
    EXPECT_EQ(named.size(), 2) << Listed(named);
    EXPECT_THAT(Listed(named), testing::AllOf(HasSubstr(a), HasSubstr(b)));
  }
}

// The switches that the ports of a cause led to.
std::set<NodeId> SwitchesBehind(const Cause& cause, const Fabric& healthy) {
  std::set<NodeId> behind;
  for (const Place& place : cause.summary.places)
    behind.insert(healthy.port({*healthy.FindNode(place.guid), *place.port}).peer->node);
  return behind;
}

// Kills both switches of each cable in turn. Returns how many causes named no single switch.
int CountHedgesOverDeadNeighbours(const Fabric& healthy) {
  int hedges = 0;
  for (const NodeId a : healthy.switches()) {
    for (const Port& port : healthy.node(a).ports) {
      if (!port.peer || port.peer->node < a || healthy.IsHost(port.peer->node)) continue;
      const std::vector<Cause> causes =
          CausesOf(change::RemoveParts(healthy, {{a}, {port.peer->node}}).fabric);
      for (const Cause& cause : causes) {
        if (cause.summary.kind != kSwitchGone) continue;
        const bool hedged = cause.summary.message.starts_with("one or more");
        hedges += hedged;
        EXPECT_TRUE(hedged || SwitchesBehind(cause, healthy).size() == 1)
            << NodeName(healthy, a) << " " << NodeName(healthy, port.peer->node) << Listed(causes);
      }
    }
  }
  return hedges;
}

TEST(PlantedEvents, ADeadSwitchIsNotGivenItsDeadNeighboursPorts) {
  const Fabric tree = SimulatedFabric("fat-tree:4");
  EXPECT_EQ(CountHedgesOverDeadNeighbours(tree), 0);
  CountHedgesOverDeadNeighbours(TestFabric::LeafSpine(4, 3, 2).RouteShortestPaths().Build());

  // With a cable between two spines, the fabric has no two sides to go by.
  TestFabric net = TestFabric::LeafSpine(4, 4, 2);
  for (const char* spine : {"spine2", "spine3"}) net.NodeOf(spine).ports.resize(8);
  CountHedgesOverDeadNeighbours(net.Cable("spine2", 7, "spine3", 7).RouteShortestPaths().Build());
}

// The kinds of the findings of each cause that is no note, by the cause's kind.
std::multimap<std::string, std::set<std::string>> KindsByCause(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--json", "-"});
  const nlohmann::json report = RunIbaudit(arguments).Json();
  std::multimap<std::string, std::set<std::string>> causes;
  for (const nlohmann::json& cause : report["causes"]) {
    if (cause["severity"] == "note") continue;
    std::set<std::string> kinds;
    for (const nlohmann::json& finding : report["findings"]) {
      if (finding["cause"] == cause["id"]) kinds.insert(finding["kind"].get<std::string>());
    }
    causes.emplace(cause["kind"].get<std::string>(), kinds);
  }
  return causes;
}

TEST(PlantedEvents, GroupsJoinTheCableThatTheyHoldAndErrorsTheCableThatIsSlow) {
  using testing::ElementsAre;
  using testing::Pair;
  EXPECT_THAT(KindsByCause({"check", "--sim", "fat-tree:4,adaptive,pulled-cables=1"}),
              ElementsAre(Pair("cable-down", testing::IsSupersetOf(
                                                 {"adaptive-black-hole", "adaptive-dead-port"}))));
  EXPECT_THAT(KindsByCause({"check", "--sim", "fat-tree:4,adaptive-holes=1,slow-links=1"}),
              ElementsAre(Pair("adaptive-black-hole", ElementsAre("adaptive-black-hole")),
                          Pair("cable-poor", ElementsAre("slow-link"))));
  // All three cables count errors, and one of them is slow too.
  const auto errors = Pair("cable-poor", ElementsAre("link-errors"));
  EXPECT_THAT(KindsByCause(
                  {"check", "--sim", "chain:2,bad-cables=3,slow-links=1", "--counters-over", "1m"}),
              testing::UnorderedElementsAre(
                  errors, errors, Pair("cable-poor", ElementsAre("link-errors", "slow-link"))));
}

// Three leaves with two cables to each of two spines, and the hosts spread over all four.
TestFabric DoublyCabled() {
  TestFabric net;
  net.Switch("spine0").Switch("spine1");
  for (int leaf = 0; leaf < 3; ++leaf) {
    const std::string name = absl::StrCat("leaf", leaf);
    net.Switch(name);
    for (int i = 0; i < 4; ++i) {
      net.Host(absl::StrCat("gpu", i, " mlx5_", leaf), name, 1 + i);
      net.Cable(name, 5 + i, absl::StrCat("spine", i / 2), 1 + 2 * leaf + i % 2);
    }
  }
  net.RouteShortestPaths();
  for (int leaf = 0; leaf < 3; ++leaf) {
    for (int i = 0; i < 4; ++i) {
      const std::string host = absl::StrCat("gpu", i, " mlx5_", leaf);
      for (const char* spine : {"spine0", "spine1"}) net.Entry(spine, host, 1 + 2 * leaf + i % 2);
      for (const int other : {1, 2})
        net.Entry(absl::StrCat("leaf", (leaf + other) % 3), host, 5 + i);
    }
  }
  return net;
}

TEST(PlantedEvents, ParallelCablesAreToldApartAndGoWithTheirSwitch) {
  const TestFabric net = DoublyCabled();
  for (const change::Part part : {change::Part{net.Id("spine1")},
                                  {net.Id("leaf1")},
                                  {net.Id("leaf1"), PortNum(5)},
                                  {net.Id("leaf1"), PortNum(8)}}) {
    const std::vector<Cause> causes = CausesOf(change::RemoveParts(net.Build(), {part}).fabric);
    ASSERT_EQ(causes.size(), 1) << Listed(causes);
    EXPECT_EQ(causes[0].summary.kind, part.port ? "cable-down" : "switch-gone");
  }
}

TEST(PlantedEvents, AMachineIsOneCauseAndDoesNotFailToReachItself) {
  TestFabric net = DoublyCabled();
  const Fabric healthy = net.Build();
  std::vector<change::Part> adapters;
  for (const char* name : {"gpu2 mlx5_0", "gpu2 mlx5_1", "gpu2 mlx5_2"}) {
    net.PortOf(name, 1).state = PortState::kInit;
    adapters.push_back({net.Id(name)});
  }
  const std::vector<Cause> stuck = CausesOf(net.Build());
  ASSERT_EQ(stuck.size(), 1) << Listed(stuck);
  EXPECT_THAT(stuck[0].summary.message, HasSubstr("gpu2 is cut off on 3 adapter ports"));
  EXPECT_EQ(stuck[0].summary.sources + stuck[0].summary.destinations, "");
  EXPECT_EQ(Listed(CausesOf(change::RemoveParts(healthy, adapters).fabric, healthy)),
            "\n  gpu2 has lost 3 adapter ports");
}

TEST(PlantedEvents, AnEmptyTableAndExchangedPlugsAreOneCauseEach) {
  TestFabric net = DoublyCabled();
  const Fabric healthy = net.Build();
  net.NodeOf("spine0").lft = std::make_shared<Lft>(Lid(3));
  for (const int port : {3, 4}) net.data.Disconnect(net.Ref("leaf1", port));
  net.Cable("gpu2 mlx5_1", 1, "leaf1", 4).Cable("gpu3 mlx5_1", 1, "leaf1", 3);
  for (const std::optional<Fabric>& baseline : {std::optional<Fabric>(), std::optional(healthy)}) {
    EXPECT_EQ(Listed(CausesOf(net.Build(), baseline)),
              "\n  switch spine0 has an empty forwarding table"
              "\n  the plugs in leaf1 port 3 and leaf1 port 4 were exchanged");
  }
}

TEST(PlantedEvents, AnUnknownKindJoinsWhereItLiesOrKeepsItsOwnFix) {
  TestFabric net = DoublyCabled();
  net.data.Disconnect(net.Ref("leaf1", 5));
  const routing::Routing routing(net.Build());
  std::vector<Finding> findings = checks::Audit(routing).findings;
  const size_t first = findings.size();
  for (const int port : {5, 6, 7}) {
    findings.push_back(
        NewFinding("novel", Severity::kWarning, {At(routing.fabric(), net.Ref("leaf1", port))}));
  }
  findings.back().details = {{"fix", "its own"}};
  const Events events = JoinFindings(routing, {}, findings);
  EXPECT_EQ(findings[first].cause, findings[0].cause);
  EXPECT_EQ(findings[first + 1].cause, findings[first + 1].id);
  EXPECT_THAT(events.at(findings[first + 1].cause).fix, HasSubstr("leaf1"));
  EXPECT_EQ(events.at(findings[first + 2].cause).fix, "its own");
}

}  // namespace
}  // namespace ibaudit::audit::causes
