// The text of `check --quiet`: what is new, and why a run does not pass.

#include <algorithm>
#include <iterator>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "tools/report/check_report.h"
#include "tools/report/clear_names.h"
#include "tools/report/job_report.h"
#include "tools/report/wrap.h"

namespace ibaudit::report {
namespace {

using app::ListedCause;

// For the causes. The headline and the closing lines bring a night to 15 at most.
constexpr size_t kLinesOfNews = 10;
constexpr size_t kLabelColumns = 18;

// The open cause that stands in the way of a pass, if one does.
const ListedCause* CauseOfVerdict(const app::CheckReport& report) {
  for (const ListedCause& cause : report.causes) {
    if (cause.is_open() && (report.verdict == audit::Verdict::kFail || cause.summary.undecided)) {
      return &cause;
    }
  }
  return nullptr;
}

std::string WhyNoPass(const app::CheckReport& report) {
  const ListedCause* cause = CauseOfVerdict(report);
  if (cause == nullptr) return Headline(report);
  const size_t alike = report.CountCauses(cause->summary.severity);
  return absl::StrCat(
      "since ",
      absl::FormatTime("%Y-%m-%d", cause->first_seen.value_or(absl::Now()), absl::UTCTimeZone()),
      alike > 1 ? absl::StrCat(", 1 of ", CountOf(alike, "cause")) : "", ": ",
      Printable(cause->summary.message));
}

// A cause with its fix, whom it hurts, its waiver and the line to waive it, without the empty line.
std::string InBrief(const app::CheckReport& report, const ListedCause& cause, ClearNames& names,
                    const TextStyle& style) {
  audit::Finding shown = Shown(cause);
  names.Clarify(shown);
  std::vector<audit::Detail> lines = DetailsOf(shown, style);
  for (audit::Detail& line : lines) {
    if (line.label == "fix" || line.label == "grown" || style.all) continue;
    line.text = Clipped(line.text, kTextColumns - kLabelColumns - 1);
  }
  std::ranges::move(StatusDetails(report, cause, /*tell_new=*/false), std::back_inserter(lines));
  lines.push_back(WaiveDetail(report, cause.summary, style));
  std::ostringstream out;
  WriteHeading(out, shown, style);
  WriteDetails(out, lines);
  return out.str();
}

std::string InOneLine(const ListedCause& cause, const TextStyle& style) {
  std::ostringstream out;
  WriteHeading(out,
               {.severity = cause.summary.severity,
                .message = Clipped(cause.summary.message, kTextColumns - 9)},
               style);
  return out.str();
}

}  // namespace

void WriteQuietText(std::ostream& out, const app::CheckReport& report, const TextStyle& style) {
  const size_t after_verdict = kTextColumns - Name(report.verdict).size() - 2;
  if (!report.HasNews()) {
    if (report.verdict == audit::Verdict::kPass) return;
    return WriteVerdictLine(out, report.verdict, Clipped(WhyNoPass(report), after_verdict), style);
  }
  WriteVerdictLine(out, report.verdict, Headline(report), style);

  ClearNames names(report.fabric);
  size_t left = std::ranges::count_if(report.causes, &ListedCause::is_news);
  size_t lines = 0;
  for (const ListedCause& cause : report.causes) {
    if (!cause.is_news || (lines >= kLinesOfNews && !style.all)) continue;
    std::string text = InBrief(report, cause, names, style);
    const size_t height = std::ranges::count(text, '\n');
    // The first is always told in full, and the others while that leaves a line for each.
    const bool fits = lines == 0 || lines + height + left - 1 <= kLinesOfNews;
    if (!style.all && (cause.summary.severity == audit::Severity::kNote || !fits)) {
      text = InOneLine(cause, style);
    }
    out << text;
    lines += std::ranges::count(text, '\n');
    --left;
  }

  std::vector<audit::Detail> rows = UnboundedWaiverRows(report.waiving);
  if (left > 0) rows.push_back({"Also new", CountOf(left, "more cause") + " (--all shows them)"});
  const ListedCause* cause = CauseOfVerdict(report);
  if (report.verdict != audit::Verdict::kPass && cause != nullptr && !cause->is_news) {
    rows.push_back({"Ongoing", Clipped(WhyNoPass(report), kTextColumns - 12)});
  }
  if (report.drain && report.drain->repair_instead())
    rows.push_back({"Drain", RepairInsteadText(*report.drain)});
  WriteSummaryRows(out, rows);
}

}  // namespace ibaudit::report
