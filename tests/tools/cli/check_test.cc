#include <gmock/gmock.h>

#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

constexpr const char* kFaultySim = "fat-tree:4,loops=1,black-holes=1,groups=2,slow-links=1";

TEST(Check, ExitsWithItsVerdict) {
  const auto code = [](const char* sim, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"check", "--sim", sim});
    return RunIbaudit(flags).exit_code;
  };
  EXPECT_EQ(code("fat-tree:4"), 0);
  EXPECT_EQ(code("fat-tree:4,loops=1"), 1);
  EXPECT_EQ(code("fat-tree:4,mute-lfts=1"), 3);
  EXPECT_EQ(code("fat-tree:4", {"--expect-hosts", "17"}), 1);
  EXPECT_EQ(code("fat-tree:4,slow-links=1"), 0);
  EXPECT_EQ(code("fat-tree:4,slow-links=1", {"--fail-on", "warning"}), 1);
  EXPECT_EQ(code("ring:6", {"--sl", "0"}), 1);
  EXPECT_EQ(code("ring:6,dateline"), 0);
  EXPECT_EQ(code("fat-tree:4", {"--sl", "16"}), 2);
  EXPECT_EQ(code("fat-tree:4", {"--json", "-", "--save", "-"}), 2);
}

TEST(Check, ASnapshotReplaysToTheSameReport) {
  const TempDir dir;
  const std::string snapshot = dir.Path("saved");
  for (const std::vector<std::string>& flags :
       std::vector<std::vector<std::string>>{{kFaultySim, "--sa-key", "1", "--alias-guids"},
                                             {"ring:6,dateline"},
                                             {"fat-tree:4,mute-switches=1,duplicate-host-guids=1"},
                                             {"fat-tree:4", "--deadline", "1ms"}}) {
    std::vector<std::string> arguments = {"check", "--save", snapshot, "--json", "-", "--sim"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    nlohmann::json live = RunIbaudit(arguments).Json();
    nlohmann::json replay = RunIbaudit({"check", snapshot, "--json", "-", "--threads", "1"}).Json();
    live.erase("stats");
    replay.erase("stats");
    EXPECT_EQ(live.dump(), replay.dump()) << flags[0];
  }
}

// Later versions may add fields and reword what is for people, but change nothing else.
TEST(Check, KeepsTheJsonOfSchemaOne) {
  const std::string stem = SourcePath("tests/data/schema-1");
  const nlohmann::json now =
      RunIbaudit({"check", stem + ".ibsnap", "--json", "-"}).Json().flatten();
  const nlohmann::json then = nlohmann::json::parse(ReadFile(stem + ".json")).flatten();
  ASSERT_GT(then.size(), 50);
  for (const auto& [path, value] : then.items()) {
    EXPECT_EQ(now.value(path, nlohmann::json("missing")).dump(), value.dump()) << path;
  }
}

TEST(Check, ErrorsArePrintable) {
  const RunResult run = RunIbaudit({"check", "\x1b[2J"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, HasSubstr("\\x1b[2J"));
}

TEST(WhatIfWithoutTables, CountsUnknownAndCutOffPairs) {
  const std::string topology = RunIbaudit({"dump", "topology", "--sim", "fat-tree:4"}).out;
  const RunResult run = RunIbaudit({"check", "-", "--without", "leaf0-0:1"}, {.input = topology});
  EXPECT_THAT(run.out, HasSubstr("unknown for 210 other pairs"));
  EXPECT_THAT(run.out, HasSubstr("(30 host pairs that no rerouting saves)"));
}

TEST(Check, AFaultThatWasReadOutlivesTheDeadline) {
  const RunResult run =
      RunIbaudit({"check", "--sim", "fat-tree:4,mute-hosts=1,black-holes=1", "--deadline", "1"});
  EXPECT_EQ(run.exit_code, 1) << run;
  EXPECT_THAT(run.out, HasSubstr("--deadline"));
}

TEST(Check, ACablingFaultOutlivesASecondSweepThatIsCutShort) {
  const TempDir dir;
  std::string plan = RunIbaudit({"dump", "plan", "--sim", "fat-tree:4"}).out;
  plan += "leaf3-1,9,leaf3-0,9\n";
  // The first sweep meets a rewrite and is whole. The second would take as long again.
  const RunResult run =
      RunIbaudit({"check", "--sim", "fat-tree:4,rewrites=6,seed=4", "--plan",
                  dir.Write("plan.csv", plan), "--window", "1", "--deadline", "30ms"});
  EXPECT_THAT(run.out, HasSubstr("still changing"));
  EXPECT_THAT(run.out, HasSubstr("48 of 49 planned cables match"));
  EXPECT_EQ(run.exit_code, 1) << run;
}

TEST(Check, AWaivedCreditLoopIsStillCounted) {
  const TempDir dir;
  const nlohmann::json loop =
      RunIbaudit({"check", "--sim", "ring:6", "--json", "-"}).Json()["findings"][0];
  const std::string waivers = dir.Write("waivers", loop["id"].get<std::string>() + " never known");
  EXPECT_THAT(RunIbaudit({"check", "--sim", "ring:6", "--waivers", waivers}).out,
              HasSubstr("Credit loops  2 in host traffic (1 waived)\n"));
}

TEST(DiffCommand, DoesNotRuleOutCreditLoopsInUnreadRoutes) {
  const RunResult run = RunIbaudit({"diff", "sim:fat-tree:4", "sim:fat-tree:4,mute-lfts=1"});
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_THAT(run.out, HasSubstr("   none in the known routes\n"));
}

TEST(Check, WaitsForSlowAgentsAndASlowSa) {
  for (const char* sim : {"ring:6,dateline,sa-time=3s", "fat-tree:4,agent-time=300ms"}) {
    const RunResult run = RunIbaudit({"check", "--sim", sim});
    EXPECT_EQ(run.exit_code, 0) << run;
  }
}

TEST(Check, TakesBothSpellingsOfKeysAndEchoesNone) {
  EXPECT_EQ(
      RunIbaudit({"check", "--sim", "fat-tree:4", "--m-key=0xbeef", "--sa_key", "1"}).exit_code, 0);
  for (const RunResult& run : {RunIbaudit({"check", "--sim", "ring:3", "--mkey=0xbeef"}),
                               RunIbaudit({"bench", "--sim", "ring:3", "--mkey", "0xbeef"})}) {
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_THAT(run.err, HasSubstr("--mkey"));
    EXPECT_EQ(run.err.find("beef"), std::string::npos) << run;
  }
}

TEST(Check, SaysWhenTheInputHasNoAliasGuids) {
  const TempDir dir;
  const RunResult live = RunIbaudit({"check", "--sim", "fat-tree:4", "--alias-guids"});
  EXPECT_EQ(live.out.find("no GUIDInfo"), std::string::npos) << live;
  RunIbaudit({"check", "--sim", "fat-tree:4", "--save", dir.Path("saved")});
  EXPECT_THAT(RunIbaudit({"check", dir.Path("saved"), "--alias-guids"}).out,
              HasSubstr("no GUIDInfo"));
}

TEST(Check, ADeadlineCountsInItsOwnUnit) {
  // This sweep takes more than 2 seconds and less than 2 minutes of the simulator's time.
  const auto exit_code = [](const std::string& deadline) {
    return RunIbaudit({"check", "--sim", "fat-tree:4,host-time=30ms", "--deadline", deadline})
        .exit_code;
  };
  for (const char* ample : {"2m", "1h", "120", "120s"}) EXPECT_EQ(exit_code(ample), 0) << ample;
  for (const char* scant : {"2", "2s", "120ms"}) EXPECT_EQ(exit_code(scant), 3) << scant;
}

}  // namespace
}  // namespace ibaudit::cli
