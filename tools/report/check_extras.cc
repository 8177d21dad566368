#include "tools/report/check_extras.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/extent.h"
#include "fabric/names.h"
#include "tools/report/changes_report.h"

namespace ibaudit {
namespace {

std::string MinuteText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", time, absl::UTCTimeZone());
}

std::string StatusText(const Tracking& tracking, const Finding& finding) {
  if (tracking.findings.IsNew(finding)) return "new";
  std::string text = absl::StrCat("ongoing since ", MinuteText(tracking.FirstSeen(finding)));
  const uint64_t before = tracking.findings.ongoing.at(finding.id);
  if (before != finding.pairs) absl::StrAppend(&text, "; ", CountOf(before, "pair"), " last time");
  return text;
}

std::vector<Detail> WaiverRows(const Waiving& waiving, const TextStyle& style) {
  std::vector<Finding> waived = waiving.waived;
  for (Finding& finding : waived) {
    const Waiver& waiver = waiving.waivers.at(finding.id);
    absl::StrAppend(&finding.message, " (expires ", waiver.expiry(), ": ", waiver.reason, ")");
  }
  std::vector<Detail> rows = FindingRows("Waived", waived, style);
  std::vector<std::string> lines;
  for (const Finding& finding : waiving.waived) {
    if (!waiving.IsUnbounded(finding)) continue;
    if (lines.empty()) {
      lines = {"without --history a bare id covers an error of any size; to pass, write instead:"};
    }
    const Waiver& waiver = waiving.waivers.at(finding.id);
    lines.push_back(absl::StrCat(finding.id, " ", waiver.expiry(), " ",
                                 FormatExtent(finding.extent), " ", waiver.reason));
  }
  AddRows("No extent", lines, rows);
  if (!waiving.unused.empty()) {
    rows.push_back({"Unused waivers", ShortenedList(absl::StrJoin(waiving.unused, ", "), style)});
  }
  return rows;
}

// Adds each finding's standing to its JSON. A null `status` is worked out for each.
void AddStandings(const CheckExtras& extras, absl::Span<const Finding> findings, const char* status,
                  Json& list) {
  for (size_t i = 0; i < findings.size(); ++i) {
    if (const auto& tracking = extras.tracking) {
      list[i]["status"] = status != nullptr                       ? status
                          : tracking->findings.IsNew(findings[i]) ? "new"
                                                                  : "ongoing";
      list[i]["first_seen"] = FormatUtc(tracking->FirstSeen(findings[i]));
    }
    if (status == nullptr && extras.waiving.today != absl::CivilDay()) {
      list[i]["waiver_line"] = WaiverLine(findings[i], extras.waiving.today);
    }
    const auto waiver = extras.waiving.waivers.find(findings[i].id);
    if (waiver == extras.waiving.waivers.end()) continue;
    list[i]["waiver"] = {{"expires", waiver->second.expiry()},
                         {"expired", !waiver->second.HoldsOn(extras.waiving.today)},
                         {"suspended", !extras.waiving.Outgrown(findings[i]).empty()},
                         {"unbounded", extras.waiving.IsUnbounded(findings[i])},
                         {"reason", waiver->second.reason}};
  }
}

Json StandingsJson(const CheckExtras& extras, absl::Span<const Finding> findings,
                   const char* status) {
  Json list = ToJson(findings);
  AddStandings(extras, findings, status, list);
  return list;
}

}  // namespace

std::string ExtraHeadline(const CheckExtras& extras, absl::Span<const Finding> findings) {
  std::vector<std::string> parts;
  const auto add = [&](size_t count, const char* what) {
    if (count > 0) parts.push_back(FormatCount(count) + what);
  };
  if (extras.tracking && extras.tracking->last_time) {
    const StatusCounts counts = extras.tracking->CountByStatus(findings);
    add(counts.fresh, " new");
    add(counts.ongoing, " ongoing");
    add(counts.fixed, " fixed");
  }
  add(extras.waiving.waived.size(), " waived");
  std::string text = parts.empty() ? "" : "; findings: " + absl::StrJoin(parts, ", ");
  if (extras.waiving.HasUnbounded()) text += ", by a bare id that sets no limit";
  if (extras.tracking && extras.tracking->changes) text += LostPairsText(*extras.tracking->changes);
  if (extras.what_if) {
    const size_t cut_off = extras.what_if->cut_off.size();
    if (cut_off > 0) absl::StrAppend(&text, "; ", CountOf(cut_off, "host port"), " cut off");
    text += " (what if)";
  }
  return text;
}

