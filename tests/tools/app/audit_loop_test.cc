#include "tools/app/audit_loop.h"

#include <gtest/gtest.h>

#include <functional>
#include <sstream>
#include <utility>

#include "audit/core/kinds.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/findings.h"
#include "tests/support/test_fabric.h"
#include "tools/report/findings_json.h"

namespace ibaudit::app {
namespace {

using audit::Finding;
using audit::Judge;
using audit::Verdict;

// Each read, whole or partial, sees the fabric that `at_read` makes for its number.
class ScriptedSource : public Source {
 public:
  explicit ScriptedSource(std::function<void(int, TestFabric&)> at_read)
      : at_read_(std::move(at_read)) {}

  bool live() const override { return true; }
  absl::StatusOr<Fabric> Read(const scheduler::SweepScope& /*scope*/) override {
    if (++sweeps > sweeps_that_work) return absl::UnavailableError("the port went down");
    swept_last_ = true;
    return Next();
  }
  absl::StatusOr<Fabric> ReadMore(const Fabric& fabric, const ReadList& /*plan*/) override {
    // Every sweep is followed by a sample of SL2VL maps, which these fabrics lack.
    if (std::exchange(swept_last_, false)) return fabric;
    return Next();
  }
  SourceStats stats() const override { return {}; }

  // Also checks that a snapshot of the outcome replays to the same findings.
  std::vector<Finding> Settle(const audit::checks::AuditOptions& options = {}) {
    const Audited audited = AuditUntilSettled(*this, {options}).value();
    std::ostringstream saved;
    formats::WriteSnapshot(audited.fabric(), saved);
    const audit::checks::AuditResult replay =
        audit::checks::Audit(Fabric(formats::ParseSnapshot(saved.str()).value()), options);
    EXPECT_EQ(report::ToJson(replay.findings).dump(),
              report::ToJson(audited.audit.findings).dump());
    return audited.audit.findings;
  }

  int reads = 0;
  int sweeps = 0;
  int sweeps_that_work = 100;

 private:
  Fabric Next() {
    TestFabric net = TestFabric::LeafSpine(2, 2, 2);
    at_read_(reads++, net.RouteShortestPaths());
    return net.Build();
  }

  std::function<void(int, TestFabric&)> at_read_;
  bool swept_last_ = false;
};

TEST(AuditLoop, AHealthyFabricIsReadOnce) {
  ScriptedSource source([](int, TestFabric&) {});
  EXPECT_EQ(Judge(source.Settle()), Verdict::kPass);
  EXPECT_EQ(source.reads, 1);
}

TEST(AuditLoop, ALastingErrorIsReadTwiceAndReported) {
  ScriptedSource source([](int, TestFabric& net) { net.Entry("leaf0", "h1-0", 255); });
  EXPECT_EQ(OnlyFinding(source.Settle(), audit::kinds::kBlackHole).pairs, 2);
  EXPECT_EQ(source.reads, 2);
}

TEST(AuditLoop, APassingErrorIsSweptAgain) {
  ScriptedSource source([](int read, TestFabric& net) {
    if (read == 0) net.Entry("leaf0", "h1-0", 255);
  });
  const std::vector<Finding> findings = source.Settle();
  EXPECT_EQ(Judge(findings), Verdict::kPass);
  EXPECT_EQ(OnlyFinding(findings, audit::kinds::kFabricChanged).severity, audit::Severity::kNote);
  EXPECT_EQ(source.sweeps, 2);
}

TEST(AuditLoop, WhatNeverSettlesIsIncomplete) {
  for (const int sweeps_that_work : {100, 1}) {
    ScriptedSource source([](int read, TestFabric& net) { net.Entry("leaf0", "h1-0", 50 + read); });
    source.sweeps_that_work = sweeps_that_work;
    EXPECT_EQ(Judge(source.Settle()), Verdict::kIncomplete);
    EXPECT_LE(source.sweeps, 3);
  }
}

TEST(AuditLoop, AConfirmedErrorOutlivesChangesElsewhere) {
  ScriptedSource source([](int read, TestFabric& net) {
    net.Entry("leaf0", "h1-0", 50 + read).Entry("leaf1", "h0-0", 255);
  });
  const Finding hole = OnlyFinding(source.Settle(), audit::kinds::kBlackHole);
  EXPECT_EQ(hole.places.at(0).name, "leaf1");
}

TEST(AuditLoop, AnErrorThatCannotBeReadAgainIsWithdrawn) {
  ScriptedSource source([](int read, TestFabric& net) {
    net.Entry("leaf0", "h1-0", 255);
    if (read > 0) net.EditLft("leaf0").MarkUnread(Lid(0), Lid(63), Unread::kStopped);
  });
  EXPECT_EQ(Judge(source.Settle()), Verdict::kIncomplete);
  EXPECT_EQ(source.sweeps, 1);
}

TEST(AuditLoop, ALidThatWasBeingMovedIsNoDuplicate) {
  ScriptedSource source([](int read, TestFabric& net) {
    if (read == 0) net.PortOf("h0-0", 1).lid = net.LidOf("h1-1");
  });
  EXPECT_EQ(Judge(source.Settle()), Verdict::kPass);
}

TEST(AuditLoop, StopsAskingForLanesThatDoNotCome) {
  ScriptedSource source([](int, TestFabric& net) {
    net = TestFabric::Ring(6);
    net.data.managers = {{{net.GuidOf("s0"), SubnetManager::State::kMaster}}};
    net.RouteShortestPaths();
  });
  EXPECT_EQ(Judge(source.Settle()), Verdict::kIncomplete);
  EXPECT_EQ(source.reads, 2);
}

}  // namespace
}  // namespace ibaudit::app
