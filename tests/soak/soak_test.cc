// The soak: seeded fabrics, events and ways of reading, with the verdict of `check` or `diff` held
// to a judge that shares no code with the audit.
//
//   IBAUDIT_SOAK_FIRST=50001 IBAUDIT_SOAK_COUNT=50000 build/soak_tests
//
// A run of one seed tells its story, and leaves its files in the folder soak-SEED.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "fabric/status_macros.h"
#include "tbb/global_control.h"
#include "tests/soak/judge.h"
#include "tests/soak/reading.h"
#include "tests/support/full_count.h"
#include "tests/support/run.h"
#include "tools/app/check.h"
#include "tools/app/diff.h"

namespace ibaudit::soak {
namespace {

using audit::Verdict;

enum class Command : uint8_t { kCheck, kHistory, kDiff };
constexpr std::array kCommandNames = {"check", "check --history", "diff"};

constexpr auto kWays = std::to_array<Way>({
    {Medium::kLive, Damage::kNone},
    {Medium::kLive, Damage::kLightLoss},
    {Medium::kLive, Damage::kHeavyLoss},
    {Medium::kLive, Damage::kMute},
    {Medium::kIbnetdiscover, Damage::kNone},
    {Medium::kIbnetdiscover, Damage::kCut},
    {Medium::kIbnetdiscover, Damage::kErrorLines},
    {Medium::kIblinkinfo, Damage::kNone},
    {Medium::kIblinkinfo, Damage::kCut},
    {Medium::kIblinkinfo, Damage::kErrorLines},
    {Medium::kLst, Damage::kNone},
    {Medium::kLst, Damage::kCut},
    {Medium::kDbCsv, Damage::kNone},
    {Medium::kDbCsv, Damage::kCut},
});

const char* NameIn(const auto& names, auto value) { return names[static_cast<int>(value)]; }

std::string WayName(Way way) {
  return absl::StrCat(NameIn(kMediumNames, way.medium), ", ", NameIn(kDamageNames, way.damage));
}

// One seed, from the drawing of its world to the verdict.
class Trial {
 public:
  Trial(int seed, const std::string& folder)
      : random_(seed, SimRandom::Stream::kFaults), folder_(folder) {
    // Nearly half of the readings are live.
    way = random_.Chance(0.25) ? kWays[random_.Below(4)] : random_.Pick(kWays);
    command = random_.Pick(
        std::array{Command::kCheck, Command::kCheck, Command::kHistory, Command::kDiff});
    old_medium_ = random_.Chance(0.8) ? way.medium : random_.Pick(kWays).medium;
    sa_key_ = way.medium == Medium::kLive && command != Command::kDiff && random_.Chance(0.3);
    world_ = before_ = DrawWorld(random_, way.medium == Medium::kDbCsv && random_.Chance(0.7));
    DescribeWorld();
    for (int events = random_.Pick(std::array{0, 1, 1, 1, 2, 2, 3}); events > 0;)
      events -= Happen();
    const Sight sight{.port_states = way.medium != Medium::kIbnetdiscover, .members = sa_key_};
    judgement = JudgeWorld(world_, command == Command::kCheck ? nullptr : &before_, sight);
    Tell("The judge says ", NameIn(kAnswerNames, judgement.answer), ": ", judgement.reason, " ",
         judgement.where);
    status_ = command == Command::kDiff ? Diff() : Check();
    Tell("ibaudit says ", status_.ok() ? audit::Name(verdict) : status_.message());
    for (const audit::Finding& finding : findings_)
      Tell("  ", audit::Name(finding.severity), " ", finding.kind, ": ", finding.message);
  }

  int64_t Count(const char* kind) const {
    return std::ranges::count(findings_, kind, &audit::Finding::kind);
  }

