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

std::string StatusText(const app::Tracking& tracking, const Finding& finding) {
  if (tracking.findings.IsNew(finding)) return "new";
  std::string text = absl::StrCat("ongoing since ", MinuteText(tracking.FirstSeen(finding)));
  const uint64_t before = tracking.findings.ongoing.at(finding.id);
  if (before != finding.pairs) absl::StrAppend(&text, "; ", CountOf(before, "pair"), " last time");
  return text;
}

std::vector<Detail> WaiverRows(const app::Waiving& waiving, const TextStyle& style) {
  std::vector<Finding> waived = waiving.waived;
  for (Finding& finding : waived) {
    const app::Waiver& waiver = waiving.waivers.at(finding.id);
    absl::StrAppend(&finding.message, " (expires ", waiver.expiry(), ": ", waiver.reason, ")");
  }
  std::vector<Detail> rows = FindingRows("Waived", waived, style);
  std::vector<std::string> lines;
  for (const Finding& finding : waiving.waived) {
    if (!waiving.IsUnbounded(finding)) continue;
    if (lines.empty()) {
      lines = {"without --history a bare id covers an error of any size; to pass, write instead:"};
    }
    const app::Waiver& waiver = waiving.waivers.at(finding.id);
    lines.push_back(absl::StrCat(finding.id, " ", waiver.expiry(), " ",
                                 audit::FormatExtent(finding.extent), " ", waiver.reason));
  }
  AddRows("No extent", lines, rows);
  if (!waiving.unused.empty()) {
    rows.push_back({"Unused waivers", ShortenedList(absl::StrJoin(waiving.unused, ", "), style)});
  }
  return rows;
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
    const auto waiver = report.waiving.waivers.find(findings[i].id);
    if (waiver == report.waiving.waivers.end()) continue;
    list[i]["waiver"] = {{"expires", waiver->second.expiry()},
                         {"expired", !waiver->second.HoldsOn(report.waiving.today)},
                         {"suspended", !report.waiving.Outgrown(findings[i]).empty()},
                         {"unbounded", report.waiving.IsUnbounded(findings[i])},
                         {"reason", waiver->second.reason}};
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
  const std::vector<Finding>& findings = report.audit.findings;
  std::vector<std::string> parts;
  const auto add = [&](size_t count, const char* what) {
    if (count > 0) parts.push_back(FormatCount(count) + what);
  };
  if (report.tracking && report.tracking->last_time) {
    const app::StatusCounts counts = report.tracking->CountByStatus(findings);
    add(counts.fresh, " new");
    add(counts.ongoing, " ongoing");
    add(counts.fixed, " fixed");
  }
  add(report.waiving.waived.size(), " waived");
  std::string text = parts.empty() ? "" : "; findings: " + absl::StrJoin(parts, ", ");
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

std::vector<Detail> StatusDetails(const CheckReport& report, const Finding& finding) {
  std::vector<Detail> details;
  if (report.tracking) details.push_back({"status", StatusText(*report.tracking, finding)});
  if (const auto found = report.waiving.waivers.find(finding.id);
      found != report.waiving.waivers.end()) {
    const app::Waiver& waiver = found->second;
    details.push_back(
        {"waiver", absl::StrCat(waiver.HoldsOn(report.waiving.today) ? "expires " : "expired ",
                                waiver.expiry(), ": ", waiver.reason)});
    if (const std::string growth = report.waiving.Outgrown(finding); !growth.empty()) {
      details.push_back({"", "suspended, as the finding has grown: " + ShortenedList(growth, {})});
    }
  }
  return details;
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
  if (report.tracking) {
    add(FindingRows("Fixed", report.tracking->findings.fixed, style));
    add(FindingRows("Unconfirmed", report.tracking->findings.unconfirmed, style));
  }
  add(WaiverRows(report.waiving, style));
  if (report.tracking) add(LastRunRows(*report.tracking, style));
  if (report.audit.balance) add(BalanceRows(report.fabric, *report.audit.balance, style));
  return rows;
}

void AddStatusJson(const CheckReport& report, Json& json) {
  AddStandings(report, report.audit.findings, nullptr, json["findings"]);
  json["waived"] = StandingsJson(report, report.waiving.waived, nullptr);
  json["unused_waivers"] = report.waiving.unused;
  if (const auto& tracking = report.tracking) {
    json["history"] = {
        {"time", app::FormatUtc(tracking->time)},
        {"last_run", tracking->last_time ? Json(app::FormatUtc(*tracking->last_time)) : Json()},
        {"fixed", StandingsJson(report, tracking->findings.fixed, "fixed")},
        {"unconfirmed", StandingsJson(report, tracking->findings.unconfirmed, "ongoing")},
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
