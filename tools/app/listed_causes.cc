#include "tools/app/listed_causes.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

namespace ibaudit::app {
namespace {

// The notes of an error come and go with the SM's sweeps, and do not make it new.
void DateCause(const Tracking& tracking, const std::vector<audit::Finding>& findings,
               ListedCause& cause) {
  if (cause.is_open()) {
    cause.standing = Standing::kOngoing;
    cause.is_news = false;
  }
  for (const size_t i : cause.findings) {
    const audit::Finding& finding = findings[i];
    if (finding.severity == audit::Severity::kNote && cause.summary.severity != finding.severity) {
      continue;
    }
    cause.first_seen =
        std::min(cause.first_seen.value_or(tracking.time), tracking.FirstSeen(finding));
    if (!cause.is_open()) continue;
    if (tracking.findings.IsNew(finding)) cause.standing = Standing::kNew;
    cause.is_news |= tracking.IsNews(finding);
  }
}

}  // namespace

absl::string_view Name(Standing standing) {
  return std::array{
      "", "new", "ongoing", "unconfirmed", "fixed", "waived"}[static_cast<int>(standing)];
}

std::vector<ListedCause> ListCauses(const std::vector<audit::Finding>& open,
                                    const audit::causes::Events& events,
                                    const std::optional<Tracking>& tracking,
                                    const Waiving& waiving) {
  std::vector<ListedCause> causes;
  std::set<std::string> listed;
  std::set<std::string> waived;
  for (const audit::Finding& finding : waiving.waived) waived.insert(finding.cause);
  const auto add = [&](const std::vector<audit::Finding>& findings, Standing standing) {
    for (audit::causes::Cause& gathered : audit::causes::GatherCauses(findings, events)) {
      // The notes of an event are not worth listing once the rest of it is waived.
      if (standing == Standing::kUntracked && gathered.summary.severity == audit::Severity::kNote &&
          waived.contains(gathered.summary.id)) {
        continue;
      }
      if (!listed.insert(gathered.summary.id).second && standing != Standing::kWaived) continue;
      ListedCause& cause = causes.emplace_back(ListedCause{std::move(gathered), standing});
      cause.is_news = cause.is_open();
      if (tracking) DateCause(*tracking, findings, cause);
      const auto extent = waiving.cause_extents.find(cause.summary.id);
      if (extent != waiving.cause_extents.end()) cause.summary.extent = extent->second;
    }
  };
  add(open, Standing::kUntracked);
  std::ranges::stable_sort(causes, {}, [](const ListedCause& cause) {
    return std::pair(cause.summary.severity, cause.standing);
  });
  add(waiving.waived, Standing::kWaived);
  if (tracking) {
    add(tracking->findings.unconfirmed, Standing::kUnconfirmed);
    add(tracking->findings.fixed, Standing::kFixed);
  }
  return causes;
}

}  // namespace ibaudit::app
