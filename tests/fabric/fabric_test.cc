#include "fabric/fabric.h"

#include <gmock/gmock.h>

#include "fabric/names.h"
#include "tests/support/test_fabric.h"

namespace ibaudit {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(Fabric, CountsCablesOnceAndOnlyCabledHostPorts) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  net.LooseHost("unplugged");
  EXPECT_EQ(net.Build().counts(),
            (FabricCounts{.switches = 5, .cas = 7, .host_ports = 6, .links = 12}));
}

TEST(Fabric, SortsNodesByGuidAndKeepsTheirCables) {
  FabricData data;
  const NodeId late = data.AddNode(NodeType::kSwitch, Guid(9), 4);
  const NodeId early = data.AddNode(NodeType::kSwitch, Guid(3), 4);
  data.Connect({late, PortNum(1)}, {early, PortNum(2)});
  const Fabric fabric(data);
  EXPECT_EQ(fabric.FindNode(Guid(3)), NodeId(0));
  EXPECT_EQ(fabric.port({NodeId(0), PortNum(2)}).peer, (PortRef{NodeId(1), PortNum(1)}));
}

TEST(Fabric, EveryLidOfAnLmcRangeHasItsOwners) {
  TestFabric net;
  net.Switch("s").Host("a", "s", 1, /*lmc=*/2).Host("b", "s", 2);
  net.PortOf("b", 1).lid = Lid(7);
  const Fabric fabric = net.Build();
  EXPECT_THAT(fabric.Owners(Lid(3)), IsEmpty());
  EXPECT_THAT(fabric.Owners(Lid(4)), ElementsAre(net.Ref("a", 1)));
  EXPECT_THAT(fabric.Owners(Lid(7)), ElementsAre(net.Ref("a", 1), net.Ref("b", 1)));
  EXPECT_THAT(fabric.Owners(Lid(8)), IsEmpty());
}

TEST(Lft, KeepsUnreadApartFromUnrouted) {
  Lft lft(Lid(128));
  lft.MarkUnread(Lid(60), Lid(500), Unread::kNoReply);
  lft.Set(Lid(128), PortNum(3));
  EXPECT_EQ(lft.Lookup(Lid(59)), kNoRoute);
  EXPECT_EQ(lft.Lookup(Lid(60)), std::nullopt);
  EXPECT_EQ(lft.Lookup(Lid(127)), std::nullopt);
  EXPECT_EQ(lft.Lookup(Lid(128)), PortNum(3));
  EXPECT_EQ(lft.Lookup(Lid(129)), kNoRoute);
  lft.MarkTopUnread(Unread::kNotInInput);
  EXPECT_EQ(lft.Lookup(Lid(129)), std::nullopt);
  EXPECT_EQ(lft.Lookup(Lid(4000)), std::nullopt);
}

TEST(Lft, IgnoresWhatABlockHoldsAboveTheTop) {
  Lft lft(Lid(64));
  lft.SetBlock(1, std::vector<uint8_t>(Lft::kBlockSize, 7));
  EXPECT_EQ(lft.entries()[64], 7);
  EXPECT_EQ(lft.entries()[65], kNoRoute.value);
}

TEST(Mft, IgnoresBitsAboveTheLastPort) {
  Mft mft(/*port_count=*/64);
  mft.SetMask(Lid(0xC021), 4, 0xFFFF);
  EXPECT_EQ(mft.Ports(Lid(0xC021)).size(), 1);
  EXPECT_TRUE(mft.Ports(Lid(0xC021)).contains(PortNum(64)));
  EXPECT_THAT(mft.Groups(), ElementsAre(Lid(0xC021)));
}

TEST(Names, ShortenManagedSwitchesAndEscapeControlBytes) {
  EXPECT_EQ(NodeName({.description = "MF0;sw1:MQM8700/U1"}), "sw1");
  EXPECT_EQ(NodeName({.description = "MF0;big:MCS8500/L16/U2"}), "big/L16/U2");
  EXPECT_EQ(NodeName({.description = "a\x1b[2J\n"}), "a\\x1b[2J");
  EXPECT_EQ(NodeName({.guid = Guid(0x2A)}), "0x000000000000002a");
  EXPECT_EQ(CountOf(1234567, "pair"), "1,234,567 pairs");
}

TEST(Names, OfPortsAndRates) {
  TestFabric net;
  net.Switch("MF0;odd").NodeOf("MF0;odd").port_labels = {"", "L1/P\n"};
  EXPECT_EQ(PortName(net.Build(), net.Ref("MF0;odd", 1)), "MF0;odd port 1 (L1/P\\x0a)");
  EXPECT_EQ(PortName(net.Build(), net.Ref("MF0;odd", 2)), "MF0;odd port 2");
  EXPECT_EQ(Name(Width(3)), "code 3");
  EXPECT_EQ(Name(Speed::kUnknown), "?");
}

TEST(Tables, IgnoreWhatLiesOutsideThem) {
  Lft lft(Lid(10));
  lft.SetBlock(1, std::vector<uint8_t>(Lft::kBlockSize, 3));
  EXPECT_EQ(lft, Lft(Lid(10)));
  Mft mft(8);
  mft.SetMask(Lid(0xC000), /*position=*/1, 1);
  mft.SetMask(Lid(5), /*position=*/0, 1);
  EXPECT_THAT(mft.Groups(), IsEmpty());
}

}  // namespace
}  // namespace ibaudit
