// Where the commands' output goes: pipes, full disks, terminals, links, and never onto an input.

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

// Runs `script` in bash, with the binary as $0.
RunResult RunOutputScript(const std::string& script, const TempDir& dir) {
  return RunProgram({"bash", "-c", script, IbauditPath()}, {.directory = dir.path()});
}

TEST(Outputs, AClosedPipeKeepsTheExitCodeAndAFullDiskIsAnError) {
  const TempDir dir;
  RunOutputScript(R"(mkfifo pipe; "$0" dump plan --sim ring:4 >plan)", dir);
  for (const auto& [line, exit_code] : {std::pair("--help", 0),
                                        {"check --sim ring:4", 1},
                                        {"check --sim ring:4 --save -", 1},
                                        {"trace --sim ring:4 h0 h1", 0},
                                        {"dump lfts --sim ring:4", 0},
                                        {"diff sim:chain:4 sim:ring:4", 1},
                                        {"match plan --sim chain:4", 1},
                                        {"bench --sim ring:4 --window 1", 0}}) {
    SCOPED_TRACE(line);
    const RunResult closed =
        RunOutputScript(absl::StrCat(R"(exec 3<>pipe >pipe 3<&-; "$0" )", line), dir);
    EXPECT_EQ(closed.exit_code, exit_code);
    EXPECT_EQ(closed.err, "");
    const RunResult full = RunOutputScript(absl::StrCat(R"("$0" )", line, " >/dev/full"), dir);
    EXPECT_EQ(full.exit_code, 2);
    EXPECT_THAT(full.err, HasSubstr("standard output: No space left"));
  }
}

TEST(Outputs, AFileIsWrittenThoughTheTextIsNot) {
  for (const char* line : {"check --sim ring:3", "bench --sim ring:3 --window 1"}) {
    const TempDir dir;
    RunOutputScript(absl::StrCat(R"("$0" )", line, " --json report >/dev/full"), dir);
    EXPECT_THAT(ReadFile(dir.Path("report")), HasSubstr("\"schema\": 1")) << line;
  }
}

TEST(Outputs, AFailedWriteIsAnErrorAndLosesNothing) {
  const TempDir dir;
  dir.Write("saved", "earlier");
  const RunResult limited =
      RunOutputScript(R"(ulimit -f 2; "$0" check --sim fat-tree:8 --save saved)", dir);
  EXPECT_EQ(limited.exit_code, 2) << limited;
  EXPECT_THAT(limited.out, HasSubstr("PASS"));
  EXPECT_EQ(ReadFile(dir.Path("saved")), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path()), {}), 1);
}

TEST(Outputs, AreAddedToALogThatTheShellHasOpened) {
  for (const char* redirection : {"/dev/fd/1 >>log", "/dev/fd/2 2>>log"}) {
    const TempDir dir;
    dir.Write("log", "1\n");
    const RunResult run =
        RunOutputScript(absl::StrCat(R"("$0" check --sim ring:3 --json )", redirection), dir);
    EXPECT_EQ(run.exit_code, 0) << run;
    const std::string log = ReadFile(dir.Path("log"));
    EXPECT_EQ(log.substr(0, 2), "1\n");
    EXPECT_TRUE(nlohmann::json::accept(log.substr(2))) << log;
  }
}

TEST(Outputs, GoWhereALinkPoints) {
  const TempDir dir;
  const RunResult run = RunOutputScript(R"(mkdir sub; ln -s ../real sub/link; ln -s circle circle
      for to in sub/link sub/link circle; do "$0" dump plan --sim ring:3 -o $to; done)",
                                        dir);
  EXPECT_TRUE(std::filesystem::is_symlink(dir.Path("sub/link")));
  EXPECT_THAT(ReadFile(dir.Path("real")), HasSubstr("StartDevice"));
  EXPECT_EQ(run.err, "ibaudit: cannot write circle: Too many levels of symbolic links\n");
}

TEST(Outputs, NeverOverwriteEachOtherThroughALink) {
  const RunResult run = RunOutputScript(
      R"(ln -s out link; "$0" check --sim ring:3 --json link --csv out)", TempDir());
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, HasSubstr("it is also an input or another output"));
}

