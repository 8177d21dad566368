#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "tools/report/check_report.h"
#include "tools/report/flow_lines.h"

namespace ibaudit {
namespace {

// Factory names are the same on every node of a model, and then name none of them.
class ClearNames {
 public:
  explicit ClearNames(const Fabric& fabric) : fabric_(fabric) {}

  bool IsShared(const std::string& name) {
    if (nodes_by_name_.empty()) {
      for (const Node& node : fabric_.nodes())
        ++nodes_by_name_[absl::AsciiStrToLower(NodeName(node))];
    }
    const auto found = nodes_by_name_.find(absl::AsciiStrToLower(name));
    return found != nodes_by_name_.end() && found->second > 1;
  }

  // Puts GUIDs in the place of shared names.
  void Clarify(Finding& finding) {
    const auto clarify = [&](Place& place) {
      if (IsShared(place.name)) place.name = FormatGuid(place.guid);
    };
    for (CycleStep& step : finding.cycle) clarify(step.at);
    for (Suspect& suspect : finding.suspects) clarify(suspect.at);
    if (finding.places.empty() || !finding.cycle.empty()) return;
    const Place& blamed = finding.places[0];
    if (absl::StrContains(finding.message, blamed.name) && IsShared(blamed.name)) {
      finding.details.push_back({"GUID", FormatGuid(blamed.guid)});
    }
  }

  // The name of the LID's owner, if it can mean no other port and no other LID.
  std::optional<std::string> Of(Lid lid) {
    const absl::Span<const PortRef> owners = fabric_.Owners(lid);
    if (owners.size() != 1 || fabric_.port(owners[0]).lid != lid) return {};
    std::string name = EndPortName(fabric_, owners[0]);
    if (name != NodeName(fabric_, owners[0].node) || IsShared(name)) return {};
    return name;
  }

 private:
  const Fabric& fabric_;
  absl::flat_hash_map<std::string, int> nodes_by_name_;
};

// The flow that holds each channel of a credit loop while it waits for the next.
std::vector<Detail> FlowLines(const Finding& finding, ClearNames& names) {
  const auto end_name = [&](Lid lid) {
    if (IsMulticast(lid)) return absl::StrFormat("group 0x%04x", lid.value);
    return names.Of(lid).value_or(absl::StrCat("LID ", lid.value));
  };
  std::vector<Detail> lines;
  for (size_t i = 0; finding.scope && i < finding.cycle.size(); ++i) {
    const CycleStep& step = finding.cycle[i];
    const CycleStep& next = finding.cycle[(i + 1) % finding.cycle.size()];
    lines.push_back({"flow", absl::StrCat(end_name(step.source_lid), " to ",
                                          end_name(step.dest_lid), " leaves by ",
                                          PlaceText(step.at), ", then by ", PlaceText(next.at))});
  }
  return lines;
}

// Safe to paste into a shell, whatever the nodes call themselves.
std::string TraceCommand(const CheckReport& report, Flow flow, ClearNames& names) {
  std::string command = "ibaudit trace";
  for (Lid lid : {flow.source, flow.destination}) {
    // Other names could be taken for a flag, a number or a port, or were escaped for display.
    const std::optional<std::string> name = names.Of(lid);
    const bool usable = name && absl::ascii_isalpha(name->front()) &&
                        name->find_first_of("\\:") == std::string::npos;
    absl::StrAppend(&command, " ", usable ? ShellWord(*name) : absl::StrCat(lid.value));
  }
  for (const std::string& word : report.source_arguments) {
    absl::StrAppend(&command, " ", ShellWord(word));
  }
  return command;
}

}  // namespace

MoreDetails FlowLinesOf(const Fabric& fabric) {
  return [names = ClearNames(fabric)](const Finding& finding) mutable {
    return FlowLines(finding, names);
  };
}

void WriteCheckText(std::ostream& out, const CheckReport& report, const TextStyle& style) {
  WriteVerdictLine(out, report.verdict, Headline(report), style);
  ClearNames names(report.fabric);
  std::vector<Finding> findings = report.audit.findings;
  for (Finding& finding : findings) names.Clarify(finding);
  WriteFindings(out, findings, style, [&](const Finding& finding) {
    std::vector<Detail> lines = FlowLines(finding, names);
    // A trace would follow the real fabric, and not that of a what-if.
    if (finding.example && !report.extras.what_if) {
      lines.push_back({"see", TraceCommand(report, *finding.example, names)});
    }
    for (Detail& line : ExtraDetails(report.extras, finding)) lines.push_back(std::move(line));
    if (style.all || report.extras.tracking) lines.push_back({"id", finding.id});
    return lines;
  });
  out << "\n";
  if (const auto rows = ExtraRows(report.fabric, report.extras, style); !rows.empty()) {
    WriteSummaryRows(out, rows);
    out << "\n";
  }
  WriteSummaryRows(out, SummaryRows(report));
}

}  // namespace ibaudit
