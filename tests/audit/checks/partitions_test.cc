#include <gmock/gmock.h>

#include <memory>
#include <set>
#include <utility>

#include "audit/change/partition_changes.h"
#include "audit/checks/audit.h"
#include "formats/partitions_conf.h"
#include "tests/support/findings.h"
#include "tests/support/full_count.h"
#include "tests/support/naive_walker.h"
#include "tests/support/test_fabric.h"
#include "tools/sim/random.h"
#include "tools/sim/spec.h"

namespace ibaudit::audit::checks {
namespace {

void SetPkeys(Node& node, int port, const std::vector<int>& keys, Unread unread = Unread::kNo) {
  auto tables = std::make_shared<PkeyTables>(node.pkeys ? *node.pkeys : PkeyTables());
  PkeyTable& table = (*tables)[PortNum(port)] = {.capacity = 64};
  for (const int key : keys) table.Add({static_cast<uint16_t>(key)});
  if (unread != Unread::kNo) table.Forget(unread);
  node.pkeys = std::move(tables);
}

Fabric WithRandomPkeys(const Fabric& fabric, sim::SimRandom& random) {
  FabricData data = fabric.data();
  const size_t partitions = 1 + random.Below(12);
  for (const PortRef host : fabric.host_ports()) {
    std::vector<int> keys(random.Below(4));
    for (int& key : keys) key = (1 + random.Below(partitions)) | (random.Chance(0.4) ? 0x8000 : 0);
    SetPkeys(data.node(host.node), 1, keys, random.Chance(0.02) ? Unread::kNoReply : Unread::kNo);
  }
  return Fabric(std::move(data));
}

// Key by key, with nothing of the product's. Unset if unknown.
std::optional<bool> MayTalkNaively(const Fabric& fabric, PortRef source, Lid lid) {
  if (fabric.Owners(lid).size() > 1) return {};
  const PkeyTable& near = fabric.node(source.node).pkeys->at(source.port);
  const PkeyTable& far = fabric.node(fabric.Owners(lid)[0].node).pkeys->at(PortNum(1));
  if (near.unread != Unread::kNo || far.unread != Unread::kNo) return {};
  for (const Pkey a : near.keys) {
    for (const Pkey b : far.keys) {
      if (((a.value ^ b.value) & 0x7FFF) == 0 && (a.value | b.value) >= 0x8000) return true;
    }
  }
  return false;
}

TEST(Partitions, CountsAndChangesEqualThoseOfEveryPair) {
  for (int seed = 1; seed <= RunCount(20, 500); ++seed) {
    SCOPED_TRACE(seed);
    sim::SimRandom random(seed, sim::SimRandom::Stream::kFaults);
    const Fabric plain = sim::BuildSimFabric(absl::StrCat("fat-tree:4,lmc=", seed % 4,
                                                          ",duplicate-lids=", seed % 3 / 2))
                             .value();
    const Fabric before = WithRandomPkeys(plain, random);
    const Fabric after = WithRandomPkeys(plain, random);
    std::map<std::optional<bool>, uint64_t> pairs;
    std::map<std::string, uint64_t> changed;
    ForEachPairNaively(after, [&](const NaivePair& pair) {
      if (pair.host_ends != 2) return;
      const std::optional<bool> was = MayTalkNaively(before, pair.source, pair.destination);
      const std::optional<bool> is = MayTalkNaively(after, pair.source, pair.destination);
      ++pairs[is];
      if (was && is && was != is) ++changed[*is ? "partition-opened" : "partition-closed"];
    });
    const PartitionSummary summary = Audit(after).partitions.value();
    EXPECT_EQ(summary.allowed, pairs[true]);
    EXPECT_EQ(summary.blocked, pairs[false]);
    EXPECT_EQ(summary.unknown, pairs[std::nullopt]);
    std::map<std::string, uint64_t> reported;
    for (const Finding& finding :
         change::FindPartitionChanges(before, {}, after, after.host_ports()).findings) {
      reported[finding.kind] = finding.magnitude;
    }
    EXPECT_EQ(reported, changed);
  }
}

// h0-0 runs the SM. h0-1 and h1-0 share a tenant, and h1-1 has none.
TestFabric OneTenant() {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.RouteShortestPaths();
  net.data.origin.local_port = net.Ref("h0-0", 1);
  net.PortOf("h0-0", 1).sm_lid = net.LidOf("h0-0");
  SetPkeys(net.NodeOf("h0-0"), 1, {0xFFFF});
  SetPkeys(net.NodeOf("h0-1"), 1, {0x7FFF, 0x8010});
  SetPkeys(net.NodeOf("h1-0"), 1, {0x7FFF, 0x0010});
  SetPkeys(net.NodeOf("h1-1"), 1, {0x7FFF, 0x8020});
  return net;
}

TEST(Partitions, AHostIsIsolatedOnlyIfEveryTableIsRead) {
  TestFabric net = OneTenant();
  EXPECT_EQ(OnlyFinding(Audit(net.Build()).findings, kinds::kPartitionIsolated).sources, "h1-1");
  SetPkeys(net.NodeOf("h1-0"), 1, {}, Unread::kNoReply);
  const AuditResult result = Audit(net.Build());
  EXPECT_THAT(FindingsOfKind(result.findings, kinds::kPartitionIsolated), testing::IsEmpty());
  EXPECT_EQ(Judge(result.findings, result.coverage), Verdict::kIncomplete);
}

TEST(Partitions, AMismatchNamesTheHostAndTheKeys) {
  TestFabric net = OneTenant();
  SetPkeys(net.NodeOf("leaf0"), 2, {0x7FFF, 0x8011});
  EXPECT_EQ(OnlyFinding(Audit(net.Build()).findings, kinds::kPartitionMismatch).message,
            "h0-1 (on leaf0 port 2) lacks 0x0011 full and has 0x0010 full, unlike its switch port");

  net = OneTenant();
  const std::string text = absl::StrCat("a=0x10 : ", net.PortOf("h0-1", 1).guid.value, "=full, ",
                                        net.PortOf("h1-0", 1).guid.value, ";");
  const AuditOptions options{.partitions = std::make_shared<PartitionConfig>(
                                 formats::ParsePartitionsConf("file", text).value())};
  EXPECT_EQ(OnlyFinding(Audit(net.Build(), options).findings, kinds::kPartitionMismatch).message,
            "h1-1 (on leaf1 port 2) has 0x0020 full, unlike file");

  for (Node& node : net.data.nodes) node.pkeys = nullptr;
  const AuditResult blind = Audit(net.Build(), options);
  EXPECT_EQ(Judge(blind.findings, blind.coverage), Verdict::kIncomplete);
  EXPECT_THAT(blind.coverage.not_checked, testing::Contains(testing::StartsWith("partitions")));
}

}  // namespace
}  // namespace ibaudit::audit::checks
