#include "tools/app/second_reading.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "tests/support/test_fabric.h"

namespace ibaudit::app {
namespace {

constexpr Lid kRereadMlid(0xC001);

void SetLaneMap(TestFabric& net, SlToVl map) {
  net.NodeOf("s0").sl_to_vl =
      std::make_shared<SlToVlTable>(SlToVlTable{{{PortNum(1), PortNum(2)}, map}});
}

TestFabric NetToReread() {
  TestFabric net =
      TestFabric::Ring(3).RouteShortestPaths().Multicast("s0", kRereadMlid.value, {1, 2});
  SetLaneMap(net, {});
  return net;
}

// One item of each sort, all on s0.
ReadList PlanToReread(const TestFabric& net) {
  const NodeId id = net.Id("s0");
  return {.lft_blocks = {{id, 0}},
          .mft_blocks = {{id, 0}},
          .ports = {{id, PortNum(2)}},
          .turns = {{id, PortNum(1), PortNum(2)}}};
}

// A letter for each item of that plan that `node` lacks.
std::string UnreadItems(const Node& node) {
  std::string items;
  if (!node.lft->Lookup(Lid(1))) items += 'L';
  if (!node.mft->IsRead(kRereadMlid)) items += 'M';
  if (node.ports[2].info_unread != Unread::kNo) items += 'P';
  if (node.sl_to_vl->empty()) items += 'T';
  return items;
}

TEST(SecondReading, WithdrawsWhatChangedOrGotNoAnswer) {
  constexpr Unread kSilent = Unread::kNoReply;
  const struct {
    void (*edit)(TestFabric&);
    const char* withdrawn;
    bool changed;
  } cases[] = {
      {[](TestFabric& n) { n.Entry("s0", "h1", 3); }, "L", true},
      {[](TestFabric& n) { n.EditLft("s0") = Lft(Lid(200)); }, "L", true},
      {[](TestFabric& n) { n.EditLft("s0").MarkUnread(Lid(1), Lid(2), kSilent); }, "L", false},
      {[](TestFabric& n) { n.NodeOf("s0").lft = nullptr; }, "L", false},
      {[](TestFabric& n) { n.Multicast("s0", kRereadMlid.value, {3}); }, "M", true},
      {[](TestFabric& n) { n.EditMft("s0").MarkUnread(kRereadMlid, kRereadMlid, kSilent); }, "M",
       false},
      {[](TestFabric& n) { n.NodeOf("s0").mft = nullptr; }, "M", false},
      {[](TestFabric& n) { n.PortOf("s0", 2).state = PortState::kInit; }, "P", true},
      {[](TestFabric& n) { n.PortOf("s0", 2).info_unread = kSilent; }, "P", false},
      {[](TestFabric& n) { SetLaneMap(n, {1}); }, "T", true},
      {[](TestFabric& n) { n.NodeOf("s0").sl_to_vl = nullptr; }, "T", false},
  };
  const TestFabric first = NetToReread();
  const ReadList plan = PlanToReread(first);
  for (const auto& one : cases) {
    SCOPED_TRACE(&one - cases);
    TestFabric second = first;
    one.edit(second);
    const SecondReading reading = CompareReadings(first.Build(), second.Build(), plan);
    EXPECT_EQ(reading.changed, one.changed);
    EXPECT_EQ(UnreadItems(reading.without_unconfirmed.value().node(first.Id("s0"))), one.withdrawn);
    // What the first reading lacked is not for the second to confirm.
    EXPECT_EQ(CompareReadings(second.Build(), first.Build(), plan).without_unconfirmed.has_value(),
              one.changed);
  }
}

TEST(SecondReading, GivingUpSparesOnlyTheBlocksThatWereSettled) {
  TestFabric net = NetToReread();
  net.EditLft("s0") = Lft(Lid(200));
  EvidenceLedger ledger;
  const audit::Finding earlier{.evidence = {.lft_blocks = {{net.Id("s0"), 1}}}};
  EXPECT_FALSE(ledger.TakeUnsettled({earlier}).empty());
  const ReadList plan = ledger.TakeUnsettled({earlier, {.evidence = PlanToReread(net)}});
  const Fabric left = ledger.GiveUpOn(net.Build(), plan);
  const Node& node = left.node(net.Id("s0"));
  EXPECT_EQ(UnreadItems(node), "LMPT");
  EXPECT_TRUE(node.lft->Lookup(Lid(64)).has_value());
  EXPECT_FALSE(node.lft->Lookup(Lid(128)).has_value());
}

}  // namespace
}  // namespace ibaudit::app
