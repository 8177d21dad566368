#include "cabling/match/position.h"

#include <algorithm>
#include <compare>
#include <functional>
#include <queue>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace ibaudit::cabling {
namespace {

constexpr int kExactVote = 2;
constexpr int kMaxRevisions = 8;

// A node of the other side that some node may be.
struct Reading {
  int node = kNoNode;
  int votes = 0;
  int voters = 0;
  int misfits = 0;  // ports at which the two differ

  std::pair<int, int> merit() const { return {votes, -misfits}; }
};
using Readings = absl::InlinedVector<Reading, 8>;

std::pair<int, int> PlannedAndFound(Side side, int node, int other) {
  return side == kPlanned ? std::pair(node, other) : std::pair(other, node);
}

class Ballot {
 public:
  Ballot(const Wiring& wiring, const Pairing& pairing, Reach reach)
      : wiring_(wiring), pairing_(pairing), reach_(reach) {}

  // Every node that a paired neighbour suggests, free or not. Leaves `misfits` at 0.
  Readings Tally(Side side, int node) const {
    Readings readings;
    const WiredNode& self = wiring_[side][node];
    for (size_t port = 1; port < self.ports.size(); ++port) {
      const FarEnd far = self.ports[port];
      if (!far.cabled() || !pairing_.paired(side, far.node)) continue;
      const WiredNode& neighbour = wiring_[side][far.node];
      const WiredNode& voter = wiring_[OtherSide(side)][pairing_.partner[side][far.node]];
      // A host may well be cabled on its other port, so each of its cables votes.
      const bool host = neighbour.is_host() || voter.is_host();
      const size_t end = host ? voter.ports.size() : far.port + 1;
      for (size_t through = host ? 1 : far.port; through < end; ++through) {
        const FarEnd seen = voter.At(through);
        if (!seen.cabled()) continue;
        const bool exact =
            (seen.port == port || self.any_port || wiring_[OtherSide(side)][seen.node].any_port) &&
            (through == far.port || neighbour.any_port || voter.any_port);
        auto reading = std::ranges::find(readings, seen.node, &Reading::node);
        if (reading == readings.end()) reading = readings.insert(reading, {seen.node});
        reading->votes += exact ? kExactVote : 1;
        ++reading->voters;
      }
    }
    return readings;
  }

  // The believable readings of the highest merit, among the free nodes or among all.
  Readings Best(Side side, int node, bool only_free) const {
    Readings readings = Tally(side, node);
    for (Reading& reading : readings) {
      const auto [planned, found] = PlannedAndFound(side, node, reading.node);
      const WiredNode& named = wiring_[kFound][found];
      if (named.planned_system && named.system == wiring_[kPlanned][planned].system) {
        reading.votes += kExactVote;
      }
    }
    std::ranges::stable_sort(readings, std::greater(), &Reading::votes);
    Readings best;
    for (Reading& reading : readings) {
      if (!best.empty() && reading.votes < best[0].votes) break;
      if (only_free && pairing_.paired(OtherSide(side), reading.node)) continue;
      const auto [planned, found] = PlannedAndFound(side, node, reading.node);
      if (!MayPair(planned, found) || !Weigh(planned, found, reading)) continue;
      if (!best.empty() && reading.misfits < best[0].misfits) best.clear();
      if (best.empty() || reading.misfits == best[0].misfits) best.push_back(reading);
    }
    return best;
  }

 private:
  bool MayPair(int planned_node, int found_node) const {
    const WiredNode& planned = wiring_[kPlanned][planned_node];
    const WiredNode& found = wiring_[kFound][found_node];
    if (!RolesAgree(planned, found)) return false;
    if (found.is_switch()) {
      // A table's node with one cable, on port 1 or 2, is a host.
      return planned.is_switch() || planned.cables > 1 || planned.ports.size() > 3 ||
             found.cables == 1;
    }
    if (reach_ == Reach::kSwitches || (!planned.is_host() && planned.cables > 2)) return false;
    return reach_ == Reach::kAllHosts || !found.planned_system || found.system == planned.system;
  }

  // Counts the misfits. False if under a third of the cables fit, which is chance.
  bool Weigh(int planned_node, int found_node, Reading& reading) const {
    const WiredNode& planned = wiring_[kPlanned][planned_node];
    const WiredNode& found = wiring_[kFound][found_node];
    if (planned.any_port) return true;
    int fits = 0;
    for (size_t port = 1; port < std::max(planned.ports.size(), found.ports.size()); ++port) {
      const FarEnd a = planned.At(port);
      const FarEnd b = found.At(port);
      if (a.unread || b.unread || (!a.cabled() && (!b.cabled() || b.internal))) continue;
      const bool fit =
          a.cabled() && b.cabled() && (a.port == b.port || wiring_[kPlanned][a.node].any_port);
      ++(fit ? fits : reading.misfits);
    }
    return 3 * std::max(fits, reading.voters) >= std::min(planned.cables, found.cables);
  }

  const Wiring& wiring_;
  const Pairing& pairing_;
  Reach reach_;
};

class Spreader {
 public:
  Spreader(const Wiring& wiring, Reach reach, Pairing& pairing)
      : wiring_(wiring),
        reach_(reach),
        pairing_(pairing),
        ballot_(wiring, pairing, reach),
        latest_(wiring[kPlanned].size()) {}

  void Run() {
    for (int node = 0; node < std::ssize(latest_); ++node) Offer(node);
    // A tie ends when a rival is paired elsewhere.
    while (Drain()) {
      for (const int node : std::exchange(tied_, {})) Offer(node);
    }
  }

