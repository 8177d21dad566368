#include "audit/routing/multicast/reach.h"

#include <algorithm>
#include <utility>

#include "audit/routing/digraph.h"

namespace ibaudit::routing {
namespace {

// A shortest way never turns back, so plain reachability between switches is what packets have.
// Senders in one strongly connected component reach the same switches. As every receiver sends too,
// all is well only if the receivers share one component and every other leads to it. One pass over
// the components tells that, however many there are.
class ReachSearch {
 public:
  explicit ReachSearch(const GroupGraph& group) : group_(group) {}

  GroupReach Run() && {
    FindComponents();
    reach_.unknown = group_.member_link_unread;
    const Component* cut_off = nullptr;
    for (const Component& component : components_) {
      if (component.senders.empty()) continue;
      reach_.unknown |= component.meets_unread;
      if (component.meets_unread) continue;
      sure_senders_.insert(sure_senders_.end(), component.senders.begin(), component.senders.end());
      // The others are cut off by the same split, as a rule; the next run shows it if not.
      const bool larger = cut_off == nullptr || component.senders.size() > cut_off->senders.size();
      if (larger && MissesReceivers(component)) cut_off = &component;
    }
    if (cut_off != nullptr) AddSplit(cut_off->senders);
    receivers_ = std::ranges::count_if(group_.members, &GroupGraph::Member::receives);
    for (int member = 0; member < std::ssize(group_.members); ++member) CheckLastHop(member);
    return std::move(reach_);
  }

 private:
  struct Component {
    std::vector<int> senders;
    bool has_receiver = false;
    // Both count the component itself and all that its packets come to.
    bool meets_unread = false;
    bool meets_hub = false;
  };

  void FindComponents() {
    Digraph stops;
    for (int stop = 0; stop < std::ssize(group_.stops); ++stop) {
      stops.AddVertex();
      for (const GroupGraph::Branch& branch : group_.branches_of(stop)) stops.AddEdge(branch.to);
    }
    const std::vector<int> number = StrongComponents(stops);
    if (number.empty()) return;
    components_.resize(std::ranges::max(number) + 1);
    for (int index = 0; index < std::ssize(group_.members); ++index) {
      const GroupGraph::Member& member = group_.members[index];
      if (member.stop == GroupGraph::kNoStop) continue;
      components_[number[member.stop]].senders.push_back(index);
      components_[number[member.stop]].has_receiver |= member.receives;
    }
    for (const Component& component : components_) {
      if (component.has_receiver) hub_ = &component;
    }
    PassFlagsUpstream(stops, number);
  }

  void PassFlagsUpstream(const Digraph& stops, const std::vector<int>& number) {
    for (const int stop : DownstreamFirst(number)) {
      Component& component = components_[number[stop]];
      component.meets_unread |= group_.stops[stop].meets_unread;
      component.meets_hub |= &component == hub_;
      for (const int next : stops.successors(stop)) {
        component.meets_unread |= components_[number[next]].meets_unread;
        component.meets_hub |= components_[number[next]].meets_hub;
      }
    }
  }

  // If the hub itself misses some, it answers for the components that lead to it.
  bool MissesReceivers(const Component& component) const {
    if (&component != hub_) return hub_ != nullptr && !component.meets_hub;
    if (std::ranges::count_if(components_, &Component::has_receiver) == 1) return false;
    const std::vector<bool> reached = StopsReachedBy(hub_->senders.front());
    return std::ranges::any_of(group_.members, [&](const GroupGraph::Member& member) {
      return IsMissed(member, reached);
    });
  }

  static bool IsMissed(const GroupGraph::Member& member, const std::vector<bool>& reached) {
    return member.receives && member.stop != GroupGraph::kNoStop && !reached[member.stop];
  }

  std::vector<bool> StopsReachedBy(int sender) const {
    std::vector<bool> reached(group_.stops.size());
    std::vector<int> queue = {group_.members[sender].stop};
    reached[queue.front()] = true;
    for (size_t i = 0; i < queue.size(); ++i) {
      for (const GroupGraph::Branch& branch : group_.branches_of(queue[i])) {
        if (!reached[branch.to]) queue.push_back(branch.to);
        reached[branch.to] = true;
      }
    }
    return reached;
  }

  void AddSplit(const std::vector<int>& senders) {
    const std::vector<bool> reached = StopsReachedBy(senders.front());
    MulticastGap gap{MulticastGap::Kind::kIsland};
    for (const int sender : senders) gap.senders.push_back(group_.members[sender].port.node);
    for (const GroupGraph::Member& member : group_.members) {
      if (!IsMissed(member, reached)) continue;
      if (gap.receivers.empty()) gap.port = group_.port_at(member.stop, member.entry);
      gap.receivers.push_back(member.port.node);
    }
    // The likeliest cause comes last and wins: a bit whose twin at the far end is still there.
    for (int stop = 0; stop < std::ssize(group_.stops); ++stop) {
      const PortSet& dead_ports = group_.stops[stop].dead_ports;
      if (!reached[stop] || dead_ports.empty()) continue;
      gap.kind = MulticastGap::Kind::kDeadLink;
      gap.port = group_.port_at(stop, *dead_ports.begin());
    }
    for (const GroupGraph::Branch& branch : group_.branches) {
      if (reached[branch.from] || !reached[branch.to]) continue;
      gap.kind = MulticastGap::Kind::kMissingBit;
      gap.port = group_.port_at(branch.to, branch.far_port);
    }
    reach_.gaps.push_back(std::move(gap));
  }

  // Only a member that the SA named can fail here.
  void CheckLastHop(int index) {
    const GroupGraph::Member& member = group_.members[index];
    const bool others_send =
        sure_senders_.size() > 1 || (sure_senders_.size() == 1 && sure_senders_.front() != index);
    if (member.stop == GroupGraph::kNoStop) {
      const bool others_receive = receivers_ > (member.receives ? 1 : 0);
      if ((member.receives && others_send) || others_receive) {
        reach_.gaps.push_back({MulticastGap::Kind::kDeadLink,
                               *group_.graph.fabric().port(member.port).peer,
                               {},
                               {member.port.node}});
      }
      return;
    }
    const GroupGraph::Stop& stop = group_.stops[member.stop];
    if (member.receives && others_send && !stop.meets_unread && !stop.mask.contains(member.entry)) {
      reach_.gaps.push_back({MulticastGap::Kind::kMissingBit,
                             group_.port_at(member.stop, member.entry),
                             {},
                             {member.port.node}});
    }
  }

  const GroupGraph& group_;
  std::vector<Component> components_;  // no branch leads to a later one
  // The last that has a receiver, so no other such leads to it.
  const Component* hub_ = nullptr;
  int receivers_ = 0;
  std::vector<int> sure_senders_;  // their packets meet nothing unread
  GroupReach reach_;
};

}  // namespace

GroupReach FindReach(const GroupGraph& group) { return ReachSearch(group).Run(); }

}  // namespace ibaudit::routing
