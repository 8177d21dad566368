// Pairs nodes by where they stand.
//
// A paired node votes through each port: the plan has some node on that port, the fabric has some
// node on it, so these two may be the same. The vote counts twice if the cable also arrives at the
// planned port. Two nodes are paired when each is the other's one best reading, the best supported
// first, so that a guess from a single cable is made only when nothing firmer is left. Among such
// guesses, those whose other cables arrive at the planned port numbers go first, which keeps a
// wrong cable from being followed. A pair that its neighbours later outvote is undone.
//
// Hosts without names come last. All that speaks for them is their switch, so they would only
// confirm a mistake.

#pragma once

#include <cstdint>
#include <vector>

#include "cabling/match/pairing.h"
#include "cabling/match/wiring.h"

namespace ibaudit::cabling {

enum class Reach : uint8_t {
  kSwitches,
  kHostsThatFit,  // but no adapter whose name puts it in another planned host
  kAllHosts,
};

// Spreads from the nodes that are paired.
void PairByPosition(const Wiring& wiring, Reach reach, Pairing& pairing);

// Spreads over the switches, and revises. A switch paired by name or GUID is moved only if nearly
// all its cables are those of another.
void PairSwitchesByPosition(const Wiring& wiring, Pairing& pairing);

// The free nodes that have votes, and so were left free for a tie.
std::vector<Tie> TiesByPosition(const Wiring& wiring, const Pairing& pairing);

// How well the paired neighbours of `planned` support its being `found`.
int VotesFor(const Wiring& wiring, const Pairing& pairing, int planned, int found);

}  // namespace ibaudit::cabling
