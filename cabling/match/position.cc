#include <algorithm>
#include <compare>
#include <functional>
#include <queue>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "cabling/match/pairing.h"

namespace ibaudit::cabling {
namespace {

constexpr int kExactVote = 2;
constexpr int kMaxRevisions = 8;

// A node of the other side that some node may be.
struct Candidate {
  int node = kNoNode;
  int votes = 0;
  int voters = 0;
  int misfits = 0;  // ports at which the two differ

  std::pair<int, int> merit() const { return {votes, -misfits}; }
};
using Candidates = absl::InlinedVector<Candidate, 8>;

std::pair<int, int> PlannedAndFound(Side side, int node, int other) {
  return side == kPlanned ? std::pair(node, other) : std::pair(other, node);
}

class Ballot {
 public:
  Ballot(const CableGraphs& graphs, const Pairing& pairing, Reach reach)
      : graphs_(graphs), pairing_(pairing), reach_(reach) {}

  // Every node that a paired neighbour suggests, free or not. Leaves `misfits` at 0.
  Candidates Tally(Side side, int node) const {
    Candidates candidates;
    const GraphNode& self = graphs_[side][node];
    for (size_t port = 1; port < self.ports.size(); ++port) {
      const FarEnd far = self.ports[port];
      if (!far.cabled() || !pairing_.paired(side, far.node)) continue;
      const GraphNode& neighbour = graphs_[side][far.node];
      const GraphNode& voter = graphs_[OtherSide(side)][pairing_.partner[side][far.node]];
      // A host may well be cabled on its other port, so each of its cables votes.
      const bool host = neighbour.is_host() || voter.is_host();
      const size_t end = host ? voter.ports.size() : far.port + 1;
      for (size_t through = host ? 1 : far.port; through < end; ++through) {
        const FarEnd seen = voter.At(through);
        if (!seen.cabled()) continue;
        const bool exact =
            (seen.port == port || self.any_port || graphs_[OtherSide(side)][seen.node].any_port) &&
            (through == far.port || neighbour.any_port || voter.any_port);
        auto candidate = std::ranges::find(candidates, seen.node, &Candidate::node);
        if (candidate == candidates.end()) candidate = candidates.insert(candidate, {seen.node});
        candidate->votes += exact ? kExactVote : 1;
        ++candidate->voters;
      }
    }
    return candidates;
  }

