#include <gmock/gmock.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

const std::string kCompletionScript = SourcePath("tools/install/completion.bash");

// One word a line.
std::string Completions(const std::string& line) {
  return RunProgram(
             {"bash", "-c",
              R"(source "$1"; read -ra COMP_WORDS <<<"$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                        _ibaudit "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
                        printf '%s\n' "${COMPREPLY[@]}")",
              IbauditPath(), kCompletionScript, line})
      .out;
}

// The first word of each indented line that follows `heading`.
std::vector<std::string> HelpEntries(const std::string& help, const std::string& heading) {
  std::vector<std::string> entries;
  const std::string rest = help.substr(help.find(heading));
  for (absl::string_view line : absl::StrSplit(rest, '\n')) {
    if (line.size() < 3 || !absl::StartsWith(line, "  ") || line[2] == ' ') continue;
    const absl::string_view word = line.substr(2, line.find(' ', 2) - 2);
    if (word != "ibaudit") entries.emplace_back(word);
  }
  return entries;
}

TEST(Install, EveryCommandAndFlagIsInTheManualAndCompletes) {
  const TempDir dir;
  const RunResult made =
      RunProgram({SourcePath("tools/install/manual.sh"), IbauditPath(), dir.Path("page.gz")});
  ASSERT_EQ(made.exit_code, 0) << made;
  const std::string manual = absl::StrReplaceAll(
      RunProgram({"gzip", "-dc", dir.Path("page.gz")}).out, {{"\\-", "-"}, {"\\&", ""}});

  const std::vector<std::string> commands = HelpEntries(RunIbaudit({"--help"}).out, "Subcommands:");
  ASSERT_FALSE(commands.empty());
  for (const std::string& command : commands) {
    EXPECT_EQ(Completions("ibaudit " + command.substr(0, 4)), command + "\n");
    const std::string help = RunIbaudit({command, "--help"}).out;
    EXPECT_THAT(help, HasSubstr("\n  ibaudit " + command)) << "has no example";
    EXPECT_THAT(help, HasSubstr("\nExit status: "));
    const size_t start = manual.find(".B ibaudit " + command);
    ASSERT_NE(start, std::string::npos) << command;
    const std::string section = manual.substr(start, manual.find("\n.SH", start) - start);
    const std::string offered = Completions("ibaudit " + command + " -");
    for (const std::string& flags : HelpEntries(help, "Options:")) {
      if (flags[0] != '-') continue;
      EXPECT_THAT(section, HasSubstr(".TP\n.B " + flags));
      EXPECT_THAT(offered, HasSubstr(absl::StrReplaceAll(flags, {{",", "\n"}}) + "\n"));
    }
  }
}

TEST(Install, CompletesTheValuesThatAreWords) {
  EXPECT_EQ(Completions("ibaudit dump l"), "lfts\nlid-matrix\n");
  EXPECT_EQ(Completions("ibaudit check --fail-on w"), "warning\n");
}

TEST(Install, TellsItsVersion) {
  const RunResult run = RunIbaudit({"--version"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.out, testing::MatchesRegex("ibaudit [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace ibaudit::cli
