#include "tools/report/clear_names.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

bool ClearNames::IsShared(const std::string& name) {
  if (nodes_by_name_.empty()) {
    for (const Node& node : fabric_.nodes())
      ++nodes_by_name_[absl::AsciiStrToLower(NodeName(node))];
  }
  const auto found = nodes_by_name_.find(absl::AsciiStrToLower(name));
  return found != nodes_by_name_.end() && found->second > 1;
}

void ClearNames::Clarify(audit::Finding& finding) {
  const auto clarify = [&](audit::Place& place) {
    if (IsShared(place.name)) place.name = FormatGuid(place.guid);
  };
  for (audit::CycleStep& step : finding.cycle) clarify(step.at);
  for (audit::Suspect& suspect : finding.suspects) clarify(suspect.at);
  if (finding.places.empty() || !finding.cycle.empty()) return;
  const audit::Place& blamed = finding.places[0];
  if (absl::StrContains(finding.message, blamed.name) && IsShared(blamed.name)) {
    finding.details.push_back({"GUID", FormatGuid(blamed.guid)});
  }
}

std::optional<std::string> ClearNames::Of(Lid lid) {
  const absl::Span<const PortRef> owners = fabric_.Owners(lid);
  if (owners.size() != 1 || fabric_.port(owners[0]).lid != lid) return {};
  std::string name = EndPortName(fabric_, owners[0]);
  if (name != NodeName(fabric_, owners[0].node) || IsShared(name)) return {};
  return name;
}

std::vector<audit::Detail> FlowLines(const audit::Finding& finding, ClearNames& names) {
  const auto end_name = [&](Lid lid) {
    if (IsMulticast(lid)) return absl::StrFormat("group 0x%04x", lid.value);
    return names.Of(lid).value_or(absl::StrCat("LID ", lid.value));
  };
  std::vector<audit::Detail> lines;
  for (size_t i = 0; finding.scope && i < finding.cycle.size(); ++i) {
    const audit::CycleStep& step = finding.cycle[i];
    const audit::CycleStep& next = finding.cycle[(i + 1) % finding.cycle.size()];
    lines.push_back({"flow", absl::StrCat(end_name(step.source_lid), " to ",
                                          end_name(step.dest_lid), " leaves by ",
                                          PlaceText(step.at), ", then by ", PlaceText(next.at))});
  }
  return lines;
}

}  // namespace ibaudit::report
