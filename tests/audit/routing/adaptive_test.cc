// The adaptive audit against a naive walker that tries every walk.
#include "audit/routing/adaptive.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "audit/change/fabric_changes.h"
#include "audit/checks/audit.h"
#include "audit/trace/trace.h"
#include "fabric/hostlist.h"
#include "formats/snapshot/snapshot.h"
#include "hwy/targets.h"
#include "tests/support/findings.h"
#include "tests/support/full_count.h"
#include "tests/support/naive_walker.h"
#include "tests/support/naive_walks.h"
#include "tests/support/random_fabric.h"
#include "tools/sim/spec.h"

namespace ibaudit::routing {
namespace {

using audit::Finding;
using audit::checks::Audit;
namespace kinds = audit::kinds;

Fabric SmallTorus(int width, int height) {
  const auto name = [&](int x, int y) { return absl::StrCat("s", x % width, "-", y % height); };
  TestFabric net;
  for (int i = 0; i < width * height; ++i)
    net.Switch(name(i, i / width), 5).Host(absl::StrCat("h", i), name(i, i / width), 5);
  for (int i = 0; i < width * height; ++i) {
    net.Cable(name(i, i / width), 1, name(i + 1, i / width), 2)
        .Cable(name(i, i / width), 3, name(i, i / width + 1), 4);
  }
  return net.RouteShortestPaths().Build();
}

Fabric FabricWithGroups(uint64_t seed) {
  if (seed % 4 == 0) return WithDamagedGroups(SmallTorus(2 + seed / 4 % 2, 3), seed);
  if (seed % 4 != 1)
    return WithDamagedGroups(RandomFabric(seed, {.max_switches = 7}).Build(), seed);
  return WithDamagedGroups(
      sim::BuildSimFabric(absl::StrCat("fat-tree:4,seed=", seed, ",black-holes=", seed / 4 % 2))
          .value(),
      seed);
}

// What every walk of every pair comes to.
struct NaiveAdaptiveAudit {
  struct Hurt {
    uint64_t pairs = 0;
    std::vector<std::string> sources;
    std::set<Lid> lids;
  };

  explicit NaiveAdaptiveAudit(const Fabric& fabric) {
    ForEachPairNaively(fabric, [&](const NaivePair& pair) {
      if (pair.host_ends != 2) return;
      const NaiveWalks walks = TryEveryWalk(fabric, pair.source, pair.destination);
      ++(walks.at_risk() ? pairs.at_risk : walks.unknown ? pairs.unknown : pairs.sound);
      if (!walks.at_risk() && !walks.unknown) turns.insert(walks.turns.begin(), walks.turns.end());
      const std::vector<PortRef>& exits = pair.route.exits;
      for (size_t i = 2; i < exits.size() && pair.route.outcome != Outcome::kLoop; ++i)
        static_turns.emplace(exits[i - 1], exits[i]);
      if (IsBroken(pair.route.outcome)) return;
      for (const PortRef loss : walks.losses) {
        const Node& node = fabric.node(loss.node);
        Hurt& hurt = losses[{loss, loss.port == kNoRoute && pair.destination > node.lft->top()}];
        ++hurt.pairs;
        hurt.sources.push_back(fabric.node(pair.source.node).description);
        hurt.lids.insert(pair.destination);
      }
      if (!walks.circled.empty())
        circled[pair.destination].insert(walks.circled.begin(), walks.circled.end());
    });
  }

  // Whether a cycle takes a turn that no static route does.
  bool GroupsCloseACycle() const {
    return std::ranges::any_of(turns, [&](const auto& turn) {
      std::set<PortRef> reached = {turn.second};
      for (size_t before = 0; before != reached.size() && !static_turns.contains(turn);) {
        before = reached.size();
        for (const auto& [from, to] : turns) {
          if (reached.contains(from)) reached.insert(to);
        }
      }
      return !static_turns.contains(turn) && reached.contains(turn.first);
    });
  }

