// What earlier releases stored opens whole. Release 0.1.0 wrote tests/data/release-0.1.0 for the
// faulty fabric.

#include <gtest/gtest.h>

#include <string>

#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

TEST(Release, AHistoryAndItsWaiversCarryOn) {
  constexpr char kSound[] = "fat-tree:4,groups=1,seed=3";
  constexpr char kFaulty[] = "fat-tree:4,groups=1,loops=1,black-holes=1,seed=3";
  constexpr char kStored[] = "2026-12-29T16:03:24Z";
  const TempDir dir;
  ASSERT_EQ(
      RunProgram({"cp", "-a", SourcePath("tests/data/release-0.1.0/."), dir.path()}).exit_code, 0);
  const auto night = [&](const std::string& spec) {
    return RunIbaudit({"check", "--sim", spec, "--history", "history", "--waivers", "waivers",
                       "--json", "-"},
                      {.directory = dir.path()})
        .Json();
  };

  nlohmann::json same = night(kFaulty);
  EXPECT_EQ(same["history"]["last_run"], kStored);
  EXPECT_EQ(same["history"]["changes"]["pairs_compared"], 240);
  EXPECT_EQ(same["history"]["changes"]["entries"], 0);
  EXPECT_EQ(same["findings"][0]["id"], "forwarding-loop-db965c4819f6");
  EXPECT_EQ(same["findings"][0]["status"], "ongoing");
  EXPECT_EQ(same["findings"][0]["first_seen"], kStored);
  EXPECT_EQ(same["waived"][0]["id"], "black-hole-272eacbe0b9e");
  EXPECT_EQ(same["waived"][0]["waiver"]["reason"], "h0-1-0 is a test host");

  nlohmann::json repaired = night(kSound);
  EXPECT_EQ(repaired["verdict"], "pass");
  EXPECT_EQ(repaired["history"]["fixed"].size(), 2);
}

TEST(Release, TheSimulatorStillServesFilesWithoutLanes) {
  const RunResult run = RunIbaudit({"check", "--sim", SourcePath("tests/data/cases/healthy")});
  EXPECT_EQ(run.exit_code, 0) << run;
}

}  // namespace
}  // namespace ibaudit::cli
