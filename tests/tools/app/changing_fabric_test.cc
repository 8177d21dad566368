// Sweeps of a fabric whose tables are rewritten meanwhile, with spoilt replies. An error must be
// one that a still reading of some state gives. tests/soak holds still readings to an independent
// judge.

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/full_count.h"
#include "tests/tools/sim/sim_check.h"

namespace ibaudit::app {
namespace {

using audit::Finding;
using audit::Judge;
using audit::Severity;
using audit::Verdict;
using audit::checks::Audit;
using audit::checks::AuditResult;
using sim::SimCheck;

std::string MixedSpec(int seed) {
  sim::SimRandom random(seed, sim::SimRandom::Stream::kFaults);
  const std::vector<std::string> shapes = {"fat-tree:4", "fat-tree:4,lmc=2", "fat-tree:6",
                                           "ring:8",     "ring:8,dateline",  "chain:8"};
  std::string spec = absl::StrCat(random.Pick(shapes), ",seed=", seed, ",groups=2");
  const bool has_spare_cable = spec[0] != 'c';
  const auto maybe = [&](double chance, const char* option, int most) {
    if (random.Chance(chance)) absl::StrAppend(&spec, ",", option, "=", 1 + random.Below(most));
  };
  for (const char* option : {"black-holes", "loops", "misdeliveries"}) maybe(0.12, option, 2);
  for (const char* option : {"multicast-holes", "duplicate-lids", "duplicate-host-guids",
                             "duplicate-switch-guids", "slow-links"}) {
    maybe(0.05, option, 1);
  }
  if (has_spare_cable) maybe(0.05, random.Chance(0.5) ? "multicast-loops" : "pulled-cables", 1);
  for (const char* option : {"mute-switches", "mute-hosts", "mute-lfts", "mute-mfts"}) {
    maybe(0.07, option, 2);
  }
  maybe(0.5, "loss", random.Chance(0.1) ? 30 : 5);
  for (const char* option : {"vanished", "late", "duplicated", "reordered", "busy", "malformed"}) {
    maybe(0.4, option, 10);
  }
  maybe(0.3, "vl15", 8);
  maybe(0.6, "rewrites", 6);
  if (random.Chance(0.3)) spec += ",rmpp=no";
  return spec;
}

// The states of the fabric up to the end of a run, each with its audit.
class TrueHistory {
 public:
  TrueHistory(const std::string& text, uint64_t smps) {
    const sim::SimSpec spec = sim::ParseSimSpec(text).value();
    Fabric fabric = sim::BuildSimFabric(spec).value();
    const sim::SimScript script = sim::DrawSimScript(fabric, spec).value();
    has_mutes_ = !script.mutes.empty();
    const audit::checks::AuditOptions options{
        .sl = spec.dateline ? std::nullopt : std::optional<uint8_t>(0), .check_members = true};
    states_.push_back({fabric, Audit(fabric, options)});
    for (const sim::SimChange& change : script.changes) {
      if (change.after_smps >= smps) break;
      fabric = change.ApplyTo(fabric);
      states_.push_back({fabric, Audit(fabric, options)});
    }
  }

  bool WasEverTrue(const Finding& error) const {
    if (error.kind == "credit-loop") {
      return std::ranges::any_of(states_, [&](const State& state) {
        return Closes(state.fabric, error.cycle) && HasError(state, error, std::nullopt);
      });
    }
    const auto for_lid = [&](std::optional<Lid> lid) {
      return std::ranges::any_of(states_, [&](const State& s) { return HasError(s, error, lid); });
    };
    return for_lid(std::nullopt) && std::ranges::all_of(error.lids, for_lid);
  }

  // A fault that comes and goes may slip between two reads; one that stays may not.
  bool MayPass() const {
    return !has_mutes_ && std::ranges::none_of(first().findings, [&](const Finding& finding) {
      return finding.severity == Severity::kError &&
             std::ranges::all_of(states_, [&](const State& state) {
               return HasError(state, finding, std::nullopt);
             });
    });
  }

  bool still() const { return states_.size() == 1; }
  const AuditResult& first() const { return states_[0].audit; }

 private:
  struct State {
    Fabric fabric;
    AuditResult audit;
  };

  // What is unread can change the suspect of a loop, but not where a packet ends.
  static bool HasError(const State& state, const Finding& error, std::optional<Lid> lid) {
    return std::ranges::any_of(state.audit.findings, [&](const Finding& truth) {
      if (truth.kind != error.kind) return false;
      const bool ends_there = error.kind == "black-hole" || error.kind == "misdelivery";
      if (ends_there && (truth.places[0].guid != error.places[0].guid ||
                         truth.places[0].port != error.places[0].port)) {
        return false;
      }
      return lid ? std::ranges::count(truth.lids, *lid) > 0 : truth.severity == Severity::kError;
    });
  }

