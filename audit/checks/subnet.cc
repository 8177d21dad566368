// The subnet as a whole: its managers, its number of hosts, and what its input cannot show.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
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

void CheckManagers(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  const PortSurvey& survey = input.survey;
  Findings& findings = result.findings;
  result.coverage.Seek({kinds::kNoMasterSm, kinds::kSeveralMasterSms});
  if (!fabric.data().managers) {
    result.coverage.unmet |= kinds::kManagers;
    return;
  }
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
  if (!silent.empty()) result.coverage.unmet |= kinds::kEveryManager;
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

void CheckHostCount(const CheckInput& input, AuditResult& result) {
  if (!input.options.expected_hosts) return;
  result.coverage.Seek({kinds::kTooFewHosts});
  const PortSurvey& survey = input.survey;
  const int expected = *input.options.expected_hosts;
  // A listing without any LID says nothing about LIDs. With a job, only its ports count.
  const bool has_lids = !survey.unconfigured && input.fabric.top_lid() != Lid(0);
  const int found = has_lids ? input.routing.graph().host_count() : survey.cabled_host_ports;
  if (found >= expected) return;
  const bool undecided = survey.has_blind_spots();
  Finding& finding = result.findings.emplace_back(
      NewFinding(kinds::kTooFewHosts, undecided ? Severity::kWarning : Severity::kError, {}));
  finding.undecided = undecided;
  finding.magnitude = expected - found;
  finding.message =
      absl::StrCat("found ", FormatCount(found), " of ", CountOf(expected, "expected host port"),
                   undecided ? "; the rest may lie behind what was not read" : "");
}

void CheckInputs(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  std::vector<std::string>& lines = result.coverage.not_checked;
  if (!fabric.switches().empty() && !fabric.has_mfts()) {
    lines.emplace_back("multicast: there are no multicast tables");
  }
  if (fabric.data().origin.tables_are_intent) {
    lines.emplace_back("what the switches hold: these tables are what the SM meant to load");
  }
  if (fabric.data().origin.assumes_active) {
    lines.emplace_back("port states: ibnetdiscover lists none, so every cable counts as Active");
  }
  if (input.options.check_aliases && fabric.data().guid_tables.empty()) {
    lines.emplace_back("alias GUIDs: the input has no GUIDInfo");
  }
}

}  // namespace ibaudit::audit::checks
