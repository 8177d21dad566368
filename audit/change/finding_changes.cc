#include "audit/change/finding_changes.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "audit/change/counterparts.h"
#include "audit/health/health.h"
#include "audit/kinds.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

constexpr size_t kOldEntriesShown = 3;

bool IsRouteFault(absl::string_view kind) {
  return kind == kinds::kBlackHole || kind == kinds::kForwardingLoop || kind == kinds::kMisdelivery;
}

// Tells whether a run that no longer shows a finding was able to.
class BlindSpots {
 public:
  explicit BlindSpots(const Observation& now)
      : now_(now),
        any_undecided_(std::ranges::any_of(now.audit.findings, &Finding::undecided)),
        any_unknown_pair_(now.audit.unicast.host_pairs[Outcome::kUnknown] +
                              now.audit.unicast.host_switch_pairs[Outcome::kUnknown] >
                          0) {
    for (const AbsentPort& port : now.absent) {
      if (port.hidden) hidden_.insert(port.at.guid);
    }
  }

  bool Hide(const Finding& finding) const {
    if (std::ranges::count(now_.unchecked_kinds, finding.kind) > 0) return true;
    std::vector<Place> places = finding.places;
    for (const CycleStep& step : finding.cycle) places.push_back(step.at);
    if (places.empty()) return any_undecided_ && !finding.undecided;
    const auto unseen = [&](const Place& place) { return IsUnseen(finding, place); };
    if (std::ranges::any_of(places, unseen)) return true;

    // The fault may be as it was, with the routes that lead to it out of sight.
    const bool routes_unseen = any_unknown_pair_ || !hidden_.empty();
    if (IsRouteFault(finding.kind)) return routes_unseen && EntryRemains(finding);
    if (finding.kind == kinds::kCreditLoop || finding.kind == kinds::kLaneDrop)
      return routes_unseen;
    return absl::StartsWith(finding.kind, "multicast-") && now_.audit.multicast.unknown > 0;
  }

 private:
  bool IsUnseen(const Finding& finding, const Place& place) const {
    if (hidden_.contains(place.guid)) return true;
    const std::optional<PortRef> found = FindPlace(now_.fabric, place);
    if (!found || finding.kind == kinds::kUnread || finding.kind == kinds::kHostLost) return false;
    const Node& node = now_.fabric.node(found->node);
    const Port& port = node.port(found->port);
    if (port.info_unread != Unread::kNo || port.peer_unread != Unread::kNo) return true;
    if (finding.kind == kinds::kDuplicateGuid &&
        absl::StartsWith(finding.message, kAliasGuidWords)) {
      const auto& tables = now_.fabric.data().guid_tables;
      const auto table = tables.find(port.guid);
      return table == tables.end() || table->second.unread != Unread::kNo;
    }
    if (!node.is_switch()) return false;
    if (node.switch_info_unread != Unread::kNo) return true;
    if (absl::StartsWith(finding.kind, "multicast-") || finding.scope == Scope::kMulticast) {
      return !node.mft || node.mft->unread() != Unread::kNo;
    }
    const bool needs_lft =
        IsRouteFault(finding.kind) || !finding.cycle.empty() || !finding.lids.empty();
    return needs_lft && (!node.lft || node.lft->unread() != Unread::kNo);
  }

  bool EntryRemains(const Finding& finding) const {
    const Place& blamed = finding.places.empty() ? finding.cycle[0].at : finding.places[0];
    const std::optional<NodeId> id = now_.fabric.FindNode(blamed.guid);
    if (!id) return false;
    const Node& node = now_.fabric.node(*id);
    if (!node.lft) return true;
    return std::ranges::any_of(finding.lids, [&](Lid lid) {
      return node.lft->Lookup(lid).value_or(kNoRoute) == blamed.port.value_or(kNoRoute);
    });
  }

  const Observation& now_;
  bool any_undecided_;
  bool any_unknown_pair_;
  absl::flat_hash_set<Guid> hidden_;
};

// The LID that the owner of `lid` had before.
std::optional<Lid> LidBefore(const Fabric& before, const Fabric& after, Lid lid) {
  if (after.Owners(lid).size() != 1) return {};
  const PortRef owner = after.Owners(lid)[0];
  const std::optional<PortRef> old_owner = FindPlace(before, At(after, owner));
  if (!old_owner || !before.port(*old_owner).has_lid()) return {};
  const int offset = lid.value - after.port(owner).lid.value;
  if (offset >= before.port(*old_owner).lid_count()) return {};
  return Lid(before.port(*old_owner).lid.value + offset);
}

std::optional<PortNum> EntryAt(const Fabric& fabric, Guid guid, std::optional<Lid> lid) {
  const std::optional<NodeId> id = fabric.FindNode(guid);
  if (!id || !lid || !fabric.node(*id).lft) return {};
  return fabric.node(*id).lft->Lookup(*lid);
}

}  // namespace

FindingChanges CompareFindings(absl::Span<const Finding> earlier, const Observation& now) {
  absl::flat_hash_map<std::string, Severity> current;
  for (const Finding& finding : now.audit.findings) current[finding.id] = finding.severity;
  const BlindSpots blind_spots(now);
  FindingChanges changes;
  for (const Finding& finding : earlier) {
    if (const auto found = current.find(finding.id); found != current.end()) {
      if (found->second >= finding.severity) changes.ongoing[finding.id] = finding.pairs;
    } else if (!current.contains(FindingForTheRest(finding.kind, finding.severity, 0).id)) {
      // Otherwise it may be among those too many to list.
      const bool hidden = blind_spots.Hide(finding);
      (hidden ? changes.unconfirmed : changes.fixed).push_back(finding);
      if (hidden) changes.ongoing[finding.id] = finding.pairs;
    }
  }
  return changes;
}

void ExplainFromBefore(const Fabric& before, const Fabric& after, Finding& finding) {
  const auto tell = [&](std::string text) {
    finding.details.push_back({std::string(kBeforeLabel), std::move(text)});
  };
  if (finding.places.empty() || finding.kind == kinds::kHostLost) return;
  const Place& blamed = finding.places[0];
  const std::optional<PortRef> is = FindPlace(after, blamed);
  const std::optional<PortRef> was = FindPlace(before, blamed);
  if (is && was && !after.port(*is).peer && before.port(*was).peer) {
    tell(absl::StrCat(PortName(after, *is), " led to ", PortName(before, *before.port(*was).peer)));
  }

  std::vector<Suspect> entries = finding.suspects;
  if (entries.empty() && IsRouteFault(finding.kind)) {
    for (Lid lid : finding.lids) entries.push_back({blamed, lid});
  }
  size_t shown = 0;
  for (const Suspect& entry : entries) {
    const auto old_exit = EntryAt(before, entry.at.guid, LidBefore(before, after, entry.lid));
    if (!old_exit || old_exit == EntryAt(after, entry.at.guid, entry.lid)) continue;
    tell(absl::StrCat(entry.at.name, " entry ", entry.lid.value, " was ",
                      old_exit == kNoRoute ? "unset" : absl::StrCat("port ", old_exit->value)));
    if (++shown == kOldEntriesShown) break;
  }
}

}  // namespace ibaudit
