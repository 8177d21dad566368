#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "tools/report/check_report.h"
#include "tools/report/trace_hints.h"

namespace ibaudit {
namespace {

std::string FlowEndName(const Fabric& fabric, Lid lid) {
  const absl::Span<const PortRef> owners = fabric.Owners(lid);
  if (owners.empty()) return absl::StrCat(IsMulticast(lid) ? "MLID " : "LID ", lid.value);
  return EndPortName(fabric, owners[0]);
}

// The flow that holds each channel of a credit loop while it waits for the next.
std::vector<Detail> FlowLines(const Fabric& fabric, const Finding& finding) {
  std::vector<Detail> lines;
  for (size_t i = 0; finding.scope && i < finding.cycle.size(); ++i) {
    const CycleStep& step = finding.cycle[i];
    const CycleStep& next = finding.cycle[(i + 1) % finding.cycle.size()];
    lines.push_back({"flow", absl::StrCat(FlowEndName(fabric, step.source_lid), " to ",
                                          FlowEndName(fabric, step.dest_lid), " leaves by ",
                                          PlaceText(step.at), ", then by ", PlaceText(next.at))});
  }
  return lines;
}

}  // namespace

void WriteCheckText(std::ostream& out, const CheckReport& report, const TextStyle& style) {
  WriteVerdictLine(out, report.verdict, Headline(report), style);
  TraceHints hints(report.fabric, report.source_arguments);
  WriteFindings(out, report.audit.findings, style, [&](const Finding& finding) {
    std::vector<Detail> lines = FlowLines(report.fabric, finding);
    if (const auto command = hints.CommandFor(finding)) lines.push_back({"see", *command});
    return lines;
  });
  out << "\n";
  WriteSummaryRows(out, SummaryRows(report));
}

}  // namespace ibaudit
