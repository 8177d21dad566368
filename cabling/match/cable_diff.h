// The cables that only one side has, grouped by cause.
//
// Planned and found cables that share a port form chains and rings. A ring of four is two swapped
// cables. Elsewhere a planned cable and a found one that have most in common are one cable that
// was plugged in wrongly, and what remains is missing or extra.

#pragma once

#include <array>
#include <compare>
#include <utility>
#include <vector>

#include "cabling/match/comparison.h"

namespace ibaudit::cabling {

// A port, numbered alike for both sides: a planned or paired node has its planned number, and the
// others follow. Ports have the fabric's numbers.
struct PortKey {
  int node = kNoNode;
  int port = 0;

  friend auto operator<=>(PortKey, PortKey) = default;
  template <typename H>
  friend H AbslHashValue(H hash, PortKey at) {
    return H::combine(std::move(hash), at.node, at.port);
  }
};

struct DifferingCable {
  struct End {
    PortKey at;
    int node = kNoNode;  // these two as on the cable's own side
    int port = 0;
    bool is_host = false;
    Presence presence = Presence::kPaired;
  };

  Side side = kPlanned;
  std::array<End, 2> ends;
  bool internal = false;

  DifferingCable Reversed() const { return {side, {ends[1], ends[0]}, internal}; }
};

// A planned cable and the found one that stands for it. Both start at the end that they share.
struct MisplacedCable {
  DifferingCable planned;
  DifferingCable found;
};

struct CableDiff {
  std::vector<const PlanCable*> in_place;
  int unknown = 0;
  int unplanned_inside = 0;
  // Exchanging the second ends of the two found cables puts both right.
  std::vector<std::array<MisplacedCable, 2>> swaps;
  std::vector<MisplacedCable> misplaced;
  // Missing and extra, without those that an absent node accounts for.
  std::vector<DifferingCable> unmatched;
};

CableDiff DiffCables(const Comparison& comparison);

}  // namespace ibaudit::cabling
