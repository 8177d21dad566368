// A fault of a file is never a fault of the fabric, and never a pass.

#include <gmock/gmock.h>

#include <functional>
#include <sstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "formats/write/writers.h"
#include "tests/formats/samples.h"
#include "tests/support/full_count.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::formats {
namespace {

using audit::Verdict;
using routing::Outcome;

// Whatever `part` has as read is what `whole` has, and it passes only if it has it all.
testing::AssertionResult IsTruePartOf(const Checked& part, const Checked& whole) {
  const auto fail = [&](const char* why) {
    return testing::AssertionFailure() << why << "\n" << part.Messages();
  };
  const routing::UnicastSummary& pairs = part.audit.unicast;
  if (part.verdict == Verdict::kFail || pairs.host_pairs.broken() > 0 ||
      pairs.host_switch_pairs.broken() > 0 || part.audit.multicast.with_dead_ends > 0 ||
      part.audit.multicast.with_unreached_members > 0) {
    return fail("a false alarm");
  }
  for (const NodeId id : part.fabric.switches()) {
    const Node& node = part.fabric.node(id);
    const Node& truth = whole.fabric.node(whole.fabric.FindNode(node.guid).value());
    for (Lid lid(1); node.lft && lid <= part.fabric.top_lid(); ++lid.value) {
      if (part.fabric.Owners(lid).empty() || !node.lft->Lookup(lid)) continue;
      if (node.lft->Lookup(lid) != truth.lft->Lookup(lid)) return fail("a wrong entry");
    }
    for (const Lid mlid : truth.mft->Groups()) {
      if (!node.mft || !node.mft->IsRead(mlid)) continue;
      if (node.mft->Ports(mlid) != truth.mft->Ports(mlid)) return fail("a wrong mask");
    }
  }
  if (part.verdict == Verdict::kPass && pairs != whole.audit.unicast) return fail("a false pass");
  return testing::AssertionSuccess();
}

class CutFiles : public testing::TestWithParam<int> {};

TEST_P(CutFiles, AtAnyByte) {
  const Texts texts = SampleSets()[GetParam()];
  const Checked whole(texts);
  for (const auto& [name, text] : texts) {
    Texts cut = texts;
    for (size_t size = 0; size < text.size(); size += 2 * kThinning - 1) {
      cut[name] = text.substr(0, size);
      const absl::StatusOr<Fabric> fabric = TryLoad(cut);
      // Only the loss of the whole topology leaves nothing to say.
      ASSERT_TRUE(fabric.ok() || size < 400) << name << " at " << size << fabric.status();
      if (!fabric.ok()) continue;
      ASSERT_TRUE(IsTruePartOf(Checked(*fabric), whole)) << name << " at " << size;
    }
  }
}

TEST_P(CutFiles, AtTheStart) {
  const Texts texts = SampleSets()[GetParam()];
  const Checked whole(texts);
  for (const auto& [name, text] : texts) {
    Texts cut = texts;
    for (size_t start = 1; start < text.size(); start += 17) {
      cut[name] = text.substr(start);
      const absl::StatusOr<Fabric> fabric = TryLoad(cut);
      if (!fabric.ok()) continue;
      ASSERT_TRUE(IsTruePartOf(Checked(*fabric), whole)) << name << " from " << start;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, CutFiles, testing::Range(0, 4));

TEST(DamagedFiles, TheMessageNamesFileLineAndCause) {
  Texts texts = SampleSets()[0];
  texts["opensm.fdbs"].resize(texts["opensm.fdbs"].rfind("0x000F : 00") + 11);
  EXPECT_TRUE(Checked(texts).BlamesTheFile("opensm.fdbs:50: the table of c {x}: y is cut short"));

  texts = SampleSets()[0];
  texts["opensm.fdbs"].resize(texts["opensm.fdbs"].rfind("dump_ucast"));
  EXPECT_TRUE(Checked(texts).BlamesTheFile("opensm.fdbs:34: the unicast tables end here"));

  texts = SampleSets()[0];
  texts["opensm.mcfdbs"].resize(texts["opensm.mcfdbs"].rfind("\nSwitch"));
  EXPECT_TRUE(Checked(texts).BlamesTheFile("opensm.mcfdbs:10: the file is cut"));
}

TEST(DamagedFiles, AnMcfdbsThatLostItsStart) {
  for (const auto& [start, words] :
       {std::pair("Switch 0x0000000000200001",
                  "mcfdbs:1: the file is cut: its multicast trees begin"),
        std::pair("0xC002", "mcfdbs:1: the file is cut or lost lines: this row is of no switch")}) {
    Texts texts = SampleSets()[0];
    texts["opensm.mcfdbs"].erase(0, texts["opensm.mcfdbs"].find(start));
    const Checked checked(texts);
    EXPECT_TRUE(checked.BlamesTheFile(words));
    EXPECT_TRUE(IsTruePartOf(checked, Checked(SampleSets()[0])));
  }
}

TEST(DamagedFiles, ASwitchMissingFromTheMiddleOfAnMcfdbsHasNoEntries) {
  Texts texts = SampleSets()[0];
  std::string& text = texts["opensm.mcfdbs"];
  const size_t first = text.find("Switch 0x0000000000200001");
  text.erase(first, text.find("Switch", first + 1) - first);
  EXPECT_EQ(Checked(texts).audit.multicast.with_dead_ends, 2);
}

TEST(DamagedFiles, OneEditIsBlamedOnItsFile) {
  struct Case {
    int set;
    const char* file;
    const char* from;
    const char* to;
    const char* words;
  };
  const std::vector<Case> cases = {
      {0, "opensm.mcfdbs", "Switch 0x0000000000200001", "Swi", "mcfdbs:9: the file is cut or lost"},
      {0, "opensm.mcfdbs", "0xC002", "0xC000", "MLID 0xc000 is out of order"},
      {0, "opensm.mcfdbs", "0x011", "0x0ibwarn", "mcfdbs:4: the multicast table of a has a cut or"},
      {0, "opensm.mcfdbs", "0xC001", "0xCibwarn", "mcfdbs:4: the multicast table of a lost rows"},
      {0, "opensm.fdbs", "0x0008 : 002", "0x0008 002", "the table of a has lost or garbled rows"},
      {0, "opensm-subnet.lst", "PN:01", "PN:02", "lst:1: the file contradicts itself on the type"},
      {0, "opensm-subnet.lst", "LID:0002", "LID:0020", "has LID 2 here and LID 32 elsewhere"},
      {0, "opensm-subnet.lst", "PHY=", "", "lst:2: the file is cut or lost lines"},
      {0, "opensm-subnet.lst", "LOG=ACT", "LOG=?", "lst:2: the file is cut or lost lines"},
      {1, "ibnetdiscover.txt", "[3]\t\"H", "[4]\t\"H", "there is no c {x}: y port 4"},
      {1, "ibnetdiscover.txt", "200001\"[4]", "200001\"[5]", "there is no b port 5"},
      {1, "dump_fts-M.txt", "x   x", "x  x", "M.txt:4: the multicast table of c {x}: y has a cut"},
      {1, "dump_fts-M.txt", "2 valid", "3 valid", "M.txt:6: the multicast table of c {x}: y lost"},
      {1, "dump_fts-M.txt", "[0xc000", "[0xc001", "covers only some MLIDs"},
      {2, "dump_fts-n-M.txt", "000a", "00a", "has a cut or garbled row"},
      {2, "dump_fts-n-M.txt", "000a", "00?a", "has a cut or garbled row"}};
  for (const Case& edit : cases) {
    SCOPED_TRACE(absl::StrCat(edit.file, ": ", edit.from, " to ", edit.to));
    Texts texts = SampleSets()[edit.set];
    Edit(texts[edit.file], edit.from, edit.to);
    EXPECT_TRUE(Checked(texts).BlamesTheFile(edit.words));
  }
}

TEST(DamagedFiles, OneMoreFileIsBlamed) {
  const std::string map = " 1 2 0x01 0x23 0x45 0x67 0x01 0x23 0x45 0x6";
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"0x900000 2 0\n", "other:1: opensm-subnet.lst lacks 0x0000000000900000"},
      {"0x900000" + map + "7\n", "other:1: opensm-subnet.lst lacks 0x0000000000900000"},
      {"0x200000" + map + "7\n0x200000" + map + "0\n", "a has two SL-to-VL maps for one turn"},
      {absl::StrReplaceAll(Sample("opensm.mcfdbs"), {{"0x011", "0x012"}}),
       "other:2: the multicast table of a differs from the one at opensm.mcfdbs:2"}};
  for (const auto& [text, words] : cases) {
    Texts texts = SampleSets()[0];
    texts["other"] = text;
    EXPECT_TRUE(Checked(texts).BlamesTheFile(words));
  }
}

TEST(DamagedFiles, TwoCutCopiesMakeAWholeTable) {
  Texts texts = SampleSets()[0];
  texts["other"] = texts["opensm.fdbs"];
  Edit(texts["opensm.fdbs"], "0x0008 : 002  : 02   : yes\n", "");
  Edit(texts["other"], "0x0009 : 002  : 02   : yes\n", "");
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
  Edit(texts["other"], "0x0008 : 002  : 02   : yes\n", "");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("has lost rows: LID 8"));
}

