#include "tools/sim/simulator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mad/attributes.h"
#include "mad/smp.h"
#include "tools/sim/agent.h"
#include "tools/sim/table_editor.h"

namespace ibaudit::sim {
namespace {

using mad::Arrival;
using mad::Mad;
using mad::MadClass;
using mad::SmpAttribute;
using mad::SmpQuery;

using std::chrono::microseconds;
using std::chrono::milliseconds;
using Bytes = std::vector<uint8_t>;

class SimulatorTest : public testing::Test {
 protected:
  static constexpr milliseconds kTimeout{100};

  void Open(const std::string& spec) { sim = OpenSimulator(spec).value(); }

  Mad Smp(std::initializer_list<int> exits, SmpQuery query = {}, uint64_t key = 0) {
    mad::DirectedRoute route;
    for (const int exit : exits) route = route.Then(exit);
    Mad mad;
    mad::EncodeSmpGet(query, route, key, mad);
    mad::SetTransactionId(mad, ++last_id);
    return mad;
  }
  absl::Status Send(const Mad& mad) { return sim->Send({.timeout = kTimeout}, mad); }
  std::optional<Arrival> Next(MadClass mad_class = MadClass::kSmp) {
    return sim->Receive(mad_class, 10 * kTimeout).value();
  }
  // Empty if there is no reply.
  Bytes Ask(const Mad& mad, MadClass mad_class = MadClass::kSmp) {
    const Lid sm = sim->fabric().port(sim->fabric().host_ports()[0]).sm_lid;
    EXPECT_TRUE(sim->Send({mad_class, kTimeout, sm.value}, mad).ok());
    const std::optional<Arrival> arrival = Next(mad_class);
    return arrival && !arrival->timed_out ? Bytes(arrival->mad.begin(), arrival->mad.end())
                                          : Bytes();
  }
  // An SA GetTable that selects by one 16-bit field.
  Bytes AskTable(int attribute, int mask_bit, int offset, int value, uint64_t key = 0) {
    Mad mad{1, 3, 2, 0x12};
    mad::SetTransactionId(mad, ++last_id);
    PutField(mad.data(), 16, 2, attribute);
    PutField(mad.data(), 36, 8, key);
    PutField(mad.data(), 48, 8, 1 << mask_bit);
    PutField(mad.data(), 56 + offset, 2, value);
    return Ask(mad, MadClass::kSa);
  }
  int HostLid(int index) { return sim->fabric().port(sim->fabric().host_ports()[index]).lid.value; }

  std::unique_ptr<Simulator> sim;
  uint32_t last_id = 0;
};

TEST_F(SimulatorTest, FollowsARouteInTheTimeOfItsHopsAndQueues) {
  Open("chain:4,host-time=1us,hop-time=10us,relay-time=100us,agent-time=1ms");
  const Bytes reply = Ask(Smp({1, 2, 2}));
  EXPECT_EQ(sim->Now(), microseconds(1 + 2 * 3 * 10 + 2 * 100 + 1000));
  const mad::NodeInfoAttribute info = mad::DecodeNodeInfo(mad::DataOfSmp(reply));
  EXPECT_EQ(info.node_guid, 0x200002);
  EXPECT_EQ(info.local_port, 3);
  EXPECT_NE(GetField(reply.data(), 8, 4), 0) << "the kernel owns the upper half";
  EXPECT_TRUE(Ask(Smp({1, 1, 1})).empty()) << "a host passes nothing on";
  EXPECT_EQ(sim->stats().breaches, 0);
}

TEST_F(SimulatorTest, AnAgentServesOneAtATimeAndAFullBufferDrops) {
  Open("chain:2,vl15=3,host-time=0,hop-time=0,agent-time=1ms");
  for (int i = 0; i < 5; ++i) ASSERT_TRUE(Send(Smp({1})).ok());
  for (int i = 1; i <= 5; ++i) {
    const Arrival arrival = Next().value();
    EXPECT_EQ(arrival.timed_out, i > 3);
    EXPECT_EQ(arrival.mad.size(), i > 3 ? 24 : 256);
    EXPECT_EQ(sim->Now(), i > 3 ? kTimeout : milliseconds(i));
  }
  EXPECT_EQ(sim->stats().vl15_drops, 2);
}

TEST_F(SimulatorTest, RefusesWhatTheKernelRefuses) {
  Open("chain:2");
  EXPECT_FALSE(Send(Smp({2})).ok());
  Mad too_long = Smp({1});
  too_long[7] = 64;
  EXPECT_FALSE(Send(too_long).ok());
  const Mad mad = Smp({1});
  EXPECT_TRUE(Send(mad).ok());
  EXPECT_FALSE(Send(mad).ok());
  EXPECT_TRUE(Next());
  EXPECT_FALSE(Send(mad).ok()) << "the ID lingers after its reply";
  EXPECT_TRUE(sim->Send({}, Smp({1})).ok());
  EXPECT_FALSE(Next()) << "without a timeout the reply is discarded";
  EXPECT_EQ(sim->stats().breaches, 5);
}

TEST_F(SimulatorTest, RefusesWhatIsBeyondTheAdvertisedSize) {
  Open("chain:2");
  using enum SmpAttribute;
  for (const SmpQuery query : std::vector<SmpQuery>{{kNodeInfo, 1},
                                                    {kPortInfo, 4},
                                                    {kLft, 768},
                                                    {kMft, mad::MftModifier(0, 1)},
                                                    {kGuidInfo, 1},
                                                    {kSlToVl, 1 << 16}}) {
    EXPECT_EQ(GetField(Ask(Smp({1}, query)).data(), 4, 2), 0x801C);
  }
  EXPECT_EQ(sim->stats().breaches, 6);
}

TEST_F(SimulatorTest, AWrongKeyIsHiddenFromOrMetWithSilence) {
  const auto shown_key = [&](uint64_t key) {
    return GetField(Ask(Smp({}, {SmpAttribute::kPortInfo}, key)).data(), 64, 8);
  };
  Open("chain:2,m-key=7,m-key-level=0");
  EXPECT_EQ(shown_key(0), 7);
  Open("chain:2,m-key=7,m-key-level=1");
  EXPECT_EQ(shown_key(0), 0);
  Open("chain:2,m-key=7");
  EXPECT_EQ(shown_key(7), 7);
  EXPECT_TRUE(Ask(Smp({1})).empty());
  EXPECT_TRUE(Send(Smp({})).ok());
  EXPECT_FALSE(Next()) << "no timer runs for the local node";
  EXPECT_EQ(sim->stats().m_key_violations, 2);
}

TEST_F(SimulatorTest, LossCompoundsAtEachSwitchEachWay) {
  Open("chain:5,loss=5%");
  int lost = 0;
  for (int i = 0; i < 5000; ++i) lost += Ask(Smp({1, 2, 2, 2, 2})).empty();
  EXPECT_NEAR(lost / 5000.0, 0.401, 0.02);
  EXPECT_EQ(sim->stats().losses, lost);
}

TEST_F(SimulatorTest, SpoilsRepliesAsAsked) {
  const auto arrivals = [&](const std::string& option) {
    Open("chain:2," + option + "=100%");
    const Mad mad = Smp({1}, {SmpAttribute::kLft});
    EXPECT_TRUE(Send(mad).ok());
    std::string seen;
    while (const std::optional<Arrival> arrival = Next()) {
      seen +=
          arrival->timed_out ? 't' : "rb?m"[static_cast<int>(mad::JudgeReply(mad, arrival->mad))];
    }
    return seen;
  };
  EXPECT_EQ(arrivals("late"), "tr");
  EXPECT_EQ(arrivals("duplicated"), "rr");
  EXPECT_EQ(arrivals("vanished"), "");
  EXPECT_EQ(arrivals("busy"), "b");
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(arrivals("seed=" + std::to_string(seed) + ",malformed"), "m");
  }

