#include "audit/change/baseline.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "audit/change/counterparts.h"
#include "audit/core/host_classes.h"
#include "audit/core/kinds.h"
#include "fabric/gaps.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit::change {
namespace {

using CableState = BaselineCable::State;
using CableEnd = std::pair<Guid, PortNum>;

CableEnd EndAt(const Place& place) { return {place.guid, place.port.value_or(PortNum(0))}; }

double GigabitsOf(const CableService& service) { return Gigabits(service.width, service.speed); }

bool IsSlower(const CableService& was, const CableService& is) {
  return GigabitsOf(is) > 0 && GigabitsOf(is) < GigabitsOf(was);
}

// A host with no LID at all is an error of the audit itself.
bool HasFewerLids(const CableService& was, const CableService& is) {
  return is.host_lids > 0 && is.host_lids < was.host_lids;
}

bool IsRateUnread(const CableService& was, const CableService& is) {
  return GigabitsOf(is) == 0 && GigabitsOf(was) > 0;
}

bool AreLidsUnread(const CableService& was, const CableService& is) {
  return is.host_lids == 0 && was.host_lids > 1;
}

bool GivesAsMuch(const CableService& was, const CableService& is) {
  return !IsSlower(was, is) && !HasFewerLids(was, is) && !IsRateUnread(was, is) &&
         !AreLidsUnread(was, is);
}

// Where files do not state the LMC, only their tables show it, and damaged ones may show too
// little. It then takes the host's own switch to tell where the host's LIDs end.
bool IsLmcSure(const Fabric& fabric, const Port& host) {
  if (!fabric.has_lfts()) return host.lmc > 0;
  if (fabric.data().origin.kind != Origin::Kind::kFiles || !HasUnreadRemark(fabric)) return true;
  const auto& lft = fabric.node(host.peer->node).lft;
  const Lid next(host.lid.value + host.lid_count());
  if (!lft) return false;
  // Rows lost from an .fdbs, a .far or a table's middle are unread only for LIDs with an owner.
  const PortNum exit = lft->Lookup(next).value_or(host.peer->port);
  return exit != host.peer->port && (exit != kNoRoute || lft->unread() == Unread::kNo);
}

// Nodes that share a GUID cannot be told apart from one run to the next.
bool SharesItsGuid(const Fabric& fabric, NodeId id) {
  const absl::Span<const Node> nodes = fabric.nodes();  // by GUID
  const size_t i = id.value;
  return (i > 0 && nodes[i - 1].guid == nodes[i].guid) ||
         (i + 1 < nodes.size() && nodes[i + 1].guid == nodes[i].guid);
}

// Looks for the baseline's cables in a later fabric.
class CableSearch {
 public:
  CableSearch(const Fabric& fabric, absl::Span<const AbsentPort> absent) : fabric_(fabric) {
    for (const AbsentPort& port : absent) {
      absent_.insert(port.at.is_switch ? CableEnd(port.at.guid, PortNum(0)) : EndAt(port.at));
    }
  }

  // `near` and `far` are the cable's ends in the fabric. Adds it to `open` unless all is well.
  void Find(BaselineCable cable, std::optional<PortRef> near, std::optional<PortRef> far,
            std::vector<BaselineCable>& open) const {
    cable.is = {};
    if (near && far && fabric_.port(*near).peer == far) {
      cable.state = CableState::kInPlace;
      cable.is = ServiceAt(fabric_, *near);
      if (GivesAsMuch(cable.was, cable.is)) return;
    } else if (IsUnseen(cable.near, near) || IsUnseen(cable.far, far)) {
      cable.state = CableState::kUnseen;
    } else if (const std::optional<PortRef> end = IsCabled(near) ? near : far; IsCabled(end)) {
      // A node that is neither there nor absent was replaced.
      if (!near || !far) return;
      cable.state = CableState::kMoved;
      cable.moved_to = absl::StrCat(PortName(fabric_, *end), " now leads to ",
                                    PortName(fabric_, *fabric_.port(*end).peer));
    } else {
      if (!cable.near.is_switch || (!near && !far)) return;
      cable.state = CableState::kLost;
    }
    open.push_back(std::move(cable));
  }

