#include "fabric/hosts.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "tests/support/test_fabric.h"

namespace ibaudit {
namespace {

using ::testing::ElementsAre;

Fabric FabricOfAdapters(const std::vector<std::string>& descriptions) {
  TestFabric net;
  net.Switch("leaf", 20);
  for (int i = 0; i < std::ssize(descriptions); ++i) {
    net.Host(absl::StrCat(i), "leaf", i + 1).NodeOf(absl::StrCat(i)).description = descriptions[i];
  }
  return net.Build();
}

// Each host as "name:ports", then each missing name as "?name".
std::vector<std::string> JobOf(const Fabric& fabric, const std::vector<std::string>& names) {
  const Job job = FindJob(fabric, names);
  std::vector<std::string> found;
  found.reserve(job.hosts.size() + job.missing.size());
  for (const Host& host : job.hosts)
    found.push_back(absl::StrCat(host.name, ":", host.ports.size()));
  for (const std::string& name : job.missing) found.push_back("?" + name);
  return found;
}

TEST(Hosts, ANameMeansEveryAdapterWithOrWithoutItsDomain) {
  const Fabric fabric = FabricOfAdapters({"a mlx5_0", "a.lab.org mlx5_1", "b HCA-1", "ab HCA-1",
                                          "c.east x", "c.west x", "10.0.0.1 x", "10.0.0.2 x"});
  EXPECT_THAT(JobOf(fabric, {"B.lab.org", "a", "A.LAB.ORG", "b"}), ElementsAre("b:1", "a:2"));
  EXPECT_THAT(JobOf(fabric, {"a.other", "leaf", "10", "10"}),
              ElementsAre("?10", "?a.other", "?leaf"));
  EXPECT_THAT(JobOf(fabric, {"c.west", "10.0.0.2"}), ElementsAre("c.west:1", "10.0.0.2:1"));
  EXPECT_THAT(JobOf(fabric, {"0x2000"}), ElementsAre("a:2"));
}

TEST(Hosts, ANameOfSeveralDomainsIsAnErrorEvenBehindLabels) {
  FabricData data = FabricOfAdapters({"c.east x", "c.west x", "d.east x", "d y"}).data();
  const auto expect_only_c_ambiguous = [](const Fabric& fabric) {
    EXPECT_EQ(FindJob(fabric, {"d", "C"}).ambiguity.message(),
              "C is the name of 2 hosts (c.east, c.west): give it with its domain");
    const Job job = FindJob(fabric, {"c.west", "d"});
    EXPECT_TRUE(job.ambiguity.ok());
    EXPECT_EQ(job.HostPorts(fabric).size(), 3);
  };
  expect_only_c_ambiguous(Fabric(data));
  for (size_t i = 0; i < data.nodes.size(); ++i) data.nodes[i].label = absl::StrCat("rack", i);
  expect_only_c_ambiguous(Fabric(data));
}

TEST(Hosts, FactoryDescriptionsGiveNeitherHostNorRail) {
  const std::string factory = "MT4123 ConnectX6   Mellanox Technologies";
  const Fabric fabric = FabricOfAdapters(
      {factory, factory, "localhost.localdomain HCA-1", "(none) HCA-1", "", "ALL x", "$(id) x"});
  const Hosts hosts(fabric);
  ASSERT_EQ(hosts.all().size(), 7);
  for (const Host& host : hosts.all()) EXPECT_FALSE(host.has_usable_name) << host.name;
  for (int i = 1; i <= 5; ++i) EXPECT_EQ(RailOf(fabric.node(NodeId(i))), "");
  EXPECT_THAT(JobOf(fabric, {"MT4123", "0x0000000000003000"}),
              ElementsAre("0x0000000000003000:1", "?MT4123"));
}

TEST(Hosts, LabelsHideNoAdapterOfAMachine) {
  FabricData data = FabricOfAdapters({"a mlx5_0", "a mlx5_1", "b mlx5_0", "b mlx5_1", ""}).data();
  const std::vector<std::string> labels = {"leaf", "a/U1", "a/U2", "b-0", "b-1", "c mlx5_0"};
  for (size_t i = 0; i < labels.size(); ++i) data.nodes[i].label = labels[i];
  EXPECT_THAT(JobOf(Fabric(data), {"a", "b", "c"}), ElementsAre("a:2", "b-0:1", "b-1:1", "c:1"));
}

TEST(Hosts, RailsPairByNameAndThenInOrder) {
  const Fabric fabric = FabricOfAdapters(
      {"a mlx5_10", "a mlx5_4", "a mlx5_2", "b mlx5_10", "b mlx5_4", "c HCA-2", "c HCA-1"});
  const Hosts hosts(fabric);
  const auto pairs = [&](int a, int b) {
    std::vector<std::string> names;
    for (const auto& [from, to] : PairRails(hosts.all()[a], hosts.all()[b]))
      names.push_back(NodeName(fabric, from.node) + ">" + NodeName(fabric, to.node));
    return names;
  };
  EXPECT_THAT(pairs(0, 1), ElementsAre("a mlx5_4>b mlx5_4", "a mlx5_10>b mlx5_10"));
  EXPECT_THAT(pairs(1, 2), ElementsAre("b mlx5_4>c HCA-1", "b mlx5_10>c HCA-2"));
}

}  // namespace
}  // namespace ibaudit
