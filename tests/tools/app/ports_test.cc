// Partitions and counters, from the sweep of a simulated fabric to the history.

#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/findings.h"
#include "tests/support/full_count.h"
#include "tests/support/run.h"
#include "tools/app/audit_loop.h"
#include "tools/sim/simulator.h"

namespace ibaudit::app {
namespace {

using testing::HasSubstr;

Audited AuditWithCounters(std::unique_ptr<sim::Simulator> simulator) {
  const sim::SimStats& stats = simulator->stats();
  const auto source = MakeLiveSource({std::move(simulator), {.origin = Origin::Kind::kSimulated}});
  Audited audited = AuditUntilSettled(*source, {.counters = {true, absl::Seconds(30)}}).value();
  EXPECT_EQ(stats.breaches, 0) << stats.last_breach;
  return audited;
}

Audited AuditWithCounters(const std::string& spec) {
  return AuditWithCounters(sim::OpenSimulator(spec).value());
}

std::set<std::string> PortFindingIds(const audit::checks::AuditResult& result) {
  std::set<std::string> ids;
  for (const audit::Finding& finding : result.findings) {
    if (finding.kind.starts_with("partition") || finding.kind == "link-errors")
      ids.insert(finding.id);
  }
  return ids;
}

TEST(PortsUnderLoss, NoFindingIsFalseAndNoneIsMissedInSilence) {
  const int runs = RunCount(30, 1000);
  int decided = 0;
  for (int seed = 1; seed <= runs; ++seed) {
    sim::SimRandom random(seed, sim::SimRandom::Stream::kFaults);
    std::string spec = absl::StrCat(seed % 3 == 0 ? "chain:8" : "fat-tree:4", ",seed=", seed,
                                    ",partitions=", 1 + random.Below(5),
                                    ",loss=", 1 + random.Below(seed % 10 == 0 ? 30 : 5));
    for (const char* option : {"pkey-mismatches", "bad-cables", "mute-hosts"}) {
      if (random.Chance(0.25)) absl::StrAppend(&spec, ",", option, "=", 1 + random.Below(2));
    }
    for (const char* option :
         {"vanished", "late", "duplicated", "reordered", "busy", "malformed"}) {
      if (random.Chance(0.4)) absl::StrAppend(&spec, ",", option, "=", 1 + random.Below(10));
    }
    SCOPED_TRACE("ibaudit check --counters-over 30s --sim " + spec);
    const audit::checks::AuditResult truth =
        audit::checks::Audit(sim::BuildSimFabric(spec).value());
    const audit::checks::AuditResult seen = AuditWithCounters(spec).audit;
    EXPECT_THAT(PortFindingIds(seen), testing::IsSubsetOf(PortFindingIds(truth)));
    EXPECT_LE(seen.partitions->allowed, truth.partitions->allowed);
    EXPECT_LE(seen.partitions->blocked, truth.partitions->blocked);
    if (seen.coverage.undecided) continue;
    ++decided;
    EXPECT_EQ(PortFindingIds(seen), PortFindingIds(truth));
    EXPECT_EQ(seen.partitions->allowed, truth.partitions->allowed);
  }
  std::printf("%d of %d runs read everything\n", decided, runs);
  EXPECT_GT(decided, runs / 2);
}

TEST(PortsUnderLoss, TheSwitchThatDropsSmpsIsNamedAndNoOther) {
  for (int seed = 1; seed <= RunCount(3, 100); ++seed) {
    const sim::SimSpec spec =
        sim::ParseSimSpec(
            absl::StrCat("fat-tree:8,groups=999,members=2,lossy-switches=1,seed=", seed))
            .value();
    const Fabric fabric = sim::BuildSimFabric(spec).value();
    const sim::SimScript script = sim::DrawSimScript(fabric, spec).value();
    sim::Simulator simulator(fabric, spec, script);
    const Fabric swept = scheduler::Sweeper(simulator, {}).Sweep({}).value();
    EXPECT_THAT(swept.data().lossy_switches,
                testing::ElementsAre(testing::Key(fabric.node(script.lossy[0]).guid)))
        << seed;
  }
  EXPECT_THAT(AuditWithCounters("fat-tree:8,loss=5%").fabric().data().lossy_switches,
              testing::IsEmpty());
}

TEST(Ports, AKeyThatChangesBetweenTwoReadingsIsNoError) {
  const sim::SimSpec spec = sim::ParseSimSpec("fat-tree:4,partitions=2").value();
  const Fabric torn = sim::BuildSimFabric("fat-tree:4,partitions=2,pkey-mismatches=1").value();
  sim::Simulator still(torn, spec);
  ASSERT_TRUE(scheduler::Sweeper(still, {}).Sweep({.pkeys = true}).ok());
  const auto settle = [&](FabricData& data) { data = sim::BuildSimFabric(spec).value().data(); };
  const Audited audited = AuditWithCounters(std::make_unique<sim::Simulator>(
      torn, spec, sim::SimScript{.changes = {{still.stats().smps, settle}}}));
  EXPECT_EQ(OnlyFinding(audited.audit.findings, "fabric-changed").severity, audit::Severity::kNote);
  EXPECT_EQ(Judge(audited.audit.findings, audited.audit.coverage), audit::Verdict::kPass);
}

TEST(Ports, BlockedPairsNeedNoSlAndAHiddenPartitionIsSaidToBe) {
  const sim::SimSpec spec = sim::ParseSimSpec("ring:8,dateline,partitions=2").value();
  FabricData data = sim::BuildSimFabric(spec).value().data();
  EXPECT_FALSE(AuditWithCounters(spec.text).audit.coverage.undecided);

  // All but the last host make a tenant, and the last host asks.
  data = sim::BuildSimFabric("ring:8,dateline,partitions=1").value().data();
  const PortRef asker = Fabric(data).host_ports().back();
  const PkeyTable limited{{Pkey::Limited(kDefaultPartition)}, 32};
  for (const PortRef end : {asker, *data.port(asker).peer}) {
    data.node(end.node).pkeys = std::make_shared<PkeyTables>(PkeyTables{{end.port, limited}});
  }
  data.origin.local_port = asker;
  const Audited hidden = AuditWithCounters(std::make_unique<sim::Simulator>(Fabric(data), spec));
  EXPECT_THAT(
      FindingsOfKind(hidden.audit.findings, "credit-loop").at(0).details,
      testing::Contains(testing::Field(&audit::Detail::text, HasSubstr("shares no partition"))));
  // Nor can it ask the six other limited members for their counters.
  EXPECT_EQ(hidden.audit.counters->ports_unread, 6);
}

TEST(Ports, APortBehindABlackHoleIsUnreadWithoutAQuery) {
  FabricData data = sim::BuildSimFabric("chain:3").value().data();
  const Fabric sound(data);
  const PortRef far = sound.host_ports().back();
  Node& leaf = data.node(data.port(far).peer->node);
  auto lft = std::make_shared<Lft>(*leaf.lft);
  lft->Set(data.port(far).lid, kNoRoute);
  leaf.lft = lft;
  const Audited audited = AuditWithCounters(std::make_unique<sim::Simulator>(Fabric(data)));
  EXPECT_EQ(OnlyFinding(audited.audit.findings, "unread").message,
            "could not read the counters of h2 port 1: it cannot be addressed by LID");
}

TEST(Ports, ASnapshotKeepsTablesCountersAndLoss) {
  FabricData data = AuditWithCounters("fat-tree:4,partitions=3,bad-cables=2").fabric().data();
  data.lossy_switches[data.nodes.back().guid] = {90, 40};
  std::ostringstream out;
  formats::WriteSnapshot(Fabric(data), out);
  const FabricData read = formats::ParseSnapshot(out.str()).value();
  EXPECT_TRUE(read.counters == data.counters && read.lossy_switches == data.lossy_switches);
  for (size_t i = 0; i < data.nodes.size(); ++i)
    EXPECT_TRUE(*read.nodes[i].pkeys == *data.nodes[i].pkeys);
}

// The status of each finding of a night whose kind has `word` in it, as "kind status".
std::string PortNight(const TempDir& dir, const std::string& word, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"check", "--history", dir.Path("nights"), "--json", "-"});
  const nlohmann::json report = RunIbaudit(flags).Json();
  std::string text;
  const auto add = [&](const nlohmann::json& findings, const char* status) {
    for (const nlohmann::json& finding : findings) {
      const std::string kind = finding["kind"];
      if (!kind.starts_with(word)) continue;
      absl::StrAppend(&text, kind, " ", status != nullptr ? status : finding.value("status", ""),
                      ";");
    }
  };
  add(report["findings"], nullptr);
  add(report["history"]["unconfirmed"], "unconfirmed");
  add(report["history"]["fixed"], "fixed");
  return text;
}

