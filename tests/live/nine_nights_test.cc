// Nights on a fabric in ibsim, with the flags of the systemd units.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/lab.h"
#include "tests/support/run.h"

namespace ibaudit::live {
namespace {

using ::testing::HasSubstr;

TEST(LiveNights, NineNightsPageRightly) {
  const Lab lab(LabNet("fat-tree:4"));
  const struct {
    std::vector<std::string> commands;
    bool swept;
    int exit_code;
    const char* says;  // null if it prints nothing
    int most_lines;
  } nights[] = {
      {{}, true, 0, "PASS", 15},  // the first run tells of the SM that has exited, and of the notes
      {{R"(Unlink "h2-1-0")"}, true, 1, "h2-1-0 is gone from leaf2-1 port 1", 15},
      {{}, false, 1, "h2-1-0 is gone", 1},
      {{R"(ReLink "h2-1-0")"}, true, 0, nullptr, 0},
      {{R"(Unlink "leaf1-0"[3])"}, true, 0, "leaf1-0 port 3", 15},
      {{R"(Unlink "agg3-1")"}, false, 1, "switch agg3-1 is gone", 15},
      {{R"(ReLink "agg3-1")", R"(ReLink "leaf1-0"[3])"}, true, 0, "", 15},
      {{R"(Unlink "leaf2-0"[1])", R"(Unlink "leaf2-0"[2])", R"(Link "leaf2-0"[1] "h2-0-1"[1])",
        R"(Link "leaf2-0"[2] "h2-0-0"[1])"},
       false,
       1,
       "the plugs in leaf2-0 port 1 and leaf2-0 port 2 were exchanged",
       15},
      {{}, true, 0, nullptr, 0}};
  for (const auto& night : nights) {
    SCOPED_TRACE(&night - nights + 1);
    if (!night.commands.empty()) lab.Console(night.commands);
    if (night.swept) lab.Route({"-R", "updn"});
    const RunResult run =
        lab.Ibaudit({"check", "--quiet", "--history", "history", "--html", "page.html"});
    EXPECT_EQ(run.exit_code, night.exit_code) << run;
    EXPECT_LE(std::ranges::count(run.out, '\n'), night.most_lines) << run;
    if (night.says != nullptr) {
      EXPECT_THAT(run.out, HasSubstr(night.says));
    }
    for (const absl::string_view line : absl::StrSplit(run.out, '\n'))
      EXPECT_LE(line.size(), 100) << line;
    const nlohmann::json report =
        nlohmann::json::parse(ReadFile(lab.dir().Path("history/latest/report.json")));
    const auto is_error = [](const nlohmann::json& cause) { return cause["severity"] == "error"; };
    EXPECT_EQ(std::ranges::count_if(report["causes"], is_error), night.exit_code) << run;
  }
}

TEST(LiveNights, MinhopsCreditLoopKeepsItsStatusAndItsWaiver) {
  const Lab lab(LabNet("fat-tree:4"));
  const auto loops = [&](const std::vector<std::string>& arguments, const char* list) {
    nlohmann::json found = lab.Ibaudit(arguments).Json()[list];
    std::erase_if(found.get_ref<nlohmann::json::array_t&>(),
                  [](const nlohmann::json& finding) { return finding["kind"] != "credit-loop"; });
    return found;
  };
  lab.Route({"-R", "minhop"});
  const nlohmann::json first = loops({"check", "--json", "-", "--history", "h"}, "findings");
  ASSERT_FALSE(first.empty());
  lab.dir().Write("waivers", first[0]["waiver_line"].get<std::string>());
  std::set<std::string> cycles = {first[0]["cycle"].dump()};
  for (const char* cable : {R"("leaf0-0"[3])", R"("agg1-0"[3])", R"("leaf2-1"[4])"}) {
    lab.Console({std::string("Unlink ") + cable});
    lab.Route({"-R", "minhop"});
    const nlohmann::json later = loops({"check", "--json", "-", "--history", "h"}, "findings");
    ASSERT_FALSE(later.empty());
    EXPECT_EQ(later[0]["status"], "ongoing");
    EXPECT_EQ(loops({"check", "--json", "-", "--waivers", "waivers"}, "waived").size(), 1);
    cycles.insert(later[0]["cycle"].dump());
    lab.Console({std::string("ReLink ") + cable});
  }
  EXPECT_GT(cycles.size(), 1);
}

// Runs ExecStart= as systemd would for the instance, with the state folder in the lab.
TEST(LiveNights, InstancesOfTheTemplatedUnitShareNoFileAndNoSeries) {
  const Lab lab(LabNet("fat-tree:4"));
  lab.Route({"-R", "ftree"});
  const std::string unit = ReadFile(SourcePath("tools/systemd/ibaudit@.service"));
  const size_t start = unit.find("\nExecStart=") + 11;
  std::set<std::string> series;
  for (const std::string instance : {"ibsim0", "ibsim0:1"}) {
    const std::string command =
        absl::StrReplaceAll(unit.substr(start, unit.find('\n', start) - start),
                            {{"%i", instance}, {"$$", "$"}, {"/var/lib/ibaudit/", ""}});
    const RunResult run =
        lab.Run({"bash", "-c", "PATH=$(dirname \"$0\"):$PATH; " + command, IbauditPath()});
    ASSERT_EQ(run.exit_code, 0) << run;
    EXPECT_THAT(ReadFile(lab.dir().Path("history-" + instance + "/latest/report.txt")),
                HasSubstr("this is the first"));
    const std::string metrics = ReadFile(lab.dir().Path("ibaudit-" + instance + ".prom"));
    EXPECT_THAT(metrics,
                HasSubstr("ibaudit_causes{severity=\"error\",subnet=\"" + instance + "\"} 0\n"));
    for (const absl::string_view line : absl::StrSplit(metrics, '\n', absl::SkipEmpty())) {
      EXPECT_TRUE(line[0] == '#' || series.emplace(line.substr(0, line.rfind(' '))).second) << line;
    }
  }
}

}  // namespace
}  // namespace ibaudit::live
