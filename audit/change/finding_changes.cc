#include "audit/change/finding_changes.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "audit/change/counterparts.h"
#include "audit/health/health.h"
#include "audit/kinds.h"

namespace ibaudit {
namespace {

// A port whose LID is unread makes no pair at all, not even an unknown one.
bool HasUnreadLid(const Node& node) {
  if (node.is_switch()) return node.ports[0].info_unread != Unread::kNo;
  return std::ranges::any_of(
      node.ports, [](const Port& port) { return port.peer && port.info_unread != Unread::kNo; });
}

bool MayHaveUnseenRoutes(const Observation& now) {
  return now.audit.unicast.host_pairs[Outcome::kUnknown] > 0 ||
         now.audit.unicast.host_switch_pairs[Outcome::kUnknown] > 0 ||
         std::ranges::any_of(now.absent, &AbsentPort::hidden) ||
         std::ranges::any_of(now.fabric.nodes(), HasUnreadLid);
}

// Tells whether a run that no longer shows a finding was able to.
class BlindSpots {
 public:
  explicit BlindSpots(const Observation& now)
      : now_(now),
        any_undecided_(std::ranges::any_of(now.audit.findings, &Finding::undecided)),
        routes_unseen_(MayHaveUnseenRoutes(now)) {
    for (const AbsentPort& port : now.absent) {
      if (port.hidden) hidden_.insert(port.at.guid);
    }
  }

  bool Hide(const Finding& finding) const {
    if (std::ranges::count(now_.unchecked_kinds, finding.kind) > 0) return true;
    if (LacksManagers(finding)) return true;
    std::vector<Place> places = finding.places;
    for (const CycleStep& step : finding.cycle) places.push_back(step.at);
    if (places.empty()) return any_undecided_ && !finding.undecided;
    const auto unseen = [&](const Place& place) { return IsUnseen(finding, place); };
    if (std::ranges::any_of(places, unseen)) return true;

    // The fault may be as it was, with the routes that lead to it out of sight.
    if (kinds::IsRouteFault(finding.kind)) return routes_unseen_ && EntryRemains(finding);
    if (finding.kind == kinds::kCreditLoop || finding.kind == kinds::kLaneDrop) {
      return routes_unseen_;
    }
    return kinds::IsTreeFault(finding.kind) && now_.audit.multicast.unknown > 0;
  }

 private:
  // Dump files do not tell which SMs run, and a silent SM may still be master.
  bool LacksManagers(const Finding& finding) const {
    const auto& managers = now_.fabric.data().managers;
    if (finding.kind == kinds::kNoMasterSm) return !managers;
    if (finding.kind != kinds::kSeveralMasterSms) return false;
    return !managers || std::ranges::any_of(*managers, [](const SubnetManager& manager) {
      return manager.unread != Unread::kNo;
    });
  }

  // Only the SA's list shows a member that the mask of its own switch leaves out.
  bool LacksMembers(const Finding& finding, const Node& node, PortNum port) const {
    const auto& peer = node.port(port).peer;
    const bool faces_end_port =
        peer ? !now_.fabric.node(peer->node).is_switch() : port == PortNum(0);
    if (finding.kind != kinds::kMulticastBlackHole || finding.severity != Severity::kError ||
        !faces_end_port) {
      return false;
    }
    const auto& groups = now_.fabric.data().groups;
    return std::ranges::any_of(finding.lids, [&](Lid mlid) {
      const auto group = groups.find(mlid);
      const bool unnamed = now_.audit.multicast.with_named_members == 0 ||
                           (group != groups.end() && group->second.members_unread != Unread::kNo);
      return unnamed && IsMulticast(mlid) && !node.mft->Ports(mlid).contains(port);
    });
  }

  bool IsUnseen(const Finding& finding, const Place& place) const {
    if (hidden_.contains(place.guid)) return true;
    const std::optional<PortRef> found = FindPlace(now_.fabric, place);
    if (!found || finding.kind == kinds::kUnread || finding.kind == kinds::kHostLost) return false;
    const Node& node = now_.fabric.node(found->node);
    const Port& port = node.port(found->port);
    if (port.info_unread != Unread::kNo || port.peer_unread != Unread::kNo) return true;
    // Most files do not tell which rates a port allows.
    if (finding.kind == kinds::kSlowLink)
      return port.peer && port.widths_enabled == 0 && port.speeds_enabled == 0;
    if (finding.kind == kinds::kDuplicateGuid &&
        absl::StartsWith(finding.message, kAliasGuidWords)) {
      const auto& tables = now_.fabric.data().guid_tables;
      const auto table = tables.find(port.guid);
      return table == tables.end() || table->second.unread != Unread::kNo;
    }
    if (!node.is_switch()) return false;
    if (node.switch_info_unread != Unread::kNo) return true;
    if (kinds::IsTreeFault(finding.kind) || finding.scope == Scope::kMulticast) {
      return !node.mft || node.mft->unread() != Unread::kNo ||
             LacksMembers(finding, node, found->port);
    }
    const bool needs_lft =
        kinds::IsRouteFault(finding.kind) || !finding.cycle.empty() || !finding.lids.empty();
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
  bool routes_unseen_;
  absl::flat_hash_set<Guid> hidden_;
};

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

}  // namespace ibaudit
