#include "tests/support/naive_flood.h"

#include <algorithm>
#include <map>
#include <vector>

#include "tests/support/naive_walker.h"

namespace ibaudit {
namespace {

using routing::Outcome;

// `path` holds the switch ports that this copy has left by.
void CopyNaively(const Fabric& fabric, Lid mlid, PortRef entry, std::vector<PortRef> path,
                 NaiveFlood& flood) {
  const Node& node = fabric.node(entry.node);
  if (!node.mft || !node.mft->IsRead(mlid)) {
    flood.meets_unread = true;
    return;
  }
  PortSet exits = node.mft->Ports(mlid);
  exits.erase(entry.port);
  flood.dead_end |= exits.empty() && !path.empty();
  for (const PortNum port : exits) {
    const PortRef exit{entry.node, port};
    if (!path.empty()) flood.turns.emplace(path.back(), exit);
    if (port == PortNum(0)) {
      flood.received.insert(exit);
    } else if (const auto obstacle = NaiveObstacle(fabric, exit)) {
      (obstacle == Outcome::kUnknown ? flood.meets_unread : flood.dead_end) = true;
    } else if (const PortRef far = *fabric.port(exit).peer; !fabric.node(far.node).is_switch()) {
      flood.received.insert(far);
    } else if (std::count(path.begin(), path.end(), exit) > 0) {
      flood.loops = true;
    } else {
      path.push_back(exit);
      CopyNaively(fabric, mlid, far, path, flood);
      path.pop_back();
    }
  }
}

// Each end port, and whether it receives.
std::map<PortRef, bool> NaiveMembers(const Fabric& fabric, Lid mlid) {
  std::map<PortRef, bool> members;
  if (const auto named = fabric.data().groups.find(mlid);
      named != fabric.data().groups.end() && !named->second.members->empty()) {
    for (const MulticastGroup::Member& member : *named->second.members) {
      const PortRef port = *fabric.FindPort(member.port_guid);
      if (port.port == PortNum(0) || fabric.port(port).peer) members[port] = member.receives();
    }
    return members;
  }
  for (const NodeId id : fabric.switches()) {
    for (const PortNum port : fabric.node(id).mft->Ports(mlid)) {
      if (port == PortNum(0)) members[{id, port}] = true;
      if (port == PortNum(0) || NaiveObstacle(fabric, {id, port})) continue;
      const PortRef far = *fabric.port({id, port}).peer;
      if (!fabric.node(far.node).is_switch()) members[far] = true;
    }
  }
  return members;
}

void JudgeGroupNaively(const Fabric& fabric, Lid mlid, NaiveGroups& groups) {
  const std::map<PortRef, bool> members = NaiveMembers(fabric, mlid);
  const auto link_unread = [&](PortRef port) {
    return port.port != PortNum(0) && NaiveObstacle(fabric, port) == Outcome::kUnknown;
  };
  bool loop = false;
  bool unknown = false;
  bool unreached = false;
  bool duplicate = false;
  bool dead_end = false;
  for (const auto& [sender, sender_receives] : members) {
    const NaiveFlood flood = FloodNaively(fabric, sender, mlid);
    loop |= flood.loops;
    unknown |= flood.meets_unread;
    dead_end |= flood.dead_end && !flood.loops;
    if (!flood.loops) groups.turns.insert(flood.turns.begin(), flood.turns.end());
    for (const auto& [member, receives] : members) {
      if (!receives || link_unread(member)) continue;
      unreached |= member != sender && !flood.meets_unread && !flood.received.contains(member);
      duplicate |= flood.received.count(member) > 1;
    }
  }
  groups.summary.with_loop += loop;
  groups.summary.unknown += unknown;
  groups.summary.with_unreached_members += unreached;
  groups.summary.with_duplicates += duplicate && !loop;
  groups.summary.with_dead_ends += dead_end;
}

}  // namespace

NaiveFlood FloodNaively(const Fabric& fabric, PortRef sender, Lid mlid) {
  NaiveFlood flood;
  if (sender.port == PortNum(0)) {
    CopyNaively(fabric, mlid, sender, {}, flood);
  } else if (const auto obstacle = NaiveObstacle(fabric, sender)) {
    flood.meets_unread = obstacle == Outcome::kUnknown;
  } else {
    CopyNaively(fabric, mlid, *fabric.port(sender).peer, {}, flood);
  }
  return flood;
}

NaiveGroups FloodAllNaively(const Fabric& fabric) {
  NaiveGroups groups;
  if (!fabric.has_mfts()) return groups;
  std::set<Lid> mlids;
  for (const NodeId id : fabric.switches()) {
    for (const Lid mlid : fabric.node(id).mft->Groups()) mlids.insert(mlid);
  }
  groups.summary.groups = static_cast<int>(mlids.size());
  for (const auto& [mlid, named] : fabric.data().groups) {
    if (!named.members->empty()) groups.summary.with_named_members += !mlids.insert(mlid).second;
  }
  for (const Lid mlid : mlids) JudgeGroupNaively(fabric, mlid, groups);
  return groups;
}

}  // namespace ibaudit
