// What must be worked out from several lines or files: cuts, disputes, the LMC, and who is who.

#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <sstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "formats/snapshot/snapshot.h"
#include "formats/write/writers.h"
#include "tests/formats/samples.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::formats {
namespace {

using audit::Verdict;
using routing::Outcome;

using testing::HasSubstr;

Texts OpenSmDumps(const TestFabric& net) {
  return {{"lst", Written(WriteSubnetLst, net.Build())}, {"fdbs", Written(WriteFdbs, net.Build())}};
}

std::vector<std::string> Ids(const Checked& checked, absl::string_view kind) {
  std::vector<std::string> ids;
  for (const audit::Finding& finding : checked.audit.findings) {
    if (finding.kind == kind) ids.push_back(finding.id);
  }
  return ids;
}

// The first line of each cable.
std::vector<std::string> EachCableOnce(const std::string& lst) {
  std::vector<std::string> lines;
  std::string kept;
  for (const absl::string_view line : absl::StrSplit(lst, '\n', absl::SkipEmpty())) {
    const size_t address = line.find("} LID:");
    const std::string near(line.substr(address, sizeof("} LID:0001 PN:01") - 1));
    if (absl::StrContains(kept, near + " } PHY")) continue;
    absl::StrAppend(&kept, lines.emplace_back(absl::StrCat(line, "\n")));
  }
  return lines;
}

TEST(OnceListed, IsWholeUnlessTheTablesShowACut) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  Texts texts = OpenSmDumps(net.RouteShortestPaths());
  const std::vector<std::string> lines = EachCableOnce(texts["lst"]);
  ASSERT_EQ(lines.size(), 12);
  texts["lst"] = "";
  for (const std::string& line : lines) {
    texts["lst"] += line;
    const Checked checked(texts);
    EXPECT_EQ(checked.verdict, &line == &lines.back() ? Verdict::kPass : Verdict::kIncomplete)
        << texts["lst"] << checked.Messages();
  }
  EXPECT_EQ(Checked(texts).Pairs(Outcome::kDelivered), 30);
}

TEST(OnceListed, ACableThatIsGoneIsNoCut) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  net.RouteShortestPaths().data.Disconnect(net.Ref("leaf1", 3));
  Texts texts = OpenSmDumps(net);
  const uint64_t lost = Checked(texts).Pairs(Outcome::kBlackHole);
  ASSERT_GT(lost, 0);
  texts["lst"] = absl::StrJoin(EachCableOnce(texts["lst"]), "");
  EXPECT_EQ(Checked(texts).Pairs(Outcome::kBlackHole), lost);
}

TEST(Capture, CutBeforeItsLastUnicastLineHasLostItsMulticastTables) {
  Texts texts = Samples({"ibnetdiscover.txt", "dump_fts.txt"});
  std::string& tables = texts["dump_fts.txt"];
  tables.resize(tables.rfind('\n', tables.rfind("valid lids")) + 1);
  EXPECT_TRUE(Checked(texts).BlamesTheFile("any multicast tables after it are unread"));
  texts["dump_fts-M.txt"] = Sample("dump_fts-M.txt");
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
}

TEST(Capture, CutInRowsThatHaveNoOwnerMayHaveLostADeadSwitch) {
  TestFabric net;
  net.Switch("a").Host("h1", "a", 1).Host("h2", "a", 2).Host("h3", "a", 3).RouteShortestPaths();
  std::string tables = Written(WriteLfts, net.Build());
  tables.resize(tables.find("0x0004 "));
  net.data.Disconnect(net.Ref("h3", 1));
  const Texts texts = {{"lst", Written(WriteSubnetLst, net.Build())}, {"tables", tables}};
  EXPECT_TRUE(Checked(texts).BlamesTheFile("is cut short"));
}