TEST(DamagedFiles, GarbledLanesAreUnreadAndGoToNoOtherNode) {
  const std::string row = " : 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 ";
  Texts texts = SampleSets()[0];
  texts["lanes"] = absl::StrCat("Switch 0x200000, base LID 4\n1 2", row, "7\n1 3", row, "16\n1 4",
                                row, "7 7\n1 99", row, "7\nSw?tch 0x200001, base LID 5\n2 1", row,
                                "7\nSwitch 0x200000, base LID 4\n2 3", row, "1");
  const Fabric fabric = TryLoad(texts).value();
  EXPECT_EQ(
      *fabric.node(*fabric.FindNode(Guid(0x200000))).sl_to_vl,
      (SlToVlTable{{{PortNum(1), PortNum(2)}, {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7}}}));
}

TEST(DamagedFiles, ALostOrGarbledRow) {
  Texts texts = SampleSets()[2];
  Edit(texts["dump_fts-n.txt"], "0x0008 001 \n", "");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("has lost or garbled rows: LID 8"));

  texts = SampleSets()[3];
  Edit(texts["opensm-lfts.dump"], "0x0008 00", "0x0008 0ibwarn: no reply\n0");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("opensm-lfts.dump:7:"));

  texts = SampleSets()[0];
  Edit(texts["opensm.fdbs"], "0x0008 : 002  : 02   : yes\n", "");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("has lost rows: LID 8"));
}

