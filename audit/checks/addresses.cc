// GUIDs, LIDs and names that two ports claim, or that a port lacks.

#include <algorithm>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

constexpr size_t kMaxLinesOfAFinding = 1000;

// An error that names every one of `claimants`, of which there are two or more.
Finding Conflict(absl::string_view kind, const Fabric& fabric, absl::string_view address,
                 absl::Span<const PortRef> claimants, absl::string_view qualifier = "") {
  Finding finding = FindingFor(kind, Severity::kError, fabric, claimants, qualifier);
  if (claimants.size() == 2) {
    finding.message = absl::StrCat(address, " belongs to both ", Whereabouts(fabric, claimants[0]),
                                   " and ", Whereabouts(fabric, claimants[1]));
    return finding;
  }
  finding.message = absl::StrCat(address, " is claimed ", FormatCount(claimants.size()), " times");
  for (PortRef claimant : claimants.subspan(0, kMaxLinesOfAFinding)) {
    finding.details.push_back({"by", Whereabouts(fabric, claimant)});
  }
  return finding;
}

struct GuidClaim {
  Guid guid;
  PortRef port;
  bool is_alias = false;

  friend auto operator<=>(const GuidClaim&, const GuidClaim&) = default;
};

std::vector<GuidClaim> PortGuidClaims(const Fabric& fabric) {
  std::vector<GuidClaim> claims;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if (node.is_switch()) claims.push_back({node.ports[0].guid, {id, PortNum(0)}});
    for (int number = 1; !node.is_switch() && number <= node.port_count(); ++number) {
      const Port& port = node.ports[number];
      if (port.peer) claims.push_back({port.guid, {id, PortNum(number)}});
    }
  }
  for (const auto& [port_guid, table] : fabric.data().guid_tables) {
    const std::optional<PortRef> port = fabric.FindPort(port_guid);
    for (size_t i = 1; port && i < table.entries.size(); ++i) {
      claims.push_back({table.entries[i], *port, true});
    }
  }
  return claims;
}

// Calls `report` with the claims and the ports of each GUID that is claimed more than once.
void ForEachSharedGuid(std::vector<GuidClaim> claims, auto report) {
  // Zero stands for a GUID that the input does not give.
  std::erase_if(claims, [](const GuidClaim& claim) { return claim.guid == Guid(); });
  if (!std::ranges::is_sorted(claims)) std::ranges::sort(claims);
  for (size_t first = 0, end = 0; first < claims.size(); first = end) {
    while (end < claims.size() && claims[end].guid == claims[first].guid) ++end;
    if (end - first < 2) continue;
    const absl::Span<const GuidClaim> shared(&claims[first], end - first);
    std::vector<PortRef> ports;
    for (const GuidClaim& claim : shared) ports.push_back(claim.port);
    report(shared, ports);
  }
}

void ReportWithoutLid(const Fabric& fabric, absl::Span<const PortRef> all, Severity severity,
                      Findings& findings) {
  const auto add = [&](absl::Span<const PortRef> ports) -> Finding& {
    Finding& finding =
        findings.emplace_back(FindingFor(kinds::kPortWithoutLid, severity, fabric, ports));
    finding.evidence.ports.assign(ports.begin(), ports.end());
    return finding;
  };
  if (all.size() <= kMaxSeparateFindings) {
    for (PortRef port : all) {
      add({port}).message = Whereabouts(fabric, port) + " has no LID, so nothing can reach it";
    }
    return;
  }
  Finding& finding = add(all);
  finding.message = CountOf(all.size(), severity == Severity::kError ? "host port" : "port") +
                    " have no LID, so nothing can reach them";
  finding.details = {{"on", NodeList(fabric, all)}};
}

