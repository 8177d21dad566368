// A fabric that is built by rails, as GPU clusters are.
//
//   TestFabric net = RailedFabric(/*units=*/2, /*rails=*/2, /*hosts_per_unit=*/8);
//   ExchangePlugs(net, "gpu3 mlx5_0", "gpu3 mlx5_1");
//   Fabric fabric = net.RouteShortestPaths().Build();

#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/test_fabric.h"

namespace ibaudit {

// The hosts gpu0, gpu1, ... have mlx5_R on leafU-R, and each leaf has a cable to spine0 and spine1.
inline TestFabric RailedFabric(int units, int rails, int hosts_per_unit) {
  TestFabric net;
  net.Switch("spine0", units * rails + 1).Switch("spine1", units * rails + 1);
  for (int unit = 0; unit < units; ++unit) {
    for (int rail = 0; rail < rails; ++rail) {
      const std::string leaf = absl::StrCat("leaf", unit, "-", rail);
      net.Switch(leaf, hosts_per_unit + 4);
      for (int spine = 0; spine < 2; ++spine)
        net.Cable(leaf, hosts_per_unit + 3 + spine, absl::StrCat("spine", spine),
                  unit * rails + rail + 1);
      for (int i = 0; i < hosts_per_unit; ++i)
        net.Host(absl::StrCat("gpu", unit * hosts_per_unit + i, " mlx5_", rail), leaf, i + 1);
    }
  }
  return net;
}

inline void ExchangePlugs(TestFabric& net, const std::string& a, const std::string& b) {
  std::swap(net.PortOf(a, 1).peer, net.PortOf(b, 1).peer);
  for (const std::string& name : {a, b})
    net.data.port(*net.PortOf(name, 1).peer).peer = net.Ref(name, 1);
}

}  // namespace ibaudit