TEST(Disputes, NeitherTheSwitchNorTheSmWins) {
  Texts texts = Samples({"opensm-subnet.lst", "opensm.fdbs", "dump_fts-n.txt"});
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
  EXPECT_FALSE(Checked(texts).fabric.data().origin.tables_are_intent);
  Texts other = texts;
  Edit(other["dump_fts-n.txt"], "0x0008 001", "0x0008 002");
  EXPECT_TRUE(Checked(other).BlamesTheFile("differs from the one at dump_fts-n.txt:1, first for"));
  other = texts;
  Edit(other["opensm.fdbs"], "0x0008 : 002", "0x0008 : 001");
  EXPECT_TRUE(Checked(other).BlamesTheFile("opensm.fdbs:1: the table of a differs"));

  // OpenSM's dumps have no route for a LID without an owner, whatever the switch holds.
  Edit(texts["dump_fts-n.txt"], "0x0008 001", "0x0007 001 \n0x0008 001");
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
}

TEST(Disputes, OfMulticastTablesInAnyFormWholeOrNot) {
  Texts texts = Samples({"opensm-subnet.lst", "opensm.fdbs", "opensm.mcfdbs", "dump_fts-M.txt"});
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
  Edit(texts["opensm.mcfdbs"], "0x011", "0x012");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("first for MLID 0xc001"));

  texts = SampleSets()[1];
  texts["cut"] = texts["dump_fts-M.txt"].substr(0, texts["dump_fts-M.txt"].find("0xc002"));
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
  Edit(texts["cut"], "x   x", "x x x");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("cut:1: the multicast table of c {x}: y differs"));
}

TEST(Disputes, OfLaneMapsInFilesOrInASnapshot) {
  Texts texts = Samples({"opensm-subnet.lst", "opensm.fdbs", "opensm-sl2vl.dump"});
  std::ostringstream snapshot;
  WriteSnapshot(TryLoad(texts).value(), snapshot);
  texts["slvl"] = "0x200000 1 2 0x01 0x23 0x45 0x67 0x01 0x23 0x45 0x67\n";
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
  Edit(texts["slvl"], "0x01", "0x11");
  EXPECT_TRUE(Checked(texts).BlamesTheFile(
      "slvl:1: the SL-to-VL table of a differs from the one at opensm-sl2vl.dump:1, first for port "
      "1 to port 2"));
  EXPECT_TRUE(Checked(Texts{{"saved", snapshot.str()}, {"slvl", texts["slvl"]}})
                  .BlamesTheFile("differs from the one at saved:1"));
}

TEST(Disputes, GiveEachFilesAgeAndKeepTheirId) {
  const TempDir dir;
  std::string older = Sample("opensm.fdbs");
  Edit(older, "0x0008 : 002", "0x0008 : 001");
  dir.Write("lst", Sample("opensm-subnet.lst"));
  const auto check = [&](int hours) {
    const auto now = std::filesystem::file_time_type::clock::now();
    std::filesystem::last_write_time(dir.Write("new", Sample("dump_fts-n.txt")),
                                     now - std::chrono::hours(hours));
    std::filesystem::last_write_time(dir.Write("old", older), now - std::chrono::days(hours));
    return Checked(LoadFabricFiles({dir.path()}).value());
  };
  const Checked first = check(3);
  EXPECT_TRUE(first.BlamesTheFile("/old was 3 days old (20"));
  EXPECT_TRUE(first.BlamesTheFile("/new was 3 hours old (20"));
  EXPECT_EQ(Ids(check(4), "unread"), Ids(first, "unread"));
}

// Four leaves with four hosts each and LMC `lmc`, whose LIDs leave room for LMC 2.
TestFabric SpacedHosts(int lmc) {
  TestFabric net;
  net.Switch("spine");
  for (int leaf = 0; leaf < 4; ++leaf) {
    const std::string name = absl::StrCat("leaf", leaf);
    net.Switch(name).Cable(name, 5, "spine", leaf + 1);
  }
  for (int host = 0; host < 16; ++host) {
    net.Host(absl::StrCat("h", host), absl::StrCat("leaf", host / 4), host % 4 + 1, 2);
    net.PortOf(absl::StrCat("h", host), 1).lmc = lmc;
  }
  net.RouteShortestPaths();
  return net;
}

