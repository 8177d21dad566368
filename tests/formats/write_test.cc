#include <gtest/gtest.h>

#include <sstream>

#include "absl/strings/str_split.h"
#include "formats/write/writers.h"
#include "tests/formats/samples.h"
#include "tests/support/test_fabric.h"
#include "tools/sim/spec.h"

namespace ibaudit::formats {
namespace {

std::vector<Texts> InBothFamilies(const Fabric& fabric) {
  return {{{"lst", Written(WriteSubnetLst, fabric)},
           {"fdbs", Written(WriteFdbs, fabric)},
           {"mcfdbs", Written(WriteMcfdbs, fabric)}},
          {{"topology", Written(WriteTopology, fabric)},
           {"lfts", Written(WriteLfts, fabric)},
           {"mfts", Written(WriteMfts, fabric)}}};
}

TEST(WriteFiles, AsOpenSmDoes) {
  Texts texts = SampleSets()[0];
  texts["sl2vl"] = Sample("opensm-sl2vl.dump");
  const Fabric fabric = TryLoad(texts).value();
  EXPECT_EQ(Written(WriteSubnetLst, fabric), Sample("opensm-subnet.lst"));
  EXPECT_EQ(Written(WriteFdbs, fabric), Sample("opensm.fdbs"));
  EXPECT_EQ(Written(WriteMcfdbs, fabric), Sample("opensm.mcfdbs"));
  EXPECT_EQ(Written(WriteLfts, fabric), Sample("opensm-lfts.dump"));
  EXPECT_EQ(Written(WriteSlToVl, fabric), Sample("opensm-sl2vl.dump"));
}

TEST(WriteFiles, WithTheLinesOfInfinibandDiags) {
  const Fabric fabric = TryLoad(SampleSets()[1]).value();
  const std::string ours = Written(WriteTopology, fabric) + Written(WriteMfts, fabric);
  const std::string theirs = Sample("ibnetdiscover.txt") + Sample("dump_fts-M.txt");
  for (const absl::string_view line : absl::StrSplit(theirs, '\n')) {
    if (absl::StrContains(line, "generated on") || absl::StrContains(line, "DR path")) continue;
    EXPECT_TRUE(absl::StrContains(ours, absl::StrCat("\n", line, "\n"))) << line;
  }
}

TEST(WriteFiles, HopsToHostsAreInTheLidMatrix) {
  EXPECT_TRUE(absl::StrContains(Written(WriteLidMatrix, TryLoad(SampleSets()[0]).value()),
                                "0x000f: 01 03 ff 01 # portguid 0x0000000000100008\n"));
}

// The tables of the larger one fill several of the pieces that threads parse.
TEST(WriteFiles, AndReadThemBackWithTheirFaults) {
  for (const char* spec : {"fat-tree:4,lmc=2,groups=3,black-holes=2,loops=2,misdeliveries=2",
                           "fat-tree:8,lmc=1,groups=40,members=5,black-holes=3,loops=3"}) {
    const Checked truth(sim::BuildSimFabric(spec).value());
    for (const Texts& texts : InBothFamilies(truth.fabric)) {
      const Checked read(texts);
      EXPECT_EQ(read.fabric.counts(), truth.fabric.counts());
      EXPECT_EQ(read.audit.unicast, truth.audit.unicast) << read.Messages();
      for (const NodeId id : truth.fabric.switches()) {
        EXPECT_TRUE(*read.fabric.node(id).lft == *truth.fabric.node(id).lft);
        EXPECT_TRUE(*read.fabric.node(id).mft == *truth.fabric.node(id).mft);
      }
    }
  }
}

TEST(WriteFiles, WhatIsUnreadReadsBackAsUnread) {
  using Damage = void (*)(TestFabric&);
  const std::vector<Damage> damages = {
      [](TestFabric& net) { net.EditLft("leaf1").MarkUnread(Lid(1), Lid(7), Unread::kNoReply); },
      [](TestFabric& net) { net.NodeOf("spine0").lft = nullptr; },
      [](TestFabric& net) {
        net.EditMft("spine0").MarkUnread(Lid(0xC000), Lid(0xC01F), Unread::kNoReply);
      },
      [](TestFabric& net) {
        const PortRef far = *net.PortOf("spine0", 1).peer;
        net.data.Disconnect(far);
        net.data.port(far).peer_unread = net.PortOf("spine0", 1).peer_unread = Unread::kNoReply;
      }};
  for (const Damage damage : damages) {
    TestFabric net = TestFabric::LeafSpine(2, 2, 2);
    net.RouteShortestPaths();
    for (const char* name : {"leaf0", "leaf1", "spine0", "spine1"}) net.EditMft(name);
    net.Multicast("leaf0", 0xC001, {1, 2});
    damage(net);
    for (const Texts& texts : InBothFamilies(net.Build())) {
      EXPECT_TRUE(Checked(texts).BlamesTheFile("could not read"));
    }
  }
}

TEST(WriteFiles, ANameCannotForgeALine) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.RouteShortestPaths();
  net.NodeOf("h0-0").description = "x\" lid 9 lmc 3\n[2] } LID:0009 PN:01 }\x1b";
  for (const Texts& texts : InBothFamilies(net.Build())) {
    EXPECT_EQ(Checked(texts).audit.unicast, Checked(net.Build()).audit.unicast);
    for (const auto& [name, text] : texts) EXPECT_FALSE(absl::StrContains(text, '\x1b')) << name;
  }
}

TEST(DumpCommand, SaysWhenTheFabricIsPartlyRead) {
  const TempDir dir;
  const std::string lst = dir.Write("lst", Sample("opensm-subnet.lst"));
  const std::string whole = dir.Write("whole", Sample("opensm.fdbs"));
  const std::string cut = dir.Write("cut", Sample("opensm.fdbs").substr(0, 700));
  EXPECT_EQ(RunIbaudit({"dump", "lfts", "-i", lst, "-i", whole, "-o", dir.Path("out")}).exit_code,
            0);
  EXPECT_EQ(ReadFile(dir.Path("out")), Sample("opensm-lfts.dump"));
  EXPECT_EQ(RunIbaudit({"dump", "topology", "-i", lst}).exit_code, 0);

  const RunResult run = RunIbaudit({"dump", "lfts", "-i", lst, "-i", cut});
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_TRUE(absl::StrContains(run.err, "is cut short")) << run;
  for (const char* what : {"lfts", "mcfdbs", "sl2vl", "guids"}) {
    EXPECT_EQ(RunIbaudit({"dump", what, "-i", lst}).exit_code, 3) << what;
  }
  for (const char* what : {"lfts", "mcfdbs", "sl2vl", "guids"}) {
    EXPECT_EQ(RunIbaudit({"dump", what, "--sim", "fat-tree:4"}).exit_code, 0) << what;
  }
  EXPECT_EQ(RunIbaudit({"dump", "fdbs", "-i", lst, "-o", lst}).exit_code, 2);
}

TEST(WriteFiles, ARouterStaysARouter) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.NodeOf("h0-0").type = NodeType::kRouter;
  for (const Texts& texts : InBothFamilies(net.RouteShortestPaths().Build())) {
    EXPECT_EQ(TryLoad(texts)->counts(),
              (FabricCounts{.switches = 3, .cas = 3, .routers = 1, .host_ports = 4, .links = 6}));
  }
}

TEST(WriteFiles, AnUnreadAddressOrMulticastTableReadsBackAsUnread) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.RouteShortestPaths().Multicast("leaf0", 0xC001, {1, 2});
  net.PortOf("h0-0", 1).info_unread = Unread::kNoReply;
  net.NodeOf("leaf1").mft = nullptr;
  const Fabric read = TryLoad({{"topology", Written(WriteTopology, net.Build())},
                               {"mcfdbs", Written(WriteMcfdbs, net.Build())}})
                          .value();
  EXPECT_NE(read.port(*read.FindPort(net.PortOf("h0-0", 1).guid)).info_unread, Unread::kNo);
  EXPECT_TRUE(read.node(*read.FindNode(net.GuidOf("leaf0"))).mft->IsRead(Lid(0xC001)));
  EXPECT_FALSE(read.node(*read.FindNode(net.GuidOf("leaf1"))).mft->IsRead(Lid(0xC001)));
}

}  // namespace
}  // namespace ibaudit::formats
