// What release 0.1.0 stored opens whole, and what its manual showed still works. That release's
// program wrote the files of tests/data/release-0.1.0, through write.sh in the same folder.

#include <gmock/gmock.h>

#include <regex>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/lab.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

std::string Stored(const std::string& name) {
  return SourcePath("tests/data/release-0.1.0/" + name);
}

nlohmann::json StoredJson(const std::string& name) {
  return nlohmann::json::parse(ReadFile(Stored(name)));
}

// Each value by its path, in which a finding's kind and places stand for its position.
nlohmann::json ValuesOfReport(nlohmann::json report) {
  for (const char* list : {"findings", "waived"}) {
    nlohmann::json by_place = nlohmann::json::object();
    for (const nlohmann::json& finding : report[list]) {
      by_place[finding["kind"].get<std::string>()][finding["places"].dump()] = finding;
    }
    report[list] = by_place;
  }
  return report.flatten();
}

// `changed` matches the paths for which CHANGELOG.md gives an upgrade step.
void ExpectSameValues(const nlohmann::json& then, const nlohmann::json& now,
                      const std::string& changed) {
  const std::regex free("/(summary|message|details|not_checked|stats)|^/history/time|" + changed);
  const nlohmann::json old_values = ValuesOfReport(then);
  const nlohmann::json values = ValuesOfReport(now);
  int compared = 0;
  for (const auto& [path, value] : old_values.items()) {
    if (std::regex_search(path, free)) continue;
    EXPECT_EQ(values.value(path, nlohmann::json("missing")).dump(), value.dump()) << path;
    ++compared;
  }
  EXPECT_GT(compared, 100);
}

TEST(Release, ASnapshotGivesTheSameReport) {
  ExpectSameValues(
      StoredJson("snapshot/report.json"),
      RunIbaudit({"check", Stored("snapshot/fabric.ibsnap"), "--lanes", "--json", "-"}).Json(),
      "/credit-loop/.*/id$");
}

TEST(Release, ASnapshotGivesTheSameDumps) {
  for (const std::string what : {"lfts", "mfts", "topology", "sl2vl", "guids", "plan"}) {
    EXPECT_EQ(RunIbaudit({"dump", what, "-i", Stored("snapshot/fabric.ibsnap")}).out,
              ReadFile(Stored("snapshot/" + what)));
  }
}

TEST(Release, EachIdStillWaivesItsFinding) {
  const nlohmann::json findings = StoredJson("snapshot/report.json")["findings"];
  std::string waivers;
  for (const nlohmann::json& finding : findings) {
    absl::StrAppend(&waivers, finding["id"].get<std::string>(), " never known\n");
  }
  const TempDir dir;
  nlohmann::json report = RunIbaudit({"check", Stored("snapshot/fabric.ibsnap"), "--waivers",
                                      dir.Write("waivers", waivers), "--json", "-"})
                              .Json();
  EXPECT_EQ(report["waived"].size(), findings.size());
  EXPECT_EQ(report["unused_waivers"].dump(), "[]");
}

TEST(Release, AHistoryAndItsWaiversCarryOn) {
  const TempDir dir;
  ASSERT_EQ(RunProgram({"cp", "-a", Stored("history"), dir.path()}).exit_code, 0);
  const auto night = [&](const std::string& snapshot) {
    return RunIbaudit({"check", snapshot, "--history", dir.Path("history"), "--waivers",
                       Stored("waivers"), "--json", "-"})
        .Json();
  };
  ExpectSameValues(StoredJson("third-night.json"), night(Stored("history/latest/fabric.ibsnap")),
                   "/black-hole/.*/(lids|destinations)|/ownerless-entries/");

  nlohmann::json repaired = night(Stored("sound.ibsnap"));
  EXPECT_EQ(repaired["verdict"], "pass");
  std::multiset<std::string> fixed;
  for (const nlohmann::json& finding : repaired["history"]["fixed"]) {
    if (finding["severity"] == "error") fixed.insert(finding["kind"].get<std::string>());
  }
  EXPECT_THAT(fixed, testing::ElementsAre("black-hole", "black-hole", "host-lost"));
}

TEST(Release, ItsManualsCommandsKeepTheirExitCodesFieldsAndMetrics) {
  const Lab lab(LabNet("fat-tree:4"));
  lab.Route({"-R", "ftree"});
  const RunResult run = lab.Run({Stored("transcript.sh"), IbauditPath()});
  ASSERT_EQ(run.exit_code, 0) << run;
  const std::set<std::string> now = absl::StrSplit(run.out, '\n');
  const std::set<std::string> then = absl::StrSplit(ReadFile(Stored("transcript")), '\n');
  ASSERT_GT(then.size(), 600);
  for (const std::string& line : then) EXPECT_TRUE(now.contains(line)) << line;
}

TEST(Release, TheSimulatorStillServesFilesWithoutLanes) {
  const RunResult run = RunIbaudit({"check", "--sim", SourcePath("tests/data/cases/healthy")});
  EXPECT_EQ(run.exit_code, 0) << run;
}

}  // namespace
}  // namespace ibaudit::cli
