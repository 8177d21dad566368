// Whole sweeps, compared with the simulator's truth.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "mad/smp.h"
#include "tests/scheduler/sweep_rig.h"

namespace ibaudit::scheduler {
namespace {

using sim::BuildSimFabric;
using sim::SimAttribute;

TEST(Sweep, ReadsEverythingOnceWithinTheLimits) {
  SweepRig rig("fat-tree:8,groups=40,members=5,lmc=1,slow-links=2,sms=2");
  const Fabric fabric = rig.Sweep({.guid_tables = true});
  EXPECT_EQ(Portrait(fabric), Portrait(rig.truth()));
  EXPECT_EQ(fabric.data().managers->size(), 2U);
  EXPECT_EQ(fabric.data().origin.local_port, rig.truth().data().origin.local_port);
  EXPECT_EQ(fabric.data().guid_tables.size(), 208U);
  for (const auto& [guid, table] : fabric.data().guid_tables) EXPECT_EQ(table.entries.at(0), guid);

  int probes = 0;
  for (const auto& [question, count] : rig.asked) {
    EXPECT_EQ(count, 1) << "attribute " << std::get<1>(question);
    probes += std::get<1>(question) == static_cast<int>(mad::SmpAttribute::kNodeInfo) ? 1 : 0;
  }
  EXPECT_EQ(probes, 128 + 1 + 2 * 256) << "each host, the first hop, and both ends of the rest";
  EXPECT_EQ(rig.most_at_one_node, 2);
  EXPECT_GT(rig.most_in_flight, 8);
  EXPECT_LE(rig.most_in_flight, 64);
}

TEST(Sweep, SpreadsRoutesOverTheFirstLeafsUplinks) {
  SweepRig rig("fat-tree:8,lmc=4");
  rig.Sweep();
  const NodeId leaf = Named(rig.truth(), "leaf0-0");
  for (int port = 5; port <= 8; ++port) {
    EXPECT_GT((rig.crossings[{leaf, PortNum(port)}]), rig.simulator->stats().smps / 20.0) << port;
  }
}

TEST(Sweep, TopologyAloneAsksForNoTable) {
  SweepRig rig("fat-tree:4");
  const Fabric fabric = rig.Sweep({.lfts = false, .mfts = false});
  EXPECT_EQ(fabric.counts(), rig.truth().counts());
  EXPECT_FALSE(fabric.has_lfts() || fabric.has_mfts());
  EXPECT_EQ(rig.simulator->stats().smps, 20U * 7 + 16 * 2 + 16 + 1 + 2 * 32 + 1);
}

TEST(Sweep, OddCablingFromAHostOrASwitch) {
  TestFabric net;
  net.Switch("a", 254).Switch("b", 16).Cable("a", 254, "b", 16).Cable("a", 5, "a", 6);
  net.LooseHost("dual", 2).Cable("dual", 1, "a", 1).Cable("dual", 2, "b", 1);
  net.Host("h", "b", 2).Cable("b", 7, "b", 7);
  net.Multicast("a", 0xC01F, {0, 1, 254}).Multicast("b", 0xC01F, {2, 16});
  for (const char* local : {"dual", "h", "b"}) {
    SweepRig rig(Servable(net, local));
    EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth())) << local;
  }
}

TEST(Sweep, HostsBackToBack) {
  TestFabric net;
  net.LooseHost("a").LooseHost("b").Cable("a", 1, "b", 1);
  SweepRig rig(Servable(net, "a"));
  EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth()));
}

TEST(Sweep, GivesTheSameFabricWhateverBefallsTheReplies) {
  for (const char* mishap :
       {"loss=5%", "vanished=5%", "late=10%", "duplicated=20%", "reordered=50%", "busy=30%",
        "malformed=30%", "vl15=1", "loss=2%,late=2%,reordered=20%,busy=5%,malformed=5%"}) {
    for (int seed = 1; seed <= 3; ++seed) {
      SweepRig rig(absl::StrCat("fat-tree:4,groups=2,seed=", seed, ",", mishap));
      EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth())) << mishap << " seed " << seed;
    }
  }
}

// In virtual time, so that the outcome is the same on every machine.
TEST(Sweep, TheAdaptiveWindowDropsLittleWhateverTheBuffer) {
  for (const int buffer : {8, 64}) {
    const auto simulator = sim::OpenSimulator(absl::StrCat("fat-tree:16,vl15=", buffer)).value();
    ASSERT_TRUE(Sweeper(*simulator, {}).Sweep({}).ok());
    EXPECT_LT(simulator->stats().vl15_drops * 1000, simulator->stats().smps) << buffer;
  }
}

