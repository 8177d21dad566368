// Nodes that share a GUID, and cables that move, which look much alike.

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/scheduler/sweep_rig.h"

namespace ibaudit::scheduler {
namespace {

using mad::AttributeOfSmp;
using mad::Mad;
using mad::SmpAttribute;

void MakeTwin(TestFabric& net, const std::string& copy, const std::string& original) {
  Node& node = net.NodeOf(copy);
  node.guid = net.GuidOf(original);
  for (size_t i = 0; i < node.ports.size(); ++i) {
    node.ports[i].guid = net.NodeOf(original).ports[i].guid;
  }
}

void ExpectTrueCablingInAnyOrder(const Fabric& truth) {
  for (int seed = 1; seed <= 8; ++seed) {
    SweepRig rig(truth, {}, absl::StrCat("reordered=50%,loss=1%,seed=", seed));
    EXPECT_EQ(Portrait(rig.Sweep()), Portrait(truth)) << "seed " << seed;
  }
}

TEST(Twins, SwitchesAndHostsOfAFatTree) {
  for (int seed = 1; seed <= 20; ++seed) {
    SweepRig rig(absl::StrCat(
        "fat-tree:4,duplicate-switch-guids=1,duplicate-host-guids=2,reordered=30%,seed=", seed));
    EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth())) << "seed " << seed;
  }
}

TEST(Twins, ThreeSwitchesWhosePortsNeverCollide) {
  TestFabric net;
  net.Switch("hub").Host("h", "hub", 1);
  for (int i = 1; i <= 3; ++i) {
    const std::string name = absl::StrCat("twin", i);
    net.Switch(name).Cable("hub", i + 1, name, i).Host("behind " + name, name, i + 4);
    MakeTwin(net, name, "twin1");
  }
  ExpectTrueCablingInAnyOrder(Servable(net, "h"));
}

TEST(Twins, CabledToEachOtherByTheSamePortAreNoLoopbackPlug) {
  for (const int host_port : {1, 2}) {
    TestFabric net;
    net.Switch("a").Switch("b").Cable("a", 5, "b", 5).Host("h", "a", 1).Host("far", "b", host_port);
    MakeTwin(net, "b", "a");
    ExpectTrueCablingInAnyOrder(Servable(net, "h"));
  }
}

TEST(Twins, OfDifferentSizes) {
  TestFabric net;
  net.Switch("big", 8).Switch("small", 4).Host("h", "big", 1).Cable("big", 2, "small", 2);
  MakeTwin(net, "small", "big");
  ExpectTrueCablingInAnyOrder(Servable(net, "h"));
}

TEST(Twins, OfTheLocalHostAndOfATwoPortHost) {
  TestFabric net;
  net.Switch("s").Host("local", "s", 1).Host("clone", "s", 2);
  net.LooseHost("a", 2).Cable("a", 1, "s", 3).Cable("a", 2, "s", 6);
  net.LooseHost("b", 2).Cable("b", 1, "s", 4).Cable("b", 2, "s", 5);
  MakeTwin(net, "clone", "local");
  MakeTwin(net, "b", "a");
  ExpectTrueCablingInAnyOrder(Servable(net, "local"));
}

TEST(Twins, AdaptersOnDifferentPortNumbersDifferInTheirDescriptions) {
  TestFabric net;
  net.Switch("s").Host("local", "s", 1);
  net.LooseHost("a", 2).Cable("a", 1, "s", 2).LooseHost("b", 2).Cable("b", 2, "s", 3);
  MakeTwin(net, "b", "a");
  EXPECT_EQ(SweepRig(Servable(net, "local")).Sweep().counts().cas, 3);
  net.NodeOf("b").description = "a";
  EXPECT_EQ(SweepRig(Servable(net, "local")).Sweep().counts().cas, 2);
}

TEST(Twins, InPairsThatAreCabledAlikeStayUnread) {
  TestFabric net;
  net.Switch("a").Switch("b").Switch("a2").Host("h", "a", 1);
  net.Cable("a", 2, "b", 2).Cable("b", 3, "a2", 3).Switch("b2").Cable("a2", 2, "b2", 2);
  MakeTwin(net, "a2", "a");
  MakeTwin(net, "b2", "b");
  SweepRig rig(Servable(net, "h"));
  const Fabric fabric = rig.Sweep();
  EXPECT_EQ(fabric.counts().switches, 3);
  EXPECT_EQ(CountPorts(fabric, Unread::kMalformed), 1);
}

TEST(Twins, AMirrorThatCannotBeTestedStaysUnread) {
  TestFabric net;
  net.Switch("s").Host("h", "s", 1).Cable("s", 5, "s", 5);
  SweepRig rig(Servable(net, "h"));
  rig.tamper = [](const Mad& request, std::vector<uint8_t>&) { return request[7] < 3; };
  const Fabric fabric = rig.Sweep();
  EXPECT_EQ(fabric.counts().switches, 1);
  EXPECT_EQ(fabric.port({Named(fabric, "s"), PortNum(5)}).peer_unread, Unread::kNoReply);
}

TEST(Twins, APlugNeedsNoTestOnALoneSwitchAndGetsNoneAtTheHopLimit) {
  SweepRig lone(Servable(TestFabric().Switch("s").Cable("s", 5, "s", 5), "s"));
  EXPECT_EQ(Portrait(lone.Sweep()), Portrait(lone.truth()));

  FabricData data = sim::BuildSimFabric("chain:62").value().data();
  const PortRef plug{Named(Fabric(data), "sw61"), PortNum(2)};
  data.Connect(plug, plug);
  const Fabric fabric = SweepRig(Fabric(data)).Sweep();
  ASSERT_EQ(fabric.counts().switches, 62);
  EXPECT_EQ(fabric.port(plug).peer_unread, Unread::kNoReply);
}

