#include "audit/change/finding_changes.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "audit/change/counterparts.h"
#include "audit/extent.h"
#include "audit/health/health.h"
#include "audit/kinds.h"
#include "audit/tiers.h"
#include "audit/unseen.h"

namespace ibaudit {
namespace {

int CountUplinksOf(const Fabric& fabric, const Tiers& tiers, NodeId id) {
  return static_cast<int>(std::ranges::count_if(fabric.node(id).ports, [&](const Port& port) {
    return port.peer && tiers.of(port.peer->node) > tiers.of(id);
  }));
}

bool MayHaveUnseenRoutes(const Observation& now) {
  return now.audit.unicast.host_pairs[Outcome::kUnknown] > 0 ||
         now.audit.unicast.host_switch_pairs[Outcome::kUnknown] > 0 ||
         std::ranges::any_of(now.losses.absent, &AbsentPort::hidden) ||
         std::ranges::any_of(now.fabric.nodes(), HasUnreadLid);
}

// Tells whether a run that no longer shows a finding was able to.
class BlindSpots {
 public:
  explicit BlindSpots(const Observation& now)
      : now_(now),
        any_undecided_(std::ranges::any_of(now.audit.findings, &Finding::undecided)),
        routes_unseen_(MayHaveUnseenRoutes(now)),
        unseen_losses_(UnseenLossIds(now.losses)) {
    for (const AbsentPort& port : now.losses.absent) {
      if (port.hidden) hidden_.insert(port.at.guid);
    }
  }

  bool Hide(const Finding& finding) {
    if (std::ranges::count(now_.unchecked_kinds, finding.kind) > 0) {
      return finding.kind != kinds::kLaneDrop || !WereMapsRewritten(finding);
    }
    if (kinds::IsLoss(finding.kind)) {
      return unseen_losses_.contains(finding.id) ||
             std::ranges::any_of(finding.places,
                                 [&](const Place& place) { return hidden_.contains(place.guid); });
    }
    if (LacksManagers(finding) || HasNoMoreUplinks(finding)) return true;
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

  // A run that reads only a sample of the SL-to-VL maps can still see that they were corrected.
  bool WereMapsRewritten(const Finding& finding) const {
    bool rewritten = false;
    for (const Place& place : finding.places) {
      const std::optional<NodeId> was = now_.earlier_fabric.FindNode(place.guid);
      const std::optional<NodeId> is = now_.fabric.FindNode(place.guid);
      if (!was || !is) continue;
      const auto& old_maps = now_.earlier_fabric.node(*was).sl_to_vl;
      const auto& maps = now_.fabric.node(*is).sl_to_vl;
      if (!old_maps || !maps) continue;
      for (const auto& [turn, map] : *maps) {
        const auto old = old_maps->find(turn);
        if (turn.second != place.port || old == old_maps->end()) continue;
        if (old->second == map && std::ranges::count(map, kDropVl) > 0) return false;
        rewritten |= old->second != map;
      }
    }
    return rewritten;
  }

  // A switch stops standing out when the others of its tier lose uplinks too.
  bool HasNoMoreUplinks(const Finding& finding) {
    if (finding.kind != kinds::kFewUplinks || finding.places.empty()) return false;
    const std::optional<NodeId> was = now_.earlier_fabric.FindNode(finding.places[0].guid);
    const std::optional<NodeId> is = now_.fabric.FindNode(finding.places[0].guid);
    if (!was || !is) return !is;
    if (!tiers_) tiers_.emplace(Tiers(now_.earlier_fabric), Tiers(now_.fabric));
    return CountUplinksOf(now_.fabric, tiers_->second, *is) <=
           CountUplinksOf(now_.earlier_fabric, tiers_->first, *was);
  }

  // A link also stops standing out when its tier slows down, or the input omits the allowed rates.
  bool IsNoFaster(const Place& place, PortRef end) const {
    const Port& port = now_.fabric.port(end);
    const CableService is = ServiceAt(now_.fabric, end);
    if (Gigabits(is.width, is.speed) == 0 && port.widths_enabled == 0) return true;
    const std::optional<PortRef> old_end = FindPlace(now_.earlier_fabric, place);
    if (!old_end) return false;
    const Port& old = now_.earlier_fabric.port(*old_end);
    if (old.width != port.width || old.speed != port.speed) {
      const CableService was = ServiceAt(now_.earlier_fabric, *old_end);
      return Gigabits(is.width, is.speed) < Gigabits(was.width, was.speed);
    }
    return port.speeds_enabled == 0 || now_.fabric.port(*port.peer).speeds_enabled == 0;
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
    if (!found || finding.kind == kinds::kUnread) return false;
    const Node& node = now_.fabric.node(found->node);
    const Port& port = node.port(found->port);
    if (port.info_unread != Unread::kNo || port.peer_unread != Unread::kNo) return true;
    if (finding.kind == kinds::kSlowLink) return port.peer && IsNoFaster(place, *found);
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
  std::set<std::string> unseen_losses_;
  absl::flat_hash_set<Guid> hidden_;
  std::optional<std::pair<Tiers, Tiers>> tiers_;  // earlier and now
};

std::string GrowthSince(const Finding& earlier, const Finding& finding, bool pairs_broke) {
  Extent limit = earlier.extent;
  // Unless a pair broke, other names are those of the same hosts.
  if (finding.pairs > 0 && !pairs_broke) {
    limit.sources = limit.destinations = limit.destination_guids = "";
  }
  return Growth(limit, finding.extent);
}

}  // namespace

void FindingChanges::TellGrowth(Finding& finding) const {
  const auto growth = grown.find(finding.id);
  if (growth != grown.end()) finding.details.push_back({"grown", growth->second});
}

FindingChanges CompareFindings(absl::Span<const Finding> earlier, const Observation& now) {
  absl::flat_hash_map<std::string, const Finding*> current;
  for (const Finding& finding : now.audit.findings) current[finding.id] = &finding;
  BlindSpots blind_spots(now);
  FindingChanges changes;
  for (const Finding& finding : earlier) {
    if (const auto found = current.find(finding.id); found != current.end()) {
      std::string growth = GrowthSince(finding, *found->second, now.pairs_broke);
      if (growth.empty()) {
        changes.ongoing[finding.id] = finding.pairs;
      } else {
        changes.grown[finding.id] = std::move(growth);
      }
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
