// Nodes that share a GUID, and cables that move, which look much alike.

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/scheduler/sweep_rig.h"

namespace ibaudit {
namespace {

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

TEST(Twins, OfTheLocalHostAndOfATwoPortHost) {
  TestFabric net;
  net.Switch("s").Host("local", "s", 1).Host("clone", "s", 2);
  net.LooseHost("a", 2).Cable("a", 1, "s", 3).Cable("a", 2, "s", 6);
  net.LooseHost("b", 2).Cable("b", 1, "s", 4).Cable("b", 2, "s", 5);
  MakeTwin(net, "clone", "local");
  MakeTwin(net, "b", "a");
  ExpectTrueCablingInAnyOrder(Servable(net, "local"));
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
}  // namespace ibaudit
