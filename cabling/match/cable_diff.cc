#include "cabling/match/cable_diff.h"

#include <optional>
#include <tuple>

#include "absl/container/flat_hash_map.h"

namespace ibaudit::cabling {
namespace {

constexpr int kNoCable = -1;

// Whether the cable ends at a node that the other side lacks.
bool IsLoose(const DifferingCable& cable) {
  return cable.ends[0].presence != Presence::kPaired || cable.ends[1].presence != Presence::kPaired;
}

DifferingCable StartingAt(const DifferingCable& cable, PortKey at) {
  return cable.ends[0].at == at ? cable : cable.Reversed();
}

class CableDiffer {
 public:
  explicit CableDiffer(const Comparison& comparison) : comparison_(comparison) {}

  CableDiff Run() && {
    CollectPlanned();
    CollectFound();
    used_.resize(cables_.size());
    for (int cable = 0; cable < planned_count_; ++cable) FindSwap(cable);
    using End = DifferingCable::End;
    using Key = std::optional<std::tuple<int, int, int>>;
    // One plug moved along its node; a host's cable went elsewhere; both plugs moved.
    PairUp([](End a, End b) { return Key({a.at.node, a.at.port, b.at.node}); });
    PairUp([](End a, End) { return a.is_host ? Key({a.at.node, a.at.port, 0}) : Key(); });
    PairUp([](End a, End b) { return Key({a.at.node, b.at.node, 0}); });
    PairUp([](End a, End) { return a.is_host ? Key({a.at.node, 0, 0}) : Key(); });
    for (const int most_neighbours : {1, 2}) {
      for (int cable = 0; cable < std::ssize(cables_); ++cable) FollowChain(cable, most_neighbours);
    }
    for (int cable = 0; cable < std::ssize(cables_); ++cable) Settle(cable);
    return std::move(diff_);
  }

 private:
  DifferingCable::End EndOf(Side side, int node, int port) const {
    const int planned = side == kPlanned ? node : comparison_.partner(kFound, node);
    return {.at = {planned == kNoNode ? comparison_.size(kPlanned) + node : planned,
                   side == kPlanned ? comparison_.FoundPort(node, port) : port},
            .node = node,
            .port = port,
            .is_host = !comparison_.IsSwitch(side, node),
            .presence = comparison_.presence(side, node)};
  }

  // What the other side has on that port.
  FarEnd Across(Side side, const DifferingCable::End& end) const {
    const int partner = comparison_.partner(side, end.node);
    if (partner == kNoNode) return {};
    return comparison_.nodes(OtherSide(side))[partner].At(end.at.port);
  }

  bool IsUnread(const DifferingCable& cable) const {
    return Across(cable.side, cable.ends[0]).unread || Across(cable.side, cable.ends[1]).unread;
  }

  void Add(DifferingCable cable) {
    if (cable.ends[1].is_host && !cable.ends[0].is_host) cable = cable.Reversed();
    for (const DifferingCable::End& end : cable.ends) at_[cable.side][end.at] = cables_.size();
    cables_.push_back(cable);
  }

  void CollectPlanned() {
    for (const GraphNode& node : comparison_.nodes(kFound)) {
      first_port_.push_back(in_place_.size());
      in_place_.resize(in_place_.size() + node.ports.size());
    }
    for (const PlanCable& planned : comparison_.plan().cables) {
      const DifferingCable cable{kPlanned,
                                 {EndOf(kPlanned, planned.a.node.value, planned.a.port.value),
                                  EndOf(kPlanned, planned.b.node.value, planned.b.port.value)},
                                 planned.internal};
      const auto& [a, b] = cable.ends;
      if (a.presence == Presence::kIgnored || b.presence == Presence::kIgnored) continue;
      const FarEnd there = Across(kPlanned, a);
      if (!there.cabled() || there.node != comparison_.partner(kPlanned, b.node) ||
          there.port != b.at.port) {
        Add(cable);
        continue;
      }
      diff_.in_place.push_back(&planned);
      for (const DifferingCable::End& end : cable.ends) {
        in_place_[first_port_[comparison_.partner(kPlanned, end.node)] + end.at.port] = true;
      }
    }
    planned_count_ = static_cast<int>(cables_.size());
  }

  void CollectFound() {
    for (int node = 0; node < comparison_.size(kFound); ++node) {
      const std::vector<FarEnd>& ports = comparison_.nodes(kFound)[node].ports;
      for (int port = 1; port < std::ssize(ports); ++port) {
        const FarEnd far = ports[port];
        if (!far.cabled() || in_place_[first_port_[node] + port] ||
            PortKey{far.node, far.port} < PortKey{node, port}) {
          continue;
        }
        const DifferingCable cable{
            kFound, {EndOf(kFound, node, port), EndOf(kFound, far.node, far.port)}, far.internal};
        if (comparison_.IsUnplannedInside(node, far) && !Across(kFound, cable.ends[0]).cabled() &&
            !Across(kFound, cable.ends[1]).cabled()) {
          ++diff_.unplanned_inside;
        } else {
          Add(cable);
        }
      }
    }
  }

  // The other side's cable at that end, unless it is spoken for.
  int Neighbour(const DifferingCable& cable, int end) const {
    const auto& others = at_[OtherSide(cable.side)];
    const auto found = others.find(cable.ends[end].at);
    return found == others.end() || used_[found->second] ? kNoCable : found->second;
  }
  bool IsOpen(int cable) const {
    return cable != kNoCable && !used_[cable] && !IsLoose(cables_[cable]);
  }

