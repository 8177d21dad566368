#include "audit/core/finding.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"

namespace ibaudit::audit {
namespace {

// FNV-1a. Waivers and history store ids, and absl::Hash differs from run to run.
uint64_t StableHash(absl::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

std::string IdOfTheRest(absl::string_view kind) { return absl::StrCat(kind, "-rest"); }

bool ReportedBefore(const Finding& a, const Finding& b) {
  return std::tie(a.severity, b.pairs, a.kind, a.id, a.message) <
         std::tie(b.severity, a.pairs, b.kind, b.id, b.message);
}

}  // namespace

absl::string_view Name(Severity severity) {
  return std::array{"error", "warning", "note"}[static_cast<int>(severity)];
}

absl::string_view Name(Verdict verdict) {
  return std::array{"pass", "fail", "incomplete"}[static_cast<int>(verdict)];
}

absl::string_view Name(Scope scope) {
  return std::array{"hosts", "multicast", "switches"}[static_cast<int>(scope)];
}

Place At(const Fabric& fabric, NodeId node) {
  const Node& found = fabric.node(node);
  return {.guid = found.guid, .is_switch = found.is_switch(), .name = NodeName(fabric, node)};
}

Place At(const Fabric& fabric, PortRef port) {
  Place place = At(fabric, port.node);
  place.port = port.port;
  return place;
}

Finding NewFinding(absl::string_view kind, Severity severity, std::vector<Place> places,
                   absl::string_view qualifier) {
  // Ids do not depend on which characters a report can show.
  std::string cause = AsciiOnly(qualifier);
  for (const Place& place : places) {
    absl::StrAppend(&cause, " ", place.guid.value, ":", place.port ? place.port->value : -1);
  }
  return {.id = absl::StrFormat("%s-%012x", kind, StableHash(cause) >> 16),
          .kind = std::string(kind),
          .severity = severity,
          .places = std::move(places)};
}

Finding FindingForTheRest(absl::string_view kind, Severity severity, uint64_t count) {
  return {.id = IdOfTheRest(kind),
          .kind = std::string(kind),
          .severity = severity,
          .message = absl::StrCat(CountOf(count, absl::StrCat("more ", kind, " finding")),
                                  ", too many to list"),
          .magnitude = count};
}

void OrderFindings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, ReportedBefore);
  std::vector<Finding> kept;
  absl::flat_hash_map<std::string, int> seen_of_kind;
  absl::flat_hash_map<std::string, int> seen_of_id;
  absl::btree_map<std::string, std::vector<const Finding*>> past_limit;
  for (Finding& finding : findings) {
    if (finding.id != IdOfTheRest(finding.kind) &&
        ++seen_of_kind[finding.kind] > kMaxFindingsOfAKind) {
      past_limit[finding.kind].push_back(&finding);
      continue;
    }
    // Nodes that share a GUID give different causes the same id.
    if (const int nth = ++seen_of_id[finding.id]; nth > 1) absl::StrAppend(&finding.id, "-", nth);
    kept.push_back(std::move(finding));
  }
  for (const auto& [kind, folded] : past_limit) {
    Finding& rest = kept.emplace_back(FindingForTheRest(kind, folded[0]->severity, folded.size()));
    for (const Finding* finding : folded) {
      rest.pairs += finding->pairs;
      rest.host_switch_pairs += finding->host_switch_pairs;
      rest.undecided |= finding->undecided;
    }
  }
  std::ranges::stable_sort(kept, {}, [](const Finding& finding) {
    return std::pair(finding.severity, finding.id == IdOfTheRest(finding.kind));
  });
  findings = std::move(kept);
}

}  // namespace ibaudit::audit
