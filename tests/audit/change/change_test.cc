#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/change/old_values.h"
#include "audit/change/part_names.h"
#include "audit/change/what_if.h"
#include "audit/core/kinds.h"
#include "tests/support/findings.h"
#include "tests/support/full_count.h"
#include "tests/support/naive_diff.h"
#include "tests/support/random_fabric.h"
#include "tools/app/diff.h"
#include "tools/sim/spec.h"

namespace ibaudit::audit::change {
namespace {

using app::Diff;
using routing::Routing;

// Other entries, and a few cables pulled or swapped.
Fabric Disturbed(const Fabric& fabric, uint64_t seed) {
  std::mt19937_64 random(seed);
  FabricData data = fabric.data();
  std::vector<PortRef> cabled;
  for (NodeId id : fabric.switches()) {
    Node& node = data.node(id);
    const size_t first = cabled.size();
    for (int number = 1; number <= node.port_count(); ++number) {
      if (node.ports[number].peer) cabled.push_back({id, PortNum(number)});
    }
    if (!node.lft || first == cabled.size()) continue;
    auto lft = std::make_shared<Lft>(*node.lft);
    for (Lid lid(1); lid <= fabric.top_lid(); ++lid.value) {
      if (random() % 8 == 0) lft->Set(lid, cabled[first + random() % (cabled.size() - first)].port);
    }
    node.lft = lft;
  }
  for (uint64_t left = cabled.empty() ? 0 : random() % 3; left > 0; --left) {
    const PortRef a = cabled[random() % cabled.size()];
    const PortRef b = cabled[random() % cabled.size()];
    const auto far_a = data.port(a).peer;
    const auto far_b = data.port(b).peer;
    data.Disconnect(a);
    if (!far_a || !far_b || a == b || far_a == b) continue;
    data.Disconnect(b);
    data.Connect(a, *far_b);
    data.Connect(b, *far_a);
  }
  return Fabric(std::move(data));
}

app::Audited AuditedWithTraffic(const Fabric& fabric) {
  const Routing routing(fabric, {.traffic = true});
  return {routing, checks::Audit(routing)};
}

Diff DiffOf(const Fabric& before, const Fabric& after) {
  return app::DiffFabrics(AuditedWithTraffic(before), AuditedWithTraffic(after));
}

Diff DiffOfNets(const TestFabric& before, const TestFabric& after) {
  return DiffOf(before.Build(), after.Build());
}

TestFabric RoutedLeafSpine() {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  return net.RouteShortestPaths();
}

// As a sweep finds it when the switch answers nothing.
TestFabric WithSilentSwitch(const TestFabric& net, const std::string& name) {
  const Fabric fabric = net.Build();
  TestFabric silent;
  silent.data = RemoveParts(fabric, {{net.Id(name)}}).fabric.data();
  for (const Port& port : fabric.node(net.Id(name)).ports) {
    if (!port.peer) continue;
    for (Node& node : silent.data.nodes) {
      if (node.guid != fabric.node(port.peer->node).guid) continue;
      node.port(port.peer->port).state = PortState::kActive;
      node.port(port.peer->port).peer_unread = Unread::kNoReply;
    }
  }
  return silent;
}

TEST(CompareFabrics, EqualsTheNaiveComparison) {
  PairChanges sum;
  for (uint64_t seed = 0; seed < 200 / kThinning; ++seed) {
    Fabric before = RandomFabric(seed, {.duplicate_lids = false}).Build();
    Fabric after = WithShuffledLids(Disturbed(before, seed), seed);
    if (seed % 5 == 0) after = RemoveParts(after, {{NodeId(seed % after.nodes().size())}}).fabric;
    if (seed % 2 == 0) std::swap(before, after);
    const Diff diff = DiffOf(before, after);
    const FabricChanges& changes = diff.changes;
    ASSERT_EQ(changes.pairs, ComparePairsNaively(before, after)) << "seed " << seed;
    ASSERT_EQ(changes.entries, CountChangedEntriesNaively(before, after)) << "seed " << seed;
    auto loads = LoadLinksNaively(after);
    for (const checks::LoadedLink& link : diff.after.audit.balance->links) {
      ASSERT_EQ(link.load, loads[link.from]) << "seed " << seed;
    }
    sum.moved += changes.pairs.moved;
    sum.fixed += changes.pairs.fixed;
    sum.gone += changes.pairs.gone;
  }
  EXPECT_GT(sum.moved, 0);
  EXPECT_GT(sum.fixed, 0);
  EXPECT_GT(sum.gone, 0);
}

TEST(CompareFabrics, AFabricDoesNotDifferFromItself) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const Fabric fabric = RandomFabric(seed).Build();
    const Diff diff = DiffOf(fabric, fabric);
    const routing::PairCounts& pairs = diff.after.audit.unicast.host_pairs;
    ASSERT_EQ(diff.changes.pairs, (PairChanges{.compared = pairs.total(),
                                               .unknown = pairs[routing::Outcome::kUnknown]}))
        << "seed " << seed;
    ASSERT_TRUE(diff.new_findings.empty() && diff.findings.fixed.empty()) << "seed " << seed;
    ASSERT_NE(diff.verdict, Verdict::kFail) << "seed " << seed;
  }
}

