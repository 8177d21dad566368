#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "fabric/names.h"
#include "formats/read/name_map.h"
#include "formats/snapshot/snapshot.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"
#include "tests/formats/samples.h"
#include "tests/support/run.h"

namespace ibaudit::formats {
namespace {

using audit::Verdict;
using routing::Outcome;

using testing::HasSubstr;

void ExpectTheSampleFabric(const Checked& checked) {
  EXPECT_EQ(checked.verdict, Verdict::kPass) << checked.Messages();
  EXPECT_EQ(checked.fabric.counts(),
            (FabricCounts{.switches = 3, .cas = 4, .host_ports = 5, .links = 7}));
  EXPECT_EQ(checked.Pairs(Outcome::kDelivered), 40);
  EXPECT_EQ(checked.audit.unicast.hop_histogram,
            (std::map<int, uint64_t>{{2, 8}, {3, 24}, {4, 8}}));
  EXPECT_EQ(checked.audit.multicast, audit::checks::MulticastSummary{.groups = 2});

  const Node& a = checked.fabric.node(*checked.fabric.FindNode(Guid(0x200000)));
  EXPECT_EQ(a.port_count(), 18);
  EXPECT_EQ(a.lft->Lookup(Lid(11)), PortNum(17));
  EXPECT_EQ(a.mft->Ports(Lid(0xC002)).words[0], 1 << 1 | 1 << 2 | 1 << 17);
  EXPECT_EQ(a.ports[17].width, Width::k4x);
  EXPECT_EQ(a.ports[17].speed, Speed::kSdr);
  EXPECT_EQ(checked.fabric.port(*a.ports[17].peer).guid, Guid(0x100005));
  EXPECT_EQ(checked.fabric.node(*checked.fabric.FindNode(Guid(0x200002))).description, "c {x}: y");
}

TEST(ReadFiles, EveryFormGivesTheSameFabric) {
  for (const Texts& texts : SampleSets()) {
    SCOPED_TRACE(texts.begin()->first);
    ExpectTheSampleFabric(Checked(texts));
  }
  ExpectTheSampleFabric(Checked(LoadFabricFiles({kSampleFolder}).value()));
}

TEST(ReadFiles, AsPeopleSaveThem) {
  using Variant = std::string (*)(const std::string&);
  const std::vector<Variant> variants = {
      [](const std::string& text) {
        return absl::StrReplaceAll(text, {{"\n", "\r\n"}});
      },
      [](const std::string& text) {
        return absl::StrReplaceAll(text, {{"\n", " \r\r\n\n"}});
      },
      [](const std::string& text) {
        return absl::StrReplaceAll(text, {{"\n", "\r"}});
      },
      [](const std::string& text) { return "\xEF\xBB\xBF" + text; },
      [](const std::string& text) {
        return absl::StrReplaceAll(text, {{"\t", "    "}});
      },
      [](const std::string& text) {
        return absl::StrReplaceAll(text, {{"\t", ""}});
      },
      [](const std::string& text) {
        return "  " + absl::StrReplaceAll(text, {{"\n", "\n  "}});
      },
      [](const std::string& text) { return text.substr(0, text.find_last_not_of(" \n") + 1); },
      [](const std::string& text) {
        return "=~=~= PuTTY log 2021.06.15 =~=~=\n[root@sm ~]# cat it\n" + text + "[root@sm ~]# ";
      },
      [](const std::string& text) {
        return absl::StrReplaceAll(text,
                                   {{"\n", "\nibwarn: [42] mad_rpc: failed; dport (Lid 9)\n"}});
      }};
  for (size_t i = 0; i < variants.size(); ++i) {
    for (Texts texts : SampleSets()) {
      SCOPED_TRACE(absl::StrCat("variant ", i, " of ", texts.begin()->first));
      for (auto& [name, text] : texts) text = variants[i](text);
      ExpectTheSampleFabric(Checked(texts));
    }
  }
}

TEST(ReadFiles, OneCaptureMayHoldEverything) {
  for (const Texts& texts : SampleSets()) {
    std::string all;
    for (const auto& [name, text] : texts) absl::StrAppend(&all, "$ cat ", name, "\n", text);
    ExpectTheSampleFabric(Checked(Texts{{"capture", all}}));
    EXPECT_EQ(RunIbaudit({"check", "-"}, {.input = all}).exit_code, 0);
  }
}

TEST(ReadFiles, IbdiagnetsForms) {
  Texts texts = Samples({"ibnetdiscover.txt", "opensm.fdbs", "opensm.mcfdbs"});
  absl::StrReplaceAll(
      {{"[17]\t", "[17](1/17) "}, {"\n[2]\t", "\n[2](2) "}, {"\n[4]\t", "\n[4][ext 9]\t"}},
      &texts["ibnetdiscover.txt"]);
  absl::StrReplaceAll({{"dump_ucast", "# a comment\nosm_ucast_mgr_dump_ucast"},
                       {"LID    :", "PLFT_NUM: 0\nLID    :"}},
                      &texts["opensm.fdbs"]);
  const Checked checked(texts);
  ExpectTheSampleFabric(checked);
  EXPECT_FALSE(checked.fabric.data().origin.tables_are_intent);
  EXPECT_TRUE(Checked(SampleSets()[0]).fabric.data().origin.tables_are_intent);
}

TEST(ReadFiles, ASwitchWithSeveralPrivateLftsIsUnread) {
  const std::string second_table = "PLFT_NUM: 1\n0x0002 : 003  : 01   : yes\n";
  for (const char* header : {"", "dump_ucast_routes: Switch 0x0000000000200002\n"}) {
    Texts texts = Samples({"ibnetdiscover.txt", "opensm.fdbs", "dump_fts.txt"});
    absl::StrAppend(&texts["opensm.fdbs"], header, second_table);
    const Checked checked(texts);
    EXPECT_TRUE(checked.BlamesTheFile("the table of c {x}: y is one of several private LFTs"));
    EXPECT_EQ(checked.Pairs(routing::Outcome::kDelivered), 4 * 3 * 2)
        << "all but those of h2, by two LIDs";
  }
}

TEST(ReadFiles, PastedFromATerminalOrAWebPage) {
  std::vector<Texts> sets = SampleSets();
  sets.push_back(Samples({"../iblinkinfo/plain.txt", "dump_fts-n.txt"}));
  sets.push_back(Samples({"../ibdiagnet2/ibdiagnet2.db_csv", "../ibdiagnet2/ibdiagnet2.far"}));
  for (const Texts& clean : sets) {
    Texts pasted = clean;
    for (auto& [name, text] : pasted) {
      text = "\x1b]0;root@sm: ~\a\x1b[?2004l\x1b]7;file://sm/\x1b\\" +
             absl::StrReplaceAll(text, {{" ", "\xC2\xA0"},
                                        {"-", "\u2013"},
                                        {"'", "\u2019"},
                                        {"0x", "\x1b[01;31m\x1b[K0x\x1b(B\x1b[m"},
                                        {"\n", "\x1b[0m\n\xE2\x80\x8B"}});
    }
    EXPECT_EQ(Written(WriteSnapshot, Checked(pasted).fabric),
              Written(WriteSnapshot, Checked(clean).fabric))
        << clean.begin()->first;
  }
}

TEST(ReadFiles, AControlSequenceThatIsNotClosedTakesNothingWithIt) {
  for (const char* text : {"a\x1b]0;title\nb\a", "a\x1b[1\nb", "a\x1b", "caf\xC3\xA9 \xE2\x80"})
    EXPECT_EQ(PlainText(text), text);
}

TEST(ReadFiles, IbsimsDialectHasCablesButNoAddresses) {
  const Checked checked(Samples({"net"}));
  EXPECT_EQ(checked.verdict, Verdict::kIncomplete) << checked.Messages();
  EXPECT_EQ(checked.fabric.counts(),
            (FabricCounts{.switches = 3, .cas = 4, .host_ports = 0, .links = 7}));
  EXPECT_EQ(checked.fabric.node(checked.fabric.FindPort(Guid(0x100008))->node).description, "h2");
}

TEST(ReadFiles, AnOldLstCallsSwitchesCa) {
  Texts texts = SampleSets()[0];
  absl::StrReplaceAll({{"{ SW ", "{ CA "}}, &texts["opensm-subnet.lst"]);
  ExpectTheSampleFabric(Checked(texts));
}

TEST(ReadFiles, LanesAndNames) {
  Texts texts = Samples({"opensm-subnet.lst", "opensm-sl2vl.dump"});
  texts["names"] = "# rack 1\n0x200000 \"top of rack\"  # new\n";
  texts["psl"] = "0x0000000000100004 14 12\n";
  Fabric fabric = TryLoad(texts).value();
  const Node* a = &fabric.node(*fabric.FindNode(Guid(0x200000)));
  EXPECT_EQ(a->label, "top of rack");
  EXPECT_EQ(a->sl_to_vl->at({PortNum(18), PortNum(17)})[9], 1);
  EXPECT_TRUE(fabric.node(*fabric.FindNode(Guid(0x100004))).sl_to_vl->contains({{}, PortNum(2)}));
  EXPECT_EQ(fabric.data().path_sls.at(Guid(0x100006))->Entry(Lid(14)), 12);

  texts.erase("opensm-sl2vl.dump");
  texts["slvl"] = "0x0000000000200000 1 2 0x01 0x23 0x45 0x67 0x01 0x23 0x45 0x6f\n";
  texts["psl"] = "0x0000000000100004 14 1";
  fabric = TryLoad(texts).value();
  a = &fabric.node(*fabric.FindNode(Guid(0x200000)));
  EXPECT_EQ(a->sl_to_vl->at({PortNum(1), PortNum(2)}),
            (SlToVl{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 15}));
  EXPECT_TRUE(fabric.data().path_sls.empty());
  EXPECT_TRUE(Checked(fabric).BlamesTheFile("psl:1: the last line has no newline"));
}

TEST(ReadFiles, ANodeNameMap) {
  EXPECT_EQ(ParseNodeNameMap({"map", "0x1 \"a # b\"\r\n\n0x02\tplain name # c"}).value(),
            (NodeNameMap{{Guid(1), "a # b"}, {Guid(2), "plain name"}}));
  EXPECT_THAT(std::string(ParseNodeNameMap({"map", "0x1 \"a\"\nleaf 7\n"}).status().message()),
              HasSubstr("map:2:"));
}

TEST(ReadFiles, TheLmcSurvivesAWrongEntryAndCanBeGiven) {
  Texts texts = SampleSets()[0];
  Edit(texts["opensm.fdbs"], "0x0003 : 001  : 01   : yes", "0x0003 : UNREACHABLE");
  EXPECT_EQ(Checked(texts).Pairs(Outcome::kBlackHole), 4);
  EXPECT_EQ(Checked(texts, {.lmc = 0}).audit.unicast.host_pairs.total(), 20);
  EXPECT_THAT(LoadError(texts, {.lmc = 2}), HasSubstr("--lmc 2 does not fit"));
}

TEST(ReadFiles, TheCasesGiveTheirExpectedAnswers) {
  int cases = 0;
  for (const auto& folder : std::filesystem::directory_iterator(SourcePath("tests/data/cases"))) {
    if (!folder.is_directory()) continue;
    SCOPED_TRACE(folder.path());
    ++cases;
    const auto expected = nlohmann::json::parse(ReadFile(folder.path() / "expected.json"));
    nlohmann::json report = RunIbaudit({"check", folder.path(), "--sl", "0", "--json", "-"}).Json();
    EXPECT_EQ(report["unicast"]["host_pairs"], expected["host_pairs"]);
    EXPECT_EQ(report["unicast"]["hop_histogram"], expected["hop_histogram"]);
    EXPECT_EQ(report["multicast"]["groups"], expected.value("multicast_groups", 0));
    bool has_cycle = false;
    for (const auto& finding : report["findings"])
      has_cycle |= finding.value("scope", "") == "hosts";
    EXPECT_EQ(expected["one_lane_cycle"], has_cycle);
    if (expected.contains("blame")) {
      EXPECT_EQ(report["findings"][0]["switch"], expected["blame"]);
    }
  }
  EXPECT_GE(cases, 5);
}

TEST(FindFiles, AmongOthersInAFolder) {
  TempDir dir;
  const Texts dumps = SampleSets()[0];
  for (const auto& [name, text] : dumps) dir.Write("opensm/" + name, text);
  dir.Write("syslog", "Jun 15 kernel: Switch 0x1 port 3 is up\n0x0001 002\n");
  dir.Write("lastlog", std::string(1 << 20, '\0'));
  dir.Write("opensm/opensm-lid-matrix.dump", Sample("opensm-lid-matrix.dump"));
  dir.Write("opensm/guid2lid", "0x0000000000100001 0x0002 0x0003\n");
  std::ostringstream snapshot;
  WriteSnapshot(TryLoad(Samples({"net"})).value(), snapshot);
  const std::string snapshot_path = dir.Write("old/net.snapshot", snapshot.str());

  const Checked checked(LoadFabricFiles({dir.path()}).value());
  ExpectTheSampleFabric(checked);
  EXPECT_EQ(checked.fabric.data().origin.sources,
            (std::vector{dir.Path("opensm/opensm-subnet.lst"), dir.Path("opensm/opensm.fdbs"),
                         dir.Path("opensm/opensm.mcfdbs")}));
  EXPECT_EQ(LoadFabricFiles({dir.Path("old")})->counts().links, 7);
  EXPECT_FALSE(LoadFabricFiles({snapshot_path, dir.Path("opensm/opensm.fdbs")}).ok());
}

TEST(RefuseFiles, ThatHoldNoFabric) {
  EXPECT_THAT(LoadError({{"empty", ""}}), HasSubstr("found no topology"));
  EXPECT_THAT(LoadError({{"prose", "Dear support,\n"}}), HasSubstr("in prose"));
  EXPECT_THAT(LoadError(Samples({"opensm.fdbs"})), HasSubstr("no topology goes with opensm.fdbs"));
  EXPECT_THAT(LoadError({{"wide", std::string("\xFF\xFE\0\xDC\n\0", 6)}}), HasSubstr("not UTF-16"));
  EXPECT_THAT(LoadError({{"a.gz", std::string("\x1F\x8B\x08\0", 4)}}), HasSubstr("cannot unpack"));
  const TempDir empty;
  EXPECT_EQ(RunIbaudit({"check", empty.path()}).exit_code, 2);
  EXPECT_EQ(RunIbaudit({"check", "-"}).exit_code, 2);
}

TEST(RefuseFiles, PastTheLimits) {
  for (const size_t size : {65 << 10, 1 << 20}) {
    EXPECT_THAT(LoadError({{"long", "\n0x0001 001 # " + std::string(size, 'x') + "\n"}}),
                HasSubstr("long:2: the line is longer"));
  }
  const TempDir dir;
  const std::string sparse = dir.Write("huge", Sample("net"));
  std::filesystem::resize_file(sparse, kMaxInputBytes + 1);
  EXPECT_THAT(std::string(LoadFabricFiles({sparse}).status().message()), HasSubstr("larger than"));
}

TEST(RefuseFiles, ThatCannotBeRead) {
  const TempDir dir;
  const auto error = [](const auto& result) { return std::string(result.status().message()); };
  EXPECT_THAT(error(LoadFabricFiles({dir.Path("none")})), HasSubstr("none: No such file"));
  EXPECT_THAT(error(LoadNodeNameMap(dir.path())), HasSubstr("Is a directory"));
  EXPECT_THAT(error(ParseNodeNameMap({"map", std::string(65 << 10, '#')})), HasSubstr("longer"));
  for (const char* line : {"0x1 \"open", "0x1", "0x1name"}) {
    EXPECT_THAT(error(ParseNodeNameMap({"map", line})), HasSubstr("map:1: a node-name-map's"));
  }
  const Fabric fabric = TryLoad(SampleSets()[0]).value();
  EXPECT_THAT(error(WithPathSlFile(fabric, dir.Path("none"))), HasSubstr("No such file"));
  EXPECT_THAT(error(WithPathSlFile(fabric, dir.Write("psl", "0x100000 2 16\n"))),
              HasSubstr("psl holds no path SLs"));
  // A device, like a pipe, has no size to go by.
  absl::StatusOr<Input> endless = Input::Open("/dev/zero", 1 << 20);
  EXPECT_THAT(error(endless->ReadAll()), HasSubstr("larger than the limit of 1 MiB"));
}

TEST(RefuseFiles, WithTooManyTablesOfEachSwitch) {
  Texts texts = SampleSets()[0];
  for (int i = 0; i < 16; ++i) texts["more"] += texts["opensm.fdbs"];
  EXPECT_THAT(LoadError(texts), HasSubstr("more than 16 tables for each switch"));
}

TEST(ReadFiles, ThatPeopleEditHaveAnyLineEnds) {
  const TempDir dir;
  const std::string saved =
      "\xEF\xBB\xBF"
      "0x1 \"a\"\r0x2\xC2\xA0\"b\"\r\n0x3 \"c\"\r\r\n";
  EXPECT_EQ(ReadTextFile(dir.Write("map", saved), 1 << 20).value(),
            "0x1 \"a\"\n0x2 \"b\"\n0x3 \"c\"\n");
}

TEST(ReadFiles, ASnapshotTakesNames) {
  std::ostringstream snapshot;
  WriteSnapshot(TryLoad(SampleSets()[0]).value(), snapshot);
  const Checked checked(Texts{{"snapshot", snapshot.str()}, {"names", "0x200000 \"top\"\n"}});
  ExpectTheSampleFabric(checked);
  EXPECT_EQ(checked.fabric.node(*checked.fabric.FindNode(Guid(0x200000))).label, "top");
}

TEST(ReadFiles, RoutersInEveryTopology) {
  const std::vector<std::vector<std::string>> edits = {
      {"opensm-subnet.lst", "CA Ports:02", "Rt Ports:02"},
      {"ibnetdiscover.txt", "Ca\t2", "Rt\t2"},
      {"ibnetdiscover-p.txt", "CA    14", "RT    14"}};
  for (const auto& edit : edits) {
    const std::string text = absl::StrReplaceAll(Sample(edit[0]), {{edit[1], edit[2]}});
    EXPECT_EQ(TryLoad({{"file", text}})->counts(),
              (FabricCounts{.switches = 3, .cas = 3, .routers = 1, .host_ports = 5, .links = 7}))
        << edit[0];
  }
}

TEST(ReadFiles, ANodeNameMapNamesNodes) {
  const TempDir dir;
  const NodeNameMap names = LoadNodeNameMap(dir.Write("map", "0x200000 top\n0x9 none\n")).value();
  const Fabric fabric = WithNodeNames(TryLoad(SampleSets()[0]).value(), names);
  EXPECT_EQ(NodeName(fabric, *fabric.FindNode(Guid(0x200000))), "top");
  EXPECT_EQ(NodeName(fabric, *fabric.FindNode(Guid(0x200001))), "b");
}

TEST(FindFiles, ButNotInHiddenOrDeepFolders) {
  const TempDir dir;
  const std::string found = dir.Write("1/2/3/4/net", Sample("net"));
  dir.Write("1/2/3/4/5/net", Sample("net"));
  dir.Write(".old/net", Sample("net"));
  EXPECT_EQ(ListFabricFiles({dir.path()}).value(), std::vector{found});
}

TEST(FindFiles, AndNameOneThatCouldNotBeOpened) {
  const TempDir dir;
  std::filesystem::create_symlink("gone", dir.Path("lst"));
  EXPECT_THAT(std::string(LoadFabricFiles({dir.path()}).status().message()),
              HasSubstr("dump_fts (cannot read " + dir.Path("lst")));
}

TEST(FindFiles, OnlyADumpCanBeTooLarge) {
  const TempDir dir;
  for (const auto& [name, text] : Samples({"opensm-subnet.lst", "opensm.fdbs"}))
    dir.Write(name, text);
  std::filesystem::resize_file(dir.Write("lastlog", ""), kMaxInputBytes + 1);
  EXPECT_EQ(Checked(LoadFabricFiles({dir.path()}).value()).verdict, Verdict::kPass);
  std::filesystem::resize_file(dir.Path("opensm.fdbs"), kMaxInputBytes + 1);
  EXPECT_THAT(std::string(LoadFabricFiles({dir.path()}).status().message()),
              HasSubstr("opensm.fdbs is larger than"));
}

TEST(FindFiles, ALargeTwinIsReadOnlyIfTheFdbsFallsShortOrIsOfAnotherTime) {
  const TempDir dir;
  std::string twin = Sample("opensm-lfts.dump");
  while (twin.size() <= 16 << 20) twin += std::string(60 << 10, '#') + "\n";
  dir.Write("twin", twin);
  dir.Write("lst", Sample("opensm-subnet.lst"));
  dir.Write("fdbs", Sample("opensm.fdbs"));
  EXPECT_EQ(LoadFabricFiles({dir.path()})->data().origin.sources.size(), 2);
  std::filesystem::last_write_time(
      dir.Path("fdbs"), std::filesystem::last_write_time(dir.Path("twin")) - std::chrono::hours(1));
  EXPECT_EQ(LoadFabricFiles({dir.path()})->data().origin.sources.size(), 3);
  dir.Write("fdbs", Sample("opensm.fdbs").substr(0, 700));
  EXPECT_EQ(Checked(LoadFabricFiles({dir.path()}).value()).Pairs(Outcome::kDelivered), 40);
}

}  // namespace
}  // namespace ibaudit::formats