  // The believable candidates of the highest merit, among the free nodes or among all.
  Candidates Best(Side side, int node, bool only_free) const {
    Candidates candidates = Tally(side, node);
    for (Candidate& candidate : candidates) {
      const auto [planned, found] = PlannedAndFound(side, node, candidate.node);
      const GraphNode& named = graphs_[kFound][found];
      if (named.planned_system && named.system == graphs_[kPlanned][planned].system) {
        candidate.votes += kExactVote;
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::votes);
    Candidates best;
    for (Candidate& candidate : candidates) {
      if (!best.empty() && candidate.votes < best[0].votes) break;
      if (only_free && pairing_.paired(OtherSide(side), candidate.node)) continue;
      const auto [planned, found] = PlannedAndFound(side, node, candidate.node);
      if (!MayPair(planned, found) || !Weigh(planned, found, candidate)) continue;
      if (!best.empty() && candidate.misfits < best[0].misfits) best.clear();
      if (best.empty() || candidate.misfits == best[0].misfits) best.push_back(candidate);
    }
    return best;
  }

 private:
  bool MayPair(int planned_node, int found_node) const {
    const GraphNode& planned = graphs_[kPlanned][planned_node];
    const GraphNode& found = graphs_[kFound][found_node];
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
  bool Weigh(int planned_node, int found_node, Candidate& candidate) const {
    const GraphNode& planned = graphs_[kPlanned][planned_node];
    const GraphNode& found = graphs_[kFound][found_node];
    if (planned.any_port) return true;
    int fits = 0;
    for (size_t port = 1; port < std::max(planned.ports.size(), found.ports.size()); ++port) {
      const FarEnd a = planned.At(port);
      const FarEnd b = found.At(port);
      if (a.unread || b.unread || (!a.cabled() && (!b.cabled() || b.internal))) continue;
      const bool fit =
          a.cabled() && b.cabled() && (a.port == b.port || graphs_[kPlanned][a.node].any_port);
      ++(fit ? fits : candidate.misfits);
    }
    return 3 * std::max(fits, candidate.voters) >= std::min(planned.cables, found.cables);
  }

  const CableGraphs& graphs_;
  const Pairing& pairing_;
  Reach reach_;
};

class PositionPairer {
 public:
  PositionPairer(const CableGraphs& graphs, Reach reach, Pairing& pairing)
      : graphs_(graphs),
        reach_(reach),
        pairing_(pairing),
        ballot_(graphs, pairing, reach),
        latest_(graphs[kPlanned].size()) {}

  void Run() {
    for (int node = 0; node < std::ssize(latest_); ++node) Propose(node);
    // A tie ends when a rival is paired elsewhere.
    while (Drain()) {
      for (const int node : std::exchange(tied_, {})) Propose(node);
    }
  }

 private:
  struct Proposal {
    bool is_switch = false;
    std::pair<int, int> merit;
    int64_t earliness = 0;
    int node = kNoNode;

    friend auto operator<=>(const Proposal&, const Proposal&) = default;
  };

  void Propose(int node) {
    if (pairing_.paired(kPlanned, node)) return;
    if (reach_ == Reach::kSwitches && graphs_[kPlanned][node].is_host()) return;
    const Candidates best = ballot_.Best(kPlanned, node, /*only_free=*/true);
    if (best.empty()) return;
    latest_[node] = --earliness_;
    queue_.push({graphs_[kFound][best[0].node].is_switch(), best[0].merit(), earliness_, node});
  }

  // Returns whether it paired any.
  bool Drain() {
    bool progress = false;
    while (!queue_.empty()) {
      const Proposal top = queue_.top();
      queue_.pop();
      if (top.earliness == latest_[top.node]) progress |= TryToPair(top);
    }
    return progress;
  }

  bool TryToPair(const Proposal& proposal) {
    const Candidates best = ballot_.Best(kPlanned, proposal.node, /*only_free=*/true);
    if (best.empty() || best[0].merit() != proposal.merit) {
      Propose(proposal.node);
      return false;
    }
    const Candidates back = ballot_.Best(kFound, best[0].node, /*only_free=*/true);
    if (best.size() > 1 || back.size() != 1 || back[0].node != proposal.node) {
      tied_.push_back(proposal.node);
      return false;
    }
    pairing_.Pair(proposal.node, best[0].node, PairedBy::kPosition);
    for (const FarEnd far : graphs_[kPlanned][proposal.node].ports) {
      if (far.cabled()) Propose(far.node);
    }
    return true;
  }

  const CableGraphs& graphs_;
  Reach reach_;
  Pairing& pairing_;
  Ballot ballot_;
  std::priority_queue<Proposal> queue_;
  std::vector<int64_t> latest_;  // the earliness of each node's last proposal
  int64_t earliness_ = 0;
  std::vector<int> tied_;
};

bool IsOutvoted(const CableGraphs& graphs, const Pairing& pairing, Side side, int node) {
  const int partner = pairing.partner[side][node];
  const auto [planned, found] = PlannedAndFound(side, node, partner);
  if (!graphs[kFound][found].is_switch() || pairing.by[planned] == PairedBy::kAnchor) return false;
  const Candidates best =
      Ballot(graphs, pairing, Reach::kSwitches).Best(side, node, /*only_free=*/false);
  if (best.size() == 1 && best[0].node == partner) return false;
  if (pairing.by[planned] == PairedBy::kPosition) return true;
  const int cables = graphs[side][node].cables;
  return best.size() == 1 && cables >= 3 && 4 * best[0].voters > 3 * cables &&
         4 * VotesFor(graphs, pairing, planned, found) < best[0].votes;
}

}  // namespace

void PairByPosition(const CableGraphs& graphs, Reach reach, Pairing& pairing) {
  PositionPairer(graphs, reach, pairing).Run();
}

void PairSwitchesByPosition(const CableGraphs& graphs, Pairing& pairing) {
  PairByPosition(graphs, Reach::kSwitches, pairing);
  for (int revision = 0; revision < kMaxRevisions; ++revision) {
    std::vector<std::pair<Side, int>> outvoted;
    for (const Side side : kBothSides) {
      for (int node = 0; node < std::ssize(graphs[side]); ++node) {
        if (pairing.paired(side, node) && IsOutvoted(graphs, pairing, side, node)) {
          outvoted.emplace_back(side, node);
        }
      }
    }
    if (outvoted.empty()) return;
    const std::vector<int> before = pairing.partner[kPlanned];
    for (const auto& [side, node] : outvoted) pairing.Release(side, node);
    PairByPosition(graphs, Reach::kSwitches, pairing);
    if (pairing.partner[kPlanned] == before) return;
  }
}

std::vector<Tie> TiesByPosition(const CableGraphs& graphs, const Pairing& pairing) {
  const Ballot ballot(graphs, pairing, Reach::kAllHosts);
  std::array<std::vector<std::vector<int>>, 2> rivals;
  for (const Side side : kBothSides) rivals[side].resize(graphs[side].size());
  for (const Side side : kBothSides) {
    for (int node = 0; node < std::ssize(graphs[side]); ++node) {
      if (pairing.paired(side, node)) continue;
      for (const Candidate& candidate : ballot.Best(side, node, /*only_free=*/true)) {
        rivals[side][node].push_back(candidate.node);
        rivals[OtherSide(side)][candidate.node].push_back(node);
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

int VotesFor(const CableGraphs& graphs, const Pairing& pairing, int planned, int found) {
  const Candidates candidates = Ballot(graphs, pairing, Reach::kAllHosts).Tally(kPlanned, planned);
  const auto* const candidate = std::ranges::find(candidates, found, &Candidate::node);
  return candidate == candidates.end() ? 0 : candidate->votes;
}

}  // namespace ibaudit::cabling
