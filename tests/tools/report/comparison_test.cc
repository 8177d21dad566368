// What the reports of a comparison or a balance may claim.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/run.h"

namespace ibaudit::report {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(DiffReport, DoesNotReadPassWhileErrorsRemain) {
  const std::string broken = "sim:fat-tree:4,loops=1";
  const RunResult run = RunIbaudit({"diff", broken, broken});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.out, testing::StartsWith("NO WORSE  no new error; 1 error remains from before"));
  EXPECT_THAT(RunIbaudit({"diff", broken, "sim:fat-tree:4"}).out, testing::StartsWith("PASS"));
}

TEST(DiffReport, GroupsThatVanishFixNothing) {
  const RunResult run = RunIbaudit({"diff", "sim:fat-tree:4,adaptive-holes=1", "sim:fat-tree:4"});
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("static routes only"), Not(HasSubstr("Fixed")),
                                      HasSubstr("Unconfirmed  error: adaptive routes"),
                                      HasSubstr("the later fabric has no groups")));
}

TEST(BalanceReport, UnreadLoadIsNeitherZeroNorIdle) {
  for (const std::string fault : {"mute-lfts=18", "mute-lfts=1", "mute-hosts=1"}) {
    SCOPED_TRACE(fault);
    const TempDir dir;
    const std::string spec = "fat-tree:4," + fault;
    const RunResult run =
        RunIbaudit({"check", "--sim", spec, "--balance", "--json", dir.Path("json"), "--prometheus",
                    dir.Path("prom"), "--html", dir.Path("html")});
    EXPECT_THAT(run.out, HasSubstr("Link loads  "));
    for (const std::string& text :
         {run.out, RunIbaudit({"diff", "sim:" + spec, "sim:" + spec}).out}) {
      EXPECT_THAT(text, Not(testing::ContainsRegex("[Ii]dle| 0 pairs")));
    }
    EXPECT_THAT(ReadFile(dir.Path("prom")),
                Not(testing::ContainsRegex("idle_cables|busiest_link")));
    EXPECT_THAT(ReadFile(dir.Path("html")),
                HasSubstr(R"("bins":[],"rows":[["Link loads","unknown)"));
    const nlohmann::json balance = nlohmann::json::parse(ReadFile(dir.Path("json")))["balance"];
    EXPECT_EQ(balance["partial"], true);
    EXPECT_TRUE(balance["idle_cables"].is_null() && balance["tiers"][0]["idle_links"].is_null());
    for (const auto& link : balance["links"]) EXPECT_NE(link["pairs"], 0);
  }
}

}  // namespace
}  // namespace ibaudit::report