Detail WaiveDetail(const CheckExtras& extras, const Finding& finding, const TextStyle& style) {
  constexpr size_t kLongestLineShown = 400;
  std::string line = WaiverLine(finding, extras.waiving.today);
  if (!style.all && line.size() > kLongestLineShown) line = "(--all and --json show the line)";
  return {"waive", std::move(line)};
}

std::vector<Detail> ExtraDetails(const CheckExtras& extras, const Finding& finding) {
  std::vector<Detail> details;
  if (extras.tracking) details.push_back({"status", StatusText(*extras.tracking, finding)});
  if (const auto found = extras.waiving.waivers.find(finding.id);
      found != extras.waiving.waivers.end()) {
    const Waiver& waiver = found->second;
    details.push_back(
        {"waiver", absl::StrCat(waiver.HoldsOn(extras.waiving.today) ? "expires " : "expired ",
                                waiver.expiry(), ": ", waiver.reason)});
    if (const std::string growth = extras.waiving.Outgrown(finding); !growth.empty()) {
      details.push_back({"", "suspended, as the finding has grown: " + ShortenedList(growth, {})});
    }
  }
  return details;
}

std::vector<Detail> WhatIfRows(const WhatIf& what_if, const TextStyle& style) {
  const auto part = [](std::string* out, const Place& place) {
    absl::StrAppend(out, place.port ? "the cable at " : "", PlaceText(place));
  };
  std::string cut_off = "no host: the SM can route around it";
  if (!what_if.cut_off.empty()) {
    cut_off = absl::StrCat(ShortenedList(what_if.cut_off_hosts, style), " (",
                           CountOf(what_if.pairs.gone, "host pair"), " that no rerouting saves)");
  }
  std::string breaks = CountOf(what_if.pairs.broken, "host pair") + " until the SM reroutes";
  if (what_if.pairs.unknown > 0) {
    absl::StrAppend(&breaks, "; unknown for ", CountOf(what_if.pairs.unknown, "other pair"));
  }
  return {{"Without", absl::StrJoin(what_if.parts, ", ", part)},
          {"Breaks", breaks},
          {"Cuts off", cut_off}};
}

std::vector<Detail> LastRunRows(const Tracking& tracking, const TextStyle& style) {
  if (!tracking.changes) return {{"Last run", "none: this is the first"}};
  std::vector<Detail> rows = ChangeRows(*tracking.changes, style);
  rows.insert(rows.begin(),
              {"Last run", MinuteText(*tracking.last_time) +
                               (rows.empty() ? "; no change to nodes, cabling, LIDs or tables"
                                             : "; since then:")});
  return rows;
}

std::vector<Detail> ExtraRows(const Fabric& fabric, const CheckExtras& extras,
                              const TextStyle& style) {
  std::vector<Detail> rows;
  const auto add = [&](const std::vector<Detail>& more) {
    rows.insert(rows.end(), more.begin(), more.end());
  };
  if (extras.what_if) add(WhatIfRows(*extras.what_if, style));
  if (extras.tracking) {
    add(FindingRows("Fixed", extras.tracking->findings.fixed, style));
    add(FindingRows("Unconfirmed", extras.tracking->findings.unconfirmed, style));
  }
  add(WaiverRows(extras.waiving, style));
  if (extras.tracking) add(LastRunRows(*extras.tracking, style));
  if (extras.balance) add(BalanceRows(fabric, *extras.balance, style));
  return rows;
}

void AddExtraJson(const Fabric& fabric, const CheckExtras& extras,
                  absl::Span<const Finding> findings, Json& json) {
  AddStandings(extras, findings, nullptr, json["findings"]);
  json["waived"] = StandingsJson(extras, extras.waiving.waived, nullptr);
  json["unused_waivers"] = extras.waiving.unused;
  if (const auto& tracking = extras.tracking) {
    json["history"] = {
        {"time", FormatUtc(tracking->time)},
        {"last_run", tracking->last_time ? Json(FormatUtc(*tracking->last_time)) : Json()},
        {"fixed", StandingsJson(extras, tracking->findings.fixed, "fixed")},
        {"unconfirmed", StandingsJson(extras, tracking->findings.unconfirmed, "ongoing")},
        {"changes", tracking->changes ? ChangesJson(*tracking->changes) : Json()}};
  }
  if (const auto& what_if = extras.what_if) {
    json["what_if"] = {{"without", PlacesJson(what_if->parts)},
                       {"pairs_broken", what_if->pairs.broken},
                       {"pairs_unknown", what_if->pairs.unknown},
                       {"pairs_gone", what_if->pairs.gone},
                       {"cut_off", PlacesJson(what_if->cut_off)}};
  }
  if (extras.balance) json["balance"] = BalanceJson(fabric, *extras.balance, extras.every_link);
}

}  // namespace ibaudit