TEST(DamagedFiles, ARowThatOpenSmLeavesOutIsARealBlackHole) {
  Texts texts = SampleSets()[3];
  Edit(texts["opensm-lfts.dump"],
       "0x0008 002 # Channel Adapter portguid 0x0000000000100003: 'h1'\n", "");
  EXPECT_EQ(Checked(texts).Pairs(Outcome::kBlackHole), 2);
}

TEST(DamagedFiles, AnErrorInPlaceOfTheTrailerLosesOnlyLaterRows) {
  Texts texts = SampleSets()[2];
  Edit(texts["dump_fts-n.txt"], "13 valid lids dumped", "ibroute: iberror: failed: dump tables");
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
  Edit(texts["dump_fts-n.txt"], "0x000f 003 \nibroute", "ibroute");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("is cut short: LID 15"));
}

TEST(DamagedFiles, Contradictions) {
  Texts texts = SampleSets()[0];
  Edit(texts["opensm.fdbs"], "0x0009 : 002", "0x0008 : 001");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("opensm.fdbs:11: the table of a contradicts itself"));

  texts = SampleSets()[1];
  Edit(texts["ibnetdiscover.txt"], "\"S-0000000000200001\"[4]", "\"S-0000000000200001\"[2]");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("the file contradicts itself: b port 2"));

  texts = SampleSets()[0];
  texts["older"] = texts["opensm.fdbs"];
  Edit(texts["older"], "0x0008 : 002", "0x0008 : 001");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("differs from the one at older:1, first for LID 8"));
}