TEST(CompareFabrics, ReassignedLidsMoveNothing) {
  const Fabric before = sim::BuildSimFabric("fat-tree:8,lmc=7").value();  // several batches
  const FabricChanges changes = DiffOf(before, WithShuffledLids(before, 1)).changes;
  EXPECT_EQ(changes.pairs, PairChanges{.compared = 128 * 127 * 128});
  EXPECT_EQ(changes.entries, 0);
  EXPECT_GT(changes.lids.size(), 190);
}

TEST(CompareFabrics, TellsTreesThatCameWentAndChanged) {
  TestFabric before = RoutedLeafSpine();
  before.Multicast("leaf0", 0xC000, {1, 2}).Multicast("leaf0", 0xC001, {1, 2});
  TestFabric after = before;
  before.Multicast("leaf1", 0xC002, {1, 2});
  after.Multicast("leaf0", 0xC001, {3}).Multicast("leaf1", 0xC003, {1, 2});
  const TreeChanges trees = DiffOfNets(before, after).changes.trees;
  EXPECT_EQ(trees.changed, std::vector{Lid(0xC001)});
  EXPECT_EQ(trees.removed, std::vector{Lid(0xC002)});
  EXPECT_EQ(trees.added, std::vector{Lid(0xC003)});
}

TEST(CompareFabrics, TellsASharpNodeThatWentWithoutItsSwitch) {
  const Fabric before = sim::BuildSimFabric("fat-tree:4,sharp").value();
  const PortRef sharp = before.aggregation_ports()[0];
  const NodeId its_switch = before.port(sharp).peer->node;
  const auto went = [&](NodeId part) {
    return DiffOf(before, RemoveParts(before, {{part}}).fabric).changes.removed.sharp_switches;
  };
  EXPECT_EQ(went(sharp.node), std::vector{At(before, its_switch)});
  EXPECT_EQ(went(its_switch).size(), 0);
}

TEST(Diff, APulledCableIsNamedByItsOldFarEnd) {
  const TestFabric before = RoutedLeafSpine();
  TestFabric after = before;
  after.data.Disconnect(after.Ref("leaf0", 3));
  const Diff diff = DiffOfNets(before, after);
  EXPECT_EQ(diff.verdict, Verdict::kFail);
  EXPECT_EQ(diff.changes.pairs.broken, 2 * 2 * 4);
  EXPECT_EQ(diff.changes.removed.cables.size(), 1);
  std::vector<std::string> told;
  for (const Finding& finding : FindingsOfKind(diff.new_findings, kinds::kBlackHole)) {
    told.push_back(finding.details.back().text);
  }
  std::ranges::sort(told);
  EXPECT_EQ(told, (std::vector<std::string>{"leaf0 port 3 led to spine0 port 1",
                                            "spine0 port 1 led to leaf0 port 3"}));
  EXPECT_EQ(DiffOfNets(after, before).verdict, Verdict::kPass);
}

TEST(Diff, GivesTheOldValueOfASuspectEntryAcrossNewLids) {
  const TestFabric before = RoutedLeafSpine();
  TestFabric after = before;
  after.data = WithShuffledLids(after.Entry("spine0", "h2-0", 1).Build(), 3).data();
  const Finding loop = OnlyFinding(DiffOfNets(before, after).new_findings, kinds::kForwardingLoop);
  EXPECT_EQ(loop.details.back().text,
            "spine0 entry " + std::to_string(after.LidOf("h2-0").value) + " was port 3");
}

TEST(Diff, AnOldHoleThatSwallowsMoreFails) {
  TestFabric before = RoutedLeafSpine();
  TestFabric after = before.Entry("spine0", "h2-0", 255);
  EXPECT_EQ(DiffOfNets(before, after).verdict, Verdict::kPass);
  EXPECT_EQ(DiffOfNets(before, after.Entry("spine0", "h2-1", 255)).verdict, Verdict::kFail);
}

