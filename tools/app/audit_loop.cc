#include "tools/app/audit_loop.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "audit/core/counter_growth.h"
#include "fabric/status_macros.h"
#include "tbb/parallel_for.h"
#include "tbb/parallel_invoke.h"
#include "tools/app/counters.h"
#include "tools/app/second_reading.h"

namespace ibaudit::app {
namespace {

constexpr int kMaxSweeps = 3;
// Group SLs, path SLs and SL2VL each depend on the answer before.
constexpr int kMaxRoundsOfWanted = 6;
// An error whose evidence was withdrawn can come back with other evidence.
constexpr int kMaxRoundsOfConfirming = 4;

bool AskTheSame(const ReadList& a, const ReadList& b) {
  const auto same_query = [](const PathQuery& x, const PathQuery& y) {
    return x.source == y.source && x.destinations == y.destinations;
  };
  return a.turns == b.turns && a.group_sls == b.group_sls && a.group_members == b.group_members &&
         std::ranges::equal(a.paths, b.paths, same_query);
}

Fabric WithChangeRemark(const Fabric& fabric, std::string text) {
  FabricData data = fabric.data();
  std::erase_if(data.remarks, [](const Remark& r) { return r.kind == Remark::Kind::kChanged; });
  data.remarks.push_back({Remark::Kind::kChanged, std::move(text)});
  return Fabric(std::move(data));
}

class AuditLoop {
 public:
  AuditLoop(Source& source, const AuditRequest& request)
      : source_(source), request_(request), scope_(request.scope) {
    scope_.pkeys = true;
  }

  const Fabric& fabric() const { return routing_->fabric(); }

  // Reads the fabric once, and decides its routes.
  absl::Status Start() {
    ASSIGN_OR_RETURN(Reading first, ReadFabric(source_, scope_, request_.plan));
    return Route(std::move(first));
  }

  absl::StatusOr<Audited> Finish() && {
    RETURN_IF_ERROR(AuditSweep());
    for (int sweep = 1; source_.live(); ++sweep) {
      RETURN_IF_ERROR(ReadWanted());
      ASSIGN_OR_RETURN(const bool changed, ConfirmErrors());
      if (!changed || sweep == kMaxSweeps) break;
      // A sweep that fails tells less than the one in hand.
      absl::StatusOr<Reading> again = ReadFabric(source_, scope_, request_.plan);
      if (!again.ok()) break;
      again->fabric = WithChangeRemark(again->fabric,
                                       "the fabric changed during the sweep, and was read again");
      RETURN_IF_ERROR(Route(*std::move(again)));
      RETURN_IF_ERROR(AuditSweep());
    }
    if (ReadsCounters()) {
      ASSIGN_OR_RETURN(const Fabric counted,
                       ReadCounters(source_, *routing_, request_.counters.over));
      Adopt(WithEarlierSamples(counted));
    }
    return Audited{*std::move(routing_), std::move(audit_), std::move(match_),
                   absl::ToDoubleSeconds(audit_time_), std::move(job_)};
  }

 private:
  bool ReadsCounters() const { return request_.counters.read && source_.live(); }

  Fabric WithEarlierSamples(const Fabric& next) const {
    return request_.earlier ? audit::WithEarlierCounters(next, *request_.earlier) : next;
  }

  absl::Status Route(Reading reading) {
    match_ = std::move(reading.match);
    const absl::Time start = absl::Now();
    if (request_.hosts.empty()) {
      routing_.emplace(reading.fabric, request_.routing);
    } else {
      tbb::parallel_invoke([&] { job_ = FindJob(reading.fabric, request_.hosts); },
                           [&] { routing_.emplace(reading.fabric); });
      RETURN_IF_ERROR(job_->ambiguity);
      routing_ = routing_->Within(job_->HostPorts(reading.fabric), request_.routing);
    }
    audit_time_ += absl::Now() - start;
    return absl::OkStatus();
  }