TEST(ForeignFiles, TablesOfAnotherSubnetOrTime) {
  Texts texts = SampleSets()[0];
  absl::StrReplaceAll({{"00200", "00700"}}, &texts["opensm.fdbs"]);
  EXPECT_TRUE(
      Checked(texts).BlamesTheFile("opensm.fdbs:1: opensm-subnet.lst lacks 0x0000000000700000"));

  texts = SampleSets()[0];
  absl::StrReplaceAll({{"LID:0004", "LID:0005"}, {"LID:0005", "LID:0004"}},
                      &texts["opensm-subnet.lst"]);
  EXPECT_TRUE(Checked(texts).BlamesTheFile("the switches have other LIDs here"));

  texts = SampleSets()[1];
  absl::StrReplaceAll({{"lid 8 ", "lid 14 "}, {"lid 14 ", "lid 8 "}}, &texts["ibnetdiscover.txt"]);
  EXPECT_TRUE(Checked(texts).BlamesTheFile("LID 8 belongs to 0x0000000000100003 here"));
}

TEST(ForeignFiles, TablesOfAFabricThatSharesSomeGuids) {
  const auto mix = [](const char* topology, const char* tables, const char* file) {
    const std::string cases = SourcePath("tests/data/cases/");
    return Checked(Texts{{"lst", ReadFile(absl::StrCat(cases, topology, "/opensm-subnet.lst"))},
                         {file, ReadFile(absl::StrCat(cases, tables, "/", file))}});
  };
  const std::string foreign = "opensm.fdbs:1: these tables are of another fabric";
  EXPECT_TRUE(mix("credit-loop", "healthy", "opensm.fdbs").BlamesTheFile(foreign));
  EXPECT_TRUE(mix("healthy", "credit-loop", "opensm.fdbs").BlamesTheFile(foreign));

  Texts texts = SampleSets()[0];
  absl::StrReplaceAll({{"200001", "700001"}, {"200002", "700002"}}, &texts["opensm.mcfdbs"]);
  EXPECT_TRUE(Checked(texts).BlamesTheFile("these tables are of another fabric"));
}

TEST(ForeignFiles, TwoTopologiesThatCannotBothBeTrue) {
  const std::string lst = Sample("opensm-subnet.lst");
  const std::string other = absl::StrReplaceAll(lst, {{"00200", "00700"}, {"00100", "00600"}});
  EXPECT_THAT(LoadError({{"a", lst}, {"b", other}}), testing::HasSubstr("two subnets in a and b"));
  EXPECT_THAT(LoadError({{"a", lst + other}}), testing::HasSubstr("two subnets in a"));
  EXPECT_THAT(LoadError({{"a", lst}, {"b", absl::StrReplaceAll(lst, {{"LID:000E", "LID:0010"}})}}),
              testing::HasSubstr("disagree on the LID of h2"));
  const auto with_edits = [&](const char* from, const char* to) {
    return LoadError({{"a", lst}, {"b", absl::StrReplaceAll(lst, {{from, to}})}});
  };
  EXPECT_THAT(with_edits("00100008", "00900008"),
              testing::HasSubstr("disagree on c {x}: y port 3"));
  EXPECT_THAT(with_edits("00100001", "00900001"),
              testing::HasSubstr("disagree on h0 HCA-1 port 1"));
  const std::string fewer = WithoutLines(lst, "{h2}");
  EXPECT_THAT(LoadError({{"a", lst}, {"b", fewer}}), testing::HasSubstr("the number of cables"));
}