  // What ibaudit did wrong, or null.
  const char* Fault() const {
    // Damage can leave no topology, which exits 2 and counts as incomplete.
    if (!status_.ok()) return way.damage >= Damage::kCut ? nullptr : "could not run";
    const Answer answer = judgement.answer;
    if (verdict == Verdict::kPass && (answer == Answer::kNo || answer == Answer::kOpen))
      return "false pass";
    if (verdict == Verdict::kFail && (answer == Answer::kYes || answer == Answer::kOpen))
      return "false alarm";
    const bool warns = Count("cable-lost") > 0;
    return verdict == Verdict::kPass && judgement.cable_lost != warns ? "lost cables" : nullptr;
  }

  std::string Cables() const {
    std::string text;
    for (int node = 0; before_.nodes[node].is_switch(); ++node) {
      absl::StrAppend(&text, before_.Name({node}), ", LID ", before_.port({node}).lid, ":");
      for (End end{node, 1}; end.port <= before_.nodes[node].port_count(); ++end.port) {
        const std::optional<End> far = before_.Link(end);
        if (!far) continue;
        absl::StrAppend(&text, " [", end.port, "] ", before_.Name(*far));
        if (const int lid = before_.port(*far).lid) absl::StrAppend(&text, " LID ", lid);
      }
      text += "\n";
    }
    return text;
  }

  Way way;
  Command command;
  Judgement judgement;
  Verdict verdict = Verdict::kIncomplete;
  std::vector<std::string> traits;  // of the world and its events
  std::string story;

 private:
  void Tell(const auto&... parts) { absl::StrAppend(&story, parts..., "\n"); }

  void DescribeWorld() {
    traits = {NameIn(kShapeNames, world_.shape), world_.min_hop ? "min-hop" : "up and down"};
    for (const auto& [has, name] : {std::pair(world_.lmc > 0, "LMC"),
                                    {world_.rails > 1, "rails"},
                                    {world_.tenants > 0, "partitions"},
                                    {world_.sharp, "SHARP"},
                                    {!world_.groups.empty(), "multicast"},
                                    {world_.adaptive, "adaptive"}}) {
      if (has) traits.emplace_back(name);
    }
    Tell("The fabric: ", absl::StrJoin(traits, ", "));
  }

  // Returns whether an event took place.
  bool Happen() {
    auto event = static_cast<Event>(random_.Below(kEventNames.size()));
    if (random_.Chance(0.25)) {
      event = random_.Pick(std::array{Event::kCableDies, Event::kSwitchDies, Event::kWrongEntry,
                                      Event::kWrongGroup});
    }
    // No text file holds P_Keys, and the report says so.
    const bool has_pkeys = way.medium == Medium::kLive && old_medium_ == Medium::kLive;
    if (event >= Event::kTenantChanged && !has_pkeys) return false;
    const std::optional<std::string> where = Befall(event, random_, world_);
    if (!where) return world_.HostPorts().size() < 4;
    traits.emplace_back(NameIn(kEventNames, event));
    Tell("Event: ", traits.back(), ": ", *where);
    if (random_.Chance(0.35)) {
      Sweep(world_);
      traits.emplace_back("reroute");
      Tell("The SM sweeps");
    }
    return true;
  }

  std::unique_ptr<app::Source> Read(bool old) {
    const Way how = old ? Way{old_medium_} : way;
    const std::string folder = absl::StrCat(folder_, old ? "/old" : "/new");
    if (how.medium != Medium::kLive) std::filesystem::create_directories(folder);
    Reading reading = ReadWorld(old ? before_ : world_, how, sa_key_, folder, random_);
    Tell(NameIn(kCommandNames, command), sa_key_ ? " --sa-key" : "", " reads the ",
         old ? "baseline: " : "fabric: ", WayName(how), " ", reading.story);
    trees_are_cut_ = reading.mcfdbs_is_cut;
    return std::move(reading.source);
  }

  void Keep(app::CheckReport report) {
    findings_ = std::move(report.audit.findings);
    // The report then lists multicast as not checked.
    trees_are_cut_ |= way.damage == Damage::kCut && !report.fabric.has_mfts();
    if (trees_are_cut_ &&
        (judgement.reason == kTreeLoopReason || judgement.reason == kMemberReason))
      judgement.Amend(Answer::kEither, "the cut took multicast tables", "");
  }

