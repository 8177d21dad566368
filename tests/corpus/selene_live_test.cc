#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/support/lab.h"
#include "tests/support/run.h"

namespace ibaudit::corpus {
namespace {

TEST(SeleneLive, RoutedByUpdnDeliversEveryPair) {
  const std::string path = SourcePath("../shared/corpus/selene/selene.storage.txt");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "no corpus";
  const Lab lab(ReadFile(path));
  lab.Route({"-R", "updn"});

  const RunResult run = lab.Ibaudit({"check", "--json", "-"});
  EXPECT_EQ(run.exit_code, 0) << run;
  nlohmann::json report = run.Json();
  EXPECT_EQ(report["fabric"]["switches"], 160);
  EXPECT_EQ(report["fabric"]["cas"], 1247);
  EXPECT_EQ(report["fabric"]["links"], 3286);
  EXPECT_EQ(report["unicast"]["host_pairs"]["total"], 1553762);
  EXPECT_EQ(report["unicast"]["host_pairs"]["delivered"], 1553762);
  EXPECT_EQ(report["unicast"]["hop_histogram"],
            (nlohmann::json{{"2", 26114}, {"4", 373068}, {"6", 1154580}}));
  for (const nlohmann::json& finding : report["findings"]) {
    EXPECT_NE(finding.value("scope", ""), "hosts") << finding;
  }
}

}  // namespace
}  // namespace ibaudit::corpus