  Open("chain:2,reordered=50%");
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(Send(Smp({1})).ok());
  std::vector<uint32_t> order;
  while (const auto arrival = Next()) order.push_back(mad::TransactionId(arrival->mad.data()));
  EXPECT_EQ(order.size(), 20);
  EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
}

TEST_F(SimulatorTest, AScriptMutesAndRewrites) {
  const Fabric fabric = BuildSimFabric("chain:3").value();
  const auto switches = fabric.switches();
  const auto rewrite = [id = switches[0]](FabricData& data) {
    TableEditor(data).lft(id).Set(Lid(1), PortNum(77));
  };
  sim = std::make_unique<Simulator>(
      fabric, SimSpec(),
      SimScript{.mutes = {{switches[1], SimAttribute::kLft}, {switches[2]}},
                .changes = {{1, rewrite}}});
  EXPECT_NE(Ask(Smp({1}, {SmpAttribute::kLft}))[65], 77);
  EXPECT_EQ(Ask(Smp({1}, {SmpAttribute::kLft}))[65], 77);
  EXPECT_FALSE(Ask(Smp({1, 2})).empty());
  EXPECT_TRUE(Ask(Smp({1, 2}, {SmpAttribute::kLft})).empty());
  EXPECT_TRUE(Ask(Smp({1, 2, 2})).empty());
  EXPECT_TRUE(Ask(Smp({1, 2, 2, 1})).empty());
}

TEST_F(SimulatorTest, TheSaGivesPathSlsAndCutsTablesWithoutRmpp) {
  Open("ring:6,dateline");
  const Bytes table = AskTable(0x35, 5, 42, HostLid(0));
  ASSERT_EQ(table.size(), 56 + 12 * 64);
  std::map<uint64_t, int> sls;
  for (int i = 0; i < 12; ++i) sls[GetField(&table[56 + 64 * i], 40, 2)] = table[56 + 64 * i + 53];
  EXPECT_EQ(sls.at(HostLid(1)), 0);
  EXPECT_EQ(sls.at(HostLid(5)), 1);
  Open("ring:6,rmpp=no");
  EXPECT_EQ(AskTable(0x35, 5, 42, HostLid(0)).size(), 256);
  Open("ring:6,sms=0");
  EXPECT_TRUE(AskTable(0x35, 5, 42, HostLid(0)).empty());
}

TEST_F(SimulatorTest, TheSaNamesMembersOnlyForItsKey) {
  Open("ring:6,groups=2,members=5,sa-key=9");
  EXPECT_EQ(AskTable(0x38, 3, 36, 0xC001, 9).size(), 56 + 5 * 56);
  const Bytes keyless = AskTable(0x38, 3, 36, 0xC001);
  ASSERT_EQ(keyless.size(), 56 + 56);
  EXPECT_EQ(GetField(keyless.data(), 56 + 24, 8), 0);
  EXPECT_TRUE(AskTable(0x38, 3, 36, 0xC001, 1).empty());
}

}  // namespace
}  // namespace ibaudit::sim
