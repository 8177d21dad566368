// What became of each node that the pairing left free. It is absent from the other side only if
// nothing unread or undecided could hide it.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cabling/match/pairing.h"
#include "cabling/match/wiring.h"

namespace ibaudit::cabling {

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

Presences PresencesOf(const Wiring& wiring, const Pairing& pairing);

// Adds to `nodes` all that cables join to them, through nodes that `enter` accepts. It is asked
// once for each cable, and must accept a node only once.
template <typename Enter>
void Flood(const std::vector<WiredNode>& wiring, std::vector<int>& nodes, Enter enter) {
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const FarEnd far : wiring[nodes[next]].ports) {
      if (far.cabled() && enter(far)) nodes.push_back(far.node);
    }
  }
}

}  // namespace ibaudit::cabling
