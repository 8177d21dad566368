// Slurm's own library and tree plugin read what ibaudit writes for them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "fabric/hostlist.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/railed_fabric.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

class Slurm : public testing::Test {
 protected:
  // tools/packages.sh unpacks them, unless the machine has Slurm.
  void SetUp() override {
    for (const auto& entry : std::filesystem::directory_iterator("/usr/lib")) {
      if (std::filesystem::exists(entry.path() / "slurm-wlm/topology_tree.so"))
        libraries_ = entry.path() / "slurm-wlm";
    }
    ASSERT_TRUE(std::filesystem::exists(libraries_ + "/libslurmfull.so"))
        << "run tools/packages.sh test";
  }

  std::vector<std::string> Read(std::vector<std::string> words) {
    words.insert(
        words.begin(),
        {std::filesystem::path(IbauditPath()).replace_filename("slurm_reader"), libraries_});
    const RunResult run = RunProgram(words);
    EXPECT_EQ(run.exit_code, 0) << run;
    EXPECT_EQ(run.err, "");
    return absl::StrSplit(run.out, '\n', absl::SkipEmpty());
  }

  std::string Snapshot(const TestFabric& net) {
    std::ostringstream out;
    formats::WriteSnapshot(net.Build(), out);
    return dir_.Write("net.ibsnap", out.str());
  }

  // The hosts of a cluster of `nodes`, by the switches that Slurm finds above them.
  std::map<std::string, std::string> HostsByPath(const std::string& flag, const std::string& source,
                                                 const std::string& nodes) {
    const RunResult dump =
        RunIbaudit({"dump", "slurm", flag, source, "-o", dir_.Path("topology.conf")});
    EXPECT_EQ(dump.exit_code, 0) << dump;
    const std::string conf = dir_.Write(
        "slurm.conf",
        absl::StrCat("ClusterName=test\nSlurmctldHost=localhost\nPluginDir=", libraries_,
                     "\nSelectType=select/linear\nTopologyPlugin=topology/tree\nNodeName=", nodes,
                     "\n"));
    std::map<std::string, std::vector<std::string>> hosts;
    for (const std::string& path : Read({"tree", conf, nodes}))
      hosts[path.substr(0, path.rfind('.'))].push_back(path.substr(path.rfind('.') + 1));
    std::map<std::string, std::string> lists;
    for (const auto& [path, names] : hosts) lists[path] = Hostlist(names);
    return lists;
  }

  std::string libraries_ = SourcePath("build-programs");
  TempDir dir_;
};

using PathLists = std::map<std::string, std::string>;

TEST_F(Slurm, ExpandsHostlistsAsIbauditDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::string> names;
    for (int i = 0; i <= 10 * round; ++i) {
      names.push_back(absl::StrFormat(
          "%s%0*d%s", std::array{"gpu", "r1n", "SAT1110927", "", "a.b-"}[random() % 5],
          1 + random() % 3, 95 + random() % 8 - random() % 2 * 90, random() % 6 == 0 ? "-ib" : ""));
    }
    if (round % 2 == 0) std::ranges::sort(names, NameBefore);
    const std::string list = SlurmHostlist(names);
    EXPECT_EQ(Read({"hosts", list}), names) << list;
    EXPECT_EQ(*ParseHostlist(list), names) << list;
  }
  for (const char* list : {"n[8-010]", "n[08-100],m n7", "r[1-2]n[3,01-02]"})
    EXPECT_EQ(Read({"hosts", list}), *ParseHostlist(list)) << list;
}

TEST_F(Slurm, TakesTheDrainList) {
  TestFabric net = RailedFabric(3, 2, 4);
  net.RouteShortestPaths();
  for (const char* lost : {"gpu8 mlx5_0", "gpu9 mlx5_0", "gpu10 mlx5_0", "gpu11 mlx5_0"})
    net.Entry("leaf2-0", lost, 255);
  net.NodeOf("gpu11 mlx5_0").description = "rack1-ib.example.org mlx5_0";
  const RunResult run = RunIbaudit({"check", Snapshot(net), "--drain", "-"});
  EXPECT_THAT(Read({"hosts", run.out}), testing::ElementsAre("gpu8", "gpu9", "gpu10", "rack1-ib"));
}

TEST_F(Slurm, FindsAFatTreesPodsAndLeaves) {
  const PathLists lists = HostsByPath("--sim", "fat-tree:4", "h[0-3]-[0-1]-[0-1]");
  EXPECT_EQ(lists.size(), 8);
  EXPECT_EQ(lists.at("core0-0.agg2-0.leaf2-1"), "h2-1-[0-1]");
  EXPECT_EQ(HostsByPath("--sim", "ring:3", "h[0-2]"),
            (PathLists{{"fabric.sw0", "h0"}, {"fabric.sw1", "h1"}, {"fabric.sw2", "h2"}}));
}

TEST_F(Slurm, TakesTheLeavesOfAllRailsForOneSwitch) {
  TestFabric net = RailedFabric(2, 2, 8);
  ExchangePlugs(net, "gpu1 mlx5_0", "gpu1 mlx5_1");
  net.data.Disconnect(net.Ref("gpu2 mlx5_0", 1));
  net.data.Disconnect(net.Ref("gpu3 mlx5_1", 1));
  net.Host("ufm HCA-1", "spine0", 5).AggregationNode("leaf0-0");
  EXPECT_EQ(HostsByPath("-i", Snapshot(net), "gpu[0-15],ufm"),
            (PathLists{{"spine0_2.leaf0-0", "gpu[0-7]"},
                       {"spine0_2.leaf1-0", "gpu[8-15]"},
                       {"spine0_2.spine0", "ufm"}}));
}

TEST_F(Slurm, TakesSwitchesThatShareANameOrHaveAHostileOne) {
  TestFabric net = RailedFabric(4, 1, 2);
  net.NodeOf("leaf0-0").description = net.NodeOf("leaf1-0").description = "MF0;edge:MQM8700/U1";
  net.NodeOf("leaf2-0").description = "Quantum Mellanox Technologies";
  net.NodeOf("leaf3-0").description = "x Nodes=gpu0 #\n[";
  net.Host("a,b\\", "leaf0-0", 3).Host("MT4123 ConnectX6 Mellanox Technologies", "leaf0-0", 4);
  std::set<std::string> groups;
  for (const auto& [path, hosts] : HostsByPath("-i", Snapshot(net), "gpu[0-7]"))
    groups.insert(hosts);
  EXPECT_THAT(groups, testing::ElementsAre("gpu[0-1]", "gpu[2-3]", "gpu[4-5]", "gpu[6-7]"));
  EXPECT_THAT(ReadFile(dir_.Path("topology.conf")),
              testing::ContainsRegex("# Left out: 0x.*MT4123"));
}

}  // namespace
}  // namespace ibaudit::cli
