#include "audit/change/finding_changes.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "audit/change/counterparts.h"
#include "audit/core/counter_growth.h"
#include "audit/core/extent.h"
#include "audit/core/kinds.h"
#include "audit/routing/blame.h"
#include "audit/routing/tiers.h"
#include "fabric/gaps.h"

namespace ibaudit::audit::change {
namespace {

int CountUplinksOf(const Fabric& fabric, const routing::Tiers& tiers, NodeId id) {
  return static_cast<int>(std::ranges::count_if(fabric.node(id).ports, [&](const Port& port) {
    return port.peer && tiers.of(port.peer->node) > tiers.of(id);
  }));
}

// Tells whether a run that no longer shows a finding was able to, by the needs of its kind.
class BlindSpots {
 public:
  explicit BlindSpots(const Observation& now)
      : now_(now),
        fabric_(now.routing.fabric()),
        earlier_(now.earlier.fabric()),
        any_undecided_(std::ranges::any_of(now.findings, &Finding::undecided)),
        unmet_(now.coverage.unmet),
        unseen_losses_(UnseenLossIds(now.losses)) {
    for (const AbsentPort& port : now.losses.absent) {
      if (port.hidden) hidden_.insert(port.at.guid);
    }
    if (!hidden_.empty()) unmet_ |= kinds::kEveryRoute;
  }

  bool Hide(const Finding& finding) const {
    if (HaveLinksReturned(finding)) return false;
    kinds::Needs needs = kinds::NeedsOf(finding.kind) | finding.more_needs;
    if (finding.scope == Scope::kMulticast) needs |= kinds::kMft;
    if (kinds::Includes(needs, kinds::kBaseline)) {
      if (unseen_losses_.contains(finding.id)) return true;
    } else if (!now_.coverage.sought.contains(finding.kind)) {
      return finding.kind != kinds::kLaneDrop || !WereMapsRewritten(finding);
    }
    if ((needs & unmet_ & ~kinds::kPort) != 0 || HasNoMoreUplinks(finding)) return true;
    std::vector<Place> places = finding.places;
    for (const CycleStep& step : finding.cycle) places.push_back(step.at);
    if (places.empty()) return any_undecided_ && !finding.undecided;
    const auto unseen = [&](const Place& place) { return IsUnseen(finding, needs, place); };
    if (std::ranges::any_of(places, unseen)) return true;
    // The fault may be as it was, with the routes that lead to it out of sight.
    return kinds::Includes(needs, kinds::kRouteFault) &&
           kinds::Includes(unmet_, kinds::kEveryRoute) && EntryRemains(finding, places[0]);
  }

 private:
  // A finding about links that carried nothing is fixed once they work, whatever else is unread.
  bool HaveLinksReturned(const Finding& finding) const {
    const auto has_returned = [&](const Place& place) {
      const std::optional<PortRef> was = FindPlace(earlier_, place);
      const std::optional<PortRef> is = FindPlace(fabric_, place);
      return place.port > PortNum(0) && was && is && !routing::LinkFault(fabric_, *is) &&
             routing::LinkFault(earlier_, *was) == routing::Reason::kLinkNotActive;
    };
    const bool is_of_tables =
        kinds::Has(finding.kind, kinds::kLft) || kinds::Has(finding.kind, kinds::kMft);
    return is_of_tables && finding.cycle.empty() && !finding.places.empty() &&
           std::ranges::all_of(finding.places, has_returned);
  }

