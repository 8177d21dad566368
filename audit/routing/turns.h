// Which channel depends on which, with all traffic on one lane: for each channel, the ports by
// which its traffic leaves the next switch.

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "audit/routing/switch_graph.h"
#include "fabric/port_set.h"
#include "fabric/read_list.h"

namespace ibaudit::routing {

class Routing;
struct Tile;
struct LidSet;

class TurnSet {
 public:
  TurnSet() = default;
  explicit TurnSet(const SwitchGraph& graph)
      : words_(WordsFor(graph)), bits_(graph.channel_count() * words_) {}

  // Enough 64-bit words for any switch's ports and for one number past them.
  static size_t WordsFor(const SwitchGraph& graph) { return (graph.max_port_count() + 1) / 64 + 1; }

  bool has_graph() const { return words_ > 0; }

  // Bit b of word w is port 64 * w + b. Bits for ports that lead to no switch mean nothing.
  absl::Span<uint64_t> exits(Channel from) { return {&bits_[from * words_], words_}; }
  absl::Span<const uint64_t> exits(Channel from) const { return {&bits_[from * words_], words_}; }

  bool contains(Channel from, PortNum exit) const {
    return (exits(from)[exit.value / 64] >> (exit.value % 64) & 1) != 0;
  }
  void Add(Channel from, const PortSet& ports) {
    for (size_t word = 0; word < words_; ++word) exits(from)[word] |= ports.words[word];
  }
  // Adds the turns that `lids` take when they leave `at`, by the tile's sets for each channel.
  void AddFromSets(const Tile& tile, SwitchIndex at, const LidSet& lids);

  TurnSet& operator|=(const TurnSet& other) {
    for (size_t i = 0; i < other.bits_.size(); ++i) bits_[i] |= other.bits_[i];
    return *this;
  }
  // The same as |=, but also works on a set that was constructed without a graph.
  void Absorb(TurnSet&& other) {
    if (words_ == 0) {
      *this = std::move(other);
    } else {
      *this |= other;
    }
  }

 private:
  size_t words_ = 0;
  std::vector<uint64_t> bits_;
};

// Whether one of `turns` goes down the graph's ranking and then up.
bool HasValley(const SwitchGraph& graph, const TurnSet& turns);

// The turns of all unicast routes that do not loop. A route that is dropped counts up to the drop.
struct UnicastTurns {
  TurnSet between_hosts;
  TurnSet others;  // of traffic with a switch at either end; may repeat host turns
};

// The work of Routing::turns().
UnicastTurns CollectTurns(const Routing& routing);

// The source and destination LIDs of the lowest flow that leaves by `from` and then by `to`.
std::optional<std::pair<Lid, Lid>> FindFlowOfTurn(const Routing& routing, Channel from, Channel to,
                                                  bool between_hosts);

// One turn that the tables use on each switch, and the local host's own: enough to see a wrong QoS
// setting, which hits every port at once.
std::vector<Turn> SampleTurns(const SwitchGraph& graph);

}  // namespace ibaudit::routing
