#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <string>

#include "cabling/read/load_plan.h"
#include "tests/support/run.h"

namespace ibaudit::corpus {
namespace {

class CorpusPlans : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(corpus_)) GTEST_SKIP() << "no corpus";
  }

  const std::string corpus_ = SourcePath("../shared/corpus/");
  const std::string ndt_fabric_ = corpus_ + "ndt/ibnetdiscover_3.txt";
};

TEST_F(CorpusPlans, NdtDiffersInFourLines) {
  const std::string hosts = corpus_ + "ndt/switch_to_host_topo1.ndt";
  nlohmann::json json = RunIbaudit({"match", hosts, corpus_ + "ndt/switch_to_switch_topo2.ndt",
                                    "-i", ndt_fabric_, "--json", "-"})
                            .Json();
  EXPECT_EQ(json["cables"]["planned"], 5418);
  EXPECT_EQ(json["cables"]["matching"], 5414);
  EXPECT_EQ(json["nodes"]["extra"], 107);
  std::set<std::string> lines;
  for (nlohmann::json& finding : json["findings"]) {
    EXPECT_NE(finding["planned"].empty(), finding["kind"] != "extra-node");
    for (nlohmann::json& cable : finding["planned"])
      lines.insert(cable["source"].get<std::string>());
  }
  EXPECT_EQ(lines, std::set({hosts + ":2221", hosts + ":2222", hosts + ":2223", hosts + ":2224"}));
}

TEST_F(CorpusPlans, AnotherSitesPlanIsOneMessage) {
  nlohmann::json json =
      RunIbaudit({"match", corpus_ + "ndt/ndt.csv", "-i", ndt_fabric_, "--json", "-"}).Json();
  ASSERT_EQ(json["findings"].size(), 1);
  EXPECT_EQ(json["findings"][0]["kind"], "foreign-plan");
}

TEST_F(CorpusPlans, FabricsMatchThemselvesAndTheirDumps) {
  const TempDir dir;
  for (const std::string& fabric :
       {ndt_fabric_, corpus_ + "selene/selene.storage.txt", corpus_ + "selene/small_topo_file"}) {
    const std::string csv = dir.Write("plan.csv", RunIbaudit({"dump", "plan", "-i", fabric}).out);
    for (const std::string& plan : {fabric, csv}) {
      const RunResult run = RunIbaudit({"match", plan, "-i", fabric, "--json", "-"});
      EXPECT_EQ(run.Json()["findings"], nlohmann::json::array()) << plan;
    }
  }
}

TEST_F(CorpusPlans, EveryTopoLoads) {
  int loaded = 0;
  for (const auto& entry : std::filesystem::directory_iterator(corpus_ + "plans")) {
    const absl::StatusOr<cabling::Plan> plan =
        cabling::LoadPlanFiles({entry.path()}, cabling::IbnlFolders({}));
    ASSERT_TRUE(plan.ok()) << plan.status();
    EXPECT_TRUE(plan->conflicts.empty());
    ++loaded;
  }
  EXPECT_EQ(loaded, 8);
}

}  // namespace
}  // namespace ibaudit::corpus
