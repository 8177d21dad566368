#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "tools/report/check_report.h"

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

// The name of the LID's owner if that can mean nothing else, and otherwise the LID.
std::string TraceEndpoint(const Fabric& fabric, Lid lid) {
  const absl::Span<const PortRef> owners = fabric.Owners(lid);
  if (owners.size() != 1 || fabric.port(owners[0]).lid != lid) return absl::StrCat(lid.value);
  const std::string name = NodeName(fabric, owners[0].node);
  const auto is_namesake = [&](const Node& node) {
    return absl::EqualsIgnoreCase(NodeName(node), name);
  };
  const bool is_clear = EndPortName(fabric, owners[0]) == name && absl::ascii_isalpha(name[0]) &&
                        name.find_first_of("\\:") == std::string::npos &&
                        std::ranges::count_if(fabric.nodes(), is_namesake) == 1;
  return is_clear ? ShellWord(name) : absl::StrCat(lid.value);
}

// Safe to paste into a shell, whatever the nodes call themselves.
std::string TraceCommand(const CheckReport& report, Flow flow) {
  std::string command = absl::StrCat("ibaudit trace ", TraceEndpoint(report.fabric, flow.source),
                                     " ", TraceEndpoint(report.fabric, flow.destination));
  for (const std::string& word : report.source_arguments) {
    absl::StrAppend(&command, " ", ShellWord(word));
  }
  return command;
}

}  // namespace

void WriteCheckText(std::ostream& out, const CheckReport& report, const TextStyle& style) {
  WriteVerdictLine(out, report.verdict, Headline(report), style);
  WriteFindings(out, report.audit.findings, style, [&](const Finding& finding) {
    std::vector<Detail> lines = FlowLines(report.fabric, finding);
    if (finding.example) lines.push_back({"see", TraceCommand(report, *finding.example)});
    return lines;
  });
  out << "\n";
  WriteSummaryRows(out, SummaryRows(report));
}

}  // namespace ibaudit
