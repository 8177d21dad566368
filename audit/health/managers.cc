// Whether exactly one subnet manager is master.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/health/checks.h"
#include "audit/health/port_findings.h"
#include "audit/kinds.h"
#include "fabric/names.h"

namespace ibaudit::health {
namespace {

Finding ManagerFinding(absl::string_view kind, Severity severity, const Fabric& fabric,
                       const std::vector<SubnetManager>& managers, std::string message) {
  std::vector<PortRef> ports;
  std::vector<Detail> details;
  for (const SubnetManager& manager : managers) {
    const std::optional<PortRef> port = fabric.FindPort(manager.port_guid);
    if (port) ports.push_back(*port);
    details.push_back({"on", port ? Whereabouts(fabric, *port) : FormatGuid(manager.port_guid)});
  }
  Finding finding = FindingFor(kind, severity, fabric, ports, "managers");
  finding.message = std::move(message);
  finding.details = std::move(details);
  return finding;
}

}  // namespace

void CheckManagers(const Fabric& fabric, const PortSurvey& survey, Findings& findings) {
  if (!fabric.data().managers) return;
  std::vector<SubnetManager> all = *fabric.data().managers;
  std::ranges::sort(all, {}, &SubnetManager::port_guid);
  std::vector<SubnetManager> masters;
  std::vector<SubnetManager> silent;
  for (const SubnetManager& manager : all) {
    if (manager.unread != Unread::kNo) {
      silent.push_back(manager);
    } else if (manager.state == SubnetManager::State::kMaster) {
      masters.push_back(manager);
    }
  }
  if (masters.size() > 1) {
    findings.push_back(
        ManagerFinding(kinds::kSeveralMasterSms, Severity::kError, fabric, masters,
                       CountOf(masters.size(), "subnet manager") + " are master at once"));
  } else if (masters.size() + silent.size() > 1) {
    findings.push_back(ManagerFinding(
        kinds::kUnread, Severity::kWarning, fabric, silent,
        absl::StrCat("could not read the state of ", CountOf(silent.size(), "subnet manager"), ": ",
                     Explain(silent[0].unread))));
    findings.back().undecided = true;
  } else if (masters.empty() && !survey.has_blind_spots()) {
    findings.push_back(
        ManagerFinding(kinds::kNoMasterSm, Severity::kWarning, fabric, all,
                       "no subnet manager answers as master, so no change will be routed around"));
  }
}

}  // namespace ibaudit::health
