// What a report says of the last run, of waivers and of a what-if.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/core/extent.h"
#include "fabric/names.h"
#include "tools/report/changes_report.h"
#include "tools/report/check_report.h"
#include "tools/report/job_report.h"

namespace ibaudit::report {
namespace {

using app::CheckReport;
using app::Json;
using audit::Detail;
using audit::Finding;

std::string MinuteText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", time, absl::UTCTimeZone());
}

std::string OngoingText(const app::Tracking& tracking, const Finding& finding) {
  std::string text = absl::StrCat("ongoing since ", MinuteText(tracking.FirstSeen(finding)));
  const uint64_t before = tracking.findings.ongoing.at(finding.id);
  if (before != finding.pairs) absl::StrAppend(&text, "; ", CountOf(before, "pair"), " last time");
  return text;
}

std::vector<Detail> WaiverDetails(const app::WaiverUse* use) {
  if (use == nullptr) return {};
  std::vector<Detail> details = {
      {"waiver", absl::StrCat(use->expired ? "expired " : "expires ", use->waiver.expiry(), ": ",
                              use->waiver.reason)}};
  if (!use->growth.empty()) {
    details.push_back({"", "suspended, as it has grown: " + ShortenedList(use->growth, {})});
  }
  return details;
}

// The waiver of the first of the cause's findings that has one.
const app::WaiverUse* WaiverOfCause(const CheckReport& report, const app::ListedCause& cause) {
  for (const size_t i : cause.findings) {
    if (const app::WaiverUse* use = report.waiving.Of(report.FindingsOf(cause)[i])) return use;
  }
  return nullptr;
}

std::vector<Detail> StandingRows(const CheckReport& report, app::Standing standing,
                                 absl::string_view label, const TextStyle& style) {
  std::vector<audit::causes::Cause> causes;
  for (const app::ListedCause& cause : report.causes) {
    if (cause.standing != standing) continue;
    std::string& message = causes.emplace_back(cause).summary.message;
    if (standing == app::Standing::kUnconfirmed)
      message += " (as last seen; this run cannot tell whether it is fixed)";
    if (standing != app::Standing::kWaived) continue;
    const app::Waiver& waiver = WaiverOfCause(report, cause)->waiver;
    absl::StrAppend(&message, " (expires ", waiver.expiry(), ": ", waiver.reason, ")");
  }
  return CauseRows(label, causes, style);
}

Json WaiverJson(const app::WaiverUse& use) {
  return {{"expires", use.waiver.expiry()},
          {"expired", use.expired},
          {"suspended", !use.growth.empty()},
          {"unbounded", use.unbounded},
          {"reason", use.waiver.reason}};
}

// Without `standing`, the causes that are open.
Json CausesJson(const CheckReport& report, std::optional<app::Standing> standing = {}) {
  Json list = Json::array();
  for (const app::ListedCause& cause : report.causes) {
    if (standing ? cause.standing != standing : !cause.is_open()) continue;
    Json json = ToJson(cause, report.FindingsOf(cause));
    if (cause.standing != app::Standing::kUntracked)
      json["status"] = std::string(Name(cause.standing));
    if (cause.first_seen) json["first_seen"] = app::FormatUtc(*cause.first_seen);
    if (cause.is_open() && report.waiving.today != absl::CivilDay()) {
      json["waiver_line"] = app::WaiverLine(cause.summary, report.waiving.today);
    }
    if (const app::WaiverUse* use = WaiverOfCause(report, cause)) json["waiver"] = WaiverJson(*use);
    list.push_back(std::move(json));
  }
  return list;
}

// Adds each finding's standing to its JSON. A null `status` is worked out for each.
void AddStandings(const CheckReport& report, absl::Span<const Finding> findings, const char* status,
                  Json& list) {
  for (size_t i = 0; i < findings.size(); ++i) {
    if (const auto& tracking = report.tracking) {
      list[i]["status"] = status != nullptr                       ? status
                          : tracking->findings.IsNew(findings[i]) ? "new"
                                                                  : "ongoing";
      list[i]["first_seen"] = app::FormatUtc(tracking->FirstSeen(findings[i]));
    }
    if (status == nullptr && report.waiving.today != absl::CivilDay()) {
      list[i]["waiver_line"] = app::WaiverLine(findings[i], report.waiving.today);
    }
    if (const app::WaiverUse* use = report.waiving.Of(findings[i])) {
      list[i]["waiver"] = WaiverJson(*use);
    } else if (const auto idle = report.waiving.waivers.find(findings[i].id);
               idle != report.waiving.waivers.end()) {
      list[i]["waiver"] =
          WaiverJson({idle->first, idle->second, !idle->second.HoldsOn(report.waiving.today)});
    }
  }
}

Json StandingsJson(const CheckReport& report, absl::Span<const Finding> findings,
                   const char* status) {
  Json list = ToJson(findings);
  AddStandings(report, findings, status, list);
  return list;
}

}  // namespace