TEST(Sweep, AMuteSwitchLeavesItsCablesUnreadAndCostsSeconds) {
  const Fabric truth = BuildSimFabric("fat-tree:8").value();
  SweepRig rig(truth, {.mutes = {{Named(truth, "leaf3-1")}}});
  const Fabric fabric = rig.Sweep();
  EXPECT_EQ(fabric.counts().switches, 79);
  EXPECT_EQ(CountPorts(fabric, Unread::kNoReply), 4);
  EXPECT_LT(rig.seconds(), 4);
}

TEST(Sweep, ATableThatCannotBeReadIsUnreadAndNotEmpty) {
  const Fabric truth = BuildSimFabric("fat-tree:4,groups=1").value();
  const NodeId a = Named(truth, "leaf1-0");
  const NodeId b = Named(truth, "leaf2-0");
  const NodeId c = Named(truth, "leaf3-0");
  SweepRig rig(truth, {.mutes = {{a, SimAttribute::kLft},
                                 {b, SimAttribute::kMft},
                                 {c, SimAttribute::kSwitchInfo}}});
  const Fabric fabric = rig.Sweep();
  ASSERT_EQ(fabric.counts(), truth.counts());
  EXPECT_EQ(fabric.node(a).lft->unread(), Unread::kNoReply);
  EXPECT_EQ(*fabric.node(a).mft, *truth.node(a).mft);
  EXPECT_EQ(*fabric.node(b).lft, *truth.node(b).lft);
  EXPECT_FALSE(fabric.node(b).mft->IsRead(Lid(0xC000)));
  EXPECT_FALSE(fabric.node(c).lft->Lookup(Lid(30)).has_value());
  EXPECT_EQ(fabric.node(c).mft->unread(), Unread::kNoReply);
}

TEST(Sweep, GoesRoundACableThatDiesInMidSweep) {
  const Fabric truth = BuildSimFabric("ring:6,lmc=7").value();
  const PortRef cable{Named(truth, "sw0"), PortNum(2)};
  SweepRig rehearsal(truth);
  rehearsal.Sweep();
  // By then the cables are known, and the far switches' tables are not.
  const uint64_t when = rehearsal.simulator->stats().smps - 12;
  SweepRig rig(truth, {.changes = {{when, [&](FabricData& data) { data.Disconnect(cable); }}}});
  const Fabric fabric = rig.Sweep();
  ASSERT_EQ(fabric.counts(), truth.counts());
  EXPECT_GT(rig.sweeper.stats().smps.retries, 0U);
  for (const NodeId id : truth.switches()) EXPECT_EQ(*fabric.node(id).lft, *truth.node(id).lft);
}

TEST(Sweep, StopsAtTheHopLimitButNotBefore) {
  SweepRig chain("chain:70");
  const Fabric fabric = chain.Sweep();
  EXPECT_EQ(fabric.counts().switches, 63);
  EXPECT_EQ(CountPorts(fabric, Unread::kHopLimit), 2);

  // One way round the ring outruns the other, and reaches the limit first.
  SweepRig ring("ring:122,reordered=30%");
  EXPECT_EQ(Portrait(ring.Sweep()), Portrait(ring.truth()));
}

TEST(Sweep, ADeadlineOrAnInterruptLeavesAPartialFabric) {
  SweepRig timed("fat-tree:8", {.deadline = std::chrono::milliseconds(3)});
  const Fabric fabric = timed.Sweep();
  EXPECT_TRUE(HasRemark(fabric, Remark::Kind::kUnread, "--deadline"));
  EXPECT_GT(CountPorts(fabric, Unread::kStopped), 0);
  EXPECT_EQ(CountPorts(fabric, Unread::kNotAsked), 0);
  EXPECT_LT(timed.seconds(), 0.004);
  for (const NodeId id : fabric.switches()) {
    const Lft& lft = *fabric.node(id).lft;
    const Lft& real = *timed.truth().node(*timed.truth().FindNode(fabric.node(id).guid)).lft;
    EXPECT_TRUE(lft.unread() == Unread::kStopped || lft == real);
  }

  int asked = 0;
  SweepRig interrupted("fat-tree:8", {.interrupted = [&] { return ++asked > 10; }});
  EXPECT_TRUE(HasRemark(interrupted.Sweep(), Remark::Kind::kUnread, "interrupted"));
  SweepRig early("fat-tree:8", {.interrupted = [] { return true; }});
  EXPECT_TRUE(HasRemark(early.Sweep(), Remark::Kind::kUnread, "interrupted"));
}