TEST(Diff, ALostHostIsAnErrorAndALostLeafIsOneCause) {
  const TestFabric before = RoutedLeafSpine();
  TestFabric after;
  after.data = RemoveParts(before.Build(), {{before.Id("h1-0")}}).fabric.data();
  EXPECT_EQ(DiffOfNets(before, after).verdict, Verdict::kFail);
  EXPECT_EQ(OnlyFinding(DiffOfNets(before, after).new_findings, kinds::kHostLost).message,
            "h1-0 is gone from leaf1 port 1");
  after.data = RemoveParts(before.Build(), {{before.Id("leaf1")}}).fabric.data();
  EXPECT_EQ(OnlyFinding(DiffOfNets(before, after).new_findings, kinds::kHostLost).message,
            "leaf1 is gone, with 2 hosts");
}

std::vector<std::string> NewMessages(const Diff& diff) {
  std::vector<std::string> messages;
  for (const Finding& finding : diff.new_findings) {
    if (kinds::Has(finding.kind, kinds::kBaseline))
      messages.push_back(finding.kind + ": " + finding.message);
  }
  return messages;
}

TEST(Diff, ADeadSpineIsOneErrorThoughEveryPairIsDelivered) {
  TestFabric before = RoutedLeafSpine();
  before.NodeOf("spine1").ports.resize(9);
  before.Host("Mellanox Technologies Aggregation Node", "spine1", 8).RouteShortestPaths();
  TestFabric after;
  after.data = RemoveParts(before.Build(), {{before.Id("spine1")}}).fabric.data();
  const Diff diff = DiffOfNets(before, after);
  EXPECT_EQ(diff.verdict, Verdict::kFail);
  EXPECT_EQ(NewMessages(diff), std::vector<std::string>{"switch-lost: switch spine1 is gone"});
  EXPECT_TRUE(diff.changes.removed.hosts.empty());
  EXPECT_TRUE(NewMessages(DiffOfNets(before, WithSilentSwitch(before, "spine1"))).empty());
}

TEST(Diff, AReplacedSwitchIsNotLostButItsMissingCableIs) {
  const TestFabric before = RoutedLeafSpine();
  TestFabric after = before;
  after.NodeOf("spine1").guid = after.PortOf("spine1", 0).guid = Guid(0xABCDEF);
  EXPECT_TRUE(NewMessages(DiffOfNets(before, after)).empty());
  after.data.Disconnect(after.Ref("leaf0", 4));
  EXPECT_EQ(
      NewMessages(DiffOfNets(before, after)),
      std::vector<std::string>{"cable-lost: the cable from spine1 port 1 to leaf0 port 4 is gone"});
}

TEST(Diff, NamesEachCableThatIsLostMovedOrSlowerAndNoneThatIsUnread) {
  using Edit = void (*)(TestFabric&);
  const std::pair<Edit, std::string> cases[] = {
      {[](TestFabric& n) { n.data.Disconnect(n.Ref("leaf0", 4)); },
       "cable-lost: the cable from spine1 port 1 to leaf0 port 4 is gone"},
      {[](TestFabric& n) {
         n.data.Disconnect(n.Ref("leaf0", 4));
         n.Cable("leaf0", 4, "spine1", 7);
       },
       "cable-moved: the cable from spine1 port 1 to leaf0 port 4 was moved"},
      {[](TestFabric& n) {
         n.data.Disconnect(n.Ref("h0-0", 1));
         n.Cable("h0-0", 1, "leaf1", 7);
       },
       "cable-moved: the cable from h0-0 port 1 to leaf0 port 1 was moved"},
      {[](TestFabric& n) {
         n.PortOf("leaf0", 4).speed = n.PortOf("spine1", 1).speed = Speed::kEdr;
       },
       "link-slower: the cable from spine1 port 1 to leaf0 port 4 runs at 4x EDR; it ran at 4x "
       "HDR"},
      {[](TestFabric& n) {
         n.PortOf("leaf0", 4).speed = n.PortOf("spine1", 1).speed = Speed::kNdr;
       },
       ""},
      {[](TestFabric& n) {
         n.PortOf("leaf0", 4).speed = n.PortOf("spine1", 1).speed = Speed::kUnknown;
       },
       ""},
      {[](TestFabric& n) {
         n.data.Disconnect(n.Ref("leaf0", 4));
         n.PortOf("leaf0", 4).peer_unread = Unread::kNoReply;
       },
       ""}};
  TestFabric before = RoutedLeafSpine();
  for (const char* name : {"leaf1", "spine1"}) before.NodeOf(name).ports.resize(8);
  for (Port* end : {&before.PortOf("leaf0", 4), &before.PortOf("spine1", 1)}) {
    end->width = Width::k4x;
    end->speed = Speed::kHdr;
  }
  for (const auto& [edit, message] : cases) {
    TestFabric after = before;
    edit(after);
    const Diff diff = DiffOfNets(before, after.RouteShortestPaths());
    EXPECT_EQ(absl::StrJoin(NewMessages(diff), "\n"), message);
    EXPECT_NE(diff.verdict, Verdict::kFail) << message;
  }
}

