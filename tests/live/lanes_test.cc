// A 5x5 torus, which deadlocks on one lane, under OpenSM's engines that use more.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "tests/live/live_check.h"

namespace ibaudit::live {
namespace {

class LiveTorus : public testing::Test {
 protected:
  // Passes, though it would not on one lane, and so does its snapshot.
  LiveCheck ExpectLanesDecide() const {
    EXPECT_EQ(LiveCheck(lab, {"--sl", "0"}).exit_code(), 1);
    LiveCheck check(lab);
    EXPECT_EQ(check.exit_code(), 0) << check;
    EXPECT_EQ(check.HostPairs("delivered"), 25 * 24);
    const RunResult replay = lab.Ibaudit({"check", "live.snapshot", "--json", "-"});
    EXPECT_EQ(replay.exit_code, 0) << replay;
    EXPECT_EQ(replay.Json()["findings"], check.report()["findings"]);
    return check;
  }

  // The path SLs that `fabric` holds, in ibdmchk's form; with `flatten`, all as 0.
  std::string WritePathSls(const Fabric& fabric, bool flatten) const {
    std::string lines;
    for (const auto& [port_guid, sls] : fabric.data().path_sls) {
      const Guid source = fabric.node(fabric.FindPort(port_guid)->node).guid;
      for (Lid lid(1); lid <= fabric.top_lid(); ++lid.value) {
        if (sls->Entry(lid) >= kServiceLevels) continue;
        absl::StrAppendFormat(&lines, "%s %d %d\n", FormatGuid(source), lid.value,
                              flatten ? 0 : sls->Entry(lid));
      }
    }
    return lab.dir().Write("paths.psl", lines);
  }

  const Lab lab{LabNet("torus:5x5")};
};

TEST_F(LiveTorus, MinhopDeadlocks) {
  lab.StartSm({"-R", "minhop"});
  const LiveCheck check(lab);
  EXPECT_EQ(check.exit_code(), 1) << check;
  ASSERT_FALSE(check.Findings("error").empty());
  for (const nlohmann::json& error : check.Findings("error")) {
    EXPECT_EQ(error["kind"], "credit-loop");
    EXPECT_EQ(error["scope"], "hosts");
  }
}

TEST_F(LiveTorus, LashPasses) {
  lab.StartSm({"-Q", "-R", "lash"});
  ExpectLanesDecide();
}

TEST_F(LiveTorus, DfssspPassesAndWithoutItsSmNeedsAFile) {
  lab.StartSm({"-Q", "-R", "dfsssp"});
  const Fabric with_sls = ExpectLanesDecide().fabric();
  lab.StopSm();
  const LiveCheck blind(lab);
  EXPECT_EQ(blind.exit_code(), 3) << blind;
  EXPECT_FALSE(blind.Findings("credit-loop").empty());
  const LiveCheck told(lab, {"--path-sl", WritePathSls(with_sls, false)});
  EXPECT_EQ(told.exit_code(), 0) << told;
  EXPECT_EQ(LiveCheck(lab, {"--path-sl", WritePathSls(with_sls, true)}).exit_code(), 1);
}

TEST_F(LiveTorus, Torus2QosPassesWithTheMapsThatSmpqueryShows) {
  const std::string config = lab.dir().Write(
      "torus.conf", "torus 5 5 1\nxp_link 0x200000 0x200005\nyp_link 0x200000 0x200001\n");
  lab.StartSm({"-Q", "-R", "torus-2QoS", "--torus_config", config});
  const LiveCheck check = ExpectLanesDecide();

  const Node& node = check.NodeNamed("sw1-1");
  ASSERT_TRUE(node.sl_to_vl && !node.sl_to_vl->empty());
  for (const auto& [turn, lanes] : *node.sl_to_vl) {
    std::string row = absl::StrFormat("in %2d, out %2d: |", turn.first.value, turn.second.value);
    for (const int lane : lanes) absl::StrAppendFormat(&row, "%2d|", lane);
    const RunResult shown = lab.Run({"smpquery", "sl2vl", absl::StrCat(node.ports[0].lid.value),
                                     absl::StrCat(turn.second.value)});
    EXPECT_NE(shown.out.find(row), std::string::npos) << row << shown;
  }
}

TEST(LiveMembers, TheSaNamesThemWithoutRmpp) {
  const Lab lab(LabNet("fat-tree:4"));
  std::vector<Guid> members;
  for (int host = 0; host < 16; host += 2) members.emplace_back(0x100001 + 2 * host);
  lab.StartSm({"-R", "ftree", "-S", lab.dir().Write("groups", SaGroupLines(Lid(0xC001), members))});
  const LiveCheck check(lab, {"--sa-key", "1"});
  EXPECT_EQ(check.exit_code(), 0) << check;
  std::vector<Guid> named;
  for (const auto& member : check.fabric().data().groups.at(Lid(0xC001)).members.value()) {
    named.push_back(member.port_guid);
  }
  EXPECT_EQ(named, members);
}

}  // namespace
}  // namespace ibaudit::live
