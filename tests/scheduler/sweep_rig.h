// A sweeper on the simulator, with a record of all that it sends.
//
//   SweepRig rig("fat-tree:4,loss=5%");
//   EXPECT_EQ(Portrait(rig.Sweep()), Portrait(rig.truth()));

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "mad/smp.h"
#include "scheduler/sweeper.h"
#include "tests/support/test_fabric.h"
#include "tools/sim/simulator.h"

namespace ibaudit::scheduler {

inline constexpr Lid kFirstGroup(kFirstMulticastLid);

// All that a sweep should learn, as lines that do not depend on NodeIds.
std::string Portrait(const Fabric& fabric);

// The node with that description.
NodeId Named(const Fabric& fabric, const std::string& name);

bool HasRemark(const Fabric& fabric, Remark::Kind kind, const char* words);

// How many ports have that reason for an unknown peer.
int CountPorts(const Fabric& fabric, Unread why);

// Routes `net`, and fills in what agents must state. The local port is the first of `local`.
Fabric Servable(TestFabric net, const std::string& local);

// Fails the test at its end if the sweep broke a rule of the kernel or of real agents.
class SweepRig final : public mad::Transport {
 public:
  explicit SweepRig(const std::string& spec, SweepOptions options = {});
  // `model` is the options of a spec, such as "loss=5%".
  explicit SweepRig(const Fabric& fabric, sim::SimScript script = {}, const std::string& model = "",
                    SweepOptions options = {});
  ~SweepRig() override;

  Fabric Sweep(const SweepScope& scope = {}) { return sweeper.Sweep(scope).value(); }
  Fabric Read(const Fabric& fabric, const ReadList& list) {
    return sweeper.Read(fabric, list).value();
  }
  // From now on, sets that byte of every reply of the attribute.
  void Overwrite(mad::SmpAttribute attribute, int offset, uint8_t value);
  const Fabric& truth() const { return simulator->fabric(); }
  double seconds() { return std::chrono::duration<double>(Now()).count(); }

  std::string name() const override { return "rig"; }
  uint64_t port_guid() const override { return simulator->port_guid(); }
  absl::Status Send(const mad::Envelope& envelope, const mad::Mad& request) override;
  absl::StatusOr<std::optional<mad::Arrival>> Receive(mad::MadClass mad_class,
                                                      mad::Nanos wait) override;
  mad::Nanos Now() override { return simulator->Now(); }

  std::unique_ptr<sim::Simulator> simulator;
  Sweeper sweeper;

  // How often each port was entered for NodeInfo, or each node asked for anything else.
  std::map<std::tuple<PortRef, int, uint32_t>, int> asked;
  // How many SMPs left by each port.
  std::map<PortRef, int> crossings;
  int most_in_flight = 0;
  // Probes aside, which go to a node not yet known.
  int most_at_one_node = 0;
  // Changes or drops a reply, given its request.
  std::function<bool(const mad::Mad&, std::vector<uint8_t>&)> tamper;
  // What sending to the SA returns.
  absl::Status sa_channel;
  // Once the simulator has carried so many SMPs, sending fails with "unplugged".
  uint64_t unplug_after = UINT64_MAX;

 private:
  std::optional<PortRef> Travel(const mad::Mad& request);

  std::map<uint32_t, std::pair<mad::Mad, std::optional<NodeId>>> in_flight_;
  std::map<NodeId, int> at_node_;
  std::vector<uint8_t> reply_;
};

}  // namespace ibaudit::scheduler
