// The SMPs that follow a sweep.

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "audit/checks/lanes/lane_cycles.h"
#include "mad/smp.h"
#include "tests/scheduler/sweep_rig.h"
#include "tools/sim/table_editor.h"

namespace ibaudit::scheduler {
namespace {

using mad::SmpAttribute;
using sim::BuildSimFabric;

// A script that makes the edit once a first sweep of `truth` is over.
sim::SimScript AfterTheSweep(const Fabric& truth, std::function<void(FabricData&)> edit) {
  SweepRig rehearsal(truth);
  rehearsal.Sweep();
  return {.changes = {{rehearsal.simulator->stats().smps, std::move(edit)}}};
}

TEST(ReadList, SeesWhatChangedAndSharesTheRest) {
  const Fabric truth = BuildSimFabric("fat-tree:4,groups=1").value();
  const NodeId same = Named(truth, "leaf1-0");
  const NodeId edited = Named(truth, "leaf2-0");
  SweepRig rig(truth, AfterTheSweep(truth, [&](FabricData& data) {
                 Lft longer(Lid(200));
                 longer.Set(Lid(190), PortNum(3));
                 data.node(edited).lft = std::make_shared<Lft>(longer);
                 sim::TableEditor(data).mft(edited).Remove(kFirstGroup, PortNum(1));
                 data.port({edited, PortNum(2)}).state = PortState::kArmed;
               }));
  const Fabric first = rig.Sweep();
  const Fabric second = rig.Read(first, {.lft_blocks = {{same, 0}, {edited, 0}, {same, 700}},
                                         .mft_blocks = {{same, 0}, {edited, 0}, {same, 511}},
                                         .ports = {{edited, PortNum(2)}}});
  EXPECT_EQ(Portrait(first), Portrait(truth));
  EXPECT_EQ(Portrait(second), Portrait(rig.truth()));
  EXPECT_EQ(second.node(same).lft, first.node(same).lft);
  EXPECT_EQ(second.node(same).mft, first.node(same).mft);
}

TEST(ReadList, ASecondReadThatFailsOrFindsAnotherSwitchIsUnread) {
  const Fabric truth = BuildSimFabric("chain:4,groups=1").value();
  const NodeId near = Named(truth, "sw1");
  const NodeId asked = Named(truth, "sw2");
  const PortRef cable = *truth.port({near, PortNum(2)}).peer;
  ASSERT_EQ(cable.node, asked);
  for (const Unread why : {Unread::kNoReply, Unread::kChanged}) {
    SweepRig rig(truth, AfterTheSweep(truth, [&](FabricData& data) {
                   data.Disconnect(cable);
                   if (why == Unread::kNoReply) return;
                   data.Connect({near, PortNum(2)}, {Named(truth, "sw3"), PortNum(2)});
                 }));
    const Fabric fabric = rig.Read(
        rig.Sweep(), {.lft_blocks = {{asked, 0}}, .mft_blocks = {{asked, 0}}, .ports = {cable}});
    EXPECT_EQ(fabric.node(asked).lft->unread(), why);
    EXPECT_EQ(fabric.node(asked).mft->unread(), why);
    EXPECT_EQ(fabric.port(cable).info_unread, why);
  }
}

TEST(ReadList, ASecondReadWithoutTheTableSizesConfirmsNothing) {
  const struct {
    SmpAttribute attribute;
    int offset;
    uint8_t value;
    Unread lft;
    Unread mft;
  } cases[] = {
      {SmpAttribute::kNodeInfo, 64 + 2, /*no type*/ 0, Unread::kMalformed, Unread::kMalformed},
      {SmpAttribute::kSwitchInfo, 5, /*bad modifier*/ 0x1C, Unread::kRefused, Unread::kRefused},
      {SmpAttribute::kSwitchInfo, 64, /*no linear table*/ 0, Unread::kRefused, Unread::kNo}};
  for (const auto& spoil : cases) {
    SweepRig rig("chain:2,groups=1");
    const Fabric first = rig.Sweep();
    const NodeId id = Named(first, "sw1");
    rig.Overwrite(spoil.attribute, spoil.offset, spoil.value);
    const Fabric second = rig.Read(first, {.lft_blocks = {{id, 0}}, .mft_blocks = {{id, 0}}});
    EXPECT_EQ(second.node(id).lft->unread(), spoil.lft) << spoil.offset;
    EXPECT_EQ(second.node(id).mft->unread(), spoil.mft) << spoil.offset;
  }
}

TEST(ReadList, ATableThatWasUnreadIsReadWholeAndSilenceSpoilsOnlyWhatWasAsked) {
  SweepRig rig("chain:2,lmc=7,groups=1");
  rig.Overwrite(SmpAttribute::kSwitchInfo, 5, /*bad modifier*/ 0x1C);
  const Fabric first = rig.Sweep();
  const NodeId id = Named(first, "sw1");
  rig.tamper = nullptr;
  const Fabric second = rig.Read(first, {.lft_blocks = {{id, 0}}});
  EXPECT_EQ(*second.node(id).lft, *rig.truth().node(id).lft);

  rig.tamper = [](const mad::Mad&, std::vector<uint8_t>&) { return false; };
  const Fabric third = rig.Read(second, {.ports = {{id, PortNum(1)}}});
  EXPECT_EQ(third.port({id, PortNum(1)}).info_unread, Unread::kNoReply);
  EXPECT_EQ(third.node(id).lft, second.node(id).lft);
  EXPECT_EQ(third.node(id).mft, second.node(id).mft);
}

TEST(ReadList, ALinkThatCameUpSinceTheSweepLeadsNobodyKnowsWhere) {
  const Fabric truth = BuildSimFabric("chain:3").value();
  const PortRef spare{Named(truth, "sw0"), PortNum(3)};
  SweepRig rig(truth, AfterTheSweep(truth, [&](FabricData& data) {
                 data.Connect(spare, {Named(truth, "sw2"), PortNum(2)});
               }));
  EXPECT_EQ(rig.Read(rig.Sweep(), {.ports = {spare}}).port(spare).peer_unread, Unread::kChanged);
}

TEST(ReadList, NeedsASweptFabricAndAWorkingTransport) {
  SweepRig rig("chain:2");
  const ReadList list{.lft_blocks = {{Named(rig.truth(), "sw1"), 0}}};
  EXPECT_EQ(rig.sweeper.Read(TestFabric::Ring(3).Build(), list).status().message(),
            "only a fabric that was swept can be read again");
  const Fabric swept = rig.Sweep();
  rig.unplug_after = 0;
  EXPECT_EQ(rig.sweeper.Read(swept, list).status().message(), "unplugged");
}

TEST(ReadList, ReadsTheTurnsOfSwitchesAndHosts) {
  FabricData data = BuildSimFabric("ring:3").value().data();
  const Fabric healthy(data);
  const Turn through{Named(healthy, "sw1"), PortNum(3), PortNum(2)};
  const Turn from_host{healthy.host_ports()[1].node, PortNum(0), PortNum(1)};
  const SlToVl lanes = {1, 15, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7};
  for (const Turn& turn : {through, from_host}) {
    data.node(turn.node).sl_to_vl =
        std::make_shared<SlToVlTable>(SlToVlTable{{{turn.in, turn.out}, lanes}});
  }
  SweepRig rig{Fabric(data)};
  Fabric fabric = rig.Read(rig.Sweep(), {.turns = {through, from_host}});
  fabric = rig.Read(fabric, {.turns = {{through.node, PortNum(1), PortNum(2)}}});
  EXPECT_EQ(fabric.node(through.node).sl_to_vl->size(), 2U);
  for (const Turn& turn : {through, from_host}) {
    EXPECT_EQ(fabric.node(turn.node).sl_to_vl->at({turn.in, turn.out}), lanes);
  }
}

TEST(ReadList, TheAuditAndTheReaderAgreeOnWhichPortsHaveNoMap) {
  const Fabric ring = BuildSimFabric("ring:3").value();
  const Turn turn{Named(ring, "sw1"), PortNum(3), PortNum(2)};
  constexpr SlToVl kReal = {kDropVl};
  const struct {
    const char* port;
    uint32_t capabilities;
    uint8_t lanes;
    Unread port0;
    bool has_map;
  } cases[] = {{"one lane and no claim", sim::kSimExtendedSpeeds, 1, Unread::kNo, false},
               {"one lane and a claim", sim::kSimSlMapping, 1, Unread::kNo, true},
               {"several lanes and no claim", sim::kSimExtendedSpeeds, 8, Unread::kNo, true},
               {"one lane and an unread claim", sim::kSimSlMapping, 1, Unread::kNoReply, true}};
  for (const auto& [port, capabilities, lanes, port0, has_map] : cases) {
    FabricData data = ring.data();
    Node& node = data.node(turn.node);
    node.ports[0].capability_mask = capabilities;
    node.ports[0].info_unread = port0;
    node.port(turn.out).operational_vls = lanes;
    node.sl_to_vl = std::make_shared<SlToVlTable>(SlToVlTable{{{turn.in, turn.out}, kReal}});
    SweepRig rig{Fabric(data)};
    const Fabric swept = rig.Sweep();

    audit::checks::LaneMaps maps(swept);
    maps.Find(turn);
    ReadList wanted;
    maps.AddMissingTo(wanted);
    EXPECT_EQ(wanted.empty(), !has_map) << port;
    const Fabric read = rig.Read(swept, {.turns = {turn}});
    EXPECT_EQ(audit::checks::LaneMaps(read).Find(turn), has_map ? kReal : SlToVl{}) << port;
  }
}

TEST(ReadList, MapsThatNeverComeAreUnreadAndNotAbsent) {
  const Fabric ring = BuildSimFabric("ring:3").value();
  const Turn turn{Named(ring, "sw1"), PortNum(3), PortNum(2)};
  SweepRig rig(ring, {.mutes = {{turn.node, sim::SimAttribute::kSlToVl}}});
  const Fabric fabric = rig.Read(rig.Sweep(), {.turns = {turn}});
  ASSERT_TRUE(fabric.has_sl_to_vl());
  EXPECT_TRUE(fabric.node(turn.node).sl_to_vl->empty());
}

TEST(ReadList, TheGraceAfterAStopIsBounded) {
  const Fabric ring = BuildSimFabric("ring:3").value();
  const NodeId mute = Named(ring, "sw1");
  bool stop = false;
  SweepRig rig(ring, {.mutes = {{mute, sim::SimAttribute::kLft}}}, "",
               {.interrupted = [&] { return stop; }});
  const Fabric fabric = rig.Sweep();
  stop = true;
  const double before = rig.seconds();
  rig.Read(fabric, {.lft_blocks = {{mute, 0}}});
  EXPECT_NEAR(rig.seconds() - before, 2.5, 0.6);
}

}  // namespace
}  // namespace ibaudit::scheduler