  // A run that reads only a sample of the SL-to-VL maps can still see that they were corrected.
  bool WereMapsRewritten(const Finding& finding) const {
    bool rewritten = false;
    for (const Place& place : finding.places) {
      const std::optional<NodeId> was = earlier_.FindNode(place.guid);
      const std::optional<NodeId> is = fabric_.FindNode(place.guid);
      if (!was || !is) continue;
      const auto& old_maps = earlier_.node(*was).sl_to_vl;
      const auto& maps = fabric_.node(*is).sl_to_vl;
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
  bool HasNoMoreUplinks(const Finding& finding) const {
    if (finding.kind != kinds::kFewUplinks || finding.places.empty()) return false;
    const std::optional<NodeId> was = earlier_.FindNode(finding.places[0].guid);
    const std::optional<NodeId> is = fabric_.FindNode(finding.places[0].guid);
    if (!was || !is) return !is;
    return CountUplinksOf(fabric_, now_.routing.graph().tiers(), *is) <=
           CountUplinksOf(earlier_, now_.earlier.graph().tiers(), *was);
  }

  // A link also stops standing out when its tier slows down, or the input omits the allowed rates.
  bool IsNoFaster(const Place& place, PortRef end) const {
    const Port& port = fabric_.port(end);
    const CableService is = ServiceAt(fabric_, end);
    if (Gigabits(is.width, is.speed) == 0 && port.widths_enabled == 0) return true;
    const std::optional<PortRef> old_end = FindPlace(earlier_, place);
    if (!old_end) return false;
    const Port& old = earlier_.port(*old_end);
    if (old.width != port.width || old.speed != port.speed) {
      const CableService was = ServiceAt(earlier_, *old_end);
      return Gigabits(is.width, is.speed) < Gigabits(was.width, was.speed);
    }
    return port.speeds_enabled == 0 || fabric_.port(*port.peer).speeds_enabled == 0;
  }

  // Only the SA's list shows a member that the mask of its own switch leaves out.
  bool LacksMembers(const Finding& finding, const Node& node, PortNum port) const {
    const auto& peer = node.port(port).peer;
    const bool faces_end_port = peer ? !fabric_.node(peer->node).is_switch() : port == PortNum(0);
    if (finding.kind != kinds::kMulticastBlackHole || finding.severity != Severity::kError ||
        !faces_end_port) {
      return false;
    }
    const auto& groups = fabric_.data().groups;
    const bool none_named = std::ranges::none_of(
        groups, [](const auto& group) { return group.second.members.has_value(); });
    return std::ranges::any_of(finding.lids, [&](Lid mlid) {
      const auto group = groups.find(mlid);
      const bool unnamed =
          none_named || (group != groups.end() && group->second.members_unread != Unread::kNo);
      return unnamed && IsMulticast(mlid) && !node.mft->Ports(mlid).contains(port);
    });
  }

  bool IsUnseen(const Finding& finding, kinds::Needs needs, const Place& place) const {
    const auto is_needed = [&](kinds::Need need) { return kinds::Includes(needs, need); };
    if (hidden_.contains(place.guid)) return true;
    const std::optional<PortRef> found = FindPlace(fabric_, place);
    if (!found || !is_needed(kinds::kPort)) return false;
    const Node& node = fabric_.node(found->node);
    const Port& port = node.port(found->port);
    if (port.info_unread != Unread::kNo || port.peer_unread != Unread::kNo) return true;
    if (finding.kind == kinds::kSlowLink) return port.peer && IsNoFaster(place, *found);
    if (is_needed(kinds::kCounterGrowth)) return port.peer && !CanShowGrowth(fabric_, *found);
    if (is_needed(kinds::kAliasGuids)) {
      const auto& tables = fabric_.data().guid_tables;
      const auto table = tables.find(port.guid);
      return table == tables.end() || table->second.unread != Unread::kNo;
    }
    if (!node.is_switch()) return false;
    if (node.switch_info_unread != Unread::kNo) return true;
    if (is_needed(kinds::kMft)) {
      return !node.mft || node.mft->unread() != Unread::kNo ||
             LacksMembers(finding, node, found->port);
    }
    return is_needed(kinds::kLft) && (!node.lft || node.lft->unread() != Unread::kNo);
  }

  bool EntryRemains(const Finding& finding, const Place& blamed) const {
    return std::ranges::any_of(finding.lids, [&](Lid lid) {
      return routing::EntryOf(now_.routing.graph(), blamed.guid, lid) ==
             blamed.port.value_or(kNoRoute);
    });
  }

  const Observation& now_;
  const Fabric& fabric_;
  const Fabric& earlier_;
  bool any_undecided_;
  kinds::Needs unmet_;
  std::set<std::string> unseen_losses_;
  absl::flat_hash_set<Guid> hidden_;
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

void KeepLoopIds(absl::Span<const Finding> earlier, std::vector<Finding>& findings) {
  absl::flat_hash_set<std::string> ids;
  for (const Finding& finding : findings) ids.insert(finding.id);
  absl::flat_hash_set<absl::string_view> earlier_ids;
  for (const Finding& finding : earlier) earlier_ids.insert(finding.id);
  for (Finding& loop : findings) {
    if (!loop.scope || earlier_ids.contains(loop.id)) continue;
    const auto is_on_loop = [&](const CycleStep& step) {
      return std::ranges::count(loop.places, step.at.guid, &Place::guid) > 0;
    };
    const auto same = std::ranges::find_if(earlier, [&](const Finding& old) {
      return old.scope == loop.scope && old.kind == loop.kind && !ids.contains(old.id) &&
             (loop.scope != Scope::kHosts || std::ranges::any_of(old.cycle, is_on_loop));
    });
    if (same == earlier.end()) continue;
    ids.insert(same->id);
    loop.other_ids.push_back(std::exchange(loop.id, same->id));
  }
}

FindingChanges CompareFindings(absl::Span<const Finding> earlier, const Observation& now) {
  absl::flat_hash_map<std::string, const Finding*> current;
  for (const Finding& finding : now.findings) current[finding.id] = &finding;
  const BlindSpots blind_spots(now);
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

}  // namespace ibaudit::audit::change