  // The plugs to exchange are best on one node, and else not on hosts.
  static int EaseOfSwap(const DifferingCable::End& a, const DifferingCable::End& b) {
    return (a.at.node == b.at.node ? 2 : 0) + (a.is_host || b.is_host ? 0 : 1);
  }

  void FindSwap(int first) {
    if (!IsOpen(first)) return;
    DifferingCable planned = cables_[first];
    std::array found = {Neighbour(planned, 0), Neighbour(planned, 1)};
    if (!IsOpen(found[0]) || !IsOpen(found[1])) return;
    std::array from = {StartingAt(cables_[found[0]], planned.ends[0].at),
                       StartingAt(cables_[found[1]], planned.ends[1].at)};
    const int second = Neighbour(from[0], 1);
    if (!IsOpen(second) || second != Neighbour(from[1], 1)) return;
    if (EaseOfSwap(planned.ends[0], from[1].ends[1]) >
        EaseOfSwap(planned.ends[1], from[0].ends[1])) {
      planned = planned.Reversed();
      std::swap(from[0], from[1]);
    }
    const DifferingCable other = from[1].Reversed();
    diff_.swaps.push_back(
        {{{planned, from[0]}, {StartingAt(cables_[second], other.ends[0].at), other}}});
    for (const int cable : {first, second, found[0], found[1]}) used_[cable] = true;
  }

  // Takes two cables as one where `key_of`, given their ends in some order, is the same.
  void PairUp(auto key_of) {
    absl::flat_hash_map<std::tuple<int, int, int>, std::vector<std::pair<int, int>>> waiting;
    for (int cable = 0; cable < std::ssize(cables_); ++cable) {
      for (int end = 0; end < 2 && IsOpen(cable); ++end) {
        const auto key = key_of(cables_[cable].ends[end], cables_[cable].ends[1 - end]);
        if (!key) continue;
        std::vector<std::pair<int, int>>& planned = waiting[*key];
        if (cable < planned_count_) {
          planned.emplace_back(cable, end);
          continue;
        }
        while (!planned.empty() && used_[planned.back().first]) planned.pop_back();
        if (!planned.empty()) Join(planned.back().first, planned.back().second, cable, end);
      }
    }
  }

  void Join(int a, int a_end, int b, int b_end) {
    used_[a] = used_[b] = true;
    MisplacedCable pair{a_end == 0 ? cables_[a] : cables_[a].Reversed(),
                        b_end == 0 ? cables_[b] : cables_[b].Reversed()};
    if (pair.planned.side == kFound) std::swap(pair.planned, pair.found);
    diff_.misplaced.push_back(pair);
  }

  // Returns the end at which the neighbour goes on.
  int JoinNeighbour(int cable, int end) {
    const int other = Neighbour(cables_[cable], end);
    const int other_end = cables_[other].ends[0].at == cables_[cable].ends[end].at ? 0 : 1;
    Join(cable, end, other, other_end);
    return 1 - other_end;
  }

  // Taking a chain two by two from its end leaves at most one cable over.
  void FollowChain(int cable, int most_neighbours) {
    const auto open_at = [&](int end) { return IsOpen(Neighbour(cables_[cable], end)); };
    if (!IsOpen(cable) || (most_neighbours == 1 && open_at(0) && open_at(1))) return;
    while (IsOpen(cable) && (open_at(0) || open_at(1))) {
      const int end = open_at(0) ? 0 : 1;
      const int other = Neighbour(cables_[cable], end);
      cable = Neighbour(cables_[other], JoinNeighbour(cable, end));
    }
  }

  void Settle(int index) {
    if (used_[index]) return;
    const DifferingCable& cable = cables_[index];
    const auto has = [&](Presence presence) {
      return cable.ends[0].presence == presence || cable.ends[1].presence == presence;
    };
    if (!IsLoose(cable)) {
      // One end is cabled to, or was meant for, a node that the other side lacks.
      for (const int end : {0, 1}) {
        if (Neighbour(cable, end) == kNoCable) continue;
        JoinNeighbour(index, end);
        return;
      }
    }
    // A switch's port that was read, and is empty, has no cable, whatever else is unread.
    const DifferingCable::End& near =
        cable.ends[cable.ends[0].presence == Presence::kPaired ? 0 : 1];
    const bool seen_empty = cable.side == kPlanned && near.presence == Presence::kPaired &&
                            !near.is_host && !Across(kPlanned, near).cabled();
    if (IsUnread(cable) || has(Presence::kTied) || (has(Presence::kHidden) && !seen_empty)) {
      diff_.unknown += cable.side == kPlanned ? 1 : 0;
    } else if (!IsLoose(cable) || has(Presence::kHidden)) {
      diff_.unmatched.push_back(cable);
    }
  }

  const Comparison& comparison_;
  CableDiff diff_;
  std::vector<DifferingCable> cables_;  // the planned ones first
  int planned_count_ = 0;
  std::vector<bool> used_;
  std::array<absl::flat_hash_map<PortKey, int>, 2> at_;  // by Side
  std::vector<size_t> first_port_;                       // by found node, into in_place_
  std::vector<bool> in_place_;
};

}  // namespace

CableDiff DiffCables(const Comparison& comparison) { return CableDiffer(comparison).Run(); }

}  // namespace ibaudit::cabling
