#include "tools/app/ibdiag_conf.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <CLI/CLI.hpp>
#include <string>

#include "formats/text/lines.h"
#include "tests/support/lab.h"
#include "tests/support/run.h"
#include "tools/cli/flags.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

TEST(IbdiagConf, ReadsTheFileAsPeopleSaveIt) {
  const app::IbdiagConf expected{"mlx5_2", 2, 50, 0xFEDCBA9876543210, 8};
  for (const char* text :
       {"CA=mlx5_2\nPort=2\ntimeout=50\nm_key=0xfedcba9876543210\nsa_key=010\n",
        "\xEF\xBB\xBF"
        "CA = mlx5_2 # the second\r\n\r\n#Port=1\r\n\tPort=2\r\nMLX_EPI=false\r\n"
        "timeout=9\r\ntimeout=50\r\nm_key=\r\nm_key=0XFEDCBA9876543210\r\nsa_key=8"}) {
    EXPECT_EQ(app::ParseIbdiagConf("conf", formats::PlainText(text)).value(), expected) << text;
  }
}

TEST(IbdiagConf, AnErrorNamesTheLineAndNeverTheValue) {
  for (const char* line :
       {"m_key=beef", "sa_key=0xbeefbeefbeefbeef0", "m_key=-0xbeef", "Port=0xbeef"}) {
    const absl::Status status = app::ParseIbdiagConf("conf", std::string("\n") + line).status();
    EXPECT_THAT(status.message(), HasSubstr("conf:2: ")) << line;
    EXPECT_THAT(status.message(), testing::Not(HasSubstr("beef")));
  }
}

TEST(IbdiagConf, FillsOnlyWhatTheFlagsLeaveOpen) {
  const auto settle = [](const std::string& flags) {
    CLI::App app;
    app::SourceOptions source;
    app::LiveOptions& options = source.live;
    AddSourceFlags(app, source);
    app.parse(flags);
    ApplyLiveDefaults(app, {"mlx5_2", 2, 50, 31, 9}, options);
    return std::tuple(options.port.device, options.port.number, options.timeout_ms, options.m_key,
                      options.sa_key);
  };
  EXPECT_EQ(settle(""), std::tuple("mlx5_2", 2, 50, "31", "9"));
  EXPECT_EQ(settle("-C ib0 -P 0 -t 200 -y 0 --sa-key 1"), std::tuple("ib0", 0, 200, "0", "1"));
}

TEST(IbdiagConf, SteersARealSweepUnlessTheEnvironmentDoes) {
  const Lab lab(LabNet("chain:2"));
  lab.StartSm();
  const auto with = [&](const char* text, const char* sa_key = "") {
    return RunOptions{.env = {{"IBAUDIT_IBDIAG_CONF", lab.dir().Write("ibdiag.conf", text)},
                              {"IBAUDIT_SA_KEY", sa_key}}};
  };
  EXPECT_THAT(lab.Ibaudit({"check"}, with("CA=absent")).err, HasSubstr("ibdiag.conf"));
  EXPECT_EQ(lab.Ibaudit({"check", "-C", "ibsim0"}, with("CA=absent")).exit_code, 0);

  // Only a key makes it ask for the SA's groups, and a wrong one would leave it incomplete.
  const auto sa_queries = [&](const RunOptions& options) {
    const RunResult run = lab.Ibaudit({"check", "--json", "-"}, options);
    EXPECT_EQ(run.exit_code, 0) << run;
    return run.Json()["stats"]["sa_queries"];
  };
  EXPECT_EQ(sa_queries(with("sa_key=0x00")), 0);
  EXPECT_GT(sa_queries(with("sa_key=1")), 0);
  EXPECT_GT(sa_queries(with("sa_key=2", "1")), 0);
  EXPECT_EQ(RunIbaudit({"check", "--sim", "ring:3,groups=1"}, with("sa_key=2")).exit_code, 0);
}

}  // namespace
}  // namespace ibaudit::cli