// One switch with a host on each port, in the forms of ibnetdiscover and of dump_fts -n.
Texts OneSwitchDump(int hosts, const std::function<std::optional<int>(int lid, int port)>& row) {
  TestFabric net;
  net.Switch("s", hosts);
  for (int port = 1; port <= hosts; ++port) net.Host(absl::StrCat("h", port), "s", port);
  std::ostringstream topology;
  WriteTopology(net.Build(), topology);
  std::string table = absl::StrFormat(
      "Unicast lids [0x0-0x%x] of switch DR path slid 0; dlid 0; 0,1 guid 0x%016x (s):\n",
      hosts + 1, net.GuidOf("s").value);
  int rows = 0;
  for (int lid = 1; lid <= hosts + 1; ++lid) {
    const std::optional<int> port = row(lid, lid - 1);
    if (!port) continue;
    absl::StrAppendFormat(&table, "0x%04x %03d \n", lid, *port);
    ++rows;
  }
  return {{"topology", topology.str()},
          {"fts", absl::StrCat(table, rows, " valid lids dumped \n")}};
}

TEST(DumpFtsFaults, TheTopLidIsOmittedIfAMultipleOf64) {
  const auto without = [](int omitted) {
    return [=](int lid, int port) { return lid == omitted ? std::nullopt : std::optional(port); };
  };
  EXPECT_TRUE(Checked(OneSwitchDump(63, without(64))).BlamesTheFile("a multiple of 64"));
  EXPECT_EQ(Checked(OneSwitchDump(63, without(0))).verdict, Verdict::kPass);
  EXPECT_EQ(Checked(OneSwitchDump(64, without(65))).Pairs(Outcome::kBlackHole), 63);
}

TEST(DumpFtsFaults, RoutesOutOfPort128AndAboveAreOmitted) {
  const auto below = [](int limit) {
    return [=](int, int port) { return port < limit ? std::optional(port) : std::nullopt; };
  };
  EXPECT_TRUE(Checked(OneSwitchDump(130, below(128))).BlamesTheFile("above (dump_fts -a prints"));
  EXPECT_EQ(Checked(OneSwitchDump(130, below(130))).Pairs(Outcome::kBlackHole), 129);
}

TEST(DumpFtsFaults, AFailedReadIsPrintedAsZeros) {
  const auto zeros_from = [](int first) {
    return [=](int lid, int port) { return std::optional(lid >= first ? 0 : port); };
  };
  EXPECT_TRUE(Checked(OneSwitchDump(70, zeros_from(64))).BlamesTheFile("LIDs 64 to 71 to port 0"));
  EXPECT_EQ(Checked(OneSwitchDump(70, zeros_from(71))).Pairs(Outcome::kBlackHole), 69);
}

TEST(DumpFtsFaults, AFailedReadIsPrintedAsTheBlockBefore) {
  const auto repeated_from = [](int first) {
    return [=](int lid, int port) {
      return lid == 64 ? std::nullopt : std::optional(lid >= first ? port - 64 : port);
    };
  };
  EXPECT_TRUE(Checked(OneSwitchDump(80, repeated_from(65))).BlamesTheFile("for LIDs 64 to 81 the"));
  EXPECT_EQ(Checked(OneSwitchDump(80, repeated_from(66))).Pairs(Outcome::kBlackHole), 79);
}

TEST(DumpFtsFaults, WithoutSwitchInfoATableIsPrintedEmpty) {
  Texts texts = SampleSets()[2];
  std::string& text = texts["dump_fts-n.txt"];
  text.erase(text.find("0x0002"), text.find("3 valid") - text.find("0x0002"));
  Edit(text, "3 valid", "0 valid");
  Edit(text, "[0x0-0xf]", "[0x0-0x0]");
  EXPECT_EQ(Checked(texts).verdict, Verdict::kFail);
  text.insert(0, "umad (DR path slid 0; dlid 0; 0,1,2,4 Attr 0x12:0) bad status 110; timed out\n");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("the table of c {x}: y was not all read"));
}