TEST(PortNights, ClosedPairsStayOpenFindingsUntilTheKeysReturnOrAreWaived) {
  const TempDir dir;
  const auto night = [&](const std::string& options, const std::string& waivers = "") {
    return PortNight(
        dir, "partition",
        {"--sim", "fat-tree:4," + options, "--waivers", dir.Write("waivers", waivers)});
  };
  EXPECT_EQ(night("partitions=1"), "");
  EXPECT_EQ(night("partitions=2"), "partition-closed new;");
  EXPECT_EQ(night("partitions=2"), "partition-closed ongoing;");
  EXPECT_EQ(night("partitions=1"), "partition-closed fixed;");
  EXPECT_EQ(night("partitions=2"), "partition-closed new;");
  const std::string id = audit::NewFinding("partition-closed", audit::Severity::kError, {}).id;
  EXPECT_EQ(night("partitions=2", id + " never a second tenant\n"), "");
  EXPECT_EQ(night("partitions=2"), "");
  EXPECT_EQ(night("partitions=1"), "partition-opened new;");
}

// The exit code of a night, and the waiver line of its first cause, made to hold for ever.
std::pair<int, std::string> WaivedNight(const TempDir& dir, const std::string& spec,
                                        const std::string& waivers = "") {
  const RunResult run =
      RunIbaudit({"check", "--sim", spec, "--history", dir.Path("nights"), "--fail-on", "warning",
                  "--waivers", dir.Write("waivers", waivers), "--json", "-"});
  std::string line = run.Json().value("/causes/0/waiver_line"_json_pointer, "id 2027-01-01 {");
  return {run.exit_code, line.replace(line.find(' '), sizeof("2027-01-01"), " never")};
}

