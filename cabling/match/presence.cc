#include "cabling/match/presence.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace ibaudit::cabling {
namespace {

// Gives `presence` to those of `nodes` that are absent so far, and to all absent ones behind them.
void MarkWithAllBehind(const std::vector<WiredNode>& wiring, std::vector<int> nodes,
                       Presence presence, std::vector<Presence>& of) {
  const auto enter = [&](int node) {
    if (of[node] != Presence::kAbsent) return false;
    of[node] = presence;
    return true;
  };
  std::erase_if(nodes, [&](int node) { return !enter(node); });
  Flood(wiring, nodes, [&](FarEnd far) { return enter(far.node); });
}

std::vector<int> BehindUnreadPorts(const Wiring& wiring, const Pairing& pairing, Side side) {
  std::vector<int> hidden;
  for (int node = 0; node < std::ssize(wiring[side]); ++node) {
    if (!pairing.paired(side, node)) continue;
    const WiredNode& self = wiring[side][node];
    const WiredNode& partner = wiring[OtherSide(side)][pairing.partner[side][node]];
    const bool any_unread = self.any_port && std::ranges::any_of(partner.ports, &FarEnd::unread);
    for (size_t port = 1; port < self.ports.size(); ++port) {
      if (self.ports[port].cabled() && (any_unread || partner.At(port).unread)) {
        hidden.push_back(self.ports[port].node);
      }
    }
  }
  return hidden;
}

std::vector<bool> ChipsWithUnplannedInside(const Wiring& wiring, const Pairing& pairing) {
  absl::flat_hash_set<absl::string_view> planned_inside;
  for (const WiredNode& node : wiring[kPlanned]) {
    if (std::ranges::any_of(node.ports, &FarEnd::internal)) planned_inside.insert(node.system);
  }
  std::vector<bool> unplanned(wiring[kFound].size());
  std::vector<int> chips;
  for (int node = 0; node < std::ssize(unplanned); ++node) {
    const int planned = pairing.partner[kFound][node];
    if (planned == kNoNode || planned_inside.contains(wiring[kPlanned][planned].system)) continue;
    unplanned[node] = true;
    chips.push_back(node);
  }
  Flood(wiring[kFound], chips, [&](FarEnd far) {
    if (!far.internal || unplanned[far.node]) return false;
    unplanned[far.node] = true;
    return true;
  });
  return unplanned;
}

}  // namespace

Presences PresencesOf(const Wiring& wiring, const Pairing& pairing) {
  Presences presences{.inside_unplanned = ChipsWithUnplannedInside(wiring, pairing)};
  const auto is_outward = [](FarEnd far) { return far.cabled() && !far.internal; };
  for (const Side side : kBothSides) {
    std::vector<Presence>& of = presences.of[side];
    for (int i = 0; i < std::ssize(wiring[side]); ++i) {
      const WiredNode& node = wiring[side][i];
      const bool inner_chip = side == kFound && presences.inside_unplanned[i] &&
                              std::ranges::none_of(node.ports, is_outward);
      if (pairing.paired(side, i)) {
        of.push_back(Presence::kPaired);
      } else {
        const bool ignored = inner_chip || node.role == WiredNode::Role::kSharp;
        of.push_back(ignored ? Presence::kIgnored : Presence::kAbsent);
      }
    }
    for (const Tie& tie : pairing.ties) {
      MarkWithAllBehind(wiring[side], tie[side], Presence::kTied, of);
    }
    MarkWithAllBehind(wiring[side], BehindUnreadPorts(wiring, pairing, side), Presence::kHidden,
                      of);
  }
  return presences;
}

}  // namespace ibaudit::cabling
