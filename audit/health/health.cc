#include "audit/health/health.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "audit/evidence.h"
#include "audit/health/checks.h"
#include "audit/kinds.h"
#include "fabric/names.h"

namespace ibaudit {
namespace health {
namespace {

// No link is Active, or, as files show it, no port has a LID. Where most ports are unread, the few
// that were seen prove nothing.
bool IsUnconfigured(const Fabric& fabric, const PortSurvey& survey) {
  const size_t unread = survey.info_unread.size() + survey.peer_unread.size();
  if (survey.active_cables == 0) return survey.stuck.size() > unread;
  return fabric.top_lid() == Lid(0) &&
         survey.hosts_without_lid.size() + survey.switches_without_lid.size() > unread;
}

Finding UnconfiguredSubnet(const Fabric& fabric, const PortSurvey& survey) {
  Finding finding = NewFinding(kinds::kUnconfiguredSubnet, Severity::kError, {});
  finding.message =
      absl::StrCat("no subnet manager has configured this subnet: ",
                   survey.active_cables > 0
                       ? "no port has a LID"
                       : "none of its " + CountOf(fabric.counts().links, "link") + " is Active");
  finding.details = {{"fix", "start a subnet manager, such as opensm, and check again"}};
  for (PortRef end : survey.stuck) AddLinkEvidence(fabric, end, finding.evidence);
  return finding;
}

void CheckHostCount(int expected, int found, const PortSurvey& survey, Findings& findings) {
  if (found >= expected) return;
  const bool undecided = survey.has_blind_spots();
  Finding& finding = findings.emplace_back(
      NewFinding(kinds::kTooFewHosts, undecided ? Severity::kWarning : Severity::kError, {}));
  finding.undecided = undecided;
  finding.magnitude = expected - found;
  finding.message =
      absl::StrCat("found ", FormatCount(found), " of ", CountOf(expected, "expected host port"),
                   undecided ? "; the rest may lie behind what was not read" : "");
}

// The last guard against a pass that rests on nothing.
void ExplainMissingAnswers(const Fabric& fabric, AuditResult& result) {
  const auto add = [&](absl::string_view cause, std::string message) {
    result.findings.push_back(NewFinding(kinds::kUnread, Severity::kWarning, {}, cause));
    result.findings.back().undecided = true;
    result.findings.back().message = std::move(message);
  };
  PairCounts pairs = result.unicast.host_pairs;
  pairs += result.unicast.host_switch_pairs;
  pairs += result.unicast.switch_pairs;
  const bool explained = std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.undecided || finding.kind == kinds::kDuplicateLid;
  });
  const bool from_files = fabric.data().origin.kind == Origin::Kind::kFiles;
  if (!fabric.switches().empty() && !fabric.has_lfts() && (from_files || !explained)) {
    add("no tables", "there are no forwarding tables, so no route was checked");
    if (from_files) {
      result.findings.back().details = {
          {"fix", "give the output of dump_fts, or OpenSM's opensm.fdbs, with the topology"}};
    }
  } else if (pairs.total() == 0) {
    add("no pairs", "there is no pair to check: fewer than two ports have a LID");
  } else if (!explained && (pairs[Outcome::kUnknown] > 0 || result.multicast.unknown > 0)) {
    add("unknown", "some routes need a table or a link that was not read");
  }
}

bool IsMellanoxSwitch(const Node& node) {
  constexpr uint32_t kMellanox = 0x0002c9;
  if (node.vendor_id != 0) return node.vendor_id == kMellanox;
  // Some listings have no vendor ID.
  return node.guid.value >> 40 == kMellanox || absl::StartsWith(node.description, "MF0;") ||
         absl::StrContains(node.description, "Mellanox");
}

void ListNotChecked(const Fabric& fabric, std::vector<std::string>& lines) {
  if (std::ranges::any_of(fabric.switches(),
                          [&](NodeId id) { return IsMellanoxSwitch(fabric.node(id)); })) {
    lines.emplace_back("adaptive routing: only static tables are read");
  }
  if (!fabric.switches().empty() && !fabric.has_mfts()) {
    lines.emplace_back("multicast: there are no multicast tables");
  }
  if (fabric.data().origin.tables_are_intent) {
    lines.emplace_back("what the switches hold: these tables are what the SM meant to load");
  }
}

}  // namespace
}  // namespace health

Health CheckHealth(const Fabric& fabric, const AuditOptions& options) {
  Health result;
  const health::PortSurvey survey(fabric);
  health::Findings& findings = result.findings;
  const bool unconfigured = health::IsUnconfigured(fabric, survey);
  // A listing without any LID says nothing about LIDs.
  const bool has_lids = !unconfigured && fabric.top_lid() != Lid(0);
  if (unconfigured) {
    result.unconfigured = health::UnconfiguredSubnet(fabric, survey);
  } else {
    health::FindDuplicateLids(fabric, findings);
    if (has_lids) health::FindPortsWithoutLid(fabric, survey, findings);
    health::FindStuckPorts(fabric, survey, findings);
    health::FindPortStateChanges(fabric, findings);
    health::CheckManagers(fabric, survey, findings);
  }
  health::FindUnread(fabric, survey, findings);
  health::FindDuplicateGuids(fabric, findings);
  health::FindRepeatedNames(fabric, findings);
  health::FindSlowLinks(fabric, survey, findings);
  health::FindFewUplinks(fabric, findings);
  if (options.expected_hosts) {
    health::CheckHostCount(*options.expected_hosts,
                           has_lids ? fabric.counts().host_ports : survey.cabled_host_ports, survey,
                           findings);
  }
  health::ListNotChecked(fabric, result.not_checked);
  return result;
}

void AddHealth(const Fabric& fabric, Health health, AuditResult& result) {
  if (health.unconfigured) {
    health.unconfigured->pairs = result.unicast.host_pairs.broken();
    health.unconfigured->host_switch_pairs = result.unicast.host_switch_pairs.broken();
    result.findings = {*health.unconfigured};
    result.wanted = {};
  }
  std::ranges::move(health.findings, std::back_inserter(result.findings));
  std::ranges::move(health.not_checked, std::back_inserter(result.not_checked));
  if (!health.unconfigured) health::ExplainMissingAnswers(fabric, result);
}

}  // namespace ibaudit