TEST(PortNights, AWaiverForOneChangeOfKeysDoesNotCoverTheNext) {
  const TempDir dir;
  EXPECT_EQ(WaivedNight(dir, "fat-tree:4,partitions=1").first, 0);
  const auto [exit_code, line] = WaivedNight(dir, "fat-tree:4,partitions=2");
  EXPECT_EQ(exit_code, 1);
  EXPECT_EQ(WaivedNight(dir, "fat-tree:4,partitions=2", line).first, 0);
  EXPECT_EQ(WaivedNight(dir, "fat-tree:4,partitions=4", line).first, 1);
}

TEST(PortNights, AHostThatWasAwayIsHeldToItsOldKeys) {
  const TempDir dir;
  PortNight(dir, "", {"--sim", "chain:3,partitions=1"});
  PortNight(dir, "", {"--sim", "chain:2,partitions=1"});
  EXPECT_EQ(PortNight(dir, "partition-closed", {"--sim", "chain:3,partitions=2"}),
            "partition-closed new;");
}

TEST(PortNights, AWaiverForACablesErrorsDoesNotCoverALowerRate) {
  const TempDir dir;
  const std::string line = RunIbaudit({"check", "--sim", "chain:2,bad-cables=1,seed=2",
                                       "--counters-over", "10m", "--json", "-"})
                               .Json()["causes"][0]["waiver_line"];
  const std::string id = line.substr(0, line.find(' '));
  const std::string forever = id + " never " + line.substr(line.find('{'));
  nlohmann::json slow = RunIbaudit({"check", "--sim", "chain:2,slow-links=1,seed=2", "--waivers",
                                    dir.Write("waivers", forever), "--json", "-"})
                            .Json();
  EXPECT_EQ(slow["causes"][0]["id"], id);
  EXPECT_EQ(slow["waived"].size(), 0);
}