TEST(Diff, APairThatIsNoLongerDeliveredIsNeverAPass) {
  int losses = 0;
  for (uint64_t seed = 0; seed < 200 / kThinning; ++seed) {
    const Fabric before = RandomFabric(seed, {.duplicate_lids = false}).Build();
    if (before.host_ports().empty()) continue;
    FabricData data = before.data();
    const PortRef host = before.host_ports()[seed % before.host_ports().size()];
    if (seed % 4 == 0) data.port(host).lid = Lid(0);
    if (seed % 4 == 1) data.port(host).lmc = 0;
    if (seed % 4 == 2) data.port(host).state = PortState::kInit;
    if (seed % 4 == 3) data.Disconnect(host);
    const Fabric after(std::move(data));
    const PairChanges naive = ComparePairsNaively(before, after);
    if (naive.broken + naive.gone == 0) continue;
    ++losses;
    ASSERT_NE(DiffOf(before, after).verdict, Verdict::kPass) << "seed " << seed;
  }
  EXPECT_GT(losses, 0);
}

TEST(Diff, UnknownPairsAreIncompleteThoughTheirCauseIsOld) {
  TestFabric twins = RoutedLeafSpine();
  twins.PortOf("h0-0", 1).lid = twins.LidOf("h1-0");
  EXPECT_EQ(DiffOfNets(twins, twins).verdict, Verdict::kIncomplete);
}

TEST(Diff, ALoopThatSpreadsToMoreGroupsIsNews) {
  const auto looping = [](std::initializer_list<int> mlids) {
    TestFabric net = TestFabric::Ring(3).RouteShortestPaths();
    for (const int mlid : mlids) {
      for (const char* at : {"s0", "s1", "s2"}) net.Multicast(at, mlid, {1, 2, 3});
    }
    return net;
  };
  const Diff diff = DiffOfNets(looping({0xC000}), looping({0xC000, 0xC001}));
  EXPECT_EQ(diff.verdict, Verdict::kFail);
  EXPECT_EQ(OnlyFinding(diff.new_findings, kinds::kMulticastLoop).details.at(0),
            (Detail{"grown", "groups 1 -> 2"}));
  EXPECT_TRUE(DiffOfNets(looping({0xC000, 0xC001}), looping({0xC007})).new_findings.empty());
}

TEST(Diff, NeitherNewLidsNorNewNamesMakeAFindingGrow) {
  TestFabric before = RoutedLeafSpine();
  TestFabric after = before.Entry("spine0", "h2-0", 255);
  after.NodeOf("h2-0").description = "renamed";
  after.data = WithShuffledLids(after.Build(), 3).data();
  EXPECT_TRUE(DiffOfNets(before, after).new_findings.empty());
}

TEST(Diff, FewUplinksAreNotFixedByOthersGettingWorse) {
  TestFabric whole = TestFabric::LeafSpine(4, 3, 2).RouteShortestPaths();
  TestFabric before = whole;
  before.data.Disconnect(before.Ref("leaf0", 5));
  TestFabric worse = before;
  worse.data.Disconnect(worse.Ref("leaf1", 5));
  const FindingChanges changes = DiffOfNets(before, worse).findings;
  EXPECT_TRUE(FindingsOfKind(changes.fixed, kinds::kFewUplinks).empty());
  OnlyFinding(changes.unconfirmed, kinds::kFewUplinks);
  OnlyFinding(DiffOfNets(before, whole).findings.fixed, kinds::kFewUplinks);
}

TEST(Diff, ALaneDropIsFixedOnlyIfItsMapIsSeenToChange) {
  const auto with_map = [](std::optional<uint8_t> vl) {
    TestFabric net = RoutedLeafSpine();
    if (!vl) return net.Build();
    SlToVlTable maps;
    maps[{PortNum(1), PortNum(3)}][5] = *vl;
    net.NodeOf("leaf0").sl_to_vl = std::make_shared<SlToVlTable>(maps);
    return net.Build();
  };
  const Fabric before = with_map(kDropVl);
  const Finding drop = NewFinding(kinds::kLaneDrop, Severity::kError,
                                  {At(before, RoutedLeafSpine().Ref("leaf0", 3))});
  for (const std::optional<uint8_t> vl : {std::optional<uint8_t>(), {kDropVl}, {uint8_t{0}}}) {
    const Diff diff =
        app::DiffFabrics({Routing(before), {.findings = {drop}}}, AuditedWithTraffic(with_map(vl)));
    EXPECT_EQ(FindingsOfKind(diff.findings.fixed, kinds::kLaneDrop).size(), vl == 0 ? 1 : 0);
  }
}

