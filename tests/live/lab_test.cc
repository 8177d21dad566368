#include "tests/support/lab.h"

#include <gtest/gtest.h>

#include <csignal>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "tests/live/live_check.h"
#include "tests/support/run.h"
#include "tools/sim/spec.h"

namespace ibaudit::live {
namespace {

TEST(LabScript, LabsRunSideBySideWithTheSimulatorsShapes) {
  const Lab tree(LabNet("fat-tree:4"));
  const Lab ring(LabNet("ring:5"));
  for (const auto& [lab, spec] : {std::pair(&tree, "fat-tree:4"), std::pair(&ring, "ring:5")}) {
    lab->Route();
    const Fabric swept = LiveCheck(*lab).fabric();
    const Fabric simulated = sim::BuildSimFabric(spec).value();
    ASSERT_EQ(swept.counts(), simulated.counts());
    for (NodeId id; id.value < swept.nodes().size(); ++id.value) {
      EXPECT_EQ(swept.node(id).description, simulated.node(id).description);
      for (PortNum port(1); swept.node(id).has_port(port); ++port.value) {
        EXPECT_EQ(swept.port({id, port}).peer, simulated.port({id, port}).peer);
      }
    }
  }
}

TEST(LabScript, AggregationNodesKeepTheirIdentity) {
  const std::string spec = "fat-tree:4,sharp";
  for (const std::string& net : {LabNet(spec), RunIbaudit({"dump", "ibsim", "--sim", spec}).out}) {
    const Lab lab(net);
    lab.Route();
    const Fabric swept = LiveCheck(lab).fabric();
    ASSERT_EQ(swept.counts().switches, 20);
    for (const NodeId id : swept.switches()) {
      const Node& node = swept.node(swept.port({id, PortNum(5)}).peer.value().node);
      EXPECT_EQ(node.device_id, 0xcf09);
      EXPECT_EQ(node.system_guid, swept.node(id).system_guid);
      EXPECT_EQ(node.description, "Mellanox Technologies Aggregation Node");
    }
  }
}

TEST(LabScript, AStepThatDoesNotDoWhatWasAskedFails) {
  EXPECT_THROW(Lab("no net file\n"), std::runtime_error);
  const Lab lab(LabNet("ring:5"));
  EXPECT_THROW(lab.Console({R"(Unlink "sw9"[2])"}), std::runtime_error);
  EXPECT_THROW(lab.Route({"-R", "ftree"}), std::runtime_error) << "a ring is no fat tree";
}

TEST(LabScript, ItsProgramsEndWithTheirOwner) {
  const TempDir dir;
  const std::string script = SourcePath("tools/lab.sh");
  const RunResult run =
      RunProgram({"bash", "-ec", R"("$0" start . "$1"; "$0" start-sm .; cat ./*.pid; exit)", script,
                  dir.Write("net", LabNet("chain:2"))},
                 {.directory = dir.path()});
  ASSERT_EQ(run.exit_code, 0) << run;
  const int ibsim = std::stoi(run.out);
  const int opensm = std::stoi(run.out.substr(run.out.find('\n')));
  const auto alive = [&] { return kill(ibsim, 0) == 0 || kill(opensm, 0) == 0; };
  for (int i = 0; i < 600 && alive(); ++i) absl::SleepFor(absl::Milliseconds(50));
  EXPECT_FALSE(alive());
}

}  // namespace
}  // namespace ibaudit::live