void FindDuplicateGuids(const Fabric& fabric, Findings& findings) {
  std::vector<GuidClaim> node_claims;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    node_claims.push_back({fabric.node(id).guid, {id, PortNum(0)}});
  }
  ForEachSharedGuid(std::move(node_claims), [&](auto claims, const std::vector<PortRef>& nodes) {
    findings.push_back(
        Conflict(kinds::kDuplicateGuid, fabric, "node GUID " + FormatGuid(claims[0].guid), nodes));
  });

  ForEachSharedGuid(PortGuidClaims(fabric), [&](auto claims, const std::vector<PortRef>& ports) {
    const bool has_alias = std::ranges::any_of(claims, &GuidClaim::is_alias);
    const auto is_another_fault = [&](PortRef a, PortRef b) {
      return a.node == b.node || fabric.node(a.node).guid != fabric.node(b.node).guid;
    };
    // Nodes that share a GUID share their ports' too, and have their finding.
    if (!has_alias && std::ranges::adjacent_find(ports, is_another_fault) == ports.end()) return;
    const std::string address =
        absl::StrCat(has_alias ? "alias GUID" : "port GUID", " ", FormatGuid(claims[0].guid));
    findings.push_back(Conflict(kinds::kDuplicateGuid, fabric, address, ports, address));
    if (has_alias) findings.back().more_needs = kinds::kAliasGuids;
  });
}

void FindDuplicateLids(const Fabric& fabric, Findings& findings) {
  absl::btree_map<std::vector<PortRef>, std::vector<Lid>> lids_of_owners;
  for (int lid = 1; lid <= fabric.top_lid().value; ++lid) {
    const absl::Span<const PortRef> owners = fabric.Owners(Lid(lid));
    if (owners.size() > 1) lids_of_owners[{owners.begin(), owners.end()}].emplace_back(lid);
  }
  for (const auto& [owners, lids] : lids_of_owners) {
    const std::string address =
        lids.size() == 1 ? absl::StrCat("LID ", lids[0].value)
                         : absl::StrCat("LID range ", lids[0].value, "-", lids.back().value);
    Finding& finding =
        findings.emplace_back(Conflict(kinds::kDuplicateLid, fabric, address, owners));
    finding.lids = lids;
    finding.evidence.ports = owners;
  }
}

void FindRepeatedNames(const Fabric& fabric, Findings& findings) {
  absl::flat_hash_map<absl::string_view, NodeId> first_with_name;
  first_with_name.reserve(fabric.counts().cas);
  absl::btree_map<NodeId, int> repeats;
  std::vector<PortRef> nodes;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if (node.is_switch() || node.description.empty()) continue;
    const NodeId first = first_with_name.try_emplace(node.description, id).first->second;
    if (fabric.node(first).guid == node.guid || IsSharpNode(node)) continue;
    if (++repeats[first] == 1) nodes.push_back({first, PortNum(0)});
    nodes.push_back({id, PortNum(0)});
  }
  if (nodes.empty()) return;

  Finding& finding =
      findings.emplace_back(FindingFor(kinds::kRepeatedName, Severity::kNote, fabric, nodes));
  finding.message =
      absl::StrCat(CountOf(nodes.size(), "adapter"), " share ", CountOf(repeats.size(), "name"));
  for (const auto& [first, count] : repeats) {
    if (finding.details.size() == kMaxLinesOfAFinding) break;
    finding.details.push_back(
        {"name", absl::StrCat("\"", Printable(AsciiOnly(fabric.node(first).description)), "\", ",
                              FormatCount(count + 1), " times")});
  }
}

}  // namespace

void CheckLids(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek({kinds::kDuplicateLid});
  FindDuplicateLids(input.fabric, result.findings);
  // A listing without any LID says nothing about LIDs.
  if (input.fabric.top_lid() == Lid(0)) return;
  result.coverage.Seek({kinds::kPortWithoutLid});
  ReportWithoutLid(input.fabric, input.survey.hosts_without_lid, Severity::kError, result.findings);
  ReportWithoutLid(input.fabric, input.survey.switches_without_lid, Severity::kWarning,
                   result.findings);
}

void CheckGuids(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek({kinds::kDuplicateGuid, kinds::kRepeatedName});
  FindDuplicateGuids(input.fabric, result.findings);
  FindRepeatedNames(input.fabric, result.findings);
}

}  // namespace ibaudit::audit::checks
