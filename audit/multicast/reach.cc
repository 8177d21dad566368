#include "audit/multicast/reach.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "audit/digraph.h"

namespace ibaudit {
namespace {

// A shortest way never turns back, so plain reachability between switches is what packets have.
// Senders in one strongly connected component reach the same switches, and share one search.
class ReachSearch {
 public:
  explicit ReachSearch(const GroupGraph& group)
      : group_(group), reached_by_(group.stops.size(), -1), receivers_at_(group.stops.size()) {}

  GroupReach Run() {
    reach_.unknown = group_.member_link_unread;
    int receivers = 0;
    for (const GroupGraph::Member& member : group_.members) {
      if (member.stop == GroupGraph::kNoStop) continue;
      receivers_at_[member.stop] += member.receives;
      receivers += member.receives;
    }
    for (const std::vector<int>& senders : SendersByComponent()) {
      const std::optional<int> reached = Search(senders.front());
      reach_.unknown |= !reached;
      if (!reached) continue;
      sure_senders_.insert(sure_senders_.end(), senders.begin(), senders.end());
      // Later senders are cut off by the same split, as a rule; the next run shows it if not.
      if (*reached < receivers && reach_.gaps.empty()) AddSplit(senders);
    }
    for (int member = 0; member < std::ssize(group_.members); ++member) CheckLastHop(member);
    return reach_;
  }

 private:
  // The largest first.
  std::vector<std::vector<int>> SendersByComponent() const {
    Digraph stops;
    for (int stop = 0; stop < std::ssize(group_.stops); ++stop) {
      stops.AddVertex();
      for (const GroupGraph::Branch& branch : group_.branches_of(stop)) stops.AddEdge(branch.to);
    }
    const std::vector<int> component = StrongComponents(stops);
    std::vector<std::vector<int>> senders(group_.stops.size());
    for (int member = 0; member < std::ssize(group_.members); ++member) {
      const int stop = group_.members[member].stop;
      if (stop != GroupGraph::kNoStop) senders[component[stop]].push_back(member);
    }
    std::erase(senders, std::vector<int>());
    std::stable_sort(senders.begin(), senders.end(),
                     [](const auto& a, const auto& b) { return a.size() > b.size(); });
    return senders;
  }

  // Marks the stops that `sender` reaches and counts their receivers, or meets something unread.
  std::optional<int> Search(int sender) {
    std::vector<int> queue = {group_.members[sender].stop};
    reached_by_[queue.front()] = sender;
    int receivers = 0;
    for (size_t i = 0; i < queue.size(); ++i) {
      if (group_.stops[queue[i]].meets_unread) return {};
      receivers += receivers_at_[queue[i]];
      for (const GroupGraph::Branch& branch : group_.branches_of(queue[i])) {
        if (std::exchange(reached_by_[branch.to], sender) != sender) queue.push_back(branch.to);
      }
    }
    return receivers;
  }

  void AddSplit(const std::vector<int>& senders) {
    const auto reached = [&](int stop) { return reached_by_[stop] == senders.front(); };
    MulticastGap gap{MulticastGap::Kind::kIsland};
    for (const int sender : senders) gap.senders.push_back(group_.members[sender].port.node);
    for (const GroupGraph::Member& member : group_.members) {
      if (member.stop == GroupGraph::kNoStop || !member.receives || reached(member.stop)) continue;
      if (gap.receivers.empty()) gap.port = group_.port_at(member.stop, member.entry);
      gap.receivers.push_back(member.port.node);
    }
    // The likeliest cause comes last and wins: a bit whose twin at the far end is still there.
    for (int stop = 0; stop < std::ssize(group_.stops); ++stop) {
      const PortSet& dead_ports = group_.stops[stop].dead_ports;
      if (!reached(stop) || dead_ports.empty()) continue;
      gap.kind = MulticastGap::Kind::kDeadLink;
      gap.port = group_.port_at(stop, *dead_ports.begin());
    }
    for (const GroupGraph::Branch& branch : group_.branches) {
      if (reached(branch.from) || !reached(branch.to)) continue;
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
      const auto hears_it = [&](const GroupGraph::Member& other) {
        return other.receives && &other != &member;
      };
      if ((member.receives && others_send) ||
          std::any_of(group_.members.begin(), group_.members.end(), hears_it)) {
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
  std::vector<int> reached_by_;  // by stop: the sender of the last search that came to it
  std::vector<int> receivers_at_;
  std::vector<int> sure_senders_;  // their packets meet nothing unread
  GroupReach reach_;
};

}  // namespace

GroupReach FindReach(const GroupGraph& group) { return ReachSearch(group).Run(); }

}  // namespace ibaudit
