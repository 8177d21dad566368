// The sweep and the simulator together: what is read is what is there.

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <string>

#include "absl/strings/match.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/run.h"
#include "tests/tools/sim/sim_check.h"

namespace ibaudit::sim {
namespace {

void ExpectSameNodes(const Fabric& read, const Fabric& truth) {
  ASSERT_EQ(read.counts(), truth.counts());
  for (NodeId id; id.value < truth.nodes().size(); ++id.value) {
    const Node& a = read.node(id);
    const Node& b = truth.node(id);
    SCOPED_TRACE(b.description);
    EXPECT_EQ(a.description, b.description);
    EXPECT_EQ(a.ports[0].lid, b.ports[0].lid);
    EXPECT_TRUE(std::equal(a.ports.begin() + 1, a.ports.end(), b.ports.begin() + 1, b.ports.end()));
    if (!b.is_switch()) continue;
    EXPECT_EQ(a.switch_info, b.switch_info);
    EXPECT_TRUE(*a.lft == *b.lft && *a.mft == *b.mft);
  }
}

TEST(Served, ASweepReadsTheTrueFabricWithinTheKernelsRules) {
  for (const char* spec :
       {"fat-tree:2", "fat-tree:16,groups=40,members=9", "fat-tree:4,lmc=3,slow-links=2",
        "fat-tree:6,random-entries", "fat-tree:4,pulled-cables=3", "ring:20,sms=2", "chain:62"}) {
    SCOPED_TRACE(spec);
    SimCheck check(spec);
    const Fabric read = check.Run().value().fabric();
    ExpectSameNodes(read, check.simulator().fabric());
    EXPECT_EQ(read.data().managers, check.simulator().fabric().data().managers);
    const SimStats& stats = check.simulator().stats();
    EXPECT_EQ(stats.breaches, 0) << stats.last_breach;
    EXPECT_EQ(stats.vl15_drops, 0);
  }
}

TEST(Served, APlainFatTreePassesWithNoWarning) {
  for (const char* spec : {"fat-tree:2", "fat-tree:8", "fat-tree:6,lmc=1,groups=12"}) {
    const RunResult run = RunIbaudit({"check", "--sim", spec, "--fail-on", "warning"});
    EXPECT_EQ(run.exit_code, 0) << run;
  }
}

TEST(Served, ARingDeadlocksUnlessItHasADateline) {
  const auto exit_code = [](const char* spec) {
    return RunIbaudit({"check", "--sim", spec}).exit_code;
  };
  EXPECT_EQ(exit_code("ring:3"), 0);
  EXPECT_EQ(exit_code("ring:5"), 1);
  EXPECT_EQ(exit_code("ring:9,dateline"), 0);
  EXPECT_EQ(exit_code("ring:9,dateline,rmpp=no"), 0);
  EXPECT_EQ(exit_code("ring:9,dateline,sms=0"), 3);
}

TEST(Served, PortsThatShareAnAddressDoNotShareTheirPathSls) {
  for (const char* fault : {"duplicate-lids=2", "duplicate-host-guids=2"}) {
    // Some duplicates take away the routes that close the ring, and the SA is then not asked.
    int asked = 0;
    for (int seed = 1; seed <= 10; ++seed) {
      SimCheck check("ring:8,dateline,seed=" + std::to_string(seed) + "," + fault);
      const audit::checks::AuditResult result = check.Run().value().audit;
      // Every error is the planted one. A credit loop would come from taking one port's SLs for
      // both.
      std::set<std::string> errors;
      for (const audit::Finding& finding : result.findings) {
        if (finding.severity == audit::Severity::kError) errors.insert(finding.kind);
      }
      const bool of_lids = absl::StartsWith(fault, "duplicate-lids");
      EXPECT_EQ(errors, std::set<std::string>{of_lids ? "duplicate-lid" : "duplicate-guid"})
          << seed;
      asked += check.sa_queries() > 0;
    }
    EXPECT_GT(asked, 5) << fault;
  }
}

TEST(Served, ASnapshotKeepsWhatWasUnread) {
  const app::Audited first =
      SimCheck("fat-tree:4,groups=2,loops=1,mute-hosts=1,mute-lfts=1,mute-mfts=1").Run().value();
  ASSERT_GT(first.audit.unicast.host_pairs[routing::Outcome::kUnknown], 0);
  std::ostringstream bytes;
  formats::WriteSnapshot(first.fabric(), bytes);
  const TempDir dir;

  SimCheck check(dir.Write("with,comma.snapshot", bytes.str()) + ",reordered=10%");
  const app::Audited second = check.Run().value();
  ExpectSameNodes(second.fabric(), first.fabric());
  EXPECT_EQ(second.audit.unicast, first.audit.unicast);
  EXPECT_EQ(check.simulator().stats().breaches, 0);
}

TEST(Served, DumpFilesGiveTheirExpectedAnswer) {
  const std::string folder = SourcePath("tests/data/cases/forwarding-loop");
  const RunResult run = RunIbaudit({"check", "--sim", folder, "--json", "-"});
  EXPECT_EQ(run.exit_code, 1) << run;
  EXPECT_EQ(run.Json()["unicast"]["host_pairs"],
            nlohmann::json::parse(ReadFile(folder + "/expected.json"))["host_pairs"]);
}

}  // namespace
}  // namespace ibaudit::sim
