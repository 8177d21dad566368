// Runs the commands that the README and docs/ show, on a fabric in ibsim. It leaves out those that
// build, install or benchmark.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/lab.h"
#include "tests/support/run.h"

namespace ibaudit::live {
namespace {

struct ShownCommand {
  std::string line;
  // The lines that follow a "$ " prompt. "..." stands for any that are left out.
  std::vector<std::string> output;
};

bool IsLabCommand(absl::string_view line) { return absl::StartsWith(line, "tools/lab.sh "); }

bool IsFabricCommand(absl::string_view line) {
  const std::set<absl::string_view> programs = {"ibaudit", "ibroute", "ibtracert", "smpquery"};
  return programs.contains(line.substr(0, line.find(' '))) || absl::StrContains(line, "| ibaudit ");
}

std::vector<ShownCommand> CommandsShownIn(const std::string& page) {
  std::vector<ShownCommand> commands;
  bool in_block = false;
  bool in_output = false;
  for (absl::string_view line : absl::StrSplit(page, '\n')) {
    if (absl::StartsWith(line, "```")) {
      in_block = !in_block;
      in_output = false;
      continue;
    }
    const bool prompted = absl::ConsumePrefix(&line, "$ ");
    absl::ConsumePrefix(&line, "sudo ");
    absl::ConsumePrefix(&line, "build/");
    if (in_block && (IsFabricCommand(line) || IsLabCommand(line))) {
      commands.push_back({std::string(line)});
      in_output = prompted;
    } else if (in_output && line != "...") {
      commands.back().output.emplace_back(line);
    }
  }
  return commands;
}

RunResult RunShownLine(const Lab& lab, const std::string& line) {
  const std::string folder = std::filesystem::path(IbauditPath()).parent_path();
  const std::string script = absl::StrReplaceAll(
      line, {{" /var/", " var/"}, {"/tmp/", "tmp-"}, {"build/", ""}, {"tools/", "\"$1\"/tools/"}});
  const std::vector<std::string> command = {
      "bash", "-o", "pipefail", "-c", "PATH=$0:$PATH; " + script, folder, SourcePath("")};
  if (!IsLabCommand(line)) return lab.Run(command);
  // A lab of its own, which must outlive this line's shell.
  return RunProgram(
      command, {.env = {{"LAB_OWNER", absl::StrCat(getpid())}}, .directory = lab.dir().path()});
}

TEST(Docs, EveryCommandShownRunsAndPrintsWhatIsShown) {
  Lab lab(LabNet("fat-tree:4"));
  // The LIDs of the cross-check in production.md.
  lab.Console(
      {R"(Baselid "leaf0-0"[0] 20)", R"(Baselid "h0-0-0"[1] 7)", R"(Baselid "h3-1-1"[1] 134)"});
  lab.Route({"-R", "ftree"});
  const RunResult files = RunShownLine(lab, R"(set -e
      mkdir -p var && cp -r dumps var/log && cp -r dumps bundle
      ibnetdiscover | tee net.txt >ibnetdiscover.out
      dump_fts >dump_fts.out
      ibaudit check --save monday.snapshot
      mkdir ibdiagnet2
      ibaudit dump db-csv --sim fat-tree:4,adaptive >ibdiagnet2/ibdiagnet2.db_csv
      ibaudit dump far --sim fat-tree:4,adaptive >ibdiagnet2/ibdiagnet2.far
      tar czf ibdiagnet2.tgz ibdiagnet2
      ibaudit dump plan >cables.csv
      head -n 9 cables.csv >hosts.ndt && sed 2,9d cables.csv >core.ndt)");
  ASSERT_EQ(files.exit_code, 0) << files;

  std::set<std::filesystem::path> pages = {SourcePath("README.md")};
  for (const auto& entry : std::filesystem::directory_iterator(SourcePath("docs"))) {
    if (entry.path().extension() == ".md") pages.insert(entry.path());
  }
  int commands = 0;
  for (const std::filesystem::path& page : pages) {
    for (const ShownCommand& command : CommandsShownIn(ReadFile(page))) {
      SCOPED_TRACE(absl::StrCat(page.filename().string(), ": ", command.line));
      const RunResult run = RunShownLine(lab, command.line);
      // The manual marks each command that fails, with a comment or by showing its verdict.
      const bool fails = absl::StrContains(command.line, "# fails") ||
                         (!command.output.empty() && absl::StartsWith(command.output[0], "FAIL"));
      EXPECT_EQ(run.exit_code, fails ? 1 : 0) << run;
      size_t from = 0;
      for (const std::string& line : command.output) {
        from = run.out.find(line + "\n", from);
        ASSERT_NE(from, std::string::npos) << line << "\n" << run;
      }
      ++commands;
    }
  }
  EXPECT_GT(commands, 25);
}

}  // namespace
}  // namespace ibaudit::live