  AdaptivePairs pairs;
  std::set<std::pair<PortRef, PortRef>> turns;
  std::set<std::pair<PortRef, PortRef>> static_turns;
  // For the pairs whose static route is not broken. The flag is for a LID above the table's top.
  std::map<std::pair<PortRef, bool>, Hurt> losses;
  std::map<Lid, std::set<PortRef>> circled;
};

void ExpectNaiveWalks(const Fabric& fabric, std::set<std::string>& kinds_seen) {
  NaiveAdaptiveAudit naive(fabric);
  const audit::checks::AuditResult result = Audit(fabric, {.sl = 0});
  ASSERT_TRUE(result.adaptive);
  EXPECT_EQ(std::tie(result.adaptive->sound, result.adaptive->at_risk, result.adaptive->unknown),
            std::tie(naive.pairs.sound, naive.pairs.at_risk, naive.pairs.unknown));
  if (naive.pairs.sound < naive.pairs.total()) {
    EXPECT_NE(Judge(result.findings, result.coverage), audit::Verdict::kPass);
  }
  if (!FindingsOfKind(result.findings, kinds::kUnconfiguredSubnet).empty()) return;
  const auto port_of = [&](const audit::Place& place) {
    return PortRef{*fabric.FindNode(place.guid), place.port.value_or(kNoRoute)};
  };

  for (const Finding& hole : FindingsOfKind(result.findings, kinds::kAdaptiveBlackHole)) {
    const auto found = naive.losses.extract(
        {port_of(hole.places[0]), absl::StrContains(hole.message, "ends below")});
    ASSERT_FALSE(found.empty()) << hole.message;
    EXPECT_EQ(hole.pairs_at_risk, found.mapped().pairs);
    EXPECT_EQ(hole.sources, Hostlist(found.mapped().sources));
    EXPECT_TRUE(std::ranges::equal(hole.lids, found.mapped().lids));
  }
  EXPECT_EQ(naive.losses.size(), 0);

  std::set<Lid> looping;
  for (const Finding& loop : FindingsOfKind(result.findings, kinds::kAdaptiveLoop)) {
    for (const Lid lid : loop.lids) {
      EXPECT_TRUE(naive.circled[lid].contains(port_of(loop.places[0]))) << loop.message;
      looping.insert(lid);
    }
  }
  EXPECT_EQ(looping.size(), naive.circled.size());

  const std::vector<Finding> cycles = FindingsOfKind(result.findings, kinds::kAdaptiveCreditLoop);
  EXPECT_EQ(!cycles.empty(), naive.GroupsCloseACycle());
  for (const Finding& finding : cycles) {
    for (size_t i = 0; i < finding.cycle.size(); ++i) {
      const audit::CycleStep& step = finding.cycle[i];
      const std::pair turn(port_of(step.at),
                           port_of(finding.cycle[(i + 1) % finding.cycle.size()].at));
      EXPECT_TRUE(std::ranges::any_of(fabric.Owners(step.source_lid), [&](PortRef source) {
        return fabric.IsHost(source.node) &&
               TryEveryWalk(fabric, source, step.dest_lid).turns.contains(turn);
      }));
    }
  }
  for (const Finding& finding : result.findings) kinds_seen.insert(finding.kind);
}

TEST(AdaptiveProperty, CountsBlameAndCyclesAreThoseOfEveryWalk) {
  std::set<std::string> kinds_seen;
  for (int seed = 1; seed <= RunCount(400, 20'000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    ExpectNaiveWalks(FabricWithGroups(seed), kinds_seen);
  }
  for (const absl::string_view kind : kinds::AllThatNeed(kinds::kEveryWalk))
    EXPECT_TRUE(kinds_seen.contains(std::string(kind))) << kind;
}

TEST(AdaptiveProperty, EveryInstructionSetAgreesOverSeveralTiles) {
  const Fabric fabric =
      sim::BuildSimFabric("fat-tree:4,lmc=5,adaptive-holes=2,adaptive-loops=2").value();
  ASSERT_GT(fabric.top_lid().value, kTileLids);
  const AdaptivePairs naive = NaiveAdaptiveAudit(fabric).pairs;
  EXPECT_GT(naive.at_risk, 0);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(DecideWalks(Routing(fabric)).pairs, naive) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Adaptive, AJobHearsOfTheCreditLoopsThatOtherHostsClose) {
  int loops = 0;
  for (int seed = 0; seed < 80; seed += 4) {
    const Fabric fabric = FabricWithGroups(seed);
    const Routing whole(fabric);
    const auto count = [](const Routing& routing) {
      return FindingsOfKind(Audit(routing, {.sl = 0}).findings, kinds::kAdaptiveCreditLoop).size();
    };
    const Routing job = whole.Within(absl::MakeConstSpan(fabric.host_ports()).first(2));
    EXPECT_EQ(Audit(job).adaptive->total(), 2);
    EXPECT_EQ(count(job), count(whole)) << seed;
    loops += count(whole) > 0;
  }
  EXPECT_GT(loops, 0);
}

TEST(Adaptive, ASoundTreePassesWithoutAWarning) {
  const audit::checks::AuditResult result =
      Audit(sim::BuildSimFabric("fat-tree:6,sharp,adaptive").value());
  EXPECT_EQ(result.adaptive, (AdaptivePairs{.sound = 54 * 53}));
  EXPECT_EQ(Judge(result.findings, result.coverage, audit::Severity::kWarning),
            audit::Verdict::kPass);
}

// Only spine1, which no static route crosses, lacks an entry for h1-0.
TestFabric WithAHoleOffTheStaticRoutes() {
  TestFabric net = TestFabric::LeafSpine(2, 2, 1).RouteShortestPaths().Entry("spine1", "h1-0", 255);
  net.data = sim::WithAdaptiveGroups(net.Build(), {.adaptive = true}).value().data();
  return net;
}

TEST(Adaptive, AFindingNamesTheGroupAndAWalk) {
  const Finding hole =
      OnlyFinding(Audit(WithAHoleOffTheStaticRoutes().Build()).findings, kinds::kAdaptiveBlackHole);
  EXPECT_EQ(hole.message, "adaptive routes to h1-0 (LID 6) can be lost: spine1 has no entry");
  EXPECT_EQ(hole.details.at(0).text, "leaf0 entry 6 (group 1) allows port 3");
  EXPECT_EQ(hole.details.at(1).text, "h0-0 -> leaf0 port 3 -> spine1");
  EXPECT_EQ(hole.pairs, 0);
}

TEST(Adaptive, ATraceShowsTheChoicesAndTheirRisk) {
  const TestFabric net = WithAHoleOffTheStaticRoutes();
  const audit::trace::Trace trace =
      audit::trace::TraceTables(SwitchGraph(net.Build()), net.Ref("h0-0", 1), net.LidOf("h1-0"));
  EXPECT_EQ(trace.hops.at(1).choices, std::vector{PortNum(3)});
  EXPECT_EQ(trace.risk, "spine1 has no entry");
}

TEST(Adaptive, ATraceTellsOfUnreadGroupsOffItsRoute) {
  TestFabric net = TestFabric::LeafSpine(2, 2, 1).RouteShortestPaths();
  net.data = sim::WithAdaptiveGroups(net.Build(), {.adaptive = true}).value().data();
  const auto doubt = [&] {
    return audit::trace::TraceTables(SwitchGraph(net.Build()), net.Ref("h0-0", 1),
                                     net.LidOf("h1-0"))
        .doubt;
  };
  EXPECT_EQ(doubt(), "");
  net.data.adaptive.erase(net.GuidOf("spine1"));
  EXPECT_EQ(doubt(), "the group of spine1 is unread");
}

TEST(Adaptive, GroupsAreInSnapshotsAndComparisons) {
  const Fabric sound = sim::BuildSimFabric("fat-tree:4,adaptive").value();
  std::ostringstream saved;
  formats::WriteSnapshot(sim::BuildSimFabric("fat-tree:4,adaptive-loops=2").value(), saved);
  const Fabric damaged(formats::ParseSnapshot(saved.str()).value());
  EXPECT_EQ(FindingsOfKind(Audit(damaged).findings, kinds::kAdaptiveLoop).size(), 2);
  EXPECT_EQ(audit::change::CompareFabrics(Routing(sound), Routing(damaged)).group_entries, 2);
  const Routing other_lids(sim::BuildSimFabric("fat-tree:4,adaptive,seed=2").value());
  EXPECT_EQ(audit::change::CompareFabrics(Routing(sound), other_lids).group_entries, 0);
}

}  // namespace
}  // namespace ibaudit::routing