  static bool Closes(const Fabric& fabric, const std::vector<audit::CycleStep>& cycle) {
    const auto forwards = [&](const audit::Place& at, Lid lid) {
      return std::ranges::any_of(fabric.nodes(), [&](const Node& node) {
        return node.guid == at.guid && node.lft && node.lft->Lookup(lid) == at.port;
      });
    };
    for (size_t i = 0; i < cycle.size(); ++i) {
      const Lid lid = cycle[i].dest_lid;
      if (!forwards(cycle[i].at, lid) || !forwards(cycle[(i + 1) % cycle.size()].at, lid)) {
        return false;
      }
    }
    return !cycle.empty();
  }

  std::vector<State> states_;
  bool has_mutes_ = false;
};

Verdict RunAndJudge(const std::string& spec) {
  SCOPED_TRACE("ibaudit check --sa-key 1 --sim " + spec);
  // The deadline is virtual, and turns a hang into a failure.
  constexpr std::chrono::hours kHang(1);
  SimCheck check(spec, {.sa = {.key = 1}, .deadline = kHang});
  const absl::StatusOr<Audited> audited = check.Run({.check_members = true}, {.sa_groups = true});
  const sim::SimStats& stats = check.simulator().stats();
  EXPECT_LT(check.simulator().Now(), kHang);
  EXPECT_EQ(stats.breaches, 0) << stats.last_breach;
  if (!audited.ok()) {
    ADD_FAILURE() << audited.status();
    return Verdict::kIncomplete;
  }

  const TrueHistory history(spec, stats.smps);
  const AuditResult& result = audited->audit;
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::kError) continue;
    EXPECT_TRUE(history.WasEverTrue(finding)) << finding.message;
  }
  const Verdict verdict = Judge(result.findings);
  EXPECT_TRUE(verdict != Verdict::kPass || history.MayPass());
  if (history.still() && std::ranges::none_of(result.findings, &Finding::undecided)) {
    EXPECT_EQ(verdict, Judge(history.first().findings));
    EXPECT_EQ(result.unicast, history.first().unicast);
  }
  return verdict;
}

TEST(ChangingFabric, NoFalsePassNoHangAndNoErrorThatWasNeverTrue) {
  const int runs = RunCount(200, 1000);
  std::map<Verdict, int> verdicts;
  for (int seed = 1; seed <= runs; ++seed) ++verdicts[RunAndJudge(MixedSpec(seed))];
  std::printf("%d pass, %d fail, %d incomplete\n", verdicts[Verdict::kPass],
              verdicts[Verdict::kFail], verdicts[Verdict::kIncomplete]);
  // Answering "incomplete" to everything would be safe too.
  EXPECT_GT(verdicts[Verdict::kPass], runs / 8);
  EXPECT_GT(verdicts[Verdict::kFail], runs / 4);
}

// Shows that the test above can fail.
TEST(ChangingFabric, ASingleReadingOfAChangingFabricInventsErrors) {
  int invented = 0;
  for (int seed = 1; seed <= 20; ++seed) {
    const std::string spec = absl::StrCat("ring:8,rewrites=10,seed=", seed);
    SimCheck check(spec);
    const AuditResult torn = Audit(check.ReadOnce(), {.sl = 0});
    const TrueHistory history(spec, check.simulator().stats().smps);
    for (const Finding& finding : torn.findings) {
      invented += finding.severity == Severity::kError && !history.WasEverTrue(finding);
    }
    RunAndJudge(spec);
  }
  EXPECT_GT(invented, 0);
}

TEST(ChangingFabric, AGroupThatOnlyTheSaKnowsIsABlackHole) {
  const sim::SimSpec spec = sim::ParseSimSpec("fat-tree:4,groups=1").value();
  FabricData data = sim::BuildSimFabric(spec).value().data();
  for (Node& node : data.nodes) {
    if (node.mft) node.mft = std::make_shared<Mft>(node.port_count());
  }
  SimCheck check(std::make_unique<sim::Simulator>(Fabric(data), spec, sim::SimScript()),
                 {.sa = {.key = 1}});
  const AuditResult result = check.Run({.check_members = true}, {.sa_groups = true}).value().audit;
  EXPECT_EQ(result.multicast.with_unreached_members, 1);
  EXPECT_EQ(Judge(result.findings), Verdict::kFail);
}

}  // namespace
}  // namespace ibaudit::app
