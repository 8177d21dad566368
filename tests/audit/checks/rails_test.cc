#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/checks/audit.h"
#include "audit/core/kinds.h"
#include "tests/support/findings.h"
#include "tests/support/railed_fabric.h"

namespace ibaudit::audit::checks {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> RailFixes(const TestFabric& net) {
  std::vector<std::string> fixes;
  for (const Finding& finding : FindingsOfKind(Audit(net.Build()).findings, kinds::kCrossedRail)) {
    EXPECT_EQ(finding.severity, Severity::kWarning);
    fixes.push_back(finding.details.back().text);
  }
  return fixes;
}

TEST(Rails, SaysWhichPlugsOfAHostToExchange) {
  TestFabric net = RailedFabric(2, 4, 4);
  EXPECT_THAT(RailFixes(net), IsEmpty());
  ExchangePlugs(net, "gpu5 mlx5_1", "gpu5 mlx5_3");
  EXPECT_THAT(RailFixes(net), ElementsAre("exchange the plugs in gpu5 mlx5_1 and gpu5 mlx5_3"));
  ExchangePlugs(net, "gpu5 mlx5_0", "gpu5 mlx5_1");
  EXPECT_THAT(RailFixes(net),
              ElementsAre("move the plug in gpu5 mlx5_0 to gpu5 mlx5_3, and that in gpu5 mlx5_3 to "
                          "gpu5 mlx5_1, and that in gpu5 mlx5_1 to gpu5 mlx5_0"));
}

TEST(Rails, PlugsOfTwoHostsAreExchangedAtTheLeaves) {
  TestFabric net = RailedFabric(2, 2, 8);
  ExchangePlugs(net, "gpu1 mlx5_0", "gpu12 mlx5_1");
  EXPECT_THAT(RailFixes(net),
              ElementsAre("exchange the plugs in leaf1-1 port 5 and leaf0-0 port 2"));
}

TEST(Rails, ALonePlugIsMovedToTheLeafOfItsNeighbours) {
  TestFabric net = RailedFabric(2, 2, 8);
  net.data.Disconnect(net.Ref("gpu9 mlx5_0", 1));
  net.Cable("gpu9 mlx5_0", 1, "leaf0-1", 9);
  EXPECT_THAT(RailFixes(net), ElementsAre("move the plug in leaf0-1 port 9 to leaf1-0"));
}

TEST(Rails, OtherKindsOfMachineAreNotCrossed) {
  TestFabric net = RailedFabric(1, 2, 8);
  net.Host("login mlx5_0", "leaf0-1", 9).Host("store HCA-1", "leaf0-0", 9);
  net.Host("store HCA-2", "leaf0-0", 10)
      .Host("MT4123 ConnectX6 Mellanox Technologies", "leaf0-1", 10);
  EXPECT_THAT(RailFixes(net), IsEmpty());
}

TEST(Rails, AFabricThatIsNotBuiltByRailsGetsNone) {
  for (int seed = 0; seed < 30; ++seed) {
    TestFabric net = RailedFabric(8, 2, 4);
    std::mt19937 random(seed);
    for (int i = 0; i < 200; ++i) {
      const auto any = [&] { return absl::StrCat("gpu", random() % 32, " mlx5_", random() % 2); };
      ExchangePlugs(net, any(), any());
    }
    EXPECT_THAT(RailFixes(net), IsEmpty()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ibaudit::audit::checks
