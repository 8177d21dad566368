#include "audit/routing/multicast/group_graph.h"

#include <algorithm>

namespace ibaudit::routing {
namespace {

class GroupGraphBuilder {
 public:
  explicit GroupGraphBuilder(GroupGraph& group)
      : group_(group),
        graph_(group.graph),
        fabric_(graph_.fabric()),
        stop_of_switch_(graph_.size(), GroupGraph::kNoStop) {}

  int StopAt(SwitchIndex at) {
    int& stop = stop_of_switch_[at];
    if (stop != GroupGraph::kNoStop) return stop;
    const auto& mft = graph_.node(at).mft;
    const bool read = mft && mft->IsRead(group_.mlid);
    group_.stops.push_back(
        {.at = at, .mask = read ? mft->Ports(group_.mlid) : PortSet(), .meets_unread = !read});
    return stop = static_cast<int>(group_.stops.size()) - 1;
  }

  void FollowMask(int stop) {
    const int first_branch = static_cast<int>(group_.branches.size());
    const PortSet mask = group_.stops[stop].mask;
    for (const PortNum port : mask) FollowBit(stop, port);
    group_.stops[stop].first_branch = first_branch;
    group_.stops[stop].branch_count = static_cast<int>(group_.branches.size()) - first_branch;
  }

  // One that is not in the fabric may be a virtual port or unread, and proves nothing.
  void AddNamedMember(const MulticastGroup::Member& member) {
    const std::optional<PortRef> port = fabric_.FindPort(member.port_guid);
    if (!port) return;
    if (const SwitchIndex at = graph_.index(port->node); at != kNoSwitch) {
      group_.members.push_back({*port, StopAt(at), PortNum(0), member.receives()});
      return;
    }
    const std::optional<PortRef> facing = fabric_.port(*port).peer;
    if (!facing || graph_.index(facing->node) == kNoSwitch) return;
    const std::optional<Reason> fault = LinkFault(fabric_, *port);
    if (fault == Reason::kLinkUnread) {
      group_.member_link_unread = true;
      return;
    }
    const int stop = fault ? GroupGraph::kNoStop : StopAt(graph_.index(facing->node));
    group_.members.push_back({*port, stop, facing->port, member.receives()});
  }

 private:
  void FollowBit(int stop, PortNum port) {
    PortRef far = group_.port_at(stop, port);
    if (port != PortNum(0)) {
      if (const std::optional<Reason> fault = LinkFault(fabric_, far)) {
        if (fault == Reason::kLinkUnread) {
          group_.stops[stop].meets_unread = true;
        } else {
          group_.stops[stop].dead_ports.insert(port);
        }
        return;
      }
      far = *fabric_.port(far).peer;
      if (const SwitchIndex next = graph_.index(far.node); next != kNoSwitch) {
        group_.branches.push_back({stop, StopAt(next), port, far.port});
        return;
      }
    }
    if (!group_.members_named) group_.members.push_back({far, stop, port, true});
  }

  GroupGraph& group_;
  const SwitchGraph& graph_;
  const Fabric& fabric_;
  std::vector<int> stop_of_switch_;
};

}  // namespace

GroupSwitches ListGroups(const SwitchGraph& graph) {
  GroupSwitches groups;
  if (!graph.fabric().has_mfts()) return groups;
  for (const auto& [mlid, group] : graph.fabric().data().groups) {
    if (group.members) groups.try_emplace(mlid);
  }
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (!graph.node(at).mft) continue;
    for (const Lid mlid : graph.node(at).mft->Groups()) groups[mlid].push_back(at);
  }
  return groups;
}

GroupGraph::GroupGraph(const SwitchGraph& switch_graph, Lid group,
                       absl::Span<const SwitchIndex> switches)
    : graph(switch_graph), mlid(group) {
  const auto& known = graph.fabric().data().groups;
  const auto named = known.find(mlid);
  // A list with nobody in this fabric would leave no sender, and hide even a loop.
  members_named = named != known.end() && named->second.members &&
                  std::ranges::any_of(*named->second.members, [&](const auto& member) {
                    return graph.fabric().FindPort(member.port_guid).has_value();
                  });

  GroupGraphBuilder builder(*this);
  for (const SwitchIndex at : switches) builder.StopAt(at);
  for (int stop = 0; stop < std::ssize(switches); ++stop) builder.FollowMask(stop);
  if (!members_named) return;
  for (const MulticastGroup::Member& member : *named->second.members) {
    builder.AddNamedMember(member);
  }
}

}  // namespace ibaudit::routing
