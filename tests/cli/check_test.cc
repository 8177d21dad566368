#include <gmock/gmock.h>

#include <filesystem>

#include "absl/strings/str_split.h"
#include "tests/support/run.h"

namespace ibaudit {
namespace {

using ::testing::HasSubstr;

constexpr const char* kFaultySim = "fat-tree:4,loops=1,black-holes=1,groups=2,slow-links=1";

// Runs `script` in bash, with the binary as $0.
RunResult RunCheckScript(const std::string& script, const TempDir& dir) {
  return RunProgram({"bash", "-c", script, IBAUDIT_BINARY}, {.directory = dir.path()});
}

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
  const std::string stem = IBAUDIT_SOURCE_DIR "/tests/data/schema-1";
  const nlohmann::json now =
      RunIbaudit({"check", stem + ".ibsnap", "--json", "-"}).Json().flatten();
  const nlohmann::json then = nlohmann::json::parse(ReadFile(stem + ".json")).flatten();
  ASSERT_GT(then.size(), 50);
  for (const auto& [path, value] : then.items()) {
    EXPECT_EQ(now.value(path, nlohmann::json("missing")).dump(), value.dump()) << path;
  }
}

TEST(Check, AClosedPipeKeepsTheVerdict) {
  const TempDir dir;
  const RunResult run = RunCheckScript(
      R"(mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; "$0" check --sim fat-tree:4,loops=1 >&4)", dir);
  EXPECT_EQ(run.exit_code, 1) << run;
  EXPECT_EQ(run.err, "");
}

TEST(Check, AFailedWriteIsAnErrorAndLosesNothing) {
  const TempDir dir;
  EXPECT_EQ(RunCheckScript(R"("$0" --help >/dev/full)", dir).exit_code, 2);
  const RunResult full = RunCheckScript(R"("$0" check --sim fat-tree:4 >/dev/full)", dir);
  EXPECT_EQ(full.exit_code, 2);
  EXPECT_THAT(full.err, HasSubstr("No space left"));

  dir.Write("saved", "earlier");
  const RunResult limited =
      RunCheckScript(R"(ulimit -f 2; "$0" check --sim fat-tree:8 --save saved)", dir);
  EXPECT_EQ(limited.exit_code, 2) << limited;
  EXPECT_THAT(limited.out, HasSubstr("PASS"));
  EXPECT_EQ(ReadFile(dir.Path("saved")), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path()), {}), 1);
  EXPECT_THAT(RunCheckScript(R"("$0" check saved --json ./saved)", dir).err,
              HasSubstr("also an input"));
}

TEST(Check, ErrorsArePrintable) {
  const RunResult run = RunIbaudit({"check", "\x1b[2J"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, HasSubstr("\\x1b[2J"));
}

TEST(Outputs, NeverOverwriteAnInput) {
  const TempDir dir;
  dir.Write("own", "mine");
  ASSERT_EQ(RunProgram({"mkdir", dir.Path("dumps"), dir.Path("saved")}).exit_code, 0);
  const auto run = [&](const std::string& line) {
    return RunIbaudit(absl::StrSplit(line, ' '), {.directory = dir.path()});
  };
  ASSERT_EQ(run("dump topology --sim fat-tree:4 -o dumps/net").exit_code, 0);
  ASSERT_EQ(run("check --sim fat-tree:4 --save saved/a.ibsnap").exit_code, 0);
  for (const char* line :
       {"check dumps --json dumps/net", "check saved --json saved/a.ibsnap",
        "dump lfts -i dumps -o dumps/net", "diff saved dumps --json dumps/net",
        "match dumps -i saved --csv dumps/net", "check dumps --node-name-map own --json own",
        "check dumps --path-sl own --json own", "check dumps --waivers own --json own",
        "check dumps --plan own --json own", "check --sim fat-tree:4 --guid2mkey own --json own",
        "dump lfts --sim fat-tree:4 --guid2mkey k --neighbors own -o own",
        "bench --sim fat-tree:4 --guid2mkey own --json own"}) {
    EXPECT_THAT(run(line).err, HasSubstr("also an input")) << line;
  }
  EXPECT_EQ(ReadFile(dir.Path("own")), "mine");
  for (int night = 0; night < 2; ++night) {
    EXPECT_EQ(run("check dumps --json dumps/r.json --save dumps/s.ibsnap").err, "");
  }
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

TEST(Check, WaitsForSlowAgentsAndASlowSa) {
  for (const char* sim : {"ring:6,dateline,sa-time=3s", "fat-tree:4,agent-time=300ms"}) {
    const RunResult run = RunIbaudit({"check", "--sim", sim});
    EXPECT_EQ(run.exit_code, 0) << run;
  }
}

TEST(Check, AnInterruptAfterTheReadingSparesTheOutput) {
  // The dump is more than a pipe holds, so it is still being written when the signal comes.
  const RunResult run = RunCheckScript(R"(mkfifo pipe
      env --default-signal=INT "$0" dump lfts --sim fat-tree:8 > pipe &
      { read -r; kill -INT $!; cat > /dev/null; } < pipe
      wait $!)",
                                       TempDir());
  EXPECT_EQ(run.exit_code, 0) << run;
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
}  // namespace ibaudit
