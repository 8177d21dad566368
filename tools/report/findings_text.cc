#include "tools/report/findings_text.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "fabric/names.h"
#include "tools/report/wrap.h"

namespace ibaudit::report {
namespace {

using audit::Detail;
using audit::Finding;

constexpr int kSeverityColumns = 9;
constexpr int kScreenColumns = 80;
// What a report shows without --all.
constexpr size_t kFindingsShownOfAKind = 10;
constexpr size_t kLinesShownOfALabel = 6;
constexpr size_t kCharactersShownOfAList = 130;

std::string Painted(absl::string_view text, absl::string_view ansi_code, const TextStyle& style) {
  return style.colour ? absl::StrCat("\x1b[", ansi_code, "m", text, "\x1b[0m") : std::string(text);
}

std::string CycleText(const std::vector<audit::CycleStep>& cycle, const TextStyle& style) {
  constexpr size_t kStepsShown = 12;
  const bool has_lanes =
      std::ranges::any_of(cycle, [](const audit::CycleStep& s) { return s.vl != 0; });
  const size_t shown = style.all ? cycle.size() : std::min(cycle.size(), kStepsShown);
  std::string text;
  for (const audit::CycleStep& step : absl::MakeSpan(cycle).first(shown)) {
    absl::StrAppend(&text, PlaceText(step.at), has_lanes ? absl::StrCat(" VL ", step.vl) : "",
                    " -> ");
  }
  if (shown < cycle.size()) absl::StrAppend(&text, "(", cycle.size() - shown, " more) -> ");
  return text + cycle[0].at.name;
}

std::string SuspectText(const audit::Suspect& suspect) {
  std::string text = absl::StrCat(suspect.at.name, " entry ", suspect.lid.value);
  if (!suspect.at.port || suspect.at.port == kNoRoute) {
    absl::StrAppend(&text, " has no port");
  } else {
    absl::StrAppend(&text, " holds port ", suspect.at.port->value, ", which leads no nearer");
  }
  if (suspect.shortest_path_port) {
    absl::StrAppend(&text, "; port ", suspect.shortest_path_port->value, " is a shortest path");
  }
  return text;
}

// Keeps the first lines of each run that has one label, and counts the others.
std::vector<Detail> WithShortRuns(const std::vector<Detail>& details, const TextStyle& style) {
  if (style.all) return details;
  std::vector<Detail> kept;
  for (size_t first = 0, end = 0; first < details.size(); first = end) {
    while (end < details.size() && details[end].label == details[first].label) ++end;
    const size_t shown = end - first <= kLinesShownOfALabel + 1 ? end - first : kLinesShownOfALabel;
    kept.insert(kept.end(), &details[first], &details[first] + shown);
    if (first + shown < end) kept.push_back({details[first].label, AndMore(end - first - shown)});
  }
  return kept;
}

void WriteMessage(std::ostream& out, const std::string& message, uint64_t pairs) {
  const std::string count = pairs > 0 ? CountOf(pairs, "pair") : "";
  const std::string text = Wrapped(Printable(message), kSeverityColumns,
                                   kTextColumns - (pairs > 0 ? count.size() + 2 : 0));
  out << text;
  if (pairs > 0) {
    const size_t last_break = text.rfind('\n');
    const size_t column = last_break == std::string::npos ? kSeverityColumns + text.size()
                                                          : text.size() - last_break - 1;
    out << absl::StreamFormat("  %*s", std::max(kScreenColumns - 2 - static_cast<int>(column), 0),
                              count);
  }
  out << "\n";
}

void WriteBody(std::ostream& out, const Finding& finding, const TextStyle& style,
               const MoreDetails& more) {
  std::vector<Detail> details = DetailsOf(finding, style);
  if (more) std::ranges::move(WithShortRuns(more(finding), style), std::back_inserter(details));
  WriteDetails(out, details);
}

// Calls `after` with the position of each finding that it has written.
void WriteBounded(std::ostream& out, absl::Span<const Finding> findings, absl::string_view noun,
                  const TextStyle& style, const MoreDetails& more, auto after) {
  struct Tally {
    size_t count = 0;
    uint64_t hidden_pairs = 0;
  };
  absl::btree_map<absl::string_view, Tally> by_kind;
  for (size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    Tally& tally = by_kind[finding.kind];
    // A run of notes that say no more than the same fix has it once, and no empty lines.
    const auto shares_its_fix = [&](size_t at) {
      return !style.all && at + 1 < findings.size() &&
             findings[at].severity == audit::Severity::kNote &&
             findings[at].kind == findings[at + 1].kind && findings[at].details.size() == 1 &&
             findings[at].details[0].label == "fix" &&
             findings[at].details == findings[at + 1].details;
    };
    if (++tally.count <= kFindingsShownOfAKind || style.all) {
      WriteHeading(out << (i > 0 && shares_its_fix(i - 1) ? "" : "\n"), finding, style);
      if (!shares_its_fix(i) || tally.count == kFindingsShownOfAKind)
        WriteBody(out, finding, style, more);
      after(i);
    } else {
      tally.hidden_pairs += finding.pairs;
    }
    if (style.all || (i + 1 < findings.size() && findings[i + 1].severity == finding.severity)) {
      continue;
    }
    for (const auto& [kind, of_kind] : std::exchange(by_kind, {})) {
      if (of_kind.count <= kFindingsShownOfAKind) continue;
      const std::string rest =
          CountOf(of_kind.count - kFindingsShownOfAKind, absl::StrCat("more ", kind, " ", noun));
      WriteHeading(out << "\n",
                   {.severity = finding.severity,
                    .message = rest + " (--all shows them)",
                    .pairs = of_kind.hidden_pairs},
                   style);
    }
  }
}

}  // namespace

std::string ShortenedList(const std::string& list, const TextStyle& style) {
  if (style.all || list.size() <= kCharactersShownOfAList) return list;
  size_t end = list.rfind(", ", kCharactersShownOfAList);
  if (end == std::string::npos) end = list.rfind(',', kCharactersShownOfAList);
  return absl::StrCat(list.substr(0, std::min(end, kCharactersShownOfAList)),
                      ", ... (--all shows the rest)");
}

std::string AndMore(size_t count) {
  return absl::StrCat("and ", FormatCount(count), " more (--all shows them)");
}

std::string PlaceText(const audit::Place& place) {
  return place.port ? absl::StrCat(place.name, " port ", place.port->value) : place.name;
}

void WriteVerdictLine(std::ostream& out, audit::Verdict verdict, absl::string_view summary,
                      const TextStyle& style, absl::string_view caution) {
  const std::array colours = {"1;32", "1;31", "1;33"};
  const std::string word = absl::AsciiStrToUpper(caution.empty() ? Name(verdict) : caution);
  out << Painted(word, caution.empty() ? colours[static_cast<int>(verdict)] : colours[2], style)
      << "  " << Wrapped(summary, word.size() + 2) << "\n";
}

void WriteHeading(std::ostream& out, const Finding& finding, const TextStyle& style) {
  const absl::string_view word = Name(finding.severity);
  const absl::string_view colour =
      std::array{"1;31", "1;33", "36"}[static_cast<int>(finding.severity)];
  out << Painted(word, colour, style) << std::string(kSeverityColumns - word.size(), ' ');
  WriteMessage(out, finding.message, finding.pairs);
}

void WriteDetails(std::ostream& out, absl::Span<const Detail> details) {
  size_t width = 7;
  for (const Detail& detail : details) width = std::max(width, detail.label.size());
  for (const Detail& detail : details) {
    std::string lead(kSeverityColumns, ' ');
    if (!detail.label.empty()) absl::StrAppendFormat(&lead, "%-*s  ", width, detail.label);
    out << lead << Wrapped(Printable(detail.text), lead.size()) << "\n";
  }
}

void WriteFindings(std::ostream& out, absl::Span<const Finding> findings, const TextStyle& style,
                   const MoreDetails& more) {
  WriteBounded(out, findings, "finding", style, more, [](size_t) {});
}

Finding Shown(const audit::causes::Cause& cause) {
  Finding shown = cause.summary;
  shown.details.insert(shown.details.begin(), {"fix", cause.fix});
  return shown;
}

void WriteCauses(std::ostream& out, absl::Span<const audit::causes::Cause> causes,
                 absl::Span<const Finding> findings, const TextStyle& style,
                 const MoreDetails& more) {
  std::vector<Finding> shown;
  shown.reserve(causes.size());
  for (const audit::causes::Cause& cause : causes) shown.push_back(Shown(cause));
  WriteBounded(out, shown, "cause", style, more, [&](size_t cause) {
    for (const size_t i : causes[cause].findings) {
      if (!style.all || findings[i].id == shown[cause].id) return;
      out << "  part   ";
      WriteMessage(out, absl::StrCat(Name(findings[i].severity), ": ", findings[i].message),
                   findings[i].pairs);
      WriteBody(out, findings[i], style, more);
    }
  });
}

void WriteSummaryRows(std::ostream& out, absl::Span<const Detail> rows) {
  size_t width = 0;
  for (const Detail& row : rows) width = std::max(width, row.label.size());
  for (const Detail& row : rows) {
    out << absl::StreamFormat("%-*s  %s\n", width, row.label,
                              Wrapped(Printable(row.text), width + 2));
  }
}

void AddRows(const std::string& label, absl::Span<const std::string> texts,
             std::vector<Detail>& rows) {
  for (size_t i = 0; i < texts.size(); ++i) rows.push_back({i == 0 ? label : "", texts[i]});
}

std::string CountBySeverity(absl::Span<const Finding> findings) {
  std::vector<std::string> counts;
  for (audit::Severity severity :
       {audit::Severity::kError, audit::Severity::kWarning, audit::Severity::kNote}) {
    const auto count = std::ranges::count(findings, severity, &Finding::severity);
    if (count > 0) counts.push_back(CountOf(count, Name(severity)));
  }
  return absl::StrJoin(counts, ", ");
}

std::vector<Detail> DetailsOf(const Finding& finding, const TextStyle& style) {
  std::vector<Detail> details;
  if (!finding.cycle.empty()) details.push_back({"", CycleText(finding.cycle, style)});
  for (const Detail& detail : finding.details) {
    if (detail.label == "fix") details.push_back(detail);
  }
  for (const audit::Suspect& suspect : finding.suspects) {
    details.push_back({"suspect", SuspectText(suspect)});
  }
  for (const Detail& detail : finding.details) {
    if (detail.label != "fix") details.push_back({detail.label, ShortenedList(detail.text, style)});
  }
  // Without an example no switch sees the packets: they are lost on their sender's own link.
  if (finding.kind == audit::kinds::kBlackHole && !finding.example && !finding.sources.empty() &&
      finding.sources == finding.destinations) {
    details.push_back(
        {"hurts", "all that " + ShortenedList(finding.sources, style) + " sends over it"});
    return WithShortRuns(details, style);
  }
  if (!finding.sources.empty()) details.push_back({"hurts", ShortenedList(finding.sources, style)});
  const bool message_names_them = absl::StrContains(finding.message, finding.destinations + " (");
  if (!finding.destinations.empty() && !message_names_them) {
    details.push_back({"towards", ShortenedList(finding.destinations, style)});
  }
  return WithShortRuns(details, style);
}

std::string ShellWord(absl::string_view word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::string_view("_-+./:,@").find(c) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  if (Printable(word) == word) {
    return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
  }
  return absl::StrCat("$'", Printable(absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"'", "\\x27"}})),
                      "'");
}

}  // namespace ibaudit::report
