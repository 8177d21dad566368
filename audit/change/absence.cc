#include "audit/change/absence.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "audit/change/counterparts.h"
#include "audit/core/kinds.h"
#include "fabric/gaps.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit::change {
namespace {

bool HasReturned(const Fabric& before, const Fabric& fabric, const AbsentPort& absent) {
  if (absent.at.is_switch) return fabric.FindNode(absent.at.guid).has_value();
  const std::optional<PortRef> own = FindPlace(fabric, absent.at);
  if (own && fabric.port(*own).peer) return true;
  const std::optional<PortRef> facing = FindPlace(fabric, absent.peer);
  if (!facing || !fabric.port(*facing).peer) return false;
  const PortRef heir = *fabric.port(*facing).peer;
  // Another port of the same adapter stands in for this one only if it had no cable itself.
  const Guid guid = fabric.port(heir).guid;
  const std::optional<PortRef> was = guid == Guid() ? std::nullopt : before.FindPort(guid);
  if (heir.port != absent.at.port && was && before.port(*was).peer) return false;
  return NodeName(fabric, heir.node) == absent.at.name;
}

// A history may remember a SHARP node, of which it knows only the name.
bool IsOfSharpNode(const AbsentPort& port) {
  return !port.at.is_switch && IsSharpNode(Node{.description = port.at.name});
}

// The absent switches whose old neighbours mostly lead to one switch that is new.
absl::flat_hash_set<Guid> FindReplacedSwitches(const Fabric& before, const Fabric& after,
                                               absl::Span<const AbsentPort> absent) {
  absl::flat_hash_map<Guid, int> cables;
  for (const AbsentPort& port : absent) {
    if (port.at.is_switch) cables[port.at.guid] += FindPlace(after, port.peer).has_value();
  }
  absl::flat_hash_map<std::pair<Guid, Guid>, int> taken_over;
  absl::flat_hash_set<Guid> replaced;
  for (const AbsentPort& port : absent) {
    const std::optional<PortRef> facing = FindPlace(after, port.peer);
    if (!port.at.is_switch || !facing || !after.port(*facing).peer) continue;
    const Node& heir = after.node(after.port(*facing).peer->node);
    if (!heir.is_switch() || before.FindNode(heir.guid) || cables.contains(heir.guid)) continue;
    if (2 * ++taken_over[{port.at.guid, heir.guid}] > cables[port.at.guid]) {
      replaced.insert(port.at.guid);
    }
  }
  return replaced;
}

// A cut file or sweep that cost cables leaves ports unread. A damaged table leaves none, and hides
// no node. A file that ends before its first cable has no port to show the cut.
bool IsTopologyCutShort(const Fabric& fabric) {
  if (fabric.counts().links == 0 && fabric.data().origin.kind == Origin::Kind::kFiles) return true;
  return HasUnreadRemark(fabric) && HasUnreadCabling(fabric);
}

// Spreads from the unread ports of `fabric` through the absent switches.
void MarkHidden(const Fabric& fabric, std::vector<AbsentPort>& absent) {
  const bool cut_short = IsTopologyCutShort(fabric);
  const bool has_gap = HasUnreadCabling(fabric);
  const bool may_lack_lines = fabric.data().origin.kind == Origin::Kind::kFiles &&
                              (HasUnreadRemark(fabric) || !fabric.has_lfts());
  absl::flat_hash_map<Guid, std::vector<Guid>> neighbours;
  absl::flat_hash_set<Guid> hidden_switches;
  std::vector<Guid> queue;
  const auto hide = [&](Guid guid) {
    if (hidden_switches.insert(guid).second) queue.push_back(guid);
  };
  for (AbsentPort& port : absent) {
    const std::optional<PortRef> facing = FindPlace(fabric, port.peer);
    // Where its old port now leads elsewhere, it may have been moved to any unread one.
    port.hidden = cut_short || (facing && (IsCablingUnread(fabric.port(*facing)) ||
                                           (has_gap && fabric.port(*facing).peer)));
    // Where a file gives no port counts, a switch's last ports vanish with their lines.
    port.hidden |=
        may_lack_lines && !facing && port.peer.is_switch && fabric.FindNode(port.peer.guid);
    if (!port.at.is_switch) continue;
    if (port.hidden) hide(port.at.guid);
    if (port.peer.is_switch && !facing) {
      neighbours[port.at.guid].push_back(port.peer.guid);
      neighbours[port.peer.guid].push_back(port.at.guid);
    }
  }
  while (!queue.empty()) {
    const Guid guid = queue.back();
    queue.pop_back();
    for (Guid neighbour : neighbours[guid]) hide(neighbour);
  }
  for (AbsentPort& port : absent) {
    port.hidden |= hidden_switches.contains(port.at.is_switch ? port.at.guid : port.peer.guid);
    if (port.at.is_switch || port.hidden) continue;
    port.lost_alone |= !port.peer.is_switch || fabric.FindNode(port.peer.guid).has_value();
  }
}

Finding BareAbsence(const AbsentPort& port) {
  const bool is_own_cause = port.at.is_switch || port.lost_alone;
  Place cause = is_own_cause ? port.at : port.peer;
  if (cause.is_switch) cause.port.reset();
  return NewFinding(port.at.is_switch ? kinds::kSwitchLost : kinds::kHostLost, Severity::kError,
                    {cause});
}

void DescribeLostSwitch(const std::vector<const AbsentPort*>& ports, Finding& finding) {
  std::vector<std::string> neighbours;
  for (const AbsentPort* port : ports) {
    if (port->peer.is_switch) neighbours.push_back(port->peer.name);
  }
  finding.message = absl::StrCat("switch ", ports[0]->at.name, " is gone");
  if (neighbours.empty()) return;
  finding.details = {{"", absl::StrCat("it had ", CountOf(neighbours.size(), "cable"), " to ",
                                       Hostlist(neighbours))}};
}

}  // namespace

