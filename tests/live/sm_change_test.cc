// diff and --without against what OpenSM and ibsim really do.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/snapshot/snapshot.h"
#include "tests/live/live_check.h"
#include "tests/support/naive_diff.h"

namespace ibaudit::live {
namespace {

std::string SaveInLab(const Lab& lab, const Fabric& fabric) {
  std::ostringstream bytes;
  formats::WriteSnapshot(fabric, bytes);
  return lab.dir().Write("before.ibsnap", bytes.str());
}

void ExpectNaiveLoads(const nlohmann::json& links, const Fabric& fabric) {
  std::map<std::string, routing::LinkLoad> expected;
  for (const auto& [port, load] : LoadLinksNaively(fabric)) expected[PortName(fabric, port)] = load;
  std::map<std::string, routing::LinkLoad> listed;
  for (const auto& link : links) {
    if (link["pairs"] == 0) continue;
    listed[absl::StrCat(link["from"]["name"].get<std::string>(), " port ",
                        link["from"]["port"].get<int>())] = {link["pairs"], link["lids"]};
  }
  EXPECT_EQ(listed, expected);
}

TEST(SmChange, FtreeAgainstMinhopAgreesWithTheNaiveWalker) {
  const Lab lab(LabNet("fat-tree:8"));
  lab.Route({"-R", "ftree"});
  const Fabric ftree = LiveCheck(lab).fabric();
  const std::string saved = SaveInLab(lab, ftree);
  lab.Route({"-R", "minhop"});
  const Fabric minhop = LiveCheck(lab).fabric();

  const nlohmann::json diff =
      lab.Ibaudit({"diff", saved, "live", "--balance", "--json", "-"}).Json();
  const audit::change::PairChanges naive = ComparePairsNaively(ftree, minhop);
  EXPECT_GT(naive.moved, 0);
  EXPECT_EQ(diff["changes"]["pairs_moved"], naive.moved);
  EXPECT_EQ(diff["changes"]["entries"], CountChangedEntriesNaively(ftree, minhop));
  ExpectNaiveLoads(diff["before"]["balance"]["links"], ftree);
  ExpectNaiveLoads(diff["after"]["balance"]["links"], minhop);
  for (const auto& finding : diff["before"]["findings"])
    EXPECT_EQ(finding["kind"].get<std::string>().find("balanced"), std::string::npos);

  const RunResult text = lab.Ibaudit({"diff", saved, "live"});
  EXPECT_EQ(text.exit_code, 0) << text;
  EXPECT_LE(std::ranges::count(text.out, '\n'), 30) << text;

  const nlohmann::json relabelled =
      lab.Ibaudit({"diff", SaveInLab(lab, WithShuffledLids(minhop, 1)), "live", "--json", "-"})
          .Json()["changes"];
  EXPECT_GT(relabelled["lids"].size(), 200);
  EXPECT_EQ(relabelled["pairs_moved"], 0);
  EXPECT_EQ(relabelled["entries"], 0);
}

TEST(SmChange, AHistoryNamesTheSpineThatTheSmRoutedAround) {
  const Lab lab(LabNet("fat-tree:4"));
  const auto night = [&] {
    lab.Route({"-R", "minhop"});
    return lab.Ibaudit({"check", "--quiet", "--history", lab.dir().Path("history")});
  };
  EXPECT_EQ(night().exit_code, 0);
  lab.Console({"Unlink \"core1-1\""});
  const RunResult dead = night();
  EXPECT_EQ(dead.exit_code, 1);
  EXPECT_NE(dead.out.find("switch core1-1 is gone"), std::string::npos) << dead;
  EXPECT_NE(dead.out.find("all 240 host pairs delivered"), std::string::npos) << dead;
  EXPECT_EQ(night().exit_code, 1);
  lab.Console({"ReLink \"core1-1\""});
  EXPECT_EQ(night().exit_code, 0);
}

TEST(SmChange, WithoutAgreesWithUnlinking) {
  const Lab lab(LabNet("fat-tree:4"));
  lab.Route({"-R", "ftree"});
  // The second is the leaf's last uplink.
  for (const std::string port : {"3", "4"}) {
    const auto check = [&](std::vector<std::string> flags) {
      flags.insert(flags.begin(), {"check", "--json", "-", "--csv", lab.dir().Path("pairs.csv")});
      nlohmann::json report = lab.Ibaudit(flags).Json();
      report["csv"] = ReadFile(lab.dir().Path("pairs.csv"));
      return report;
    };
    const nlohmann::json predicted = check({"--without", "leaf2-0:" + port});
    lab.Console({"Unlink \"leaf2-0\"[" + port + "]"});
    const nlohmann::json real = check({});
    for (const char* field : {"fabric", "unicast", "csv"})
      EXPECT_EQ(predicted[field], real[field]) << field;
    EXPECT_EQ(predicted["what_if"]["pairs_broken"] > 0, port == "3");
    EXPECT_EQ(predicted["what_if"]["cut_off"].size(), port == "3" ? 0 : 2);
  }
}

}  // namespace
}  // namespace ibaudit::live