TEST(Sweep, TellsOfItsProgress) {
  std::vector<SweepProgress> told;
  SweepRig rig("fat-tree:4", {.on_progress = [&](const SweepProgress& p) { told.push_back(p); }});
  const Fabric fabric = rig.Sweep();
  ASSERT_GT(told.size(), 2U);
  EXPECT_EQ(told[0].nodes, 0U);
  EXPECT_EQ(told[0].waiting, 1U) << "the local NodeInfo";
  EXPECT_EQ(told.back().nodes, fabric.nodes().size());
  EXPECT_NEAR(told.back().answered, rig.simulator->stats().smps, 16);
}

TEST(Sweep, FallsBackWhenAnAgentRefusesExtendedSpeeds) {
  SweepRig rig("fat-tree:4");
  int refused = 0;
  rig.tamper = [&](const mad::Mad& request, std::vector<uint8_t>& reply) {
    if (mad::AttributeOfSmp(request) == mad::SmpAttribute::kPortInfo && request[20] == 0x80) {
      reply[5] = 0x1C;
      ++refused;
    }
    return true;
  };
  EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth()));
  EXPECT_EQ(refused, 20 * 4);
}

TEST(SweepKeys, SilenceAtTheStartNamesTheMKey) {
  SweepRig keyless("fat-tree:4,m-key=0x51");
  EXPECT_TRUE(absl::StrContains(keyless.sweeper.Sweep({}).status().message(), "M_Key"));

  const Fabric truth = BuildSimFabric("fat-tree:4").value();
  SweepRig first_hop(truth, {.m_keys = {{truth.node(Named(truth, "leaf0-0")).ports[0].guid, 5}}});
  EXPECT_TRUE(HasRemark(first_hop.Sweep(), Remark::Kind::kUnread, "M_Key"));
  EXPECT_EQ(first_hop.simulator->stats().m_key_violations, 6U);

  SweepRig keyed("fat-tree:4,m-key=0x51", {.keys = ManagementKeys(0x51)});
  EXPECT_EQ(Portrait(keyed.Sweep()), Portrait(keyed.truth()));
}

TEST(SweepKeys, EachPortGetsItsOwnFromOpenSmsFiles) {
  const Fabric truth = BuildSimFabric("fat-tree:4").value();
  sim::SimScript script;
  std::string guid2mkey;
  std::string neighbors;
  const auto word = [&](PortRef ref) {
    return absl::StrCat("0x", absl::Hex(truth.port(truth.EndPort(ref)).guid.value));
  };
  for (NodeId id; id.value < truth.nodes().size(); ++id.value) {
    const PortRef end = truth.EndPort({id, PortNum(1)});
    script.m_keys[truth.port(end).guid] = 0x1000 + id.value;
    absl::StrAppend(&guid2mkey, word(end), " 0x", absl::Hex(0x1000 + id.value), "\r\n\r\n");
    for (int number = 1; number <= truth.node(id).port_count(); ++number) {
      const PortRef peer = *truth.port({id, PortNum(number)}).peer;
      absl::StrAppend(&neighbors, word(end), ":", number, " ", word(peer), ":", peer.port.value,
                      "\n");
    }
  }
  ManagementKeys keys;
  ASSERT_TRUE(keys.AddGuidToMkey("guid2mkey", guid2mkey).ok());
  ASSERT_TRUE(keys.AddNeighbors("neighbors", neighbors).ok());
  SweepRig rig(truth, script, "", {.keys = keys});
  EXPECT_EQ(Portrait(rig.Sweep()), Portrait(truth));
  EXPECT_EQ(rig.simulator->stats().m_key_violations, 0U);

  ManagementKeys mixed(/*common=*/7);
  ASSERT_TRUE(mixed.AddGuidToMkey("guid2mkey", "0x1 0x2 # the only one").ok());
  EXPECT_EQ(mixed.Of(Guid(1)), 2U);
  EXPECT_EQ(mixed.Of(Guid(3)), 7U);

  EXPECT_EQ(keys.AddGuidToMkey("keys", "\n0x1 0xsecret\n").message(),
            "keys:2: expected \"0xGUID 0xKEY\"");
  EXPECT_FALSE(keys.AddGuidToMkey("swapped", neighbors).ok());
  EXPECT_FALSE(keys.AddNeighbors("swapped", guid2mkey).ok());
  for (const char* line : {"0x1:255 0x2:1", "0x1:1 2:1", "0x1:1", "0x1:1 0x2:1 0x3:1"}) {
    EXPECT_EQ(keys.AddNeighbors("n", line).message(), "n:1: expected \"0xGUID:PORT 0xGUID:PORT\"");
  }
}

}  // namespace
}  // namespace ibaudit::scheduler