std::vector<AbsentPort> FindAbsent(const Fabric& before, absl::Span<const AbsentPort> earlier,
                                   const Fabric& after) {
  std::vector<AbsentPort> absent(earlier.begin(), earlier.end());
  const Counterparts in_after(before, after);
  for (NodeId id; id.value < before.nodes().size(); ++id.value) {
    const Node& node = before.node(id);
    if ((node.is_switch() && in_after(id)) || IsSharpNode(node)) continue;
    for (int number = 1; number <= node.port_count(); ++number) {
      const PortRef port{id, PortNum(number)};
      const std::optional<PortRef> other = in_after(port);
      if (!before.port(port).peer || (other && after.port(*other).peer)) continue;
      if (IsSharpNode(before.node(before.port(port).peer->node))) continue;
      absent.push_back({.at = At(before, port),
                        .peer = At(before, *before.port(port).peer),
                        .host = node.is_switch() ? "" : HostName(node)});
    }
  }
  const absl::flat_hash_set<Guid> replaced = FindReplacedSwitches(before, after, absent);
  std::erase_if(absent, [&](const AbsentPort& port) {
    return HasReturned(before, after, port) || replaced.contains(port.at.guid) ||
           IsOfSharpNode(port);
  });
  MarkHidden(after, absent);
  return absent;
}

std::string AbsenceId(const AbsentPort& port) { return port.hidden ? "" : BareAbsence(port).id; }

std::vector<Finding> AbsenceFindings(absl::Span<const AbsentPort> absent) {
  std::map<std::string, std::vector<const AbsentPort*>> by_cause;
  for (const AbsentPort& port : absent) by_cause[AbsenceId(port)].push_back(&port);
  by_cause.erase("");

  std::vector<Finding> findings;
  for (const auto& [id, ports] : by_cause) {
    const AbsentPort& first = *ports[0];
    Finding& finding = findings.emplace_back(BareAbsence(first));
    std::vector<std::string> hosts;
    for (const AbsentPort* port : ports) hosts.push_back(port->host);
    if (first.at.is_switch) {
      DescribeLostSwitch(ports, finding);
    } else if (first.lost_alone) {
      finding.places.push_back(first.peer);
      finding.message = absl::StrCat(first.at.name, " is gone from ", first.peer.name, " port ",
                                     first.peer.port->value);
    } else {
      finding.message =
          absl::StrCat(first.peer.name, " is gone, with ", CountOf(ports.size(), "host"));
      finding.destinations = Hostlist(hosts);
      finding.magnitude = ports.size();
    }
  }
  return findings;
}

}  // namespace ibaudit::audit::change
