// Each fabric of tests/data/cases, with its tables loaded into ibsim.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "formats/load.h"
#include "tests/live/live_check.h"
#include "tests/support/run.h"

namespace ibaudit::live {
namespace {

// Has OpenSM give the lab the LIDs, the LFTs and the multicast members of `dumped`.
void LoadIntoLab(const Fabric& dumped, const Lab& lab) {
  std::string lids;
  std::string tables;
  std::map<Lid, std::vector<Guid>> members;
  for (Lid lid(1); lid <= dumped.top_lid(); ++lid.value) {
    for (const PortRef owner : dumped.Owners(lid)) {
      absl::StrAppendFormat(&lids, "0x%1$016x 0x%2$04x 0x%2$04x\n\n", dumped.port(owner).guid.value,
                            lid.value);
    }
  }
  for (const NodeId id : dumped.switches()) {
    const Node& node = dumped.node(id);
    absl::StrAppendFormat(&tables, "Unicast lids [0-%d] of switch Lid %d guid 0x%016x (''):\n",
                          dumped.top_lid().value, node.ports[0].lid.value, node.guid.value);
    for (Lid lid(1); lid <= dumped.top_lid(); ++lid.value) {
      const PortNum port = node.lft->Lookup(lid).value();
      if (port != kNoRoute) absl::StrAppendFormat(&tables, "0x%04x %03d\n", lid.value, port.value);
    }
    for (const Lid mlid : node.mft ? node.mft->Groups() : std::vector<Lid>()) {
      for (const PortNum port : node.mft->Ports(mlid)) {
        const PortRef peer = node.port(port).peer.value();
        if (!dumped.node(peer.node).is_switch()) members[mlid].push_back(dumped.port(peer).guid);
      }
    }
  }
  std::string groups;
  for (const auto& [mlid, guids] : members) groups += SaGroupLines(mlid, guids);
  lab.dir().Write("cache/guid2lid", lids);
  lab.Route({"-R", "file", "-U", lab.dir().Write("lfts", tables), "-S",
             lab.dir().Write("groups", groups)});
}

class LiveCase : public testing::TestWithParam<const char*> {};

TEST_P(LiveCase, GivesItsExpectedAnswer) {
  const std::string folder = std::string(SourcePath("tests/data/cases/")) + GetParam();
  const auto expected = nlohmann::json::parse(ReadFile(folder + "/expected.json"));
  const Lab lab(ReadFile(folder + "/net"));
  LoadIntoLab(formats::LoadFabricFiles({folder + "/opensm-subnet.lst", folder + "/opensm.fdbs",
                                        folder + "/opensm.mcfdbs"})
                  .value(),
              lab);

  const LiveCheck check(lab, {"--sl", "0"});
  SCOPED_TRACE(check);
  EXPECT_EQ(check.report()["unicast"]["host_pairs"], expected["host_pairs"]);
  EXPECT_EQ(check.report()["unicast"]["hop_histogram"], expected["hop_histogram"]);
  EXPECT_EQ(check.report()["multicast"]["groups"], expected.value("multicast_groups", 0));
  const bool cycle = std::ranges::any_of(check.Findings("credit-loop"), [](const auto& finding) {
    return finding.at("scope") == "hosts";
  });
  EXPECT_EQ(expected["one_lane_cycle"], cycle);
  const bool broken = check.HostPairs("delivered") < check.HostPairs("total");
  EXPECT_EQ(check.exit_code(), broken || cycle ? 1 : 0);
  if (expected.contains("blame")) {
    ASSERT_EQ(check.Findings("error").size(), 1);
    EXPECT_EQ(check.Findings("error")[0]["switch"], expected["blame"]);
  }
  const RunResult replay = lab.Ibaudit({"check", "live.snapshot", "--sl", "0", "--json", "-"});
  EXPECT_EQ(replay.Json()["findings"], check.report()["findings"]);
}

INSTANTIATE_TEST_SUITE_P(All, LiveCase,
                         testing::Values("healthy", "black-hole", "forwarding-loop", "credit-loop",
                                         "hole-and-credit-loop"),
                         [](const auto& name) {
                           return absl::StrReplaceAll(name.param, {{"-", "_"}});
                         });

}  // namespace
}  // namespace ibaudit::live
