// Partitions and counters on the real stack, against smpquery and perfquery.

#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/live/live_check.h"
#include "tests/support/naive_walker.h"

namespace ibaudit::live {
namespace {

int AllowedPairsBySmpquery(const Lab& lab, const Fabric& fabric) {
  std::vector<std::set<int>> tables;
  const std::regex key("0x([0-9a-f]{4})");
  for (const PortRef host : fabric.host_ports()) {
    const std::string out =
        lab.Run({"smpquery", "pkeys", absl::StrCat(fabric.port(host).lid.value)}).out;
    std::set<int>& keys = tables.emplace_back();
    for (std::sregex_iterator it(out.begin(), out.end(), key), end; it != end; ++it) {
      keys.insert(std::stoi((*it)[1], nullptr, 16));
    }
  }
  int allowed = 0;
  for (const std::set<int>& near : tables) {
    for (const std::set<int>& far : tables) {
      allowed += &near != &far && std::ranges::any_of(near, [&](int held) {
        return (held & 0x7FFF) != 0 &&
               (far.contains(held | 0x8000) || (held >= 0x8000 && far.contains(held & 0x7FFF)));
      });
    }
  }
  return allowed;
}

TEST(LivePartitions, AllowedPairsAreThoseOfSmpqueryAndTheSmsFileFindsNothing) {
  const Lab lab(LabNet("fat-tree:4"));
  // The last partition lies past the first block of the table.
  std::string crowded = "Default=0x7fff : ALL=limited ;\n";
  for (int key = 1; key <= 40; ++key) {
    absl::StrAppendFormat(&crowded, "p%d=%d : ALL_CAS, 0x%x=%s ;\n", key, key, 0x100009,
                          key == 40 ? "full" : "limited");
  }
  const std::vector<std::string> files = {
      ReadFile(SourcePath("tests/data/partitions.conf")), crowded,
      "Default=0x7fff : 0x100003=full ;\n"
      "a=2, defmember=full : ALL_CAS ; a : 0x100005=limited, 0x100007=limi, 0x100009=Limited ;\n"
      "b : 0x100009=full, 0x10000b=Full ; b : ALL ; c : 1048589=both, SELF ; 0x30 : ALL_SWITCHES "
      ";\n",
      "# no rule\n"};
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string path = lab.dir().Write("partitions.conf", files[i]);
    lab.Route({"-R", "ftree", "-P", path});
    const LiveCheck check(lab, {"--partitions", path});
    EXPECT_EQ(check.exit_code(), 0) << check;
    const nlohmann::json& pairs = check.report()["partitions"]["host_pairs"];
    EXPECT_EQ(pairs["allowed"], AllowedPairsBySmpquery(lab, check.fabric())) << files[i];
    EXPECT_EQ(pairs["blocked"] == 0, files[i] == files.back()) << files[i];
    const std::string other = lab.dir().Write("other.conf", files[(i + 1) % files.size()]);
    EXPECT_FALSE(LiveCheck(lab, {"--partitions", other}).Findings("partition-mismatch").empty());
  }
}

TEST(LivePartitions, ALashRingWithTenantsIsDecided) {
  const Lab lab(LabNet("ring:6"));
  lab.StartSm({"-Q", "-R", "lash", "-P",
               lab.dir().Write("partitions.conf",
                               "a=1, defmember=full : 0x100003, 0x100007, 0x10000b ;\n"
                               "b=2, defmember=full : 0x100005, 0x100009 ;\n")});
  const LiveCheck check(lab);
  EXPECT_EQ(check.exit_code(), 0) << check;
  EXPECT_EQ(check.report()["partitions"]["host_pairs"]["blocked"], 12);
}

TEST(LiveCounters, TheyArePerfquerysAndGrowthBetweenNightsIsOneFinding) {
  const Lab lab(LabNet("fat-tree:4"));
  lab.StartSm({"-R", "ftree"});
  const auto set = [&](absl::string_view counter, int value) {
    lab.Console({absl::StrCat(R"(PerformanceSet "leaf1-0"[3] PortCounters.)", std::string(counter),
                              "=", value)});
  };
  int value = 0;
  for (const CounterType& type : kCounterTypes)
    set(type.name, type.top > 0xFF ? 300 + ++value : ++value);
  const std::vector<std::string> nightly = {"--counters", "--history", "nights"};
  const LiveCheck first(lab, nightly);
  EXPECT_EQ(first.exit_code(), 0) << first;
  EXPECT_TRUE(first.Findings("warning").empty()) << first;
  const Node& leaf = first.NodeNamed("leaf1-0");
  const std::string shown = lab.Run({"perfquery", absl::StrCat(leaf.ports[0].lid.value), "3"}).out;
  ASSERT_EQ(first.report()["counters"]["ports"].size(), 1) << first;
  const nlohmann::json& counts = first.report()["counters"]["ports"][0]["counts"];
  EXPECT_EQ(counts.size(), kCounterTypes.size());
  for (const auto& [name, count] : counts.items()) {
    EXPECT_THAT(shown,
                testing::ContainsRegex(absl::StrCat("\n", name, ":\\.+", count.get<int>(), "\n")));
  }

  set("SymbolErrorCounter", 5000);
  const LiveCheck second(lab, nightly);
  const PortRef end{second.Id("leaf1-0"), PortNum(3)};
  int crossing = 0;
  ForEachPairNaively(second.fabric(), [&](const NaivePair& pair) {
    for (const PortRef exit : pair.route.exits) {
      crossing += pair.host_ends == 2 && (exit == end || exit == second.fabric().port(end).peer);
    }
  });
  ASSERT_EQ(second.Findings("warning").size(), 1) << second;
  EXPECT_EQ(second.Findings("link-errors").at(0)["pairs_crossing"], crossing);
  EXPECT_GT(crossing, 0);
}

}  // namespace
}  // namespace ibaudit::live
