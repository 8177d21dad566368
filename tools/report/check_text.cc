#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tools/report/check_report.h"
#include "tools/report/clear_names.h"

namespace ibaudit::report {

std::string TraceCommand(const TextStyle& style, audit::Flow flow, ClearNames& names) {
  std::string command = "ibaudit trace";
  for (Lid lid : {flow.source, flow.destination}) {
    // Other names could be taken for a flag, a number or a port, or were escaped for display.
    const std::optional<std::string> name = names.Of(lid);
    const bool usable = name && absl::ascii_isalpha(name->front()) &&
                        name->find_first_of("\\:") == std::string::npos;
    absl::StrAppend(&command, " ", usable ? ShellWord(*name) : absl::StrCat(lid.value));
  }
  for (const std::string& word : style.source_arguments) {
    absl::StrAppend(&command, " ", ShellWord(word));
  }
  return command;
}

void WriteCheckText(std::ostream& out, const app::CheckReport& report, const TextStyle& style) {
  WriteVerdictLine(out, report.verdict, Headline(report), style);
  ClearNames names(report.fabric);
  std::vector<audit::causes::Cause> causes;
  std::map<std::string, const app::ListedCause*> by_id;
  for (const app::ListedCause& cause : report.causes) {
    if (!cause.is_open()) continue;
    names.Clarify(causes.emplace_back(cause).summary);
    by_id[cause.summary.id] = &cause;
  }
  std::vector<audit::Finding> findings;
  if (style.all) findings = report.audit.findings;
  for (audit::Finding& finding : findings) names.Clarify(finding);
  WriteCauses(out, causes, findings, style, [&](const audit::Finding& finding) {
    std::vector<audit::Detail> lines = FlowLines(finding, names);
    // A trace would follow the real fabric, and not that of a what-if.
    if (finding.example && !report.what_if) {
      lines.push_back({"see", TraceCommand(style, *finding.example, names)});
    }
    const auto cause = by_id.find(finding.id);
    std::ranges::move(cause == by_id.end() ? StatusDetails(report, finding)
                                           : StatusDetails(report, *cause->second),
                      std::back_inserter(lines));
    if (style.all || report.tracking || !report.waiving.waivers.empty()) {
      lines.push_back({"id", finding.id});
      lines.push_back(WaiveDetail(report, finding, style));
    }
    return lines;
  });
  out << "\n";
  if (const auto rows = StatusRows(report, style); !rows.empty()) {
    WriteSummaryRows(out, rows);
    out << "\n";
  }
  WriteSummaryRows(out, SummaryRows(report, report.audit.coverage.not_checked, style));
}

}  // namespace ibaudit::report