TEST(InferredLmc, SurvivesHostsThatLackTheirUpperLids) {
  for (const auto& [hurt, port] : {std::pair(9, 255), {16, 255}, {16, 5}, {14, 8}}) {
    TestFabric net = SpacedHosts(2);
    for (int host = 0; host < hurt; ++host) {
      Lft& lft = net.EditLft(absl::StrCat("leaf", host / 4));
      const int base = net.LidOf(absl::StrCat("h", host)).value;
      for (int lid = base + 1; lid < base + 4; ++lid) lft.Set(Lid(lid), PortNum(port));
    }
    const auto pairs = Checked(OpenSmDumps(net)).audit.unicast.host_pairs;
    EXPECT_EQ(pairs.broken(), hurt * 3 * 15) << hurt << " to " << port;
  }
}

TEST(InferredLmc, IsNotRaisedByRoutesToHostsThatAreGone) {
  TestFabric net = SpacedHosts(0);
  for (int host = 0; host < 16; ++host) {
    const Lid gone(net.LidOf(absl::StrCat("h", host)).value + 1);
    net.EditLft("spine").Set(gone, PortNum(host / 4 + 1));
    for (int leaf = 0; leaf < 4; ++leaf) {
      // One of the ports has been taken by the host with the LID before.
      const int last_hop = host == 0 ? 1 : 8;
      net.EditLft(absl::StrCat("leaf", leaf)).Set(gone, PortNum(leaf == host / 4 ? last_hop : 5));
    }
  }
  EXPECT_EQ(Checked(OpenSmDumps(net)).audit.unicast.host_pairs.total(), 16 * 15);
}

TEST(InferredLmc, IsNotRaisedByOneHostWhereTheOthersHaveNoRoomAndNoTable) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 3).RouteShortestPaths();
  net.PortOf("h0-0", 1).lid = Lid(20);
  net.EditLft("leaf0") = Lft(Lid(21));
  for (const int lid : {20, 21}) net.EditLft("leaf0").Set(Lid(lid), PortNum(1));
  for (const char* cut : {"leaf1", "spine0"}) net.NodeOf(cut).lft = nullptr;
  EXPECT_THAT(Checked(OpenSmDumps(net)).Messages(), testing::Not(HasSubstr("LMC")));
}

TEST(SharedGuid, TwoDescriptionsAreTwoAdapters) {
  TestFabric net;
  net.Switch("s").LooseHost("alpha", 2).LooseHost("beta", 2);
  net.Cable("alpha", 1, "s", 1).Cable("beta", 2, "s", 2).RouteShortestPaths();
  const Guid guid = net.GuidOf("alpha");
  const auto hex = [](Guid one) { return absl::StrFormat("%016x", one.value); };
  std::vector<std::string> topologies;
  for (const auto write : {WriteSubnetLst, WriteTopology}) {
    topologies.push_back(
        absl::StrReplaceAll(Written(write, net.Build()), {{hex(net.GuidOf("beta")), hex(guid)}}));
  }
  topologies.push_back(
      "CA 2 1 0xa 4x HDR - SW 1 1 0xb ( 'alpha' - 's' )\n"
      "CA 5 2 0xa 4x HDR - SW 1 2 0xb ( 'beta' - 's' )\n"
      "SW 1 2 0xb 4x HDR - CA 5 2 0xa ( 's' - 'beta' )\n"
      "SW 1 1 0xb 4x HDR - CA 2 1 0xa ( 's' - 'alpha' )\n");
  for (const std::string& text : topologies) {
    const Checked two(Texts{{"topology", text}});
    EXPECT_EQ(two.fabric.counts().cas, 2) << text;
    EXPECT_EQ(two.fabric.counts().links, 2) << text;
    EXPECT_EQ(Ids(two, "duplicate-guid").size(), 1) << text;
    EXPECT_EQ(TryLoad({{"t", absl::StrReplaceAll(text, {{"beta", "alpha"}})}})->counts().cas, 1);
  }
}