TEST(PortReports, AJobHearsOfItsOwnBlockedPairsAlone) {
  const std::string spec = "fat-tree:4,partitions=2";
  const auto diff = [&](const char* hosts) {
    return RunIbaudit({"diff", "sim:fat-tree:4,partitions=1", "sim:" + spec, "--hosts", hosts});
  };
  EXPECT_EQ(diff("h0-0-[0-1]").exit_code, 0);
  EXPECT_THAT(diff("h1-0-0,h3-0-0").out, HasSubstr("partitions now block 2 host pairs"));
  for (const auto& [pattern, blocked] : {std::pair("ring", 2), {"all-to-all", 8}}) {
    const RunResult run = RunIbaudit({"traffic", "--sim", spec, "--hosts", "h[1,3]-0-[0-1]",
                                      "--pattern", pattern, "--json", "-"});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_EQ(run.Json()["traffic"]["flows_blocked"], blocked);
  }
}

TEST(PortReports, CountersThatTheInputLacksAreUnread) {
  const std::string files = SourcePath("tests/data/cases/healthy");
  EXPECT_EQ(RunIbaudit({"check", files, "--counters"}).exit_code, 3);
  EXPECT_EQ(RunIbaudit({"diff", files, files, "--counters"}).exit_code, 3);
  EXPECT_EQ(RunIbaudit({"diff", files, "sim:" + files, "--counters"}).exit_code, 3);
}

TEST(PortNights, ABadCableIsFixedOnlyOnceItsCountersCouldHaveGrown) {
  const TempDir dir;
  const auto night = [&](int minutes, const char* flag = "--counters") {
    return PortNight(
        dir, "link",
        {"--sim", absl::StrCat("fat-tree:4,bad-cables=1,bad-minutes=", minutes), flag});
  };
  EXPECT_EQ(night(1), "");
  EXPECT_EQ(night(5), "link-errors new;");
  EXPECT_EQ(night(5, "--lanes"), "link-errors unconfirmed;");
  // The growth since the night before last is larger, and so is news.
  EXPECT_EQ(night(2000), "link-errors new;");
  EXPECT_EQ(night(2000), "link-errors unconfirmed;");
  EXPECT_EQ(night(0), "link-errors fixed;");
}

TEST(PortReports, EveryOutputTellsOfBlockedPairsAndGrowth) {
  const TempDir dir;
  const std::string spec = "fat-tree:4,partitions=2,bad-cables=1";
  const RunResult check =
      RunIbaudit({"check", "--sim", spec, "--counters-over", "30s", "--all-pairs", "--csv",
                  dir.Path("csv"), "--prometheus", dir.Path("prom")});
  EXPECT_THAT(check.out, HasSubstr("112 host pairs blocked by partitions"));
  EXPECT_THAT(check.out, HasSubstr("0x0002: full h[2-3]-[0-1]-[0-1]"));
  EXPECT_THAT(ReadFile(dir.Path("csv")),
              testing::ContainsRegex("\nh0-0-1,[^\n]*,h3-0-0,[^\n]*,blocked\n"));
  EXPECT_THAT(ReadFile(dir.Path("prom")), HasSubstr("counter=\"SymbolErrorCounter\"} 30\n"));
  const RunResult trace = RunIbaudit({"trace", "--sim", spec, "h0-0-1", "h3-0-0"});
  EXPECT_EQ(trace.exit_code, 0);
  EXPECT_THAT(trace.out, HasSubstr("\"h3-0-0\"\nBlocked by partitions: h0-0-1 holds 0x0001 full"));
  const RunResult diff = RunIbaudit(
      {"diff", "--counters", "sim:fat-tree:4,bad-cables=1", "sim:" + spec + ",bad-minutes=20"});
  EXPECT_EQ(diff.exit_code, 1);
  EXPECT_THAT(diff.out, HasSubstr("partitions now block 112 host pairs"));
  EXPECT_THAT(diff.out, HasSubstr("SymbolErrorCounter +600"));
  EXPECT_THAT(RunIbaudit({"diff", SourcePath("tests/data/schema-1.ibsnap"), "sim:" + spec}).out,
              HasSubstr("the earlier fabric has no P_Key tables"));
}

}  // namespace
}  // namespace ibaudit::app