 private:
  bool IsCabled(std::optional<PortRef> end) const { return end && fabric_.port(*end).peer; }

  bool IsUnseen(const Place& place, std::optional<PortRef> end) const {
    if (absent_.contains(EndAt(place)) || absent_.contains(CableEnd(place.guid, PortNum(0)))) {
      return true;
    }
    return end && (IsCablingUnread(fabric_.port(*end)) || SharesItsGuid(fabric_, end->node));
  }

  const Fabric& fabric_;
  absl::flat_hash_set<CableEnd> absent_;  // a switch as its port 0
};

Finding CableWarning(absl::string_view kind, const BaselineCable& cable) {
  return NewFinding(kind, Severity::kWarning, {cable.near, cable.far});
}

// One setting of the SM does this to every host at once.
Finding BareLoweredLmc() { return NewFinding(kinds::kLmcLowered, Severity::kError, {}); }

std::string CableText(const BaselineCable& cable) {
  const auto end = [](const Place& place) {
    return absl::StrCat(place.name, " port ", EndAt(place).second.value);
  };
  return absl::StrCat("the cable from ", end(cable.near), " to ", end(cable.far));
}

std::string RateText(const CableService& service) {
  return absl::StrCat(Name(service.width), " ", Name(service.speed));
}

std::optional<Finding> CableFinding(const BaselineCable& cable) {
  Finding finding;
  if (cable.state == CableState::kLost) {
    finding = CableWarning(kinds::kCableLost, cable);
    finding.message = CableText(cable) + " is gone";
  } else if (cable.state == CableState::kMoved) {
    finding = CableWarning(kinds::kCableMoved, cable);
    finding.message = CableText(cable) + " was moved";
    finding.details = {{"", cable.moved_to}};
  } else if (IsSlower(cable.was, cable.is)) {
    finding = CableWarning(kinds::kLinkSlower, cable);
    finding.message = absl::StrCat(CableText(cable), " runs at ", RateText(cable.is),
                                   "; it ran at ", RateText(cable.was));
    finding.magnitude = std::llround(GigabitsOf(cable.was) - GigabitsOf(cable.is));
  } else {
    return {};
  }
  return finding;
}

void AddLoweredLmc(absl::Span<const BaselineCable> cables, std::vector<Finding>& findings) {
  Finding finding = BareLoweredLmc();
  std::vector<std::string> hosts;
  for (const BaselineCable& cable : cables) {
    if (!HasFewerLids(cable.was, cable.is)) continue;
    hosts.push_back(cable.near.name.substr(0, cable.near.name.find(' ')));
    finding.magnitude += cable.was.host_lids - cable.is.host_lids;
  }
  if (hosts.empty()) return;
  finding.message = absl::StrCat("a lower LMC has taken ", CountOf(finding.magnitude, "LID"),
                                 " from ", CountOf(hosts.size(), "host port"));
  finding.destinations = Hostlist(std::move(hosts));
  findings.push_back(std::move(finding));
}

}  // namespace

CableService ServiceAt(const Fabric& fabric, PortRef end) {
  CableService service;
  const Port& near = fabric.port(end);
  if (!near.peer) return service;
  const auto tells_rate = [](const Port& port) {
    return port.info_unread == Unread::kNo && Gigabits(port.width, port.speed) > 0;
  };
  if (const Port& port = tells_rate(near) ? near : fabric.port(*near.peer); tells_rate(port))
    service = {port.width, port.speed};
  if (!fabric.node(end.node).is_switch() && near.has_lid() && IsLmcSure(fabric, near)) {
    service.host_lids = near.lid_count();
  }
  return service;
}

void ListUncompared(const Fabric& before, const Fabric& after, Coverage& coverage) {
  if (!HasPkeys(before) && HasPkeys(after)) {
    coverage.not_checked.emplace_back(
        "changes of partitions: the earlier fabric has no P_Key tables");
  }
  if (before.data().adaptive.empty() != after.data().adaptive.empty()) {
    coverage.not_checked.push_back(absl::StrCat("changes of adaptive routing: the ",
                                                after.data().adaptive.empty() ? "later" : "earlier",
                                                " fabric has no groups"));
  }
}

