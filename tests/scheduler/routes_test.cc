#include "scheduler/routes.h"

#include <gtest/gtest.h>

#include "tests/support/test_fabric.h"

namespace ibaudit::scheduler {
namespace {

TEST(DirectedRoutes, ADetourGoesTheOtherWayRoundIfThatIsWithinTheHopLimit) {
  for (const int size : {6, 70}) {
    TestFabric net = TestFabric::Ring(size);
    net.data.origin.local_port = net.Ref("h0", 1);
    DirectedRoutes routes(net.data);
    routes.Recompute();
    EXPECT_EQ(routes.To(net.Ref("s2", 0)).value().hops(), 3);
    EXPECT_EQ(routes.To(net.Ref("s2", 0), /*attempt=*/2).value().hops(), size == 6 ? 5 : 3);
  }
}

TEST(DirectedRoutes, WithItsCablesGoneASwitchKeepsItsRouteAndAHostHasNone) {
  TestFabric net = TestFabric::Ring(3);
  net.Switch("tiny", 1);
  net.data.origin.local_port = net.Ref("h0", 1);
  DirectedRoutes routes(net.data);
  routes.Recompute();
  const mad::DirectedRoute usual = routes.To(net.Ref("s1", 0)).value();
  net.data.Disconnect(net.Ref("h0", 1));
  net.data.Disconnect(net.Ref("h1", 1));
  net.Cable("h0", 1, "tiny", 1);
  EXPECT_TRUE(routes.To(net.Ref("s1", 0), /*attempt=*/2) == usual);
  EXPECT_FALSE(routes.To(net.Ref("h1", 1)).has_value());
}

}  // namespace
}  // namespace ibaudit::scheduler