std::string StatusHeadline(const CheckReport& report) {
  using enum app::Standing;
  std::vector<std::string> parts;
  const bool has_last_run = report.tracking && report.tracking->last_time;
  for (const app::Standing standing : {kNew, kOngoing, kUnconfirmed, kFixed, kWaived}) {
    // The headline before this leaves notes out too.
    const size_t count = std::ranges::count_if(report.causes, [&](const app::ListedCause& cause) {
      return cause.standing == standing &&
             (standing == kWaived || cause.summary.severity != audit::Severity::kNote);
    });
    if (count == 0 || (!has_last_run && standing != kWaived)) continue;
    parts.push_back(absl::StrCat(FormatCount(count), " ", Name(standing)));
  }
  std::string text = parts.empty() ? "" : "; causes: " + absl::StrJoin(parts, ", ");
  if (report.waiving.HasUnbounded()) text += ", by a bare id that sets no limit";
  if (report.tracking && report.tracking->changes) text += LostPairsText(*report.tracking->changes);
  if (report.what_if) {
    const size_t cut_off = report.what_if->cut_off.size();
    if (cut_off > 0) absl::StrAppend(&text, "; ", CountOf(cut_off, "host port"), " cut off");
    text += " (what if)";
  }
  return text;
}

Detail WaiveDetail(const CheckReport& report, const Finding& finding, const TextStyle& style) {
  constexpr size_t kLongestLineShown = 400;
  std::string line = app::WaiverLine(finding, report.waiving.today);
  if (!style.all && line.size() > kLongestLineShown) line = "(--all and --json show the line)";
  return {"waive", std::move(line)};
}

std::vector<Detail> StatusDetails(const CheckReport& report, const Finding& finding,
                                  bool tell_new) {
  std::vector<Detail> details = WaiverDetails(report.waiving.Of(finding));
  if (!report.tracking) return details;
  const bool is_new = report.tracking->findings.IsNew(finding);
  if (is_new && !tell_new) return details;
  details.insert(details.begin(),
                 {"status", is_new ? "new" : OngoingText(*report.tracking, finding)});
  return details;
}

std::vector<Detail> StatusDetails(const CheckReport& report, const app::ListedCause& cause,
                                  bool tell_new) {
  if (cause.standing == app::Standing::kFixed) return {};
  const Finding& first = report.FindingsOf(cause)[cause.findings[0]];
  if (first.id == cause.summary.id) return StatusDetails(report, first, tell_new);
  std::vector<Detail> details = WaiverDetails(WaiverOfCause(report, cause));
  if (!cause.first_seen) return details;
  const bool is_ongoing = cause.standing != app::Standing::kNew;
  const bool is_new = !is_ongoing && *cause.first_seen >= report.tracking->time;
  if (is_new && !tell_new) return details;
  const std::string since = " since " + MinuteText(*cause.first_seen);
  details.insert(details.begin(),
                 {"status", is_new ? "new" : (is_ongoing ? "ongoing" : "grown; open") + since});
  return details;
}

std::vector<Detail> UnboundedWaiverRows(const app::Waiving& waiving) {
  std::vector<std::string> lines;
  for (const Finding& finding : waiving.waived) {
    const app::WaiverUse& use = *waiving.Of(finding);
    if (!use.unbounded) continue;
    if (lines.empty()) {
      lines = {"without --history a bare id covers an error of any size; to pass, write instead:"};
    }
    lines.push_back(absl::StrCat(finding.id, " ", use.waiver.expiry(), " ",
                                 audit::FormatExtent(finding.extent), " ", use.waiver.reason));
  }
  std::vector<Detail> rows;
  AddRows("No extent", lines, rows);
  return rows;
}

