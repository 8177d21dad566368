// `ibaudit bench` and the live flags, through the shipped binary.

#include <gtest/gtest.h>

#include "absl/strings/match.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

TEST(BenchCommand, StopsAtSustainedLossAndRecommendsAWindowBelowIt) {
  const RunResult run = RunIbaudit({"bench", "--sim", "fat-tree:6,vl15=4", "--json", "-"});
  ASSERT_EQ(run.exit_code, 0) << run;
  const nlohmann::json json = run.Json();
  const nlohmann::json& last = json["windows"].back();
  EXPECT_EQ(last["sustained_loss"], true);
  EXPECT_EQ(json["skipped_windows"].back(), 64);
  EXPECT_GT(json["recommended_window"], 1);
  EXPECT_LT(json["recommended_window"], last["window"]);
}

TEST(BenchCommand, CountsAndTimesAsTheModelSays) {
  const RunResult run = RunIbaudit({"bench", "--sim", "chain:3,host-time=0s,relay-time=0s",
                                    "--tables", "--window", "1", "--json", "-"});
  const nlohmann::json window = run.Json()["windows"].at(0);
  EXPECT_EQ(window["attributes"]["SwitchInfo"], 3);
  EXPECT_EQ(window["attributes"]["LFT"], 3);
  for (const int hops : {1, 2, 3, 4}) {
    EXPECT_EQ(window["latency_by_hops"][hops]["p99_us"], 50 + 2 * hops);
  }
  EXPECT_EQ(window["slowest_switches"][0]["name"], "sw2");
}

TEST(BenchCommand, ADeadNodeIsNoLoss) {
  const RunResult run = RunIbaudit({"bench", "--sim", "fat-tree:4,mute-hosts=2"});
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_TRUE(absl::StartsWith(run.out, "Recommended: --window")) << run;
  EXPECT_FALSE(absl::StrContains(run.out, "Not tried")) << run;
}

TEST(BenchCommand, RefusesBadFlagsWithoutQuotingAKey) {
  for (const std::vector<std::string>& flags :
       std::vector<std::vector<std::string>>{{"--windows", "0"},
                                             {"--windows", "129"},
                                             {"--windows", "8", "--window", "8"},
                                             {"--deadline", "soon"},
                                             {"--deadline", "0"},
                                             {"-y", "0xsecret"},
                                             {"--sa-key", "secret"},
                                             {"--guid2mkey", "/no/such/file"}}) {
    std::vector<std::string> arguments = {"bench", "--sim", "ring:3"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const RunResult run = RunIbaudit(arguments);
    EXPECT_EQ(run.exit_code, 2) << run;
    EXPECT_FALSE(absl::StrContains(run.err, "secret")) << run;
  }
}

TEST(BenchCommand, TakesTheKeyFromTheEnvironment) {
  const std::vector<std::string> arguments = {"bench", "--sim", "ring:3,m-key=0x1f"};
  EXPECT_EQ(RunIbaudit(arguments).exit_code, 2);
  EXPECT_EQ(RunIbaudit(arguments, {.env = {{"IBAUDIT_M_KEY", "31"}}}).exit_code, 0);
}

}  // namespace
}  // namespace ibaudit::cli
