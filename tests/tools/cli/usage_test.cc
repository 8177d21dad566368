// Command lines that would not do what they say: empty values, and flags without effect.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

void ExpectUsageError(const std::vector<std::string>& arguments, const std::string& words) {
  const RunResult run = RunIbaudit(arguments);
  EXPECT_EQ(run.exit_code, 2) << testing::PrintToString(arguments);
  EXPECT_THAT(run.err, HasSubstr(words)) << testing::PrintToString(arguments);
}

TEST(Usage, NoFlagOfAnyCommandTakesAnEmptyValue) {
  const std::regex flag_with_value("\n  (?:-[^ ]*,)?(--[^ ,]+) [^ ]");
  int flags = 0;
  for (const std::string command :
       {"check", "trace", "dump", "diff", "traffic", "match", "bench"}) {
    const std::string help = RunIbaudit({command, "--help"}).out;
    for (std::sregex_iterator found(help.begin(), help.end(), flag_with_value), end; found != end;
         ++found) {
      // These follow the name of a flag that takes no value.
      const std::string rest = found->str().back() + found->suffix().str();
      if (rest.starts_with("Needs:") || rest.starts_with("Excludes:")) continue;
      const std::string flag = (*found)[1];
      ExpectUsageError({command, flag, ""}, flag + " has an empty value");
      ++flags;
    }
    ExpectUsageError({command, ""}, "an operand is empty");
  }
  EXPECT_GT(flags, 90);
}

TEST(Usage, AMissingValueDoesNotSwallowTheNextArgument) {
  ExpectUsageError({"check", "--sim", "ring:3", "--history=", "x"}, "--history has an empty value");
  ExpectUsageError({"check", "--sim", "ring:3", "--history", "--quiet"}, "--history has an empty");
  ExpectUsageError({"check", "-y", "--sim=ring:3"}, "-y has an empty value");
}

TEST(Usage, AFlagThatWouldBeIgnoredIsRefused) {
  for (const auto& [line, words] :
       {std::pair("bench --sim ring:3 --lmc 1", "not expected: --lmc"),
        {"bench --sim ring:3 --threads 1", "not expected: --threads"},
        {"bench --sim ring:3 --max-sa-queries 1", "not expected: --max-sa-queries"},
        {"dump --sa-key 0xbeef lfts --sim ring:3", "not expected: --sa-key\n"},
        {"check --sim ring:3 --lmc 1", "--lmc would be ignored"},
        {"check --sim ring:3 -C mlx5_0", "--Ca would be ignored"},
        {"check dumps --deadline 1m", "--deadline would be ignored"},
        {"match plan -i dumps -y 1", "--m_key would be ignored"},
        {"dump lfts -i dumps --window 2", "--window would be ignored"},
        {"diff old new --sa-key 1", "--sa-key would be ignored"},
        {"diff old sim:ring:3 -P 1", "--Port would be ignored"},
        {"diff sim:ring:3 sim:ring:3 --balance", "requires --json"},
        {"trace --sim ring:3 h0 h1 -f --min-hop", "excludes"},
        {"trace --sim ring:3 --through sw0:2 -G", "excludes"},
        {"trace --sim ring:3 --path 0,1 -L", "would be ignored"}}) {
    ExpectUsageError(absl::StrSplit(line, ' '), words);
  }
}

TEST(Usage, ASlipGetsASuggestion) {
  ExpectUsageError({"chekc"}, "Did you mean 'ibaudit check'?");
  ExpectUsageError({"/"}, "Did you mean 'ibaudit check /'?");
  ExpectUsageError({"check", "--jsno", "x"}, "--jsno\nDid you mean --json?");
  ExpectUsageError({"trace", "--ports_file=x"}, "Did you mean --ports-file?");
  EXPECT_THAT(RunIbaudit({"check", "--frobnicate"}).err, testing::Not(HasSubstr("Did you")));
  EXPECT_THAT(RunIbaudit({"trace", "--sa-key", "1"}).err, testing::Not(HasSubstr("Did you")));
}

TEST(Usage, TraceAndDumpTakeTheirInputAsAnOperand) {
  const TempDir dir;
  const std::string saved = dir.Path("saved");
  RunIbaudit({"check", "--sim", "ring:3", "--save", saved});
  const std::string trace = RunIbaudit({"trace", "h0", "h1", "-i", saved}).out;
  EXPECT_THAT(trace, HasSubstr("To ca"));
  EXPECT_EQ(RunIbaudit({"trace", "h0", "h1", saved}).out, trace);
  EXPECT_EQ(RunIbaudit({"trace", dir.path(), "h0", "h1"}).out, trace);
  EXPECT_EQ(RunIbaudit({"trace", "--through", "sw0:2", saved}).exit_code, 0);
  EXPECT_THAT(RunIbaudit({"dump", "topology", saved}).out, HasSubstr("\"h1\""));
  ExpectUsageError({"trace", "h0", "h1", "h2", "-i", saved}, "one SRC and one DST");
}

TEST(Usage, APortsFileTakesNamesInQuotesOrBetweenTabs) {
  const TempDir dir;
  const auto trace = [&](const char* line) {
    return RunIbaudit(
        {"trace", "--ports-file", dir.Write("pairs", line), SourcePath("tests/data/ibdiagnet2")});
  };
  for (const char* line :
       {"\"h0 HCA-1\" h2 # it's a pair", "'h0 HCA-1' \"h2\"", "h0 HCA-1\th2\n"}) {
    EXPECT_THAT(trace(line).out, HasSubstr("lid 14-15 \"h2\"\n1 lid/guid pairs")) << line;
  }
  EXPECT_THAT(trace("h0 HCA-1 h2").err, HasSubstr("this one is \"h0 HCA-1 h2\""));
  EXPECT_EQ(trace("\"h0 h2").exit_code, 2);
}

TEST(Usage, AFlagThatOneSourceUsesAndAnyVariableAreTaken) {
  const TempDir dir;
  const std::string saved = dir.Path("saved");
  RunIbaudit({"check", "--sim", "ring:3,groups=1", "--sa-key", "1", "--save", saved});
  EXPECT_EQ(RunIbaudit({"check", saved, "--sa-key", "1"}).exit_code, 0);
  EXPECT_EQ(
      RunIbaudit({"diff", saved, "sim:ring:3,groups=1", "--lmc", "0", "--window", "2"}).exit_code,
      0);
  const RunOptions nightly{.env = {{"IBAUDIT_M_KEY", "1"}, {"IBAUDIT_DEADLINE", "100us"}}};
  EXPECT_EQ(RunIbaudit({"check", saved}, nightly).exit_code, 0);
  EXPECT_EQ(RunIbaudit({"check", "--sim", "ring:3"}, nightly).exit_code, 3);
  EXPECT_EQ(RunIbaudit({"check", "--sim", "ring:3", "--deadline", "1m"}, nightly).exit_code, 0);
}

}  // namespace
}  // namespace ibaudit::cli