TEST(Diff, AReplacedAdapterIsNoLostHost) {
  const TestFabric before = RoutedLeafSpine();
  TestFabric after = before;
  after.NodeOf("h1-0").guid = after.PortOf("h1-0", 1).guid = Guid(0xABCDEF);
  const Diff diff = DiffOfNets(before, after);
  EXPECT_EQ(diff.verdict, Verdict::kPass);
  EXPECT_EQ(diff.changes.pairs, PairChanges{.compared = 6 * 5});
  EXPECT_EQ(diff.changes.added.hosts.size(), 1);
  EXPECT_EQ(diff.changes.removed.hosts.size(), 1);
}

TEST(Diff, WhatLiesBehindASilentSwitchIsNeitherLostNorFixed) {
  TestFabric before = RoutedLeafSpine();
  before.Entry("leaf1", "h2-0", 255);
  const Diff diff = DiffOfNets(before, WithSilentSwitch(before, "leaf1"));
  EXPECT_EQ(diff.verdict, Verdict::kIncomplete);
  EXPECT_EQ(diff.changes.removed.hidden_nodes, 3);
  EXPECT_TRUE(diff.changes.removed.hosts.empty() && diff.changes.removed.cables.empty());
  EXPECT_EQ(FindingsOfKind(diff.findings.unconfirmed, kinds::kBlackHole).size(), 1);
  EXPECT_TRUE(FindingsOfKind(diff.findings.fixed, kinds::kBlackHole).empty());
}

TEST(Diff, APortIsLostThoughItsAdaptersOtherPortTookItsPlace) {
  TestFabric before;
  before.Switch("a").Host("h", "a", 1).LooseHost("dual", 2);
  before.Cable("dual", 1, "a", 2).Cable("dual", 2, "a", 3).RouteShortestPaths();
  TestFabric after = before;
  for (const int port : {1, 2}) after.data.Disconnect(after.Ref("dual", port));
  after.Cable("dual", 1, "a", 3).RouteShortestPaths();
  const Diff diff = DiffOfNets(before, after);
  EXPECT_EQ(std::ranges::count(diff.new_findings, kinds::kHostLost, &Finding::kind), 1);
}

TEST(Diff, AFileWithoutAnyCableLosesNothing) {
  TestFabric cut;
  EXPECT_EQ(DiffOfNets(RoutedLeafSpine(), cut.Switch("spine0")).verdict, Verdict::kIncomplete);
}

TEST(Diff, AHostWhosePortWasTakenMayBeTheSilentOne) {
  TestFabric swapped = RoutedLeafSpine();
  swapped.data.Disconnect(swapped.Ref("h0-0", 1));
  swapped.data.Disconnect(swapped.Ref("h1-0", 1));
  swapped.Cable("h1-0", 1, "leaf0", 1).RouteShortestPaths();
  EXPECT_EQ(DiffOfNets(RoutedLeafSpine(), swapped).verdict, Verdict::kFail);
  swapped.PortOf("leaf1", 1).peer_unread = Unread::kNoReply;
  EXPECT_EQ(DiffOfNets(RoutedLeafSpine(), swapped).verdict, Verdict::kIncomplete);
}

TEST(Diff, AnLmcThatCutTablesDoNotShowIsNotLowered) {
  TestFabric before;
  before.Switch("a").Host("h1", "a", 1, /*lmc=*/1).Host("h2", "a", 2, 1).RouteShortestPaths();
  TestFabric after = before;
  after.PortOf("h1", 1).lmc = after.PortOf("h2", 1).lmc = 0;
  EXPECT_EQ(DiffOfNets(before, after).verdict, Verdict::kFail);
  after.EditLft("a").ForgetBlock(0, Unread::kNotInInput);
  after.data.remarks.push_back({Remark::Kind::kUnread, "the table is cut short"});
  EXPECT_EQ(DiffOfNets(before, after).verdict, Verdict::kIncomplete);
  // A reader marks only the rows of the LIDs that it knows an owner of.
  Lft& cut = after.EditLft("a") = Lft(Lid(63));
  for (const char* owner : {"a", "h1", "h2"})
    cut.MarkUnread(after.LidOf(owner), after.LidOf(owner), Unread::kNotInInput);
  EXPECT_EQ(DiffOfNets(before, after).verdict, Verdict::kIncomplete);
}

