#include "mad/umad_transport.h"

#include <gtest/gtest.h>

#include <cerrno>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "mad/attributes.h"
#include "mad/smp.h"
#include "scheduler/sweeper.h"
#include "tests/mad/fake_kernel.h"

namespace ibaudit::mad {
namespace {

using scheduler::Sweeper;

constexpr Envelope kSmpEnvelope{MadClass::kSmp, std::chrono::milliseconds(100)};

Mad NodeInfoGet(uint32_t id, const DirectedRoute& route) {
  Mad mad;
  EncodeSmpGet({}, route, 0, mad);
  SetTransactionId(mad, id);
  return mad;
}

TEST(UmadTransport, AReplyStillFitsAfterATimeoutAndAnEmptyRead) {
  const auto kernel = std::make_shared<FakeKernel>("chain:2");
  const auto transport = OpenUmadTransport({}, kernel).value();
  const DirectedRoute first_hop = DirectedRoute().Then(1);
  // Hosts forward nothing.
  ASSERT_TRUE(transport->Send(kSmpEnvelope, NodeInfoGet(1, first_hop.Then(1).Then(1))).ok());
  Arrival arrival = *transport->Receive(MadClass::kSmp, Nanos(1)).value();
  EXPECT_TRUE(arrival.timed_out);
  EXPECT_EQ(arrival.mad.size(), 24U);
  EXPECT_EQ(TransactionId(arrival.mad.data()), 1U);
  EXPECT_FALSE(transport->Receive(MadClass::kSmp, Nanos(0)).value().has_value());

  ASSERT_TRUE(transport->Send(kSmpEnvelope, NodeInfoGet(2, first_hop)).ok());
  arrival = *transport->Receive(MadClass::kSmp, Nanos(1)).value();
  ASSERT_EQ(arrival.mad.size(), 256U);
  EXPECT_TRUE(DecodeNodeInfo(DataOfSmp(arrival.mad)).is_switch());
  EXPECT_EQ(kernel->descriptors[0].last_address.lid, 0xFFFF);
  EXPECT_EQ(kernel->descriptors[0].last_address.qpn, 0U);
}

TEST(UmadTransport, NamesTheCauseOfARefusedSendAndDrainsBeforeClosing) {
  const auto kernel = std::make_shared<FakeKernel>("chain:2");
  auto transport = OpenUmadTransport({}, kernel).value();
  const Mad request = NodeInfoGet(5, DirectedRoute().Then(1));
  ASSERT_TRUE(transport->Send(kSmpEnvelope, request).ok());
  EXPECT_EQ(transport->Send(kSmpEnvelope, request).message(),
            "cannot send on mlx5_0 port 1: Invalid argument");
  transport.reset();
  EXPECT_FALSE(kernel->descriptors[0].open);
}

TEST(UmadTransport, SaysWhatToDoWhenThePortWillNotOpen) {
  const auto error = [](int open_error, int register_error) {
    const auto kernel = std::make_shared<FakeKernel>("chain:2");
    kernel->open_error = open_error;
    kernel->register_error = register_error;
    return std::string(OpenUmadTransport({}, kernel).status().message());
  };
  EXPECT_TRUE(absl::StrContains(error(EACCES, 0), "Run as root"));
  EXPECT_TRUE(absl::StrContains(error(ENOENT, 0), "modprobe ib_umad"));
  EXPECT_TRUE(absl::StrContains(error(0, EPROTONOSUPPORT), "Protocol not supported"));

  const auto bare = std::make_shared<FakeKernel>("chain:2");
  bare->ports.clear();
  EXPECT_TRUE(absl::StrContains(OpenUmadTransport({}, bare).status().message(), "no InfiniBand"));
}

TEST(UmadTransport, NamesTheCauseOfAFailedReceiveAndEndsTheSweep) {
  const auto error = [](int receive_error, int poll_error) {
    const auto kernel = std::make_shared<FakeKernel>("chain:2");
    const auto transport = OpenUmadTransport({}, kernel).value();
    kernel->receive_error = receive_error;
    kernel->poll_error = poll_error;
    std::string message(Sweeper(*transport, {}).Sweep({}).status().message());
    kernel->descriptors[0].unanswered = 0;  // a dead device cannot be drained
    return message;
  };
  EXPECT_EQ(error(ENODEV, 0), "mlx5_0 port 1: cannot receive on mlx5_0 port 1: No such device");
  EXPECT_TRUE(absl::EndsWith(error(ENOSPC, 0), "No space left on device")) << "asks for no more";
  EXPECT_TRUE(absl::EndsWith(error(0, ENOMEM), "replies on mlx5_0 port 1: Cannot allocate memory"));
}

TEST(UmadTransport, TheSaChannelFailsOnItsOwnAndCanBeTriedAgain) {
  const auto kernel = std::make_shared<FakeKernel>("chain:2,groups=1");
  kernel->ports[0].pkeys = {0x8001, 0x8002};
  const auto transport = OpenUmadTransport({}, kernel).value();
  Sweeper sweeper(*transport, {});
  kernel->register_error = ENOMEM;
  EXPECT_EQ(sweeper.Sweep({.sa_groups = true}).value().data().remarks.back().text,
            "could not ask the SA: cannot register for management datagrams on mlx5_0 port 1: "
            "Cannot allocate memory");
  EXPECT_FALSE(transport->Receive(MadClass::kSa, Nanos(0)).ok());
  kernel->register_error = 0;
  EXPECT_EQ(sweeper.Sweep({.sa_groups = true}).value().data().groups.size(), 1U);
  ASSERT_EQ(kernel->descriptors.size(), 2U);
  EXPECT_EQ(kernel->descriptors[1].last_address.pkey_index, 0) << "without the default partition";
}

TEST(UmadTransport, CarriesALossySweepThroughSignalsWithoutRepeatingATransactionId) {
  const auto kernel = std::make_shared<FakeKernel>("fat-tree:4,loss=5%");
  kernel->interrupt_every = 7;
  const auto transport = OpenUmadTransport({}, kernel).value();
  Sweeper sweeper(*transport, {});
  const Fabric fabric = sweeper.Sweep({}).value();
  const Fabric& truth = kernel->simulator->fabric();
  ASSERT_EQ(fabric.counts(), truth.counts());
  for (const NodeId id : truth.switches()) EXPECT_EQ(*fabric.node(id).lft, *truth.node(id).lft);
  EXPECT_GT(sweeper.stats().smps.retries, 0U);
  EXPECT_EQ(kernel->simulator->stats().breaches, 0U) << kernel->simulator->stats().last_breach;
  EXPECT_EQ(kernel->descriptors.size(), 1U) << "the SA's descriptor opens only when needed";
}

TEST(UmadTransport, GrowsForAnRmppTableOnTheOrdinaryHalfOfAMultiPlaneAdapter) {
  const auto kernel = std::make_shared<FakeKernel>("fat-tree:4,groups=1");
  kernel->ports.push_back(kernel->ports[0]);
  kernel->ports[0].capability_mask = kCapabilitySmDisabled;
  kernel->ports[1].device = "smi0";
  const auto transport = OpenUmadTransport({}, kernel).value();
  EXPECT_EQ(transport->name(), "mlx5_0 port 1 (SMPs through smi0 port 1)");

  Sweeper sweeper(*transport, {.sa = {.key = 1}});
  const Lid mlid(0xC000);
  const Fabric fabric = sweeper.Read(sweeper.Sweep({}).value(), {.group_members = {mlid}}).value();
  EXPECT_EQ(fabric.data().groups.at(mlid).members.value().size(), 16U);
  EXPECT_EQ(kernel->too_small_reads, 1);
  EXPECT_EQ(kernel->descriptors[0].device, "smi0");
  const FakeKernel::Descriptor& sa = kernel->descriptors.at(1);
  EXPECT_EQ(sa.device, "mlx5_0");
  EXPECT_EQ(be32toh(sa.last_address.qpn), 1U);
  EXPECT_EQ(be32toh(sa.last_address.qkey), 0x80010000);
  EXPECT_EQ(sa.last_address.pkey_index, 1);
}

}  // namespace
}  // namespace ibaudit::mad
