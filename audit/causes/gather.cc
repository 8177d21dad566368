// Sums up the findings of each cause.

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_replace.h"
#include "audit/causes/advice.h"
#include "audit/causes/causes.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "fabric/hostlist.h"

namespace ibaudit::audit::causes {
namespace {

using Members = std::vector<const Finding*>;

// The hosts in the lists of all `members`.
std::string JoinedHostlist(const Members& members, std::string Finding::*list) {
  std::set<absl::string_view> lists;
  for (const Finding* finding : members) {
    if (!(finding->*list).empty()) lists.insert(finding->*list);
  }
  if (lists.size() == 1) return std::string(*lists.begin());
  std::set<std::string> names;
  for (const absl::string_view text : lists) {
    if (HostLister::IsCount(text)) return "at least " + std::string(text);
    for (std::string& name : ExpandHostlist(absl::StrReplaceAll(text, {{", ", ","}}))) {
      names.insert(std::move(name));
    }
  }
  return Hostlist({names.begin(), names.end()});
}

Finding Summarise(const Members& members, const Event& event) {
  const Finding& worst = **std::ranges::min_element(members, {}, &Finding::severity);
  if (event.kind.empty()) return worst;
  Finding summary;
  if (event.message.empty()) {
    summary = worst;
    summary.pairs = summary.host_switch_pairs = 0;
    for (const Finding* other : members) {
      if (other != &worst) summary.details.push_back({"also", other->message});
    }
  } else {
    summary = {.severity = worst.severity,
               .message = event.message,
               .details = event.details,
               .places = event.places};
    Members hurting = members;
    std::erase_if(hurting, [](const Finding* finding) { return finding->pairs == 0; });
    if (!event.names_victims) {
      summary.sources = JoinedHostlist(hurting, &Finding::sources);
      summary.destinations = JoinedHostlist(hurting, &Finding::destinations);
    }
  }
  summary.id = summary.cause = worst.cause;
  summary.kind = event.kind;
  for (const Finding* finding : members) {
    summary.undecided |= finding->undecided;
    summary.pairs += finding->pairs;
    summary.host_switch_pairs += finding->host_switch_pairs;
    if (!summary.example) summary.example = finding->example;
  }
  return summary;
}

}  // namespace

std::vector<Cause> GatherCauses(absl::Span<const Finding> findings, const Events& events) {
  std::vector<Cause> causes;
  absl::flat_hash_map<absl::string_view, size_t> position;
  for (size_t i = 0; i < findings.size(); ++i) {
    const auto [known, added] = position.try_emplace(CauseId(findings[i]), causes.size());
    if (added) causes.emplace_back();
    causes[known->second].findings.push_back(i);
  }
  for (Cause& cause : causes) {
    Members members;
    for (const size_t i : cause.findings) members.push_back(&findings[i]);
    const auto known = events.find(CauseId(*members[0]));
    const Event event = known == events.end() ? Event() : known->second;
    cause.summary = Summarise(members, event);
    cause.fix = event.fix.empty() ? FixFor(*members[0]) : event.fix;
    std::erase_if(cause.summary.details, [](const Detail& line) { return line.label == "fix"; });
  }
  std::ranges::stable_sort(causes, [](const Cause& a, const Cause& b) {
    return std::tie(a.summary.severity, b.summary.pairs) <
           std::tie(b.summary.severity, a.summary.pairs);
  });
  return causes;
}

std::map<std::string, Extent> MeasureCauses(absl::Span<const Finding* const> findings) {
  std::map<std::string, Extent> extents;
  std::set<std::pair<absl::string_view, absl::string_view>> signs;  // of a cause, by kind
  std::set<absl::string_view> slow;                                 // the causes with a slow link
  for (const Finding* finding : findings) {
    if (finding->kind == kinds::kSlowLink) slow.insert(finding->cause);
  }
  // A baseline adds findings that only say the same again, and the cause has not grown by those.
  const auto says_it_again = [&](const Finding& finding) {
    return finding.kind == kinds::kCableLost ||
           (finding.kind == kinds::kLinkSlower && slow.contains(finding.cause));
  };
  for (const Finding* finding : findings) {
    if (CauseId(*finding) == finding->id) continue;
    Extent& extent = extents[finding->cause];
    extent.severity = std::min(extent.severity.value_or(Severity::kNote), finding->severity);
    extent.pairs = extent.pairs.value_or(0) + finding->pairs;
    // Notes come and go with the SM's sweeps, and an engine's loops split and merge with any cable.
    if (finding->severity == Severity::kNote || finding->scope || says_it_again(*finding)) continue;
    extent.magnitude = extent.magnitude.value_or(0) + finding->extent.magnitude.value_or(1);
    // Error counts and lost Gb/s do not add up, so a cable that fails in a new way has grown.
    if (RoleOf(*finding) == Role::kBadCable && signs.emplace(finding->cause, finding->kind).second)
      extent.aspects += (extent.aspects.empty() ? "" : ",") + finding->kind;
  }
  return extents;
}

}  // namespace ibaudit::audit::causes