TEST(SharedGuid, AHostRenamedBetweenTwoRunsIsOne) {
  Texts texts = SampleSets()[1];
  texts["ibnetdiscover.txt"] += absl::StrReplaceAll(Sample("ibnetdiscover.txt"), {{"dual", "new"}});
  EXPECT_EQ(Checked(texts).verdict, Verdict::kPass);
}

TEST(DeviceIds, AreReadFromEveryTopologyThatHasThem) {
  TestFabric net = TestFabric::Ring(3);
  net.NodeOf("h1").device_id = 0xcf09;
  for (const auto write : {WriteSubnetLst, WriteTopology}) {
    const Fabric fabric = TryLoad({{"topology", Written(write, net.Build())}}).value();
    EXPECT_EQ(fabric.node(fabric.FindNode(net.GuidOf("h1")).value()).device_id, 0xcf09);
    EXPECT_EQ(fabric.node(fabric.FindNode(net.GuidOf("h2")).value()).device_id, 0);
  }
}

TEST(UnusedFiles, ThatAreNotUnderstoodAreUnread) {
  std::ostringstream snapshot;
  WriteSnapshot(TryLoad(SampleSets()[0]).value(), snapshot);
  for (Texts texts : {SampleSets()[0], Texts{{"saved", snapshot.str()}}}) {
    for (const char* text : {"", "Dear support,\n", "dump_fts: iberror: failed: no port\n"}) {
      texts["opensm-lfts.dump"] = text;
      EXPECT_TRUE(Checked(texts).BlamesTheFile("opensm-lfts.dump is not used: it is empty, cut"));
    }
  }
}

TEST(UnusedFiles, ThatAGlobBringsAlongAreNotes) {
  Texts texts = Samples({"opensm-subnet.lst", "opensm.fdbs", "net"});
  texts["opensm.mcfdbs"] = texts["opensm-sa.dump"] = "";
  texts["hops"] = Sample("opensm-lid-matrix.dump");
  texts["sm.txt"] = "Jun 15 02:00:01 357401 [549AC740] 0x43 -> OpenSM 3.3.23\n";
  texts["logs/opensm.log.2.gz"] = std::string("\x1F\x8B\x08\0", 4);
  texts["opensm-ftree-ca-order.dump"] = "0x0002\th0 HCA-1\n";
  texts["guid2lid"] = "0x0000000000100001 0x0002 0x0003\n";
  const Checked checked(texts);
  EXPECT_EQ(checked.verdict, Verdict::kPass) << checked.Messages();
  EXPECT_THAT(checked.Messages(), HasSubstr("sm.txt is not used: it is a file of OpenSM's"));
  EXPECT_THAT(checked.Messages(), HasSubstr("net is not used: it adds nothing"));
}

TEST(UnusedFiles, ThatAFolderHoldsAndThatCannotBeOpenedAreUnread) {
  const TempDir dir;
  for (const auto& [name, text] : Samples({"opensm-subnet.lst", "opensm.fdbs"})) {
    dir.Write(name, text);
  }
  const auto check = [&] { return Checked(LoadFabricFiles({dir.path()}).value()); };
  // Root may open any file, but not one that a link has lost.
  std::filesystem::create_symlink("gone", dir.Path("opensm.log"));
  EXPECT_EQ(check().verdict, Verdict::kPass);
  std::filesystem::create_symlink("gone", dir.Path("mfts"));
  EXPECT_TRUE(check().BlamesTheFile("cannot read " + dir.Path("mfts")));

  std::filesystem::remove(dir.Path("mfts"));
  dir.Write("mfts", Sample("dump_fts-M.txt").substr(0, 60));
  EXPECT_TRUE(check().BlamesTheFile("mfts:1: a multicast table's header is cut"));

  std::string warnings;
  while (warnings.size() < 70 << 10) warnings += "ibwarn: [42] _do_madrpc: retry 1\n";
  dir.Write("mfts", warnings + Sample("dump_fts-M.txt"));
  EXPECT_EQ(check().audit.multicast.groups, 2);
}

}  // namespace
}  // namespace ibaudit::formats