 private:
  struct Offering {
    bool is_switch = false;
    std::pair<int, int> merit;
    int64_t earliness = 0;
    int node = kNoNode;

    friend auto operator<=>(const Offering&, const Offering&) = default;
  };

  void Offer(int node) {
    if (pairing_.paired(kPlanned, node)) return;
    if (reach_ == Reach::kSwitches && wiring_[kPlanned][node].is_host()) return;
    const Readings best = ballot_.Best(kPlanned, node, /*only_free=*/true);
    if (best.empty()) return;
    latest_[node] = --earliness_;
    queue_.push({wiring_[kFound][best[0].node].is_switch(), best[0].merit(), earliness_, node});
  }

  // Returns whether it paired any.
  bool Drain() {
    bool progress = false;
    while (!queue_.empty()) {
      const Offering top = queue_.top();
      queue_.pop();
      if (top.earliness == latest_[top.node]) progress |= TryToPair(top);
    }
    return progress;
  }

  bool TryToPair(const Offering& offering) {
    const Readings best = ballot_.Best(kPlanned, offering.node, /*only_free=*/true);
    if (best.empty() || best[0].merit() != offering.merit) {
      Offer(offering.node);
      return false;
    }
    const Readings back = ballot_.Best(kFound, best[0].node, /*only_free=*/true);
    if (best.size() > 1 || back.size() != 1 || back[0].node != offering.node) {
      tied_.push_back(offering.node);
      return false;
    }
    pairing_.Pair(offering.node, best[0].node, PairedBy::kPosition);
    for (const FarEnd far : wiring_[kPlanned][offering.node].ports) {
      if (far.cabled()) Offer(far.node);
    }
    return true;
  }

  const Wiring& wiring_;
  Reach reach_;
  Pairing& pairing_;
  Ballot ballot_;
  std::priority_queue<Offering> queue_;
  std::vector<int64_t> latest_;  // the earliness of each node's last offering
  int64_t earliness_ = 0;
  std::vector<int> tied_;
};

bool IsOutvoted(const Wiring& wiring, const Pairing& pairing, Side side, int node) {
  const int partner = pairing.partner[side][node];
  const auto [planned, found] = PlannedAndFound(side, node, partner);
  if (!wiring[kFound][found].is_switch() || pairing.by[planned] == PairedBy::kAnchor) return false;
  const Readings best =
      Ballot(wiring, pairing, Reach::kSwitches).Best(side, node, /*only_free=*/false);
  if (best.size() == 1 && best[0].node == partner) return false;
  if (pairing.by[planned] == PairedBy::kPosition) return true;
  const int cables = wiring[side][node].cables;
  return best.size() == 1 && cables >= 3 && 4 * best[0].voters > 3 * cables &&
         4 * VotesFor(wiring, pairing, planned, found) < best[0].votes;
}

}  // namespace

void PairByPosition(const Wiring& wiring, Reach reach, Pairing& pairing) {
  Spreader(wiring, reach, pairing).Run();
}

void PairSwitchesByPosition(const Wiring& wiring, Pairing& pairing) {
  PairByPosition(wiring, Reach::kSwitches, pairing);
  for (int revision = 0; revision < kMaxRevisions; ++revision) {
    std::vector<std::pair<Side, int>> outvoted;
    for (const Side side : kBothSides) {
      for (int node = 0; node < std::ssize(wiring[side]); ++node) {
        if (pairing.paired(side, node) && IsOutvoted(wiring, pairing, side, node)) {
          outvoted.emplace_back(side, node);
        }
      }
    }
    if (outvoted.empty()) return;
    const std::vector<int> before = pairing.partner[kPlanned];
    for (const auto& [side, node] : outvoted) pairing.Release(side, node);
    PairByPosition(wiring, Reach::kSwitches, pairing);
    if (pairing.partner[kPlanned] == before) return;
  }
}

std::vector<Tie> TiesByPosition(const Wiring& wiring, const Pairing& pairing) {
  const Ballot ballot(wiring, pairing, Reach::kAllHosts);
  std::array<std::vector<std::vector<int>>, 2> rivals;
  for (const Side side : kBothSides) rivals[side].resize(wiring[side].size());
  for (const Side side : kBothSides) {
    for (int node = 0; node < std::ssize(wiring[side]); ++node) {
      if (pairing.paired(side, node)) continue;
      for (const Reading& reading : ballot.Best(side, node, /*only_free=*/true)) {
        rivals[side][node].push_back(reading.node);
        rivals[OtherSide(side)][reading.node].push_back(node);
      }
    }
  }
  std::vector<Tie> ties;
  for (int first = 0; first < std::ssize(rivals[kPlanned]); ++first) {
    Tie tie;
    for (std::vector<std::pair<Side, int>> open = {{kPlanned, first}}; !open.empty();) {
      const auto [side, node] = open.back();
      open.pop_back();
      if (!rivals[side][node].empty()) tie[side].push_back(node);
      for (const int rival : std::exchange(rivals[side][node], {})) {
        open.emplace_back(OtherSide(side), rival);
      }
    }
    if (!tie[kPlanned].empty()) ties.push_back(std::move(tie));
  }
  return ties;
}

int VotesFor(const Wiring& wiring, const Pairing& pairing, int planned, int found) {
  const Readings readings = Ballot(wiring, pairing, Reach::kAllHosts).Tally(kPlanned, planned);
  const auto* const reading = std::ranges::find(readings, found, &Reading::node);
  return reading == readings.end() ? 0 : reading->votes;
}

}  // namespace ibaudit::cabling
