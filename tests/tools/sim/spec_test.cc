#include "tools/sim/spec.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/support/run.h"
#include "tools/sim/paths.h"
#include "tools/sim/simulator.h"

namespace ibaudit::sim {
namespace {

Fabric Built(const std::string& spec) { return BuildSimFabric(spec).value(); }

// Calls `visit(source, lid, route)` for every host pair.
template <typename Visit>
void ForEachHostRoute(const Fabric& fabric, Visit visit) {
  for (const PortRef source : fabric.host_ports()) {
    for (const PortRef owner : fabric.host_ports()) {
      for (int i = 0; owner != source && i < fabric.port(owner).lid_count(); ++i) {
        const Lid lid(fabric.port(owner).lid.value + i);
        visit(source, lid, FollowRoute(fabric.data(), source, lid));
      }
    }
  }
}

size_t BrokenDestinations(const std::string& spec) {
  std::set<Lid> broken;
  ForEachHostRoute(Built(spec), [&](PortRef, Lid lid, const auto& route) {
    if (!route) broken.insert(lid);
  });
  return broken.size();
}

TEST(SimSpec, FatTreeRoutesAreShortestAndEvenlySpread) {
  const Fabric fabric = Built("fat-tree:6");
  EXPECT_EQ(fabric.counts(),
            (FabricCounts{.switches = 45, .cas = 54, .host_ports = 54, .links = 162}));
  std::map<size_t, int> hops;
  std::map<PortRef, int> flows;
  ForEachHostRoute(fabric, [&](PortRef, Lid, const auto& route) {
    ++hops[route.value().size() + 1];
    for (const PortRef exit : *route) ++flows[exit];
  });
  EXPECT_EQ(hops, (std::map<size_t, int>{{2, 54 * 2}, {4, 54 * 6}, {6, 54 * 45}}));
  // Every cable of a level carries the same: to a host, below an agg, and above one.
  std::map<int, int> ports_by_load;
  for (const auto& [exit, count] : flows) ++ports_by_load[count];
  EXPECT_EQ(ports_by_load, (std::map<int, int>{{53, 54}, {51, 108}, {45, 108}}));
}

TEST(SimSpec, HostsAndSwitchesReachEachOtherButCoresDoNot) {
  const Fabric fabric = Built("fat-tree:4,lmc=2");
  const auto reaches = [&](PortRef from, PortRef to) {
    return FollowRoute(fabric.data(), from, fabric.port(to).lid).has_value();
  };
  for (const NodeId id : fabric.switches()) {
    for (const PortRef host : fabric.host_ports()) {
      EXPECT_TRUE(reaches(host, {id, PortNum(0)}) && reaches({id, PortNum(0)}, host));
      EXPECT_EQ(fabric.port(host).lid.value % 4, 0);
    }
  }
  EXPECT_FALSE(reaches({fabric.switches()[18], PortNum(0)}, {fabric.switches()[19], PortNum(0)}));
}

TEST(SimSpec, AnAggregationNodeIsRoutedToAsItsSwitchIs) {
  for (const std::string shape : {"fat-tree:4,lmc=2", "ring:5,dateline", "chain:3,groups=1"}) {
    SCOPED_TRACE(shape);
    const Fabric plain = Built(shape);
    const Fabric fabric = Built(shape + ",sharp");
    EXPECT_EQ(fabric.counts().cas, plain.counts().cas + plain.counts().switches);
    for (const NodeId id : fabric.switches()) {
      const Node& owner = fabric.node(id);
      ASSERT_EQ(owner.port_count(), plain.node(*plain.FindNode(owner.guid)).port_count() + 1);
      const PortRef end = owner.ports.back().peer.value();
      EXPECT_EQ(fabric.node(end.node).device_id, 0xcf09);
      EXPECT_EQ(fabric.node(end.node).system_guid, owner.system_guid);
      EXPECT_EQ(fabric.node(end.node).description, "Mellanox Technologies Aggregation Node");
      for (int i = 0; i < fabric.port(end).lid_count(); ++i) {
        const Lid lid(fabric.port(end).lid.value + i);
        for (const NodeId from : fabric.switches()) {
          auto route = FollowRoute(fabric.data(), {from, PortNum(0)}, owner.ports[0].lid);
          if (route) route->push_back({id, PortNum(owner.port_count())});
          EXPECT_EQ(FollowRoute(fabric.data(), {from, PortNum(0)}, lid), route);
        }
        for (const auto& [source, sls] : fabric.data().path_sls) {
          EXPECT_EQ(sls->Entry(lid), sls->Entry(owner.ports[0].lid));
        }
      }
    }
  }
}

TEST(SimSpec, TheSeedScattersTheLids) {
  const auto lids = [](const std::string& spec) {
    const Fabric fabric = Built(spec);
    std::vector<Lid> all;
    for (const PortRef host : fabric.host_ports()) all.push_back(fabric.port(host).lid);
    return all;
  };
  EXPECT_EQ(lids("fat-tree:4,seed=5"), lids("fat-tree:4,seed=5,loops=1"));
  EXPECT_NE(lids("fat-tree:4,seed=5"), lids("fat-tree:4,seed=6"));
}

TEST(SimSpec, EachUnicastFaultBreaksADestinationOfItsOwn) {
  for (const char* shape : {"fat-tree:4", "ring:16", "chain:8,lmc=1"}) {
    EXPECT_EQ(BrokenDestinations(shape), 0);
    for (int seed = 0; seed < 10; ++seed) {
      const std::string base = absl::StrCat(shape, ",seed=", seed);
      EXPECT_EQ(BrokenDestinations(base + ",black-holes=1,loops=2,misdeliveries=4"), 7) << base;
      EXPECT_EQ(BrokenDestinations(base + ",faulty=25%"), 4) << base;
    }
    EXPECT_EQ(BrokenDestinations(absl::StrCat(shape, ",random-entries")), 16);
  }
}

TEST(SimSpec, AGroupIsATreeUntilAFaultAddsOrCutsABranch) {
  // Each cable of a tree has a bit at both ends, and there is one fewer than switches.
  const auto spare_bits = [](const std::string& spec) {
    const Fabric fabric = Built(spec);
    int bits = 2 - static_cast<int>(fabric.data().groups.begin()->second.members->size());
    for (const NodeId id : fabric.switches()) {
      const int size = fabric.node(id).mft->Ports(Lid(kFirstMulticastLid)).size();
      if (size > 0) bits += size - 2;
    }
    return bits;
  };
  EXPECT_EQ(spare_bits("fat-tree:6,groups=20"), 0);
  EXPECT_EQ(spare_bits("fat-tree:6,groups=1,members=2"), 0);
  EXPECT_EQ(spare_bits("ring:7,groups=1,members=3"), 0);
  EXPECT_EQ(spare_bits("fat-tree:6,groups=1,multicast-loops=1"), 2);
  EXPECT_EQ(spare_bits("ring:7,groups=1,multicast-loops=1"), 2);
  EXPECT_EQ(spare_bits("fat-tree:6,groups=1,multicast-holes=1"), -1);
}

TEST(SimSpec, BadSpecsSayWhatIsWrong) {
  const std::map<std::string, std::string> errors = {
      {"", "is not fat-tree:K"},
      {"torus:4", "\"torus:4\" is not fat-tree:K"},
      {"fat-tree:7", "even number"},
      {"fat-tree:58", "from 2 to 56"},
      {"ring:2", "from 3"},
      {"fat-tree:56,lmc=1", "a subnet has 49,151"},
      {"fat-tree:56,sharp", "needs 51,744 LIDs"},
      {"ring:4,holes=1", "no option \"holes\"; there are seed,"},
      {"ring:4,loops", "loops needs a number"},
      {"ring:4,loss=101%", "loss needs a percentage"},
      {"ring:4,loss=nan", "loss needs a percentage"},
      {"ring:4,rmpp=maybe", "rmpp needs yes or no"},
      {"ring:4,m-key=0xZ", "m-key needs a number of up to 64 bits"},
      {"chain:1", "from 2"},
      {"ring:4,members=2", "members needs groups=N"},
      {SourcePath("tests/data/cases/forwarding-loop,lmc=1"), "lmc does not apply to a file"},
      {"ring:4,hop-time=5", "with its unit"},
      {"ring:4,loops=5", "has room for 4"},
      {"ring:4,pulled-cables=2", "has room for 1"},
      {"ring:4,multicast-loops=1", "groups=N"},
      {"ring:4,groups=1,members=5", "4 hosts"},
      {"chain:4,dateline", "needs a ring"},
  };
  for (const auto& [spec, expected] : errors) {
    const absl::Status status = BuildSimFabric(spec).status();
    EXPECT_TRUE(absl::StrContains(status.message(), expected)) << spec << ": " << status;
  }
}

TEST(SimSpec, SilenceSparesTheLocalNodeAndItsNeighbour) {
  EXPECT_EQ(OpenSimulator("ring:4,mute-switches=4").status().message(),
            "--sim: mute-switches asks for 4, and this fabric has room for 3");
}

TEST(SimSpec, KeysStayOutOfTheOrigin) {
  EXPECT_EQ(Built("ring:4,m-key=0xfeed,seed=2").data().origin.sources[0],
            "ring:4,m-key=(hidden),seed=2");
}

}  // namespace
}  // namespace ibaudit::sim