Losses FindLosses(const Fabric& before, const Losses& earlier, const Fabric& after,
                  absl::Span<const PortRef> job) {
  Losses losses{.absent = FindAbsent(before, earlier.absent, after)};
  losses.partitions = FindPartitionChanges(before, earlier.partitions, after,
                                           job.empty() ? after.host_ports() : job,
                                           /*hosts_may_return=*/!losses.absent.empty());
  const CableSearch search(after, losses.absent);
  // What `before` has at these ports is itself a departure from the baseline.
  absl::flat_hash_set<CableEnd> departed;
  for (const BaselineCable& cable : earlier.cables) {
    departed.insert({EndAt(cable.near), EndAt(cable.far)});
    search.Find(cable, FindPlace(after, cable.near), FindPlace(after, cable.far), losses.cables);
  }

  const Counterparts in_after(before, after);
  const auto rank = [&](PortRef end) { return std::pair(before.node(end.node).is_switch(), end); };
  const auto is_left_out = [&](PortRef end) {
    const Node& node = before.node(end.node);
    return IsSharpNode(node) || SharesItsGuid(before, end.node) ||
           departed.contains(CableEnd(node.guid, end.port));
  };
  for (NodeId id; id.value < before.nodes().size(); ++id.value) {
    for (int number = 1; number <= before.node(id).port_count(); ++number) {
      const PortRef near{id, PortNum(number)};
      const std::optional<PortRef> far = before.port(near).peer;
      if (!far || rank(*far) < rank(near)) continue;
      const CableService was = ServiceAt(before, near);
      if (in_after.SameCable(near) && GivesAsMuch(was, ServiceAt(after, *in_after(near)))) continue;
      if (is_left_out(near) || is_left_out(*far)) continue;
      search.Find({At(before, near), At(before, *far), was}, in_after(near), in_after(*far),
                  losses.cables);
    }
  }
  return losses;
}

std::vector<Finding> LossFindings(const Losses& losses) {
  std::vector<Finding> findings = AbsenceFindings(losses.absent);
  for (const BaselineCable& cable : losses.cables) {
    if (auto finding = CableFinding(cable)) findings.push_back(*std::move(finding));
  }
  AddLoweredLmc(losses.cables, findings);
  std::ranges::copy(losses.partitions.findings, std::back_inserter(findings));
  return findings;
}

std::set<std::string> UnseenLossIds(const Losses& losses) {
  std::set<std::string> ids = losses.partitions.unseen_ids;
  for (const BaselineCable& cable : losses.cables) {
    if (cable.state == CableState::kUnseen) {
      ids.insert(CableWarning(kinds::kCableLost, cable).id);
      ids.insert(CableWarning(kinds::kCableMoved, cable).id);
    }
    if (IsRateUnread(cable.was, cable.is)) ids.insert(CableWarning(kinds::kLinkSlower, cable).id);
    if (AreLidsUnread(cable.was, cable.is)) ids.insert(BareLoweredLmc().id);
  }
  return ids;
}

void ForgetLosses(const std::set<std::string>& ids, Losses& losses) {
  if (ids.empty()) return;
  losses.partitions.Forget(ids);
  absl::flat_hash_set<CableEnd> forgotten;
  std::erase_if(losses.absent, [&](const AbsentPort& port) {
    if (!ids.contains(AbsenceId(port))) return false;
    forgotten.insert({EndAt(port.at), EndAt(port.peer)});
    return true;
  });
  const bool lmc_accepted = ids.contains(BareLoweredLmc().id);
  for (BaselineCable& cable : losses.cables) {
    if (lmc_accepted) cable.was.host_lids = cable.is.host_lids;
    const std::optional<Finding> finding = CableFinding(cable);
    if (!finding || !ids.contains(finding->id)) continue;
    if (cable.state != CableState::kInPlace) forgotten.insert(EndAt(cable.near));
    cable.was = {cable.is.width, cable.is.speed, cable.was.host_lids};
  }
  std::erase_if(losses.cables, [&](const BaselineCable& cable) {
    return forgotten.contains(EndAt(cable.near)) ||
           (cable.state == CableState::kInPlace && GivesAsMuch(cable.was, cable.is));
  });
}

}  // namespace ibaudit::audit::change