TEST(DamagedFiles, AnLstCutWhereItLooksWhole) {
  TestFabric net;
  net.LooseHost("h1").LooseHost("h2").Switch("s").Host("h3", "s", 3);
  net.Cable("h1", 1, "s", 1).Cable("h2", 1, "s", 2).RouteShortestPaths();
  std::ostringstream lst;
  std::ostringstream fdbs;
  WriteSubnetLst(net.Build(), lst);
  WriteFdbs(net.Build(), fdbs);
  // The hosts' lines and then the switch's, without those of the third cable.
  std::string hosts;
  std::string switches;
  for (const absl::string_view line : absl::StrSplit(lst.str(), '\n', absl::SkipEmpty())) {
    if (absl::StrContains(line, "{h3}")) continue;
    absl::StrAppend(absl::StartsWith(line, "{ CA") ? &hosts : &switches, line, "\n");
  }
  EXPECT_TRUE(Checked(Texts{{"lst", hosts + switches}, {"fdbs", fdbs.str()}})
                  .BlamesTheFile("lst:4: the file seems cut"));
}

TEST(DamagedFiles, AThirdCopyDoesNotSettleADispute) {
  Texts texts = SampleSets()[0];
  texts["second"] = texts["opensm.fdbs"];
  Edit(texts["second"], "0x0008 : 002", "0x0008 : 001");
  texts["third"] = texts["second"];
  EXPECT_TRUE(Checked(texts).BlamesTheFile("second:1: the table of a differs"));
}

TEST(DamagedFiles, ManyComplaintsBecomeACount) {
  Texts texts = SampleSets()[0];
  for (int i = 0; i < 7; ++i) texts["opensm-subnet.lst"] += "{ SW Ports:\n";
  EXPECT_TRUE(Checked(texts).BlamesTheFile("lst:19: the line is cut or garbled (and 2 more)"));
}

TEST(DamagedFiles, ARateThatMayBeCutIsUnknown) {
  const auto speed = [](const char* end) {
    const std::string text = "Switch 2 \"a\"\nHca 1 \"h\"\n[1] \"a\"[1] # 4xFDR";
    return TryLoad({{"net", text + end}})->nodes()[0].ports[1].speed;
  };
  EXPECT_EQ(speed("\n"), Speed::kFdr);
  EXPECT_EQ(speed("10"), Speed::kFdr10);
  EXPECT_EQ(speed(""), Speed::kUnknown);
}

TEST(DamagedFiles, AMulticastRowWithAColumnPastTheLastPort) {
  Texts texts = SampleSets()[1];
  Edit(texts["dump_fts-M.txt"], "0xc001        x   x ", "0xc001" + std::string(606, ' ') + "x");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("dump_fts-M.txt:4"));
}

TEST(DamagedFiles, LaneRowsAfterAnotherFormatBelongToNoNode) {
  Texts texts = SampleSets()[0];
  texts["maps"] =
      "Switch 0x0000000000200000, base LID 4, \"a\"\n"
      "0 1 : 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n0x200000 \"top\"\n"
      "0 2 : 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n";
  const Fabric fabric = TryLoad(texts).value();
  EXPECT_EQ(fabric.node(*fabric.FindNode(Guid(0x200000))).sl_to_vl->size(), 1);
}

TEST(DamagedFiles, AnUnreadGuidTableIsNotWrittenAsEmpty) {
  TestFabric net = TestFabric::Ring(3);
  net.data.guid_tables[net.GuidOf("s0")] = {.entries = {Guid(7)}, .unread = Unread::kNoReply};
  net.data.guid_tables[net.GuidOf("s1")] = {.entries = {Guid(9)}};
  std::ostringstream out;
  WriteGuidTables(net.Build(), out);
  EXPECT_FALSE(absl::StrContains(out.str(), "0x0000000000000007"));
  EXPECT_TRUE(absl::StrContains(out.str(), "0x0000000000000009 0x0000000000000000"));
}

}  // namespace
}  // namespace ibaudit::formats
