// Sweeps of agents that refuse or talk nonsense, and through a transport that breaks.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "mad/smp.h"
#include "tests/scheduler/sweep_rig.h"

namespace ibaudit::scheduler {
namespace {

using mad::AttributeOfSmp;
using mad::Mad;
using mad::SmpAttribute;

constexpr int kStatusByte = 5;
constexpr uint8_t kBadModifier = 0x1C;

Fabric SweepWithByte(SmpAttribute attribute, int offset, uint8_t value) {
  SweepRig rig("chain:2,groups=1");
  rig.Overwrite(attribute, offset, value);
  return rig.Sweep({.guid_tables = true});
}

TEST(BadReplies, WhatIsRefusedOrMakesNoSenseIsUnread) {
  using enum SmpAttribute;
  const Fabric unnamed = SweepWithByte(kNodeDescription, kStatusByte, kBadModifier);
  for (const Node& node : unnamed.nodes()) EXPECT_EQ(node.description_unread, Unread::kRefused);

  const FabricData no_guids = SweepWithByte(kGuidInfo, kStatusByte, kBadModifier).data();
  EXPECT_EQ(no_guids.guid_tables.size(), 4U);
  for (const auto& [guid, table] : no_guids.guid_tables) EXPECT_EQ(table.unread, Unread::kRefused);

  EXPECT_EQ(SweepWithByte(kSmInfo, 64 + 20, /*state*/ 4).data().managers->at(0).unread,
            Unread::kMalformed);

  const Fabric stateless = SweepWithByte(kPortInfo, 64 + 32, /*state*/ 0);
  ASSERT_EQ(stateless.nodes().size(), 1U);
  EXPECT_EQ(stateless.nodes()[0].ports[1].info_unread, Unread::kMalformed);
  EXPECT_EQ(stateless.nodes()[0].ports[1].peer_unread, Unread::kMalformed);

  const Fabric no_linear_table = SweepWithByte(kSwitchInfo, 64, /*capacity*/ 0);
  EXPECT_EQ(no_linear_table.node(Named(no_linear_table, "sw1")).lft->unread(), Unread::kRefused);
}

TEST(BadReplies, ALocalNodeThatTalksNonsenseIsNotBlamedOnTheKey) {
  SweepRig rig("chain:2");
  rig.Overwrite(SmpAttribute::kNodeInfo, 64 + 2, /*type*/ 9);
  EXPECT_EQ(rig.sweeper.Sweep({}).status().message(),
            "rig: the local node could not be read: " + std::string(Explain(Unread::kMalformed)));
}

TEST(BadReplies, NoCableEndsAtPort0) {
  SweepRig rig("chain:2");
  rig.tamper = [](const Mad& request, std::vector<uint8_t>& reply) {
    if (AttributeOfSmp(request) == SmpAttribute::kNodeInfo && request[7] > 0) reply[64 + 36] = 0;
    return true;
  };
  EXPECT_EQ(CountPorts(rig.Sweep(), Unread::kMalformed), 1);
}

TEST(BadReplies, AReplyShorterThanAHeaderIsAsGoodAsLost) {
  SweepRig rig("chain:2");
  int replies = 0;
  rig.tamper = [&](const Mad&, std::vector<uint8_t>& reply) {
    if (++replies == 5) reply.resize(mad::kMadHeaderSize - 1);
    return true;
  };
  EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth()));
  EXPECT_EQ(rig.sweeper.stats().smps.retries, 1U);
}

TEST(BadReplies, ABasePort0NeedsNoState) {
  SweepRig rig("chain:2");
  rig.tamper = [](const Mad& request, std::vector<uint8_t>& reply) {
    if (AttributeOfSmp(request) == SmpAttribute::kPortInfo && request[23] == 0) reply[64 + 32] = 0;
    return true;
  };
  EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth()));
}

TEST(BadReplies, WithoutPort0TheCablesAreReadButNoSpeedIsGuessed) {
  FabricData data = sim::BuildSimFabric("chain:3").value().data();
  const NodeId id = Named(Fabric(data), "sw1");
  data.node(id).ports[0].info_unread = Unread::kNoReply;
  SweepRig rig{Fabric(data)};
  const Fabric fabric = rig.Sweep();
  EXPECT_EQ(fabric.counts(), rig.truth().counts());
  EXPECT_EQ(fabric.node(id).ports[0].info_unread, Unread::kNoReply);
  EXPECT_EQ(fabric.node(id).ports[1].speed, Speed::kUnknown);
}

TEST(BadReplies, OneFailedPositionSpoilsItsWholeMftBlock) {
  TestFabric net;
  net.Switch("s", 40).Host("h", "s", 1).Multicast("s", 0xC000, {1, 17, 33});
  SweepRig rig(Servable(net, "h"));
  rig.tamper = [](const Mad& request, std::vector<uint8_t>& reply) {
    if (AttributeOfSmp(request) == SmpAttribute::kMft && request[20] >> 4 == 1) {
      reply[kStatusByte] = kBadModifier;
    }
    return true;
  };
  const Fabric fabric = rig.Sweep();
  const Mft& mft = *fabric.node(Named(fabric, "s")).mft;
  EXPECT_FALSE(mft.IsRead(kFirstGroup));
  EXPECT_TRUE(mft.Groups().empty());
}

TEST(BadReplies, ATransportThatBreaksAtAnyPointFailsTheRead) {
  // The loopback plug takes second looks, and the LID that nobody has a search.
  TestFabric net;
  net.Switch("a", 3).Switch("b", 3).Cable("a", 2, "b", 2).Cable("b", 3, "b", 3);
  net.Host("near", "a", 1).Host("far", "b", 1);
  net.Multicast("a", 0xC000, {1, 2}).Multicast("b", 0xC000, {1, 2});
  const Fabric truth = Servable(net, "near");
  const std::vector<PortNum> path = {PortNum(1), PortNum(2)};
  const Lid near = net.LidOf("near");
  const Lid far = net.LidOf("far");
  const SweepScope scopes[] = {{},
                               {.route = RouteScope{far, near}},
                               {.route = RouteScope{path, far, {}, /*both_ways=*/true}},
                               {.route = RouteScope{near, Lid(99)}},
                               {.route = RouteScope{near, near, kFirstGroup}}};
  for (const SweepScope& scope : scopes) {
    SweepRig rehearsal(truth);
    rehearsal.Sweep(scope);
    for (uint64_t after = 0; after < rehearsal.simulator->stats().smps; ++after) {
      SweepRig rig(truth);
      rig.unplug_after = after;
      // The local node refuses a wrong key by failing the first send.
      const char* ending = after == 0 ? "with --guid2mkey and --neighbors" : "unplugged";
      const absl::Status status = rig.sweeper.Sweep(scope).status();
      EXPECT_TRUE(absl::StrContains(status.message(), "unplugged") &&
                  absl::EndsWith(status.message(), ending))
          << &scope - scopes << " after " << after;
    }
  }
}

}  // namespace
}  // namespace ibaudit::scheduler