  absl::Status Check() {
    app::CheckOptions options{.audit = {.check_members = sa_key_}};
    if (command == Command::kHistory) {
      options.history = folder_ + "/history";
      ASSIGN_OR_RETURN(const app::CheckRun run, app::CheckRun::Prepare(options));
      ASSIGN_OR_RETURN(const app::CheckReport report, run.Check(Read(/*old=*/true)));
      const auto nothing = [](std::ostream&) {};
      RETURN_IF_ERROR(run.Record(report, {.text = nothing, .json = nothing}));
    }
    ASSIGN_OR_RETURN(const app::CheckRun run, app::CheckRun::Prepare(options));
    ASSIGN_OR_RETURN(app::CheckReport report, run.Check(Read(/*old=*/false)));
    verdict = report.verdict;
    Keep(std::move(report));
    return absl::OkStatus();
  }

  absl::Status Diff() {
    const std::unique_ptr<app::Source> old = Read(/*old=*/true);
    ASSIGN_OR_RETURN(auto sides,
                     app::AuditBoth(*old, *Read(/*old=*/false), {.routing = {.traffic = true}}));
    app::Diff diff = app::DiffFabrics(std::move(sides.first), std::move(sides.second));
    // Only new errors fail a diff. Its headline tells of old ones, from the verdict on the new
    // side.
    const bool is_old = judgement.reason == kCreditLoopReason &&
                        JudgeWorld(before_, nullptr, {}).reason == kCreditLoopReason;
    verdict = is_old ? diff.after.verdict : diff.verdict;
    Keep(std::move(diff.after));
    return absl::OkStatus();
  }

  SimRandom random_;
  const std::string folder_;
  Medium old_medium_;
  bool sa_key_;
  bool trees_are_cut_ = false;
  World before_;
  World world_;
  absl::Status status_;
  std::vector<audit::Finding> findings_;
};

struct Counts {
  int pass = 0;
  int fail = 0;
  int incomplete = 0;

  int seeds() const { return pass + fail + incomplete; }
  void Add(Verdict verdict) {
    ++(verdict == Verdict::kPass ? pass : verdict == Verdict::kFail ? fail : incomplete);
  }
};

// Verdicts by table and row.
class Tally {
 public:
  void Add(const Trial& trial) {
    const std::string answer = NameIn(kAnswerNames, trial.judgement.answer);
    const auto add = [&](const char* table, const std::string& row) {
      tables_[table][row].Add(trial.verdict);
    };
    add("All", "all");
    add("Answer", answer);
    add("Command", NameIn(kCommandNames, trial.command));
    add("Reading", WayName(trial.way));
    add("Damage and answer", absl::StrCat(NameIn(kDamageNames, trial.way.damage), ": ", answer));
    if (trial.judgement.answer != Answer::kYes) {
      const std::string row = absl::StrCat(answer, ": ", trial.judgement.reason);
      add("Reason", row);
      if (trial.way.damage == Damage::kNone) add("Reason, read whole", row);
    }
    if (trial.way.damage == Damage::kNone && trial.Count("cut-off") > 0) {
      const bool too_many = trial.Count("cut-off") > trial.judgement.gone_switches;
      add("Dead switches named, read whole", too_many ? "too many" : "no more than there are");
    }
    for (const std::string& trait : std::set(trial.traits.begin(), trial.traits.end()))
      add("Fabric and events", trait);
  }

  Counts Of(const char* table, const std::string& row) { return tables_[table][row]; }

  void Print() const {
    for (const auto& [title, rows] : tables_) {
      absl::PrintF("\n%-58s %7s %7s %7s %10s\n", title, "seeds", "pass", "fail", "incomplete");
      for (const auto& [name, row] : rows) {
        absl::PrintF("  %-56s %7d %7d %7d %10d %5.1f%%\n", name, row.seeds(), row.pass, row.fail,
                     row.incomplete, 100.0 * row.incomplete / row.seeds());
      }
    }
  }

