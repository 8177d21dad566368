// ibdiagnet 2's db_csv and .far. The samples are of the fabric in samples.h, so OpenSM's dumps of
// it say what is right.

#include <gmock/gmock.h>

#include <regex>
#include <string>

#include "formats/snapshot/snapshot.h"
#include "formats/write/writers.h"
#include "tests/formats/samples.h"
#include "tests/support/full_count.h"

namespace ibaudit::formats {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Texts Ibdiagnet2() {
  return {{"db_csv", ReadFile(SourcePath("tests/data/ibdiagnet2/ibdiagnet2.db_csv"))},
          {"far", ReadFile(SourcePath("tests/data/ibdiagnet2/ibdiagnet2.far"))}};
}

// The ports of a LID's group, as "2,4,", or else "static" or "unread".
std::string GroupAt(const Fabric& fabric, uint64_t guid, int lid) {
  const auto table = fabric.data().adaptive.find(Guid(guid));
  const std::optional<NodeId> id = fabric.FindNode(Guid(guid));
  if (table == fabric.data().adaptive.end() || !fabric.node(*id).lft->Lookup(Lid(lid))) {
    return "unread";
  }
  const uint16_t entry = table->second->Lookup(Lid(lid));
  if (entry <= AdaptiveTable::kUnread) return entry == AdaptiveTable::kStatic ? "static" : "unread";
  std::string ports;
  for (const PortNum port : table->second->groups[entry].ports)
    absl::StrAppend(&ports, port.value, ",");
  return ports;
}

// Every entry and group for a LID with an owner is as in `whole`, or unread where that is allowed.
testing::AssertionResult HasTablesOf(const Fabric& part, const Fabric& whole, bool all = true) {
  for (const NodeId id : whole.switches()) {
    const Node& truth = whole.node(id);
    const std::optional<NodeId> found = part.FindNode(truth.guid);
    for (Lid lid(1); lid <= whole.top_lid(); ++lid.value) {
      if (part.Owners(lid).empty() && !all) continue;
      const Lft* lft = found ? part.node(*found).lft.get() : nullptr;
      const std::optional<PortNum> port = lft != nullptr ? lft->Lookup(lid) : std::nullopt;
      const std::string group = GroupAt(part, truth.guid.value, lid.value);
      if ((port != truth.lft->Lookup(lid) && (all || port)) ||
          (!whole.data().adaptive.empty() && (all || group != "unread") &&
           group != GroupAt(whole, truth.guid.value, lid.value))) {
        return testing::AssertionFailure() << truth.description << " LID " << lid.value;
      }
    }
  }
  return testing::AssertionSuccess();
}

TEST(Ibdiagnet2, GivesWhatOpenSmDumpedAndTheGroups) {
  const Checked checked(Ibdiagnet2());
  const Checked opensm(SampleSets()[0]);
  EXPECT_EQ(checked.verdict, audit::Verdict::kPass) << checked.Messages();
  EXPECT_EQ(checked.fabric.counts(), opensm.fabric.counts());
  EXPECT_EQ(checked.audit.unicast.host_pairs, opensm.audit.unicast.host_pairs);
  EXPECT_TRUE(HasTablesOf(checked.fabric, opensm.fabric));
  EXPECT_FALSE(checked.fabric.has_mfts());
  EXPECT_EQ(GroupAt(checked.fabric, 0x200001, 14), "4,");
  EXPECT_EQ(GroupAt(checked.fabric, 0x200001, 6), "static");
  const Port& port = checked.fabric.node(*checked.fabric.FindNode(Guid(0x200000))).ports[1];
  EXPECT_EQ(Name(port.width) + Name(port.speed), "4xNDR");
}

TEST(Ibdiagnet2, GoesWithOtherTopologiesAndTablesAlsoInOneFile) {
  const Fabric whole = TryLoad(Ibdiagnet2()).value();
  for (Texts texts : SampleSets()) {
    texts["far"] = Ibdiagnet2()["far"];
    for (int round = 0; round < 3; ++round) {
      const Checked checked(texts);
      EXPECT_EQ(checked.verdict, audit::Verdict::kPass) << checked.Messages();
      EXPECT_TRUE(HasTablesOf(checked.fabric, whole));
      EXPECT_TRUE(checked.fabric.has_mfts());
      texts["db_csv"] = Ibdiagnet2()["db_csv"];
      if (round == 0) continue;
      std::string all;
      for (const auto& [name, text] : texts) all += text;
      texts = {{"all", all}};
    }
  }
}

TEST(Ibdiagnet2, TheLayoutMakesNoDifference) {
  const Fabric whole = TryLoad(Ibdiagnet2()).value();
  for (const auto& [from, to] : {std::pair("\n", "\r\n"),
                                 {" +", " "},
                                 {"  +", "\t"},
                                 {"\n", "  \n "},
                                 {"(Static|Free|Bounded|HBF)( +\\d+)\n", "$1$2  more\n"}}) {
    Texts texts = Ibdiagnet2();
    texts["far"] = std::regex_replace(texts["far"], std::regex(from), to);
    texts["far"].pop_back();
    const Checked checked(texts);
    EXPECT_EQ(checked.verdict, audit::Verdict::kPass) << to << checked.Messages();
    EXPECT_TRUE(HasTablesOf(checked.fabric, whole)) << to;
  }
}

TEST(Ibdiagnet2, AGroupIsAllItsRows) {
  Texts texts = Ibdiagnet2();
  Edit(texts["far"], "0     2,\n", "0     2,\n  17,\n1      1          0     1,18,\n");
  EXPECT_EQ(GroupAt(TryLoad(texts).value(), 0x200000, 8), "1,2,17,18,");
}

TEST(Ibdiagnet2, WhatIsNotUnderstoodIsUnread) {
  const std::string row = "0x0008  2            HBF        1\n";
  const std::vector<std::vector<std::string>> edits = {
      {row, "0x0008  2            Novel      1\n", "far:24: the table of a has a state"},
      {row, "0x0008  2            HBF        7\n", "far:24: the table of a has a state"},
      {row, row + "0x0008  2            Static     0\n", "far:25: the table of a has a state"},
      {row, "0x0008  2            HBF        x\n", "LID 8 has no row"},
      {row, "", "LID 8 has no row"},
      {"0     2,\n", "0     2\n", "far:11: the table of a has a state or a port group"},
      {"WHBF  Ports", "Ports  WHBF", "far:8: the table of a"},
      {"Lid State  Group", "Group  Lid State", "has no row"},
      {"top: 0xf", "top: 0x7", "LID 8 is above its top"},
      {"PLFT_NUM: 0", "PLFT_NUM: x", "far:4: the file is cut or lost lines: this switch has no"},
      {"Switch 0x0000000000200000", "Swi", "this table is of no switch"},
      {"\nSwitch 0x0000000000200001", "PLFT_NUM: 1, top: 0xf\nSwitch 0x0000000000200001",
       "several private LFTs"}};
  for (const auto& edit : edits) {
    for (const bool with_fdbs : {false, true}) {
      Texts texts = Ibdiagnet2();
      if (with_fdbs) texts["fdbs"] = Sample("opensm.fdbs");
      Edit(texts["far"], edit[0], edit[1]);
      const Checked checked(texts);
      EXPECT_TRUE(checked.BlamesTheFile(edit[2])) << edit[1];
      EXPECT_EQ(GroupAt(checked.fabric, 0x200000, 8), "unread") << edit[1];
      EXPECT_EQ(GroupAt(checked.fabric, 0x200001, 14), "4,") << edit[1];
    }
  }
}

TEST(Ibdiagnet2, TwoFarFilesThatDifferLeaveThatEntryUnread) {
  Texts texts = Ibdiagnet2();
  texts["other"] = texts["far"];
  Edit(texts["other"], "0x0008  2            HBF   ", "0x0008  2            Static");
  const Checked checked(texts);
  EXPECT_TRUE(checked.BlamesTheFile("the adaptive routing table of a differs"));
  EXPECT_EQ(GroupAt(checked.fabric, 0x200000, 8), "unread");
  EXPECT_EQ(GroupAt(checked.fabric, 0x200000, 9), "2,");
}

TEST(Ibdiagnet2, CutAtEveryByteItIsNeverWrong) {
  const Checked whole(Ibdiagnet2());
  for (const auto& [name, text] : Ibdiagnet2()) {
    Texts cut = Ibdiagnet2();
    for (size_t size = 0; size < text.size(); size += 2 * kThinning - 1) {
      cut[name] = text.substr(0, size);
      const absl::StatusOr<Fabric> fabric = TryLoad(cut);
      ASSERT_TRUE(fabric.ok() || size < 300) << name << " at " << size << fabric.status();
      if (!fabric.ok()) continue;
      const Checked part(*fabric);
      ASSERT_NE(part.verdict, audit::Verdict::kFail) << name << " at " << size << part.Messages();
      ASSERT_TRUE(HasTablesOf(*fabric, whole.fabric, /*all=*/part.verdict == audit::Verdict::kPass))
          << name << " at " << size;
      ASSERT_TRUE(part.verdict != audit::Verdict::kPass ||
                  part.audit.unicast == whole.audit.unicast);
    }
  }
}

TEST(Ibdiagnet2, NoLostOrGarbledLineIsAFaultOfTheFabricOrShowsTheKey) {
  const Checked whole(Ibdiagnet2());
  for (const auto& [name, text] : Ibdiagnet2()) {
    for (size_t at = 0; at < text.size(); at = text.find('\n', at) + 1) {
      for (const bool lost : {true, false}) {
        Texts texts = Ibdiagnet2();
        texts[name].replace(at, lost ? text.find('\n', at) - at : 0, lost ? "" : "?,");
        const absl::StatusOr<Fabric> fabric = TryLoad(texts);
        EXPECT_THAT(fabric.status().ToString(), Not(HasSubstr("c0ffee")));
        if (!fabric.ok()) continue;
        const Checked part(*fabric);
        ASSERT_NE(part.verdict, audit::Verdict::kFail) << name << " at " << at << part.Messages();
        ASSERT_TRUE(HasTablesOf(*fabric, whole.fabric, /*all=*/false)) << name << " at " << at;
        ASSERT_TRUE(part.verdict != audit::Verdict::kPass ||
                    part.audit.unicast == whole.audit.unicast)
            << name << " at " << at;
        EXPECT_THAT(part.Messages(), Not(HasSubstr("c0ffee")));
      }
    }
  }
}

TEST(Ibdiagnet2, ADescriptionMayHoldCommasAndQuotes) {
  Texts texts = Ibdiagnet2();
  Edit(texts["db_csv"], "\"h1\"", "\"h1\",\"x\", 2\"");
  const Fabric fabric = TryLoad(texts).value();
  EXPECT_EQ(fabric.node(*fabric.FindNode(Guid(0x100002))).description, "h1\",\"x\", 2");
}

TEST(Ibdiagnet2, WhatIsWrittenReadsBackAndSoDoesASnapshot) {
  Texts texts = Ibdiagnet2();
  Edit(texts["far"], "0x0008  2            HBF ", "0x0008  2            Odd ");
  const Fabric fabric = TryLoad(texts).value();
  const Fabric again =
      TryLoad({{"a", Written(WriteDbCsv, fabric)}, {"b", Written(WriteFar, fabric)}}).value();
  EXPECT_TRUE(HasTablesOf(again, fabric));
  for (size_t i = 0; i < fabric.nodes().size(); ++i) {
    EXPECT_EQ(again.nodes()[i].ports, fabric.nodes()[i].ports) << i;
  }
  EXPECT_THAT(FarGaps(fabric).back(), HasSubstr("the port groups of 1 switch"));
  EXPECT_TRUE(HasTablesOf(TryLoad({{"s", Written(WriteSnapshot, fabric)}}).value(), fabric));
}

}  // namespace
}  // namespace ibaudit::formats
