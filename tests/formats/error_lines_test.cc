// Captures taken with 2>&1. tests/live/files_test.cc has the same with the real programs.

#include <gmock/gmock.h>

#include "absl/strings/str_replace.h"
#include "tests/formats/samples.h"

namespace ibaudit::formats {
namespace {

std::string Timeout(absl::string_view route, absl::string_view attribute) {
  return absl::StrCat("./libibnetdisc/query_smp.c:186; umad (DR path slid 0; dlid 0; ", route,
                      " Attr ", attribute, ") bad status 110; Connection timed out\n");
}

// Of the switch b.
std::string BlockError(absl::string_view table, absl::string_view modifier = "0x0") {
  return absl::StrCat("SubnGet(", table,
                      ") failed on switch 'b' DR path slid 0; dlid 0; 0,1,2 Node GUID 0x200001 SMA "
                      "LID 5; MAD status 0x0 AM ",
                      modifier, "\n");
}

const Node& NodeOf(const Checked& checked, uint64_t guid) {
  return checked.fabric.node(checked.fabric.FindNode(Guid(guid)).value());
}

// As the topology is when h1, on port 1 of b, does not answer.
Texts WithoutH1(int set) {
  Texts texts = SampleSets()[set];
  for (auto& [name, text] : texts) {
    if (!absl::StartsWith(name, "ibnetdiscover")) continue;
    text = WithoutLines(WithoutLines(text, "h1"), "(100003)");
  }
  return texts;
}

TEST(ErrorLines, ASilentNodeIsUnreadWhereverTheLineStands) {
  const std::vector<std::pair<int, const char*>> places = {
      {1, "ibnetdiscover.txt"},   {1, "dump_fts.txt"},   {1, "dump_fts-M.txt"}, {1, "stderr"},
      {2, "ibnetdiscover-p.txt"}, {2, "dump_fts-n.txt"}, {2, "stderr"}};
  for (const auto& [set, name] : places) {
    SCOPED_TRACE(name);
    Texts texts = WithoutH1(set);
    texts[name].insert(0, Timeout("0,1,2,1", "0x11:0"));
    const Checked checked(texts);
    EXPECT_TRUE(checked.BlamesTheFile(
        absl::StrCat(name, ":1: an error line says that what lies behind b port 1 was not read")));
    EXPECT_EQ(NodeOf(checked, 0x200001).ports[1].peer_unread, Unread::kNoReply);
  }
}

TEST(ErrorLines, ARefusalOfASwitchPortsState) {
  Texts texts = WithoutH1(1);
  texts["ibnetdiscover.txt"].insert(
      0, "query_smp.c:190; mad (DR path slid 0; dlid 0; 0,1,2 Attr 0x15:1) bad status 0x1c\n");
  EXPECT_EQ(NodeOf(Checked(texts), 0x200001).ports[1].peer_unread, Unread::kRefused);
}

TEST(ErrorLines, TheHopLimit) {
  Texts texts = WithoutH1(1);
  texts["ibnetdiscover.txt"].insert(
      0, "ibnetdisc.c:134; add port 1 to DR path failed; DR path slid 0; dlid 0; 0,1,2\n");
  EXPECT_EQ(NodeOf(Checked(texts), 0x200001).ports[1].peer_unread, Unread::kHopLimit);
}

TEST(ErrorLines, ARouteThatCannotBeFollowedMayEndAtAnyEmptyPort) {
  Texts texts = WithoutH1(1);
  texts["ibnetdiscover.txt"].insert(0, Timeout("0,1,99,1", "0x11:0"));
  const Checked checked(texts);
  EXPECT_TRUE(checked.BlamesTheFile("cannot be followed"));
  EXPECT_NE(NodeOf(checked, 0x200001).ports[1].peer_unread, Unread::kNo);
}

TEST(ErrorLines, ThatCostNothingChangeNothing) {
  for (const char* attribute : {"0x10:0", "0x11:0", "0x12:0", "0x15:0", "0x15:1", "0xff90:1"}) {
    Texts texts = SampleSets()[1];
    texts["dump_fts.txt"].insert(0, Timeout("0,1,2", attribute));
    EXPECT_EQ(Checked(texts).verdict, audit::Verdict::kPass) << attribute;
  }
}

TEST(ErrorLines, ALidThatWasNotReadIsNotAbsent) {
  Texts texts = SampleSets()[1];
  std::string& topology = texts["ibnetdiscover.txt"];
  absl::StrReplaceAll({{"lid 8 lmc 1", "lid 0 lmc 0"}, {"lid 8 4x", "lid 0 4x"}}, &topology);
  const std::string without_lid = topology;
  topology.insert(0, Timeout("0,1,2,1", "0x15:1"));
  EXPECT_TRUE(Checked(texts).BlamesTheFile("the LID of h1 was not read"));

  // Without standard error, the width gives it away.
  topology = without_lid;
  Edit(topology, "lid 0 lmc 0 \"b\" lid 5 4xSDR", "lid 0 lmc 0 \"b\" lid 5 ?????");
  EXPECT_TRUE(Checked(texts).BlamesTheFile("did not get the state of h1 port 1"));
}

TEST(ErrorLines, AFailedUnicastBlockIsUnread) {
  // At the start, within a sound row of another switch, at the end, and in a file of its own.
  for (int place = 0; place < 4; ++place) {
    Texts texts = SampleSets()[2];
    std::string& text = texts["dump_fts-n.txt"];
    Edit(text, "0x0002 002", "0x0002 004");
    if (place == 0) text.insert(0, BlockError("LFT"));
    if (place == 1) Edit(text, "0x0003 001 ", "0x0003 001 " + BlockError("LFT"));
    if (place == 2) text += BlockError("LFT");
    if (place == 3) texts["stderr"] = BlockError("LFT");
    const Checked checked(texts);
    EXPECT_TRUE(checked.BlamesTheFile("the table of b was not all read")) << place;
    EXPECT_EQ(NodeOf(checked, 0x200002).lft->unread(), Unread::kNo) << place;
    EXPECT_EQ(NodeOf(checked, 0x200001).mft->unread(), Unread::kNo) << place;
  }
}

TEST(ErrorLines, ASecondTryMakesUpForTheFirst) {
  Texts texts = SampleSets()[2];
  std::string first = BlockError("LFT") + texts["dump_fts-n.txt"];
  Edit(first, "0x0002 002", "0x0002 004");
  texts["dump_fts-n.txt"].insert(0, first);
  const Checked checked(texts);
  EXPECT_EQ(checked.verdict, audit::Verdict::kPass) << checked.Messages();
}

TEST(ErrorLines, AFailedMulticastBlockIsUnread) {
  Texts texts = SampleSets()[1];
  texts["dump_fts-M.txt"].insert(0, BlockError("MFT", "0x10000001"));
  const Checked checked(texts);
  EXPECT_TRUE(checked.BlamesTheFile("the multicast table of b was not all read"));
  const Mft& mft = *NodeOf(checked, 0x200001).mft;
  for (const int mlid : {0xC01F, 0xC020, 0xC03F, 0xC040}) {
    EXPECT_EQ(mft.IsRead(Lid(mlid)), mlid == 0xC01F || mlid == 0xC040) << mlid;
  }
}

TEST(ErrorLines, OfIbrouteBelongToTheNextTable) {
  Texts texts = SampleSets()[2];
  Edit(texts["dump_fts-n.txt"], "dumped \n", "dumped \nSubnGet() failed; MAD status 0x0 AM 0x0\n");
  const Checked checked(texts);
  EXPECT_EQ(NodeOf(checked, 0x200002).lft->unread(), Unread::kNo);
  EXPECT_EQ(NodeOf(checked, 0x200001).lft->unread(), Unread::kNoReply);
  EXPECT_EQ(NodeOf(checked, 0x200000).lft->unread(), Unread::kNo);
}

}  // namespace
}  // namespace ibaudit::formats
