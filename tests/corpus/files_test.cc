// Other people's files, with the answers that their README gives.

#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "tests/support/run.h"

namespace ibaudit::corpus {
namespace {

class CorpusFiles : public testing::Test {
 protected:
  static inline const std::string kFolder = SourcePath("../shared/corpus");

  void SetUp() override {
    if (!std::filesystem::exists(kFolder)) GTEST_SKIP() << "no corpus";
  }

  void Check(std::vector<std::string> paths) {
    paths.insert(paths.begin(), {"check", "--json", "-"});
    run_ = RunIbaudit(paths, {.directory = kFolder});
    if (run_.exit_code != 2) report_ = run_.Json();
  }
  std::vector<int> Counts(const char* hosts) {
    return {report_["fabric"]["switches"], report_["fabric"][hosts], report_["fabric"]["links"]};
  }
  int Pairs(const char* outcome) { return report_["unicast"]["host_pairs"][outcome]; }
  bool Says(const char* words) const { return absl::StrContains(run_.out + run_.err, words); }

  RunResult run_;
  nlohmann::json report_;
};

TEST_F(CorpusFiles, Avakas) {
  Check({"avakas"});
  EXPECT_EQ(run_.exit_code, 0) << run_;
  EXPECT_EQ(Counts("host_ports"), (std::vector{25, 281, 569}));
  EXPECT_EQ(Pairs("total"), 78680);
  EXPECT_EQ(report_["unicast"]["hop_histogram"], (nlohmann::json{{"2", 4660}, {"4", 74020}}));
  EXPECT_FALSE(Says("\"credit-loop\""));
}

TEST_F(CorpusFiles, NoneHasACrossedRail) {
  int fabrics = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kFolder)) {
    const std::string path = entry.path();
    // One table says nothing of cables, and a plan is no fabric.
    if (!entry.is_regular_file() || absl::StrContains(path, "/ibroute") ||
        absl::StrContains(path, "/plans/"))
      continue;
    Check({path});
    fabrics += run_.exit_code != 2 ? 1 : 0;
    EXPECT_FALSE(Says("crossed-rail")) << path;
  }
  EXPECT_GE(fabrics, 10);
}

TEST_F(CorpusFiles, PlafrimIsTwoSubnetsAndOneHasABadDump) {
  Check({"plafrim2"});
  EXPECT_EQ(run_.exit_code, 2);
  EXPECT_TRUE(Says("two subnets")) << run_;

  Check({"plafrim2/ib-subnet-fe80:0000:0000:0001.txt", "plafrim2"});
  EXPECT_EQ(run_.exit_code, 0) << run_;
  EXPECT_EQ(Pairs("delivered"), 506);

  Check({"plafrim2/ib-subnet-fe80:0000:0000:0000.txt", "plafrim2/ibroutes-fe80:0000:0000:0000"});
  EXPECT_EQ(run_.exit_code, 3) << run_;
  EXPECT_EQ(report_["fabric"]["switches"], 7);
  EXPECT_EQ(report_["fabric"]["host_ports"], 96);
  EXPECT_EQ(Pairs("delivered") + Pairs("unknown"), 96 * 95);
  EXPECT_TRUE(Says("0000-60.txt:66: ")) << run_;
}

TEST_F(CorpusFiles, OldOpenSm) {
  Check({"old-opensm"});
  EXPECT_EQ(run_.exit_code, 0) << run_;
  EXPECT_EQ(Counts("host_ports"), (std::vector{62, 3, 172}));
  EXPECT_EQ(Pairs("delivered"), 6);
}

TEST_F(CorpusFiles, TopologiesWithoutTables) {
  const std::vector<std::pair<std::string, std::vector<int>>> answers = {
      {"selene/selene.storage.txt", {160, 1247, 3286}},
      {"selene/small_topo_file", {2, 13, 16}},
      {"ndt/ibnetdiscover_3.txt", {400, 2328, 8723}},
      {"ibtopotool/1.topo", {2, 4, 7}},
      {"ibtopotool/2.topo", {1, 2, 2}},
      {"ibtopotool/3.topo", {2, 6, 10}},
      {"ibtopotool/4.topo", {1, 1, 1}}};
  for (const auto& [path, counts] : answers) {
    Check({path});
    // The NDT fabric has hosts without a LID.
    EXPECT_EQ(run_.exit_code, path.starts_with("ndt") ? 1 : 3) << path;
    EXPECT_EQ(Counts("cas"), counts) << path;
    EXPECT_FALSE(Says("the file ")) << run_;
  }
  Check({"ndt"});
  EXPECT_EQ(report_["fabric"]["host_ports"], 2328 - 631);
}

TEST_F(CorpusFiles, FragmentsAreNotBlamedOnTheFabric) {
  Check({"superbenchmark"});
  EXPECT_EQ(run_.exit_code, 3);
  EXPECT_EQ(report_["fabric"]["switches"], 8);
  EXPECT_EQ(report_["fabric"]["cas"], 10);
  EXPECT_TRUE(Says("which is never defined")) << run_;

  Check({"infiniband-exporter/test.out"});
  EXPECT_EQ(run_.exit_code, 3) << run_;
  Check({"infiniband-exporter/test2.out"});
  EXPECT_EQ(run_.exit_code, 3);
  EXPECT_TRUE(Says("test2.out:5: the file contradicts itself")) << run_;
  Check({"infiniband-exporter/test3.out"});
  EXPECT_EQ(run_.exit_code, 2) << run_;
}

TEST_F(CorpusFiles, SeleneHasFourShortLeaves) {
  Check({"selene/selene.storage.txt"});
  std::set<std::string> leaves;
  for (const nlohmann::json& finding : report_["findings"]) {
    if (finding["kind"] != "few-uplinks") continue;
    EXPECT_TRUE(absl::EndsWith(finding["message"].get<std::string>(), " have 16")) << finding;
    const std::string name = finding["places"][0]["name"];
    // Three spines are short of an uplink too.
    if (!absl::StartsWith(name, "SSPINE")) leaves.insert(name);
  }
  EXPECT_EQ(leaves, (std::set<std::string>{"SLG01-09", "SLG01-10", "SLG01-13", "SLG02-07"}));
}

}  // namespace
}  // namespace ibaudit::corpus