TEST(Diff, AHostIsNotLostWithTheLastLineOfAFileWithoutPortCounts) {
  TestFabric before;
  before.Switch("a", 3).Host("h1", "a", 1).Host("h2", "a", 2).Host("h3", "a", 3);
  TestFabric after = before.RouteShortestPaths();
  after.data.Disconnect(after.Ref("h3", 1));
  after.NodeOf("a").ports.pop_back();
  after.Entry("a", "h3", 255);
  after.data.origin.kind = Origin::Kind::kFiles;
  EXPECT_EQ(OnlyFinding(DiffOfNets(before, after).new_findings, kinds::kHostLost).severity,
            Severity::kError);
  after.data.remarks.push_back({Remark::Kind::kUnread, "the line is cut"});
  EXPECT_EQ(DiffOfNets(before, after).verdict, Verdict::kIncomplete);
}

TEST(Diff, ASilentSwitchHidesTheSwitchesBehindIt) {
  TestFabric before;
  before.Switch("a").Switch("b").Switch("c").Cable("a", 8, "b", 7).Cable("b", 8, "c", 7);
  before.Host("a1", "a", 1).Host("a2", "a", 2).Host("c1", "c", 1).RouteShortestPaths();
  const Diff diff = DiffOfNets(before, WithSilentSwitch(before, "b"));
  EXPECT_EQ(diff.verdict, Verdict::kIncomplete);
  EXPECT_EQ(diff.changes.removed.hidden_nodes, 3);
}

TEST(Diff, AHostIsKnownByItsPortGuidWhereTheNodeGuidDiffers) {
  const TestFabric before = RoutedLeafSpine();
  TestFabric after = before;
  after.NodeOf("h1-0").guid = after.PortOf("h1-0", 1).guid;
  const FabricChanges changes = DiffOfNets(before, after).changes;
  EXPECT_TRUE(changes.added.hosts.empty() && changes.removed.cables.empty());
  EXPECT_EQ(changes.pairs, PairChanges{.compared = 6 * 5});
}

TEST(Diff, GivesAFewOldValuesAndNoneThatItCannotKnow) {
  TestFabric after = RoutedLeafSpine();
  TestFabric before = after;
  const auto told = [&](const std::vector<Lid>& lids) {
    Finding finding =
        NewFinding(kinds::kBlackHole, Severity::kError, {At(after.Build(), after.Id("spine0"))});
    finding.lids = lids;
    ExplainFromBefore(routing::Routing(before.Build()), routing::Routing(after.Build()), finding);
    return finding.details;
  };
  before.EditLft("spine0") = Lft(Lid(63));
  EXPECT_EQ(told({Lid(4)}).at(0).text, "spine0 entry 4 was unset");
  EXPECT_EQ(told({Lid(4), Lid(5), Lid(7), Lid(8)}).size(), 3);
  before.PortOf("h0-0", 1).lid = Lid(0);
  after.PortOf("h0-1", 1).lid = Lid(64);
  after.PortOf("h0-1", 1).lmc = 1;
  after.EditLft("spine0") = Lft(Lid(100));
  for (const int lid : {4, 40, 65}) after.EditLft("spine0").Set(Lid(lid), PortNum(1));
  EXPECT_EQ(told({Lid(4), Lid(40), Lid(65)}).size(), 0);
}

TEST(Diff, ACreditLoopStaysOpenWhileItsFlowsAreOutOfSight) {
  const TestFabric before = TestFabric::Ring(5).RouteShortestPaths();
  TestFabric after = before;
  after.PortOf("h0", 1).info_unread = Unread::kNoReply;
  const FindingChanges changes = DiffOfNets(before, after).findings;
  EXPECT_EQ(FindingsOfKind(changes.unconfirmed, kinds::kCreditLoop).size(), 2);
  EXPECT_TRUE(changes.fixed.empty());
}

TEST(Diff, ARepairCountsThoughAnotherSwitchIsUnread) {
  TestFabric after = RoutedLeafSpine();
  TestFabric before = after;
  before.Entry("leaf1", "h2-0", 255);
  after.EditLft("leaf0").MarkUnread(Lid(1), Lid(63), Unread::kNoReply);
  EXPECT_EQ(FindingsOfKind(DiffOfNets(before, after).findings.fixed, kinds::kBlackHole).size(), 1);
}

