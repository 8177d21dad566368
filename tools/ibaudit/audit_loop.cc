#include "tools/ibaudit/audit_loop.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "audit/credit/lane_drops.h"
#include "audit/second_reading.h"
#include "fabric/status_macros.h"

namespace ibaudit {
namespace {

constexpr int kMaxSweeps = 3;
// Group SLs, path SLs and SL2VL each depend on the answer before.
constexpr int kMaxRoundsOfWanted = 6;
// An error whose evidence was withdrawn can come back with other evidence.
constexpr int kMaxRoundsOfConfirming = 4;

bool AskTheSame(const ReadPlan& a, const ReadPlan& b) {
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
  AuditLoop(Source& source, Fabric fabric, const AuditOptions& options)
      : source_(source), options_(options), audited_{.fabric = std::move(fabric)} {}

  absl::StatusOr<AuditedFabric> Run(const SweepScope& scope) && {
    RETURN_IF_ERROR(AdoptSweep(audited_.fabric));
    for (int sweep = 1; source_.live(); ++sweep) {
      RETURN_IF_ERROR(ReadWanted());
      ASSIGN_OR_RETURN(const bool changed, ConfirmErrors());
      if (!changed || sweep == kMaxSweeps) break;
      // A sweep that fails tells less than the one in hand.
      const absl::StatusOr<Fabric> again = source_.Read(scope);
      if (!again.ok()) break;
      RETURN_IF_ERROR(AdoptSweep(
          WithChangeRemark(*again, "the fabric changed during the sweep, and was read again")));
    }
    return std::move(audited_);
  }

 private:
  absl::Status AdoptSweep(Fabric fabric) {
    if (source_.live()) {
      ASSIGN_OR_RETURN(fabric,
                       source_.ReadMore(fabric, {.turns = SampleTurns(SwitchGraph(fabric))}));
    }
    Adopt(std::move(fabric));
    return absl::OkStatus();
  }

  void Adopt(Fabric fabric) {
    const absl::Time start = absl::Now();
    audited_.fabric = std::move(fabric);
    audited_.result = Audit(audited_.fabric, options_);
    audited_.audit_seconds += absl::ToDoubleSeconds(absl::Now() - start);
  }

  absl::Status ReadWanted() {
    for (int round = 0; round < kMaxRoundsOfWanted && !audited_.result.wanted.empty(); ++round) {
      const ReadPlan asked = audited_.result.wanted;
      ASSIGN_OR_RETURN(Fabric more, source_.ReadMore(audited_.fabric, asked));
      Adopt(std::move(more));
      if (AskTheSame(asked, audited_.result.wanted)) break;
    }
    return absl::OkStatus();
  }

  // Leaves only errors whose evidence read the same twice. Returns whether any read differently.
  absl::StatusOr<bool> ConfirmErrors() {
    EvidenceLedger ledger;
    bool changed = false;
    for (int round = 0;; ++round) {
      const ReadPlan plan = ledger.TakeUnsettled(audited_.result.findings);
      if (plan.empty()) return changed;
      if (round >= kMaxRoundsOfConfirming) {
        Adopt(ledger.GiveUpOn(audited_.fabric, plan));
        continue;
      }
      ASSIGN_OR_RETURN(const Fabric again,
                       source_.ReadMore(ForgetTurns(audited_.fabric, plan), plan));
      SecondReading second = CompareReadings(audited_.fabric, again, plan);
      changed |= second.changed;
      if (!second.without_unconfirmed) continue;
      Fabric kept = *std::move(second.without_unconfirmed);
      // Seen only if no further sweep takes this fabric's place.
      if (second.changed) {
        kept = WithChangeRemark(
            kept, "the fabric was still changing in the last sweep; what changed is unread");
      }
      Adopt(std::move(kept));
    }
  }

  Source& source_;
  const AuditOptions& options_;
  AuditedFabric audited_;
};

}  // namespace

absl::StatusOr<AuditedFabric> AuditUntilSettled(Source& source, Fabric fabric,
                                                const SweepScope& scope,
                                                const AuditOptions& options) {
  return AuditLoop(source, std::move(fabric), options).Run(scope);
}

bool AskedForMembers(const Fabric& fabric) {
  return std::ranges::any_of(fabric.data().groups, [](const auto& entry) {
    return entry.second.members || entry.second.members_unread != Unread::kNo;
  });
}

}  // namespace ibaudit