TEST(Outputs, NeverOverwriteAnInput) {
  const TempDir dir;
  dir.Write("own", "mine");
  dir.Write("types/own.ibnl", "mine");
  const RunResult made = RunOutputScript(R"(set -e; mkdir dumps saved
      "$0" dump topology --sim ring:3 -o dumps/net
      "$0" check --sim ring:3 --save saved/a.ibsnap --history nights)",
                                         dir);
  ASSERT_EQ(made.exit_code, 0) << made;
  const auto run = [&](const std::string& line) {
    return RunIbaudit(absl::StrSplit(line, ' '), {.directory = dir.path()});
  };
  for (const char* line :
       {"check dumps --json ./dumps/net", "check saved --json saved/a.ibsnap",
        "dump lfts -i dumps -o dumps/net", "diff saved dumps --json dumps/net",
        "match dumps -i saved --csv dumps/net", "check dumps --node-name-map own --json own",
        "check dumps --path-sl own --json own", "check dumps --waivers own --json own",
        "check dumps --plan own --json own", "check --sim ring:3 --guid2mkey own --json own",
        "dump lfts --sim ring:3 --guid2mkey k --neighbors own -o own",
        "bench --sim ring:3 --guid2mkey own --json own",
        "dump lfts --sim saved/a.ibsnap,seed=2 -o saved/a.ibsnap",
        "diff dumps sim:saved --json saved/a.ibsnap",
        "match dumps -i saved --ibnl-dir types --csv types/own.ibnl",
        "check saved --plan dumps --ibnl-dir types --csv types/own.ibnl",
        "check saved --history nights --json nights/latest/state.json"}) {
    EXPECT_THAT(run(line).err, testing::ContainsRegex("also an input|holds a snapshot")) << line;
  }
  EXPECT_EQ(ReadFile(dir.Path("own")), "mine");
  for (int night = 0; night < 2; ++night) {
    EXPECT_EQ(run("check dumps --json dumps/r.json --save dumps/s.ibsnap").err, "");
    EXPECT_EQ(run("match dumps -i saved --ibnl-dir types --csv types/fix.csv").err, "");
  }
}

TEST(Outputs, OnlyASnapshotReplacesOne) {
  const TempDir dir;
  RunOutputScript(R"("$0" check --sim ring:3 --save kept; ln -s kept link
      "$0" dump plan --sim ring:3 >plan)",
                  dir);
  const std::string kept = ReadFile(dir.Path("kept"));
  const auto run = [&](const std::string& line) {
    return RunIbaudit(absl::StrSplit(line, ' '), {.directory = dir.path()});
  };
  for (const char* line :
       {"check --sim ring:3 --json kept", "check --sim ring:3 --html link",
        "check --sim ring:3 --csv kept", "check --sim ring:3 --prometheus kept",
        "dump lfts --sim ring:3 -o kept", "diff sim:ring:3 sim:ring:3 --json kept",
        "match plan --sim ring:3 --write-names kept", "bench --sim ring:3 --json kept"}) {
    const RunResult refused = run(line);
    EXPECT_EQ(refused.exit_code, 2) << line;
    EXPECT_THAT(refused.err, HasSubstr("it holds a snapshot")) << line;
  }
  EXPECT_EQ(ReadFile(dir.Path("kept")), kept);
  EXPECT_EQ(run("check --sim chain:2 --save kept").exit_code, 0);
  EXPECT_NE(ReadFile(dir.Path("kept")), kept);
}

TEST(Outputs, HaveColourOnlyOnATerminalAndWithoutNoColor) {
  const auto is_coloured = [](const std::string& script, const char* no_color) {
    const RunResult run = RunProgram({"bash", "-c", script},
                                     {.env = {{"PROGRAM", IbauditPath()}, {"NO_COLOR", no_color}}});
    EXPECT_THAT(run.out, HasSubstr("PASS"));
    return run.out.find("\x1b[0m") != std::string::npos;
  };
  const std::string check = R"("$PROGRAM" check --sim ring:3)";
  const std::string on_terminal = "script -qc '" + check + "' /dev/null";
  EXPECT_TRUE(is_coloured(on_terminal, ""));
  EXPECT_FALSE(is_coloured(on_terminal, "1"));
  EXPECT_FALSE(is_coloured(check, ""));
}

}  // namespace
}  // namespace ibaudit::cli