std::vector<Detail> WhatIfRows(const CheckReport& report, const TextStyle& style) {
  if (!report.what_if) return {};
  const audit::change::WhatIf& what_if = *report.what_if;
  const auto part = [](std::string* out, const audit::Place& place) {
    absl::StrAppend(out, place.port ? "the cable at " : "", PlaceText(place));
  };
  std::string cut_off = "no host: the SM can route around it";
  if (!what_if.cut_off.empty()) {
    cut_off =
        absl::StrCat(ShortenedList(what_if.cut_off_hosts, style), " (",
                     CountOf(report.what_if_pairs.gone, "host pair"), " that no rerouting saves)");
  }
  std::string breaks = CountOf(report.what_if_pairs.broken, "host pair") + " until the SM reroutes";
  if (report.audit.adaptive || report.audit.static_only) breaks += ", counting static routes";
  if (report.what_if_pairs.unknown > 0) {
    absl::StrAppend(&breaks, "; unknown for ", CountOf(report.what_if_pairs.unknown, "other pair"));
  }
  return {{"Without", absl::StrJoin(what_if.parts, ", ", part)},
          {"Breaks", breaks},
          {"Cuts off", cut_off}};
}

std::vector<Detail> LastRunRows(const app::Tracking& tracking, const TextStyle& style) {
  if (!tracking.changes) return {{"Last run", "none: this is the first"}};
  std::vector<Detail> rows = ChangeRows(*tracking.changes, style);
  rows.insert(rows.begin(),
              {"Last run", MinuteText(*tracking.last_time) +
                               (rows.empty() ? "; no change to nodes, cabling, LIDs or tables"
                                             : "; since then:")});
  return rows;
}

std::vector<Detail> StatusRows(const CheckReport& report, const TextStyle& style) {
  std::vector<Detail> rows;
  const auto add = [&](const std::vector<Detail>& more) {
    rows.insert(rows.end(), more.begin(), more.end());
  };
  add(JobRows(report, style));
  add(WhatIfRows(report, style));
  add(StandingRows(report, app::Standing::kFixed, "Fixed", style));
  add(StandingRows(report, app::Standing::kUnconfirmed, "Unconfirmed", style));
  add(StandingRows(report, app::Standing::kWaived, "Waived", style));
  add(UnboundedWaiverRows(report.waiving));
  if (!report.waiving.unused.empty()) {
    rows.push_back(
        {"Unused waivers", ShortenedList(absl::StrJoin(report.waiving.unused, ", "), style)});
  }
  if (report.tracking) add(LastRunRows(*report.tracking, style));
  if (report.audit.balance) add(BalanceRows(report.fabric, *report.audit.balance, style));
  return rows;
}

void AddStatusJson(const CheckReport& report, Json& json) {
  AddStandings(report, report.audit.findings, nullptr, json["findings"]);
  json["waived"] = StandingsJson(report, report.waiving.waived, nullptr);
  json["causes"] = CausesJson(report);
  json["waived_causes"] = CausesJson(report, app::Standing::kWaived);
  json["unused_waivers"] = report.waiving.unused;
  if (const auto& tracking = report.tracking) {
    json["history"] = {
        {"time", app::FormatUtc(tracking->time)},
        {"last_run", tracking->last_time ? Json(app::FormatUtc(*tracking->last_time)) : Json()},
        {"fixed", StandingsJson(report, tracking->findings.fixed, "fixed")},
        {"unconfirmed", StandingsJson(report, tracking->findings.unconfirmed, "ongoing")},
        {"fixed_causes", CausesJson(report, app::Standing::kFixed)},
        {"unconfirmed_causes", CausesJson(report, app::Standing::kUnconfirmed)},
        {"changes", tracking->changes ? ChangesJson(*tracking->changes) : Json()}};
  }
  if (const auto& what_if = report.what_if) {
    json["what_if"] = {{"without", app::PlacesJson(what_if->parts)},
                       {"pairs_broken", report.what_if_pairs.broken},
                       {"pairs_unknown", report.what_if_pairs.unknown},
                       {"pairs_gone", report.what_if_pairs.gone},
                       {"cut_off", app::PlacesJson(what_if->cut_off)}};
  }
}

}  // namespace ibaudit::report
