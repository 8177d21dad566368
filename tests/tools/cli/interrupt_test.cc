// SIGINT and SIGTERM at each stage of a run. Pipes hold the run at the stage in question.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

class Interrupt : public testing::TestWithParam<const char*> {
 protected:
  // Runs `script` in bash, with the binary as $0, the signal as $1 and a FIFO named pipe.
  RunResult Run(const std::string& script) {
    return RunProgram({"bash", "-c", "mkfifo pipe\n" + script, IbauditPath(), GetParam()},
                      {.directory = dir_.path(), .timeout_seconds = 60});
  }

  TempDir dir_;
};

TEST_P(Interrupt, BeforeTheSweepGivesAnIncompleteReport) {
  const RunResult run = Run(R"("$0" check --sim fat-tree:8 --node-name-map pipe --json report &
      { kill -$1 $!; echo '0x200000 "first"'; } >pipe
      wait $!)");
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_THAT(ReadFile(dir_.Path("report")), HasSubstr("the sweep was interrupted"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir_.path()), {}), 2);
}

TEST_P(Interrupt, WhileFilesAreReadGivesTheWholeReport) {
  const RunResult run = Run(R"("$0" check --sim ring:3 --save saved >/dev/null
      "$0" check - <pipe &
      { head -c 100000 /dev/zero | tr '\0' '\n'; kill -$1 $!
        "$0" dump topology -i saved; "$0" dump lfts -i saved; } >pipe
      wait $!)");
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("PASS"));
}

TEST_P(Interrupt, EndsAWaitForInputThatNeverComes) {
  const RunResult run = Run(R"("$0" check --sim ring:3 --waivers pipe &
      { kill -$1 $!; wait $!; } >pipe)");
  EXPECT_EQ(run.exit_code, 2) << run;
  EXPECT_THAT(run.err, HasSubstr("interrupted while waiting for input"));
}

// In both, the dump is more than a pipe holds, so it is still being written when the signal comes.
TEST_P(Interrupt, AfterTheReadingSparesTheOutput) {
  const RunResult run = Run(R"("$0" dump lfts --sim fat-tree:8 >pipe &
      { read -r; kill -$1 $!; tail -n 1; } <pipe
      wait $!)");
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("lids dumped"));
}

TEST_P(Interrupt, ASecondOneEndsTheProcess) {
  const RunResult run = Run(R"("$0" dump lfts --sim fat-tree:8 >pipe &
      { read -r; kill -$1 $!; sleep 1; kill -$1 $!; wait $!; kill -l $?; } <pipe)");
  EXPECT_EQ(run.out, std::string(GetParam()) + "\n") << run;
}

TEST_P(Interrupt, ASecondOneLeavesNoTemporaryFile) {
  // The process is held still while it has the file.
  const RunResult run = Run(R"(mkdir out
      "$0" check --sim fat-tree:24 --all-pairs --csv out/pairs >/dev/null &
      until compgen -G 'out/*.tmp-*' >/dev/null; do sleep 0.01; done
      kill -$1 $!; sleep 0.05; kill -STOP $!; sleep 1; kill -$1 $!; kill -CONT $!
      wait $!; kill -l $?; ls out)");
  EXPECT_EQ(run.out, std::string(GetParam()) + "\n") << run;
}

INSTANTIATE_TEST_SUITE_P(Signals, Interrupt, testing::Values("INT", "TERM"),
                         [](const auto& signal) { return signal.param; });

}  // namespace
}  // namespace ibaudit::cli