TEST(Diff, AFaultIsFixedOnlyIfTheLaterInputCouldShowIt) {
  using Edit = void (*)(TestFabric&);
  constexpr auto kMaster = SubnetManager::State::kMaster;
  const Edit two_masters = [](TestFabric& n) {
    n.data.managers = {{{n.GuidOf("leaf0"), kMaster}, {n.GuidOf("leaf1"), kMaster}}};
  };
  const Edit drop_managers = [](TestFabric& n) { n.data.managers.reset(); };
  const Edit one_master = [](TestFabric& n) { n.data.managers = {{{n.GuidOf("leaf0"), kMaster}}}; };
  const Edit unread_lft = [](TestFabric& n) { n.NodeOf("leaf1").lft = nullptr; };
  const Edit drop_route = [](TestFabric& n) { n.Entry("leaf1", "h2-0", 255); };
  const Edit reroute = [](TestFabric& n) { n.RouteShortestPaths(); };
  const struct {
    absl::string_view kind;
    Edit fault, blind, repair;
  } cases[] = {
      {kinds::kSeveralMasterSms, two_masters, drop_managers, one_master},
      {kinds::kSeveralMasterSms, two_masters,
       [](TestFabric& n) { n.data.managers->back().unread = Unread::kNoReply; }, one_master},
      {kinds::kNoMasterSm, [](TestFabric& n) { n.data.managers.emplace(); }, drop_managers,
       one_master},
      {kinds::kBlackHole, drop_route, unread_lft, reroute},
      {kinds::kBlackHole, drop_route,
       [](TestFabric& n) { n.PortOf("h2-0", 1).info_unread = Unread::kNoReply; }, reroute},
      {kinds::kPortWithoutLid, [](TestFabric& n) { n.PortOf("h0-0", 1).lid = Lid(0); },
       [](TestFabric& n) { n.PortOf("h0-0", 1).info_unread = Unread::kNoReply; },
       [](TestFabric& n) { n.PortOf("h0-0", 1).lid = Lid(4); }},
      {kinds::kPortStateChange,
       [](TestFabric& n) { n.NodeOf("leaf0").switch_info.port_state_change = true; },
       [](TestFabric& n) {
         n.NodeOf("leaf0").switch_info = {};
         n.NodeOf("leaf0").switch_info_unread = Unread::kNoReply;
       },
       [](TestFabric& n) { n.NodeOf("leaf0").switch_info = {}; }},
      {kinds::kSlowLink,
       [](TestFabric& n) {
         for (Port* end : {&n.PortOf("h0-0", 1), &n.PortOf("leaf0", 1)}) {
           end->width = Width::k1x;
           end->widths_enabled = 3;
         }
       },
       [](TestFabric& n) { n.PortOf("h0-0", 1).widths_enabled = 0; },
       [](TestFabric& n) { n.PortOf("h0-0", 1).width = n.PortOf("leaf0", 1).width = Width::k4x; }},
      {kinds::kMulticastBlackHole,
       [](TestFabric& n) {
         n.Multicast("leaf0", 0xC000, {1}).data.groups[Lid(0xC000)].members = {
             {{n.PortOf("h0-0", 1).guid}, {n.PortOf("h0-1", 1).guid}}};
       },
       [](TestFabric& n) { n.data.groups.clear(); },
       [](TestFabric& n) { n.Multicast("leaf0", 0xC000, {2}).data.groups.clear(); }},
      {kinds::kMulticastBlackHole,
       [](TestFabric& n) {
         n.Multicast("leaf0", 0xC000, {1}).Multicast("leaf0", 0xC001, {1, 2});
         for (const int mlid : {0xC000, 0xC001}) {
           n.data.groups[Lid(mlid)].members = {
               {{n.PortOf("h0-0", 1).guid}, {n.PortOf("h0-1", 1).guid}}};
         }
       },
       [](TestFabric& n) { n.data.groups[Lid(0xC000)] = {.members_unread = Unread::kNoReply}; },
       [](TestFabric& n) { n.data.groups.erase(Lid(0xC000)); }},
      {kinds::kMulticastDeadEnd,
       [](TestFabric& n) {
         n.Multicast("leaf0", 0xC000, {1, 3});
       },
       [](TestFabric& n) {
         n.EditMft("spine0").MarkUnread(Lid(0xC000), Lid(0xC000), Unread::kNoReply);
       },
       [](TestFabric& n) { n.EditMft("leaf0").Remove(Lid(0xC000), PortNum(3)); }},
      {kinds::kDuplicateGuid,
       [](TestFabric& n) {
         n.data.guid_tables[n.GuidOf("leaf0")].entries = {Guid(), Guid(7)};
         n.data.guid_tables[n.GuidOf("leaf1")].entries = {Guid(), Guid(7)};
       },
       [](TestFabric& n) { n.data.guid_tables.clear(); },
       [](TestFabric& n) { n.data.guid_tables[n.GuidOf("leaf1")].entries.pop_back(); }},
  };
  for (const auto& [kind, fault, blind, repair] : cases) {
    TestFabric before = RoutedLeafSpine();
    fault(before);
    for (const Edit edit : {blind, repair}) {
      TestFabric after = before;
      edit(after);
      const FindingChanges changes = DiffOfNets(before, after).findings;
      EXPECT_EQ(FindingsOfKind(changes.unconfirmed, kind).size(), edit == blind ? 1 : 0) << kind;
      EXPECT_EQ(FindingsOfKind(changes.fixed, kind).size(), edit == blind ? 0 : 1) << kind;
    }
  }
}