TEST(Twins, ASightingThatAStopLeavesOpenIsNoNewSwitch) {
  const Fabric truth =
      Servable(TestFabric().Switch("s", 60).Host("h", "s", 1).Cable("s", 8, "s", 8), "h");
  int cut_short = 0;
  for (int calls = 2; calls < 10; ++calls) {
    SweepRig rig(truth, {}, "", {.interrupted = [left = calls]() mutable { return --left < 0; }});
    const Fabric fabric = rig.Sweep();
    ASSERT_EQ(fabric.counts().switches, 1) << calls;
    const Port& plug = fabric.port({fabric.switches()[0], PortNum(8)});
    EXPECT_TRUE(plug.peer || plug.peer_unread != Unread::kNo) << calls;
    cut_short += plug.peer_unread == Unread::kStopped;
  }
  EXPECT_GT(cut_short, 0);
}

TEST(Twins, ASwitchThatIsNoLongerAtTheEndOfItsRouteIsRemarkedOn) {
  // The plug makes the sweep ask b who it is a second time.
  TestFabric net;
  net.Switch("a").Switch("b").Host("h", "a", 1).Cable("a", 2, "b", 2).Cable("b", 5, "b", 5);
  SweepRig rig(Servable(net, "h"));
  int asked = 0;
  rig.tamper = [&](const Mad& request, std::vector<uint8_t>& reply) {
    if (AttributeOfSmp(request) == SmpAttribute::kNodeInfo && request[7] == 2 && asked++ > 0) {
      reply[64 + 12] ^= 1;
    }
    return true;
  };
  const Fabric fabric = rig.Sweep();
  EXPECT_TRUE(HasRemark(fabric, Remark::Kind::kUnread, "may be from the wrong switch"));
  EXPECT_EQ(fabric.port({Named(fabric, "b"), PortNum(5)}).peer_unread, Unread::kChanged);
}

// Two cables between two switches.
Fabric DoubleCabled() {
  TestFabric net;
  net.Switch("a").Switch("b").Host("h", "a", 1).Cable("a", 2, "b", 2).Cable("a", 3, "b", 3);
  return Servable(net, "h");
}

TEST(Twins, OneSidesWordIsTakenOnlyIfTheOtherNeverProbed) {
  const Fabric truth = DoubleCabled();
  for (const SmpAttribute lost : {SmpAttribute::kPortInfo, SmpAttribute::kNodeInfo}) {
    SweepRig rig(truth);
    // What is asked of b's ports, or sent out of them.
    const int hops = lost == SmpAttribute::kPortInfo ? 2 : 3;
    rig.tamper = [&](const Mad& request, std::vector<uint8_t>&) {
      return AttributeOfSmp(request) != lost || request[7] != hops;
    };
    const Fabric fabric = rig.Sweep();
    EXPECT_EQ(fabric.counts().switches, 2);
    EXPECT_EQ(fabric.counts().links, lost == SmpAttribute::kPortInfo ? 3 : 2);
  }
}

TEST(Twins, ACableThatNeverHoldsStillIsUnread) {
  SweepRig rig(DoubleCabled());
  int looks = 0;
  rig.tamper = [&](const Mad& request, std::vector<uint8_t>& reply) {
    if (AttributeOfSmp(request) == SmpAttribute::kNodeInfo && request[7] == 2 &&
        request[130] == 3) {
      reply[64 + 36] = 4 + ++looks % 2;
    }
    return true;
  };
  const Fabric fabric = rig.Sweep();
  EXPECT_EQ(fabric.counts().switches, 2);
  EXPECT_EQ(fabric.port({Named(fabric, "a"), PortNum(3)}).peer_unread, Unread::kChanged);
  EXPECT_TRUE(HasRemark(fabric, Remark::Kind::kChanged, "cables changed"));
}

TEST(Twins, AreNeverMadeUpWhenCablesMove) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  net.Switch("a").Switch("b").Cable("a", 1, "leaf2", 1).Cable("a", 2, "b", 2);
  net.data.Disconnect(net.Ref("h2-0", 1));
  net.Cable("a", 1, "leaf2", 1).Cable("b", 1, "h2-0", 1);
  const Fabric truth = Servable(net, "h0-0");
  const auto at = [&](const char* name, int port) { return net.Ref(name, port); };
  const std::vector<std::function<void(FabricData&)>> moves = {
      [&](FabricData& data) { data.Disconnect(at("leaf1", 3)); },
      [&](FabricData& data) { data.Connect(at("b", 7), at("a", 7)); },
      [&](FabricData& data) {
        data.Disconnect(at("h1-0", 1));
        data.Connect(at("h1-0", 1), at("b", 5));
      },
      [&](FabricData& data) {
        data.Disconnect(at("a", 2));
        data.Connect(at("a", 3), at("b", 2));
      }};
  for (size_t move = 0; move < moves.size(); ++move) {
    for (uint64_t after = 0; after < 130; after += 3) {
      SweepRig rig(truth, {.changes = {{after, moves[move]}}});
      const Fabric fabric = rig.Sweep();
      for (size_t i = 1; i < fabric.nodes().size(); ++i) {
        EXPECT_NE(fabric.nodes()[i].guid, fabric.nodes()[i - 1].guid) << move << " at " << after;
      }
    }
  }
}

}  // namespace
}  // namespace ibaudit::scheduler
