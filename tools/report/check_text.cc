#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tools/report/check_report.h"
#include "tools/report/clear_names.h"

namespace ibaudit::report {
namespace {

// Safe to paste into a shell, whatever the nodes call themselves.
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

}  // namespace

void WriteCheckText(std::ostream& out, const app::CheckReport& report, const TextStyle& style) {
  WriteVerdictLine(out, report.verdict, Headline(report), style);
  ClearNames names(report.fabric);
  std::vector<audit::Finding> findings = report.audit.findings;
  for (audit::Finding& finding : findings) names.Clarify(finding);
  WriteFindings(out, findings, style, [&](const audit::Finding& finding) {
    std::vector<audit::Detail> lines = FlowLines(finding, names);
    // A trace would follow the real fabric, and not that of a what-if.
    if (finding.example && !report.what_if) {
      lines.push_back({"see", TraceCommand(style, *finding.example, names)});
    }
    for (audit::Detail& line : StatusDetails(report, finding)) lines.push_back(std::move(line));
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
  WriteSummaryRows(out, SummaryRows(report, report.audit.coverage.not_checked));
}

}  // namespace ibaudit::report
