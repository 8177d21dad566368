#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/str_split.h"
#include "tests/support/lab.h"
#include "tests/support/run.h"

namespace ibaudit::corpus {
namespace {

using ::testing::HasSubstr;

TEST(SeleneLive, EachEventIsOneCauseWithoutABaseline) {
  const std::string path = SourcePath("../shared/corpus/selene/selene.storage.txt");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "no corpus";
  const std::string leaf = R"("S-0c42a103009d6eb6")";   // SLG04-16
  const std::string spine = R"("S-0c42a10300a780d2")";  // SSPINE4-01
  const struct {
    std::vector<std::string> commands;
    const char* kind;
    const char* says;
  } events[] = {
      {{"Unlink " + leaf + "[25]"}, "cable-down", "SLG04-16 port 25 to SSPINE4-01 port 16"},
      {{"Unlink " + spine}, "switch-gone", "is gone"},
      {{"Unlink " + leaf}, "switch-gone", "is gone"},
      {{"Clear " + leaf, "ReLink " + leaf}, "switch-reset", "SLG04-16"}};
  // The host that swept the real fabric, which none of the events cuts off.
  const RunOptions there = {.env = {{"SIM_HOST", "H-0c42a10300280050"}}};
  const Lab lab(ReadFile(path));
  for (const auto& [commands, kind, says] : events) {
    SCOPED_TRACE(commands[0]);
    lab.Route({"-R", "updn"}, there);
    std::set<std::string> known;
    const nlohmann::json healthy = lab.Ibaudit({"check", "--json", "-"}, there).Json();
    ASSERT_EQ(healthy["verdict"], "pass");
    for (const auto& cause : healthy["causes"]) known.insert(cause["id"].get<std::string>());

    lab.Console(commands);
    const RunResult run = lab.Ibaudit({"check", "--json", "report.json"}, there);
    EXPECT_EQ(run.exit_code, 1) << run;
    EXPECT_LE(std::ranges::count(run.out, '\n'), 40) << run;
    for (const absl::string_view line : absl::StrSplit(run.out, '\n'))
      EXPECT_LE(line.size(), 100) << line;
    nlohmann::json fresh = nlohmann::json::parse(ReadFile(lab.dir().Path("report.json")))["causes"];
    std::erase_if(fresh.get_ref<nlohmann::json::array_t&>(), [&](const nlohmann::json& cause) {
      return cause["severity"] == "note" || known.contains(cause["id"].get<std::string>());
    });
    ASSERT_EQ(fresh.size(), 1) << run;
    EXPECT_EQ(fresh[0]["kind"], kind);
    EXPECT_THAT(fresh[0]["message"].get<std::string>(), HasSubstr(says));
    EXPECT_THAT(fresh[0]["fix"].get<std::string>(), testing::StartsWith("no SM has swept since"));
    if (commands.size() == 1) lab.Console({"ReLink" + commands[0].substr(commands[0].find(' '))});
  }
}

}  // namespace
}  // namespace ibaudit::corpus
