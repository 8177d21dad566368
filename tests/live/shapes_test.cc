// The sizes and cablings at which a sweep is most likely to be off by one.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/live/live_check.h"

namespace ibaudit::live {
namespace {

void ExpectAllDelivered(const LiveCheck& check, const FabricCounts& counts,
                        const nlohmann::json& hop_histogram) {
  SCOPED_TRACE(check);
  EXPECT_EQ(check.exit_code(), 0);
  EXPECT_EQ(check.fabric().counts(), counts);
  EXPECT_EQ(check.HostPairs("delivered"), check.HostPairs("total"));
  EXPECT_EQ(check.report()["unicast"]["hop_histogram"], hop_histogram);
}

TEST(LiveShapes, TheTopLidMayBeTheFirstOfABlock) {
  for (const int top : {64, 128}) {
    const Lab lab(LabNet("chain:2"));
    lab.Console({absl::StrCat(R"(Baselid "h1"[1] )", top)});
    lab.Route();
    const LiveCheck check(lab);
    ExpectAllDelivered(check, {.switches = 2, .cas = 2, .host_ports = 2, .links = 3}, {{"3", 2}});
    EXPECT_EQ(check.NodeNamed("sw0").lft->top(), Lid(top));
    EXPECT_EQ(check.NodeNamed("sw0").lft->Lookup(Lid(top)), PortNum(2));
  }
}

TEST(LiveShapes, TheLastPortOfAWideSwitchCounts) {
  for (const int size : {16, 64, 128, 254}) {
    std::string hosts;
    std::string wide = absl::StrFormat("Switch %d \"wide\"\n", size);
    PortSet used;
    for (const int port : {1, size - 1, size}) {
      absl::StrAppendFormat(&hosts, "Hca 1 \"h%1$d\"\n[1] \"wide\"[%1$d]\n\n", port);
      absl::StrAppendFormat(&wide, "[%1$d] \"h%1$d\"[1]\n", port);
      used.insert(PortNum(port));
    }
    const Lab lab(hosts + wide);
    const Lid mlid(0xC001);
    const std::string group = SaGroupLines(mlid, {Guid(0x100001), Guid(0x100003), Guid(0x100005)});
    lab.Route({"-S", lab.dir().Write("groups", group)});
    const LiveCheck check(lab);
    ExpectAllDelivered(check, {.switches = 1, .cas = 3, .host_ports = 3, .links = 3}, {{"2", 6}});
    EXPECT_EQ(check.NodeNamed("wide").port_count(), size);
    EXPECT_EQ(check.NodeNamed("wide").mft->Ports(mlid), used) << size;
  }
}

TEST(LiveShapes, TwoHostsBackToBack) {
  const Lab lab("Hca 1 \"a\"\n[1] \"b\"[1]\n\nHca 1 \"b\"\n[1] \"a\"[1]\n");
  lab.Route();
  ExpectAllDelivered(LiveCheck(lab), {.cas = 2, .host_ports = 2, .links = 1}, {{"1", 2}});
}

TEST(LiveShapes, ATwoPortHostAndASwitchCabledToItself) {
  const Lab lab(R"(Hca 1 "single"
[1] "sw"[1]

Hca 2 "dual"
[1] "sw"[3]
[2] "sw"[2]

Switch 6 "sw"
[1] "single"[1]
[2] "dual"[2]
[3] "dual"[1]
[5] "sw"[6]
[6] "sw"[5]
)");
  lab.Route();
  for (const char* start : {"single", "dual", "sw"}) {
    const LiveCheck check(lab, {}, {.env = {{"SIM_HOST", start}}});
    ExpectAllDelivered(check, {.switches = 1, .cas = 2, .host_ports = 3, .links = 4}, {{"2", 6}});
    EXPECT_EQ(check.fabric().data().origin.local_port->node, check.Id(start));
    EXPECT_EQ(check.NodeNamed("sw").ports[2].peer, (PortRef{check.Id("dual"), PortNum(2)}));
    EXPECT_EQ(check.NodeNamed("sw").ports[5].peer, (PortRef{check.Id("sw"), PortNum(6)}));
    EXPECT_TRUE(check.Findings("duplicate-guid").empty());
  }
}

TEST(LiveShapes, ATreeWithASharpNodeOnEverySwitchPasses) {
  const Lab lab(LabNet("fat-tree:4,sharp"));
  lab.Route({"-R", "minhop"});
  const LiveCheck minhop(lab);
  // With a CA on every switch, updn cannot find the roots by itself.
  std::string roots;
  for (const char* core : {"core0-0", "core0-1", "core1-0", "core1-1"})
    absl::StrAppendFormat(&roots, "0x%016x\n", minhop.NodeNamed(core).guid.value);
  lab.Route({"-R", "updn", "-a", lab.dir().Write("roots", roots)});
  for (const LiveCheck& check : {minhop, LiveCheck(lab)}) {
    ExpectAllDelivered(
        check, {.switches = 20, .cas = 36, .aggregation_nodes = 20, .host_ports = 16, .links = 68},
        {{"2", 16}, {"4", 32}, {"6", 192}});
  }
}

TEST(LiveShapes, ASubnetThatNoSmConfiguredIsOneError) {
  const Lab lab(LabNet("fat-tree:4"));
  const LiveCheck check(lab);
  EXPECT_EQ(check.exit_code(), 1) << check;
  EXPECT_EQ(check.Findings("error").size(), 1) << check;
  EXPECT_LE(check.report()["findings"].size(), 3) << check;
}

}  // namespace
}  // namespace ibaudit::live
