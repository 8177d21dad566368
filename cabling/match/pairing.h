// Which node of the fabric is which node of the plan: by anchors, GUIDs and names, and then by
// position (position.h).

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "cabling/match/match.h"
#include "cabling/match/wiring.h"

namespace ibaudit::cabling {

enum class PairedBy : uint8_t { kAnchor, kGuid, kName, kPosition };

// Nodes that can be paired in several ways, none better than the others. By Side.
using Tie = std::array<std::vector<int>, 2>;

struct Pairing {
  explicit Pairing(const Wiring& wiring);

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

absl::StatusOr<Pairing> PairNodes(const Plan& plan, const Fabric& fabric, const Wiring& wiring,
                                  absl::Span<const Anchor> anchors);

}  // namespace ibaudit::cabling
