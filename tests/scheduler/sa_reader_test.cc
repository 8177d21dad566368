// What only the SA can tell, and SAs that tell it badly or not at all.

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/scheduler/sweep_rig.h"

namespace ibaudit::scheduler {
namespace {

using mad::Mad;

ReadList AllPaths(const Fabric& fabric) {
  ReadList list;
  for (const PortRef source : fabric.host_ports()) {
    PathQuery& query = list.paths.emplace_back(PathQuery{source});
    for (const PortRef other : fabric.host_ports()) {
      if (other != source) query.destinations.push_back(fabric.port(other).lid);
    }
  }
  return list;
}

TEST(SaReader, PathSlsTakeOneQueryASourceOrWithoutRmppOneAPair) {
  for (const auto& [spec, queries] :
       {std::pair("ring:6,dateline", 6U), std::pair("ring:6,dateline,rmpp=no", 31U)}) {
    SweepRig rig(spec);
    const ReadList list = AllPaths(rig.truth());
    const Fabric fabric = rig.Read(rig.Sweep(), list);
    int on_sl_1 = 0;
    for (const PathQuery& query : list.paths) {
      const Guid source = fabric.port(query.source).guid;
      const auto real = rig.truth().data().path_sls.find(source);
      for (const Lid lid : query.destinations) {
        const bool crosses =
            real != rig.truth().data().path_sls.end() && real->second->Entry(lid) == 1;
        EXPECT_EQ(fabric.data().path_sls.at(source)->Entry(lid), crosses ? 1 : 0);
        on_sl_1 += crosses ? 1 : 0;
      }
    }
    EXPECT_GT(on_sl_1, 0);
    EXPECT_NEAR(rig.sweeper.stats().sa_queries, queries, queries > 6 ? 1 : 0);
  }
}

TEST(SaReader, KeepsToTheLimitOfQueriesAndAsksNoAbsentSa) {
  SweepRig limited("ring:6", {.sa = {.max_queries = 4}});
  const ReadList list = AllPaths(limited.truth());
  const Fabric fabric = limited.Read(limited.Read(limited.Sweep(), list), list);
  EXPECT_EQ(limited.simulator->stats().sa_queries, 4U);
  EXPECT_EQ(fabric.data().path_sls.size(), 4U);

  SweepRig absent("ring:6,sms=0");
  EXPECT_TRUE(absent.Read(absent.Sweep(), list).data().path_sls.empty());
  EXPECT_EQ(absent.simulator->stats().sa_queries, 0U);
}

TEST(SaReader, MembersNeedTheRightKey) {
  const ReadList list{.group_sls = {kFirstGroup}, .group_members = {kFirstGroup}};
  for (const char* rmpp : {"yes", "no"}) {
    SweepRig rig(std::string("fat-tree:4,groups=1,members=9,rmpp=") + rmpp, {.sa = {.key = 1}});
    EXPECT_EQ(rig.Read(rig.Sweep(), list).data().groups, rig.truth().data().groups) << rmpp;
  }
  const std::map<std::optional<uint64_t>, Unread> outcomes = {
      {std::nullopt, Unread::kNo}, {0, Unread::kRefused}, {2, Unread::kNoReply}};
  for (const auto& [key, why] : outcomes) {
    SweepRig rig("fat-tree:4,groups=1", {.sa = {.key = key}});
    const MulticastGroup group = rig.Read(rig.Sweep(), list).data().groups.at(kFirstGroup);
    MulticastGroup expected{.members_unread = why};
    if (why != Unread::kNoReply) expected.sl = 0;
    EXPECT_EQ(group, expected);
    EXPECT_LT(rig.seconds(), 15);
  }
}

TEST(SaReader, EveryKindOfQueryCarriesTheKey) {
  SweepRig rig("ring:6,dateline,groups=1,rmpp=no,sa-key=0x1234", {.sa = {.key = 0x1234}});
  // By method, attribute and component mask.
  std::set<std::tuple<int, int, int>> kinds;
  rig.tamper = [&](const Mad& request, std::vector<uint8_t>&) {
    if (request[1] != mad::kSaClass) return true;
    EXPECT_EQ(mad::LoadBig<uint64_t>(&request[36]), 0x1234U);
    kinds.emplace(request[3], request[17], request[55]);
    return true;
  };
  ReadList list = AllPaths(rig.truth());
  list.group_sls = list.group_members = {kFirstGroup};
  EXPECT_EQ(rig.Read(rig.Sweep({.sa_groups = true}), list).data().groups,
            rig.truth().data().groups);
  EXPECT_EQ(kinds.size(), 5U);
}

TEST(SaReader, AListOfGroupsThatIsCutOrMissingIsRemarkedOn) {
  const auto sweep = [](const char* spec) {
    return SweepRig(spec).Sweep({.sa_groups = true}).data();
  };
  const FabricData whole = sweep("fat-tree:4,groups=5");
  EXPECT_EQ(whole.groups.size(), 5U);
  EXPECT_TRUE(whole.remarks.empty());
  EXPECT_EQ(sweep("fat-tree:4,groups=5,rmpp=no").remarks.at(0).kind, Remark::Kind::kNote);
  EXPECT_EQ(sweep("fat-tree:4,groups=5,sms=0").remarks.at(0).kind, Remark::Kind::kUnread);
}

TEST(SaReader, ABrokenSaChannelLeavesItsPartUnread) {
  SweepRig rig("ring:6,groups=1", {.sa = {.key = 1}});
  rig.sa_channel = absl::UnavailableError("no agent");
  ReadList list = AllPaths(rig.truth());
  list.group_members = {kFirstGroup};
  const FabricData data = rig.Read(rig.Sweep(), list).data();
  EXPECT_TRUE(data.path_sls.empty());
  EXPECT_EQ(data.groups.at(kFirstGroup).members_unread, Unread::kNoReply);
  EXPECT_EQ(data.remarks.at(0).text, "could not ask the SA: no agent");
}

TEST(SaReader, KeepsTheSlsThatItHasAndTheLimitPathByPath) {
  SweepRig rig("ring:6,rmpp=no", {.sa = {.max_queries = 8}});
  const Fabric swept = rig.Sweep();
  const PathQuery all = AllPaths(swept).paths[0];
  const Fabric first = rig.Read(swept, {.paths = {all}});
  const Fabric second = rig.Read(first, AllPaths(swept));
  EXPECT_EQ(rig.simulator->stats().sa_queries, 8U);
  EXPECT_TRUE(HasRemark(second, Remark::Kind::kNote, "--max-sa-queries"));
  const PathSls& sls = *second.data().path_sls.at(swept.port(all.source).guid);
  for (const Lid lid : all.destinations) EXPECT_EQ(sls.Entry(lid), 0);
}

TEST(SaReader, ASilentSaIsAskedOnceAndRemarkedOn) {
  SweepRig rig("ring:6");
  const Fabric swept = rig.Sweep();
  rig.tamper = [](const Mad&, std::vector<uint8_t>&) { return false; };
  const Fabric fabric = rig.Read(swept, AllPaths(swept));
  EXPECT_TRUE(fabric.data().path_sls.empty());
  EXPECT_TRUE(HasRemark(fabric, Remark::Kind::kNote, "the SA did not answer"));
  EXPECT_EQ(rig.sweeper.stats().sa_queries, 1U);
}

TEST(SaReader, ARefusedTableIsAskedForPathByPath) {
  SweepRig rig("ring:3");
  const Fabric swept = rig.Sweep();
  const Lid hidden = swept.port(swept.host_ports()[1]).lid;
  rig.tamper = [&](const Mad& request, std::vector<uint8_t>& reply) {
    if (request[3] == 0x12) reply[4] = 0x04;  // too many records
    if (Lid(mad::LoadBig<uint16_t>(&request[56 + 40])) == hidden) reply[4] = 0x03;  // none
    return true;
  };
  const Fabric fabric = rig.Read(swept, AllPaths(swept));
  const PathSls& sls = *fabric.data().path_sls.at(swept.port(swept.host_ports()[0]).guid);
  EXPECT_EQ(sls.Entry(hidden), PathSls::kNoPath);
  EXPECT_EQ(sls.Entry(swept.port(swept.host_ports()[2]).lid), 0);
  EXPECT_EQ(rig.sweeper.stats().sa_queries, 3U + 6);
}

TEST(SaReader, TakesNoRecordThatIsNotWhatItAskedFor) {
  const std::map<std::string, std::function<void(std::vector<uint8_t>&)>> spoilers = {
      {"records too short", [](auto& reply) { reply[45] = 1; }},
      {"another source or group", [](auto& reply) { reply[56 + 42] = reply[56 + 36] = 0x7F; }},
      {"a destination that is no unicast LID, or another group",
       [](auto& reply) { reply[56 + 40] = reply[56 + 36] = 0xFF; }},
      {"one path, to another destination", [](auto& reply) {
         if (reply[3] == 0x92 && reply[17] == 0x35) reply[4] = 0x04;
         reply[56 + 40] = reply[56 + 36] = 0x7F;
       }}};
  for (const auto& spoiler : spoilers) {
    SweepRig rig("ring:3,groups=1", {.sa = {.key = 1}});
    const Fabric swept = rig.Sweep();
    rig.tamper = [&](const Mad&, std::vector<uint8_t>& reply) {
      spoiler.second(reply);
      return true;
    };
    ReadList list = AllPaths(swept);
    list.group_members = {kFirstGroup};
    const FabricData data = rig.Read(swept, list).data();
    EXPECT_TRUE(data.path_sls.empty()) << spoiler.first;
    EXPECT_EQ(data.groups.at(kFirstGroup), MulticastGroup{.members_unread = Unread::kMalformed})
        << spoiler.first;
  }
}

TEST(SaReader, WithoutRmppAnEnhancedPort0IsAskedAboutToo) {
  FabricData data = sim::BuildSimFabric("ring:6,groups=1").value().data();
  Node& managed = data.nodes.back();
  managed.switch_info.enhanced_port0 = true;
  data.groups.at(kFirstGroup).members->push_back({managed.ports[0].guid});
  SweepRig rig(Fabric(data), {}, "rmpp=no", {.sa = {.key = 1}});
  EXPECT_EQ(rig.Read(rig.Sweep(), {.group_members = {kFirstGroup}}).data().groups, data.groups);
}

}  // namespace
}  // namespace ibaudit::scheduler
