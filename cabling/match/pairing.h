// Which node of the fabric is which node of the plan: by anchors, GUIDs and names, and then by
// position.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "cabling/match/cable_graph.h"
#include "cabling/match/match.h"

namespace ibaudit::cabling {

enum class PairedBy : uint8_t { kAnchor, kGuid, kName, kPosition };

// Nodes that can be paired in several ways, none better than the others. By Side.
using Tie = std::array<std::vector<int>, 2>;

struct Pairing {
  explicit Pairing(const CableGraphs& graphs);

  bool paired(Side side, int node) const { return partner[side][node] != kNoNode; }
  // Does nothing unless both are free.
  void Pair(int planned, int found, PairedBy how);
  void Release(Side side, int node);

  std::array<std::vector<int>, 2> partner;  // by Side, then node
  std::vector<PairedBy> by;                 // by planned node
  // By found node: the planned node whose GUID or name it has, wherever it stands.
  std::vector<int> identity;
  std::vector<Tie> ties;
};

absl::StatusOr<Pairing> PairNodes(const Plan& plan, const Fabric& fabric, const CableGraphs& graphs,
                                  absl::Span<const Anchor> anchors);

// Pairs nodes by where they stand.
//
// A paired node votes through each port: the plan has some node on that port, the fabric has some
// node on it, so these two may be the same. The vote counts twice if the cable also arrives at the
// planned port. Two nodes are paired when each is the other's one best candidate, the best
// supported first, so that a guess from a single cable is made only when nothing firmer is left.
// Among such guesses, those whose other cables arrive at the planned port numbers go first, which
// keeps a wrong cable from being followed. A pair that its neighbours later outvote is undone.
//
// Hosts without names come last. All that speaks for them is their switch, so they would only
// confirm a mistake.
enum class Reach : uint8_t {
  kSwitches,
  kHostsThatFit,  // but no adapter whose name puts it in another planned host
  kAllHosts,
};

// Spreads from the nodes that are paired.
void PairByPosition(const CableGraphs& graphs, Reach reach, Pairing& pairing);

// Spreads over the switches, and revises. A switch paired by name or GUID is moved only if nearly
// all its cables are those of another.
void PairSwitchesByPosition(const CableGraphs& graphs, Pairing& pairing);

// The free nodes that have votes, and so were left free for a tie.
std::vector<Tie> TiesByPosition(const CableGraphs& graphs, const Pairing& pairing);

// How well the paired neighbours of `planned` support its being `found`.
int VotesFor(const CableGraphs& graphs, const Pairing& pairing, int planned, int found);

// What became of each node that the pairing left free. It is absent from the other side only if
// nothing unread or undecided could hide it.
enum class Presence : uint8_t {
  kPaired,
  kAbsent,   // missing if it is planned, extra if it is found
  kHidden,   // behind a port that is unread on the other side
  kTied,     // in a tie, or behind one
  kIgnored,  // a SHARP node, or an inner chip of a chassis whose inside is not planned
};

struct Presences {
  std::array<std::vector<Presence>, 2> of;  // by Side, then node
  // By found node: it is a chip of a planned chassis whose internal links the plan leaves out.
  std::vector<bool> inside_unplanned;
};

Presences PresencesOf(const CableGraphs& graphs, const Pairing& pairing);

// Adds to `nodes` all that cables join to them, through nodes that `enter` accepts. It is asked
// once for each cable, and must accept a node only once.
template <typename Enter>
void Flood(const std::vector<GraphNode>& graph, std::vector<int>& nodes, Enter enter) {
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const FarEnd far : graph[nodes[next]].ports) {
      if (far.cabled() && enter(far)) nodes.push_back(far.node);
    }
  }
}

}  // namespace ibaudit::cabling