TEST(WhatIf, AnUplinkBreaksPairsButCutsOffNobody) {
  const TestFabric net = RoutedLeafSpine();
  const WhatIf what_if = RemoveParts(net.Build(), {{net.Id("leaf0"), PortNum(3)}});
  EXPECT_EQ(PairsLostWithout(Routing(net.Build()), Routing(what_if.fabric)).broken, 16);
  EXPECT_EQ(checks::Audit(what_if.fabric).unicast.host_pairs.broken(), 16);
  EXPECT_TRUE(what_if.cut_off.empty() && what_if.findings.empty());
}

TEST(WhatIf, BothUplinksCutOffTheLeaf) {
  const TestFabric net = RoutedLeafSpine();
  const WhatIf what_if =
      RemoveParts(net.Build(), {{net.Id("leaf0"), PortNum(3)}, {net.Id("spine1"), PortNum(1)}});
  EXPECT_EQ(what_if.cut_off_hosts, "h0-[0-1]");
  const PairChanges pairs = PairsLostWithout(Routing(net.Build()), Routing(what_if.fabric));
  EXPECT_EQ(pairs.broken, 0);
  EXPECT_EQ(pairs.gone, 6 * 5 - 4 * 3);
  EXPECT_EQ(what_if.fabric.counts().switches, 4);
  EXPECT_EQ(OnlyFinding(what_if.findings, kinds::kHostCutOff).severity, Severity::kError);
}

TEST(WhatIf, AHostWithTwoPortsJoinsNoIslands) {
  TestFabric net;
  net.Switch("a")
      .Switch("b")
      .Cable("a", 8, "b", 8)
      .Host("a1", "a", 1)
      .Host("a2", "a", 2)
      .Host("b1", "b", 1);
  net.LooseHost("both", 2).Cable("both", 1, "a", 3).Cable("both", 2, "b", 3).RouteShortestPaths();
  const WhatIf what_if = RemoveParts(net.Build(), {{net.Id("a"), PortNum(8)}});
  EXPECT_EQ(what_if.cut_off_hosts, "b1, both");
  EXPECT_EQ(what_if.fabric.counts().host_ports, 3);
}

TEST(WhatIf, PartsAreNamedByNameGuidOrMachine) {
  TestFabric net;
  net.Switch("sw:1").Host("n mlx5_0", "sw:1", 1).Host("n mlx5_1", "sw:1", 2);
  net.Switch("twin").Switch("other").NodeOf("other").description = "twin";
  const std::pair<const char*, const char*> cases[] = {
      {"sw:1", "0"},
      {"sw:1:2", "0:2"},
      {"n", "12"},
      {"0x2000", "1"},
      {"0X3001:1", "2:1"},
      {"", "no node has the name or GUID \"\""},
      {"0x7:1", "no node has the name or GUID \"0x7\""},
      {"twin", "\"twin\" names 2 nodes; give a GUID, such as 0x0000000000004000"},
      {"n:1", "\"n\" names 2 nodes; give a GUID, such as 0x0000000000002000"},
      {"sw:1:0", "sw:1 has no cable at port 0"},
      {"sw:1:3", "sw:1 has no cable at port 3"},
      {"sw:1:257", "sw:1 has no cable at port 257"}};
  for (const auto& [name, expected] : cases) {
    const absl::StatusOr<std::vector<Part>> parts = FindParts(net.Build(), name);
    std::string found(parts.status().message());
    for (const Part& part : parts.value_or(std::vector<Part>())) {
      absl::StrAppend(&found, part.node.value,
                      part.port ? absl::StrCat(":", part.port->value) : "");
    }
    EXPECT_EQ(found, expected) << name;
  }
}

}  // namespace
}  // namespace ibaudit::audit::change
