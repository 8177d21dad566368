// Plans as NVIDIA sites have them: ports by label, and the point-to-point sheet.

#include <gmock/gmock.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cabling/match/match.h"
#include "cabling/read/load_plan.h"
#include "fabric/fabric_data.h"
#include "fabric/names.h"
#include "formats/load.h"
#include "tests/support/run.h"

namespace ibaudit::cabling {
namespace {

using ::testing::HasSubstr;

constexpr char kLabelledTopology[] =
    R"(Switch 65 "S-00aa000000000001" # "MF0;leaf:MQM9700/U1" base port 0 lid 1 lmc 0
[1](1/1/1) "H-00aa000000000010"[1](1)(aa000000000010) # "gpu mlx5_0" lid 2 4xNDR
[34](1/17/2) "H-00aa000000000020"[1](1)(aa000000000020) # "gpu mlx5_3" lid 3 4xNDR
Ca 1 "H-00aa000000000010" # "gpu mlx5_0"
[1](1)(aa000000000010) "S-00aa000000000001"[1](1/1/1) # lid 2 lmc 0 "leaf" lid 1 4xNDR
Ca 1 "H-00aa000000000020" # "gpu mlx5_3"
[1](1)(aa000000000020) "S-00aa000000000001"[34](1/17/2) # lid 3 lmc 0 "leaf" lid 1 4xNDR
)";
constexpr char kSheetHeader[] = "Rack,U,Name,HCA/Port,Rack,U,Name,Port\n";

Fabric LabelledFabric(const std::string& topology = kLabelledTopology) {
  return formats::LoadFabricTexts({{"topology", topology}}).value();
}

// The messages, or the error.
std::string MatchSheet(const std::string& rows, const Fabric& fabric = LabelledFabric()) {
  const absl::StatusOr<Plan> plan = LoadPlanTexts({{"sheet", kSheetHeader + rows}});
  const absl::StatusOr<MatchResult> result = plan.ok() ? MatchPlan(*plan, fabric) : plan.status();
  if (!result.ok()) return std::string(result.status().message());
  std::string text = absl::StrCat(result->summary.matching_cables, " match");
  for (const CablingFault& fault : result->faults)
    absl::StrAppend(&text, "; ", fault.finding.message);
  return text;
}

TEST(NvidiaPlans, AHostsPortsAreItsAdaptersAndASwitchsGoByLabelOrNumber) {
  EXPECT_EQ(MatchSheet("R,1,gpu,1,R,2,leaf,1\nR,1,gpu,4,R,2,leaf,34\n"), "2 match");
  EXPECT_EQ(MatchSheet(absl::StrCat("R,1,gpu,1,R,2,leaf,Port 1/1/1\n", kSheetHeader,
                                    "R,2,LEAF,1/17/2,R,1,gpu,4\n")),
            "2 match");
  EXPECT_EQ(MatchSheet("R,1,gpu,1,R,2,leaf,1\nR,1,gpu,4,R,2,leaf,1/17/2\n"), "2 match");
}

TEST(NvidiaPlans, FaultsShowLabelsBesideNumbers) {
  EXPECT_THAT(MatchSheet("R,1,gpu,4,R,2,leaf,1/1/1\nR,1,gpu,1,R,2,leaf,1/17/2\n"),
              HasSubstr("leaf port 34 (1/17/2) and leaf port 1 (1/1/1) are swapped"));
  EXPECT_EQ(
      MatchSheet("R,1,gpu,1,R,2,leaf,1/1/1\nR,1,gpu,4,R,2,leaf,1/17/1\n"),
      "1 match; the cable from gpu mlx5_3 goes to leaf port 34 (1/17/2), not to leaf port 1/17/1");
  const Fabric fabric = LabelledFabric();
  EXPECT_EQ(PortName(fabric, {fabric.switches()[0], PortNum(34)}), "leaf port 34 (1/17/2)");
}

TEST(NvidiaPlans, LabelsAreNeverGuessed) {
  const Fabric bare =
      LabelledFabric(absl::StrReplaceAll(kLabelledTopology, {{"(1/1/1)", ""}, {"(1/17/2)", ""}}));
  EXPECT_THAT(MatchSheet("R,1,gpu,1,R,2,leaf,1/1/1\n", bare),
              HasSubstr("sheet:2: leaf port 1/1/1 is a label, and the input gives no labels"));
  EXPECT_THAT(MatchSheet("R,1,gpu,1,R,2,leaf,1/1\n"), HasSubstr("no labels of that form"));
  EXPECT_THAT(MatchSheet("R,1,gpu,1,R,2,leaf,1/1/2001\n"), HasSubstr("is not a port of leaf"));
  EXPECT_THAT(MatchSheet("R,1,gpu,1,R,2,leaf,1/1/1\nR,1,gpu,4,R,2,leaf,1\n"),
              HasSubstr("by its label and by its number"));
}

TEST(NvidiaPlans, ADbCsvIsAKnownGoodFabric) {
  EXPECT_EQ(
      LoadPlanFiles({SourcePath("tests/data/ibdiagnet2/ibdiagnet2.db_csv")}, {})->cables.size(), 7);
}

TEST(MatchRemarks, KeepTheirIdWhateverTheirAside) {
  const Plan plan = LoadPlanTexts({{"good", kLabelledTopology}}).value();
  const auto finding = [&](const char* age) {
    FabricData data = LabelledFabric().data();
    data.remarks.push_back({Remark::Kind::kUnread, absl::StrCat("they differ", kRemarkAside, age)});
    return MatchPlan(plan, Fabric(std::move(data)))->faults.at(0).finding;
  };
  EXPECT_EQ(finding("1 day").id, finding("2 days").id);
  EXPECT_THAT(finding("1 day").message, HasSubstr("1 day"));
}

TEST(PlanNames, AreShownAsTypedAndStillFindADescription) {
  const Fabric fabric = LabelledFabric(absl::StrReplaceAll(kLabelledTopology, {{"gpu", "zürich"}}));
  EXPECT_THAT(MatchSheet("R,1,zürich,1,R,2,leaf,1\nR,1,zürich,4,R,2,leaf,2\n", fabric),
              HasSubstr("1 match; the cable from zürich mlx5_3"));
  EXPECT_EQ(NodeName(fabric.nodes()[1]), "z\\xc3\\xbcrich mlx5_0");
  EXPECT_EQ(Printable("é日🙂\xe2\x80\xae\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82"),
            R"(é日🙂\xe2\x80\xae\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82)");
}

}  // namespace
}  // namespace ibaudit::cabling
