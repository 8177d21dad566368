#include <gmock/gmock.h>

#include <filesystem>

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
  const RunResult run = RunIbaudit({"check", "--\x1b[2J"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, HasSubstr("\\x1b[2J"));
}

}  // namespace
}  // namespace ibaudit