 private:
  std::map<std::string, std::map<std::string, Counts>> tables_;
};

int NumberInEnvironment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  if (text != nullptr) {
    EXPECT_TRUE(absl::SimpleAtoi(text, &otherwise)) << name;
  }
  return otherwise;
}

void ExpectEverythingOccurred(Tally& tally) {
  const auto expect_all = [&](const char* table, const auto& rows) {
    for (const auto& row : rows) EXPECT_GT(tally.Of(table, row).seeds(), 0) << row;
  };
  expect_all("Fabric and events", kShapeNames);
  expect_all("Fabric and events", kEventNames);
  expect_all("Fabric and events", std::array{"min-hop", "up and down", "LMC", "rails", "partitions",
                                             "SHARP", "multicast", "adaptive", "reroute"});
  expect_all("Command", kCommandNames);
  expect_all("Reason", std::array{"no: host lost", "no: hosts cut off", "no: host without a LID",
                                  "no: route broken", "no: credit loop", "no: member not reached"});
  for (const Way way : kWays) EXPECT_GT(tally.Of("Reading", WayName(way)).seeds(), 0);
}

// To call everything incomplete would never be false.
void ExpectDecided(Tally& tally) {
  const auto expect_at_most = [&](int percent, const char* table, const char* row) {
    const Counts counts = tally.Of(table, row);
    EXPECT_LE(100 * counts.incomplete, percent * counts.seeds()) << row;
  };
  expect_at_most(3, "Damage and answer", "whole: yes");
  expect_at_most(5, "Damage and answer", "light loss: yes");
  // Files have no path SLs to decide a credit loop by.
  expect_at_most(15, "Damage and answer", "whole: no");
  expect_at_most(8, "Damage and answer", "light loss: no");
  expect_at_most(50, "Damage and answer", "heavy loss: yes");
  expect_at_most(3, "Reason, read whole", "no: route broken");
  // Several outages at once can leave the traces of one more.
  EXPECT_LE(tally.Of("Dead switches named, read whole", "too many").seeds(),
            tally.Of("All", "all").seeds() / 2000);
  EXPECT_LE(tally.Of("Answer", "either").seeds(), tally.Of("All", "all").seeds() / 25);
}

TEST(Soak, NoFalsePassNoFalseAlarmAndFewIncomplete) {
  constexpr int kQuickSeeds = 1500;
  constexpr int kMostStories = 20;
  // On fabrics this small, further threads would only spin.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const int first = NumberInEnvironment("IBAUDIT_SOAK_FIRST", 1);
  const int count = NumberInEnvironment("IBAUDIT_SOAK_COUNT", RunCount(kQuickSeeds, 100000));
  Tally tally;
  std::vector<int> failed;
  for (int seed = first; seed < first + count; ++seed) {
    const TempDir folder;
    const Trial trial(seed, folder.path());
    tally.Add(trial);
    if (count == 1) {
      std::cout << trial.Cables() << trial.story;
      const std::string kept = absl::StrCat("soak-", seed);
      std::filesystem::remove_all(kept);
      std::filesystem::copy(folder.path(), kept, std::filesystem::copy_options::recursive);
    }
    if (trial.Fault() == nullptr) continue;
    failed.push_back(seed);
    if (failed.size() > kMostStories) continue;
    ADD_FAILURE() << "seed " << seed << ": " << trial.Fault() << "\n" << trial.story;
  }
  if (count > 1) tally.Print();
  absl::PrintF("\n%d of %d seeds failed %s\n", failed.size(), count, absl::StrJoin(failed, " "));
  // A short run of other seeds may miss a bound by chance.
  if (count < (first == 1 ? kQuickSeeds / 5 : 3 * kQuickSeeds)) return;
  ExpectEverythingOccurred(tally);
  ExpectDecided(tally);
}

}  // namespace
}  // namespace ibaudit::soak