  absl::Status AuditSweep() {
    Fabric swept = fabric();
    if (source_.live()) {
      const ReadList sample{.turns = routing::SampleTurns(routing_->whole().graph())};
      ASSIGN_OR_RETURN(swept, source_.ReadMore(swept, sample));
    }
    Adopt(ReadsCounters() ? swept : WithEarlierSamples(swept));
    return absl::OkStatus();
  }

  // The routes are decided anew only if the tables or the links differ.
  void Adopt(const Fabric& next) {
    const absl::Time start = absl::Now();
    routing_ = routing_->For(next);
    audit_ = audit::checks::Audit(*routing_, request_.options);
    audit_time_ += absl::Now() - start;
  }

  absl::Status ReadWanted() {
    for (int round = 0; round < kMaxRoundsOfWanted && !audit_.wanted.empty(); ++round) {
      const ReadList asked = audit_.wanted;
      ASSIGN_OR_RETURN(const Fabric more, source_.ReadMore(fabric(), asked));
      Adopt(more);
      if (AskTheSame(asked, audit_.wanted)) break;
    }
    return absl::OkStatus();
  }

  // Leaves only errors whose evidence read the same twice. Returns whether any read differently.
  absl::StatusOr<bool> ConfirmErrors() {
    EvidenceLedger ledger;
    bool changed = false;
    for (int round = 0;; ++round) {
      const ReadList list = ledger.TakeUnsettled(audit_.findings);
      if (list.empty()) return changed;
      if (round >= kMaxRoundsOfConfirming) {
        Adopt(ledger.GiveUpOn(fabric(), list));
        continue;
      }
      ASSIGN_OR_RETURN(const Fabric again, source_.ReadMore(ForgetTurns(fabric(), list), list));
      SecondReading second = CompareReadings(fabric(), again, list);
      changed |= second.changed;
      if (!second.without_unconfirmed) continue;
      Fabric kept = *std::move(second.without_unconfirmed);
      // Seen only if no further sweep takes this fabric's place.
      if (second.changed) {
        kept = WithChangeRemark(
            kept, "the fabric was still changing in the last sweep; what changed is unread");
      }
      Adopt(kept);
    }
  }

  Source& source_;
  const AuditRequest& request_;
  scheduler::SweepScope scope_;
  std::optional<routing::Routing> routing_;
  audit::checks::AuditResult audit_;
  std::optional<cabling::MatchResult> match_;
  std::optional<Job> job_;
  absl::Duration audit_time_;
};

}  // namespace

absl::StatusOr<Audited> AuditUntilSettled(Source& source, const AuditRequest& request) {
  AuditLoop loop(source, request);
  RETURN_IF_ERROR(loop.Start());
  return std::move(loop).Finish();
}

absl::StatusOr<std::pair<Audited, Audited>> AuditBoth(Source& before, Source& after,
                                                      const AuditRequest& request) {
  AuditRequest later = request;
  later.options.check_counters = request.counters.read;
  if (before.live() || after.live()) {
    ASSIGN_OR_RETURN(Audited first, AuditUntilSettled(before, request));
    later.earlier = first.fabric();
    ASSIGN_OR_RETURN(Audited second, AuditUntilSettled(after, later));
    return std::pair(std::move(first), std::move(second));
  }
  std::array loops = {AuditLoop(before, request), AuditLoop(after, later)};
  std::array<absl::Status, 2> started;
  tbb::parallel_for(0, 2, [&](int i) { started[i] = loops[i].Start(); });
  for (const absl::Status& status : started) RETURN_IF_ERROR(status);
  later.earlier = loops[0].fabric();
  std::array<absl::StatusOr<Audited>, 2> sides;
  tbb::parallel_for(0, 2, [&](int i) { sides[i] = std::move(loops[i]).Finish(); });
  for (const auto& side : sides) RETURN_IF_ERROR(side.status());
  return std::pair(*std::move(sides[0]), *std::move(sides[1]));
}

}  // namespace ibaudit::app
