// The fabric as a packet sees it: switches numbered densely, what lies behind each exit port, and
// who sends and receives. Immutable, and shared by all threads.
//
//   SwitchGraph graph(fabric);
//   SwitchIndex next = graph.next(at, graph.entry(at, lid));
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "audit/routing/outcome.h"
#include "audit/routing/tiers.h"
#include "fabric/fabric.h"

namespace ibaudit::routing {

// A position in Fabric::switches().
using SwitchIndex = int32_t;
inline constexpr SwitchIndex kNoSwitch = -1;

// A switch's port, numbered densely over the whole fabric in order of switch and port.
using Channel = int32_t;

// Starts to fetch memory that is needed soon. A large fabric's tables and links fit in no cache.
inline void Prefetch(const void* first, size_t bytes = 1) {
  for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(static_cast<const char*>(first) + i);
  asm volatile("");  // or GCC drops the callers that do nothing else
}

// A set of switches, as a bit for each.
class SwitchSet {
 public:
  SwitchSet() = default;
  explicit SwitchSet(int room) : words_(room / 64 + 1) {}

  void insert(SwitchIndex at) {
    if (at / 64 >= std::ssize(words_)) words_.resize(at / 64 + 1);
    words_[at / 64] |= uint64_t{1} << (at % 64);
  }
  bool contains(SwitchIndex at) const {
    return at / 64 < std::ssize(words_) && (words_[at / 64] >> (at % 64) & 1) != 0;
  }
  bool empty() const { return std::ranges::none_of(words_, std::identity()); }

  // ForEach() visits the switches in ascending order.
  void ForEach(auto visit) const {
    for (int word = 0; word < std::ssize(words_); ++word) {
      for (uint64_t rest = words_[word]; rest != 0; rest &= rest - 1) {
        visit(64 * word + std::countr_zero(rest));
      }
    }
  }

  // CopyTo() lists them so, and returns how many they are.
  size_t CopyTo(SwitchIndex* list) const {
    SwitchIndex* end = list;
    for (int word = 0; word < std::ssize(words_); ++word) {
      uint64_t rest = words_[word];
      if (rest == ~uint64_t{0}) {
        for (int bit = 0; bit < 64; ++bit) end[bit] = 64 * word + bit;
        end += 64;
        continue;
      }
      for (; rest != 0; rest &= rest - 1) *end++ = 64 * word + std::countr_zero(rest);
    }
    return end - list;
  }
  // InsertIf() has no branch, and takes a set that was made with room for the switch.
  void InsertIf(bool condition, SwitchIndex at) {
    words_[at / 64] |= uint64_t{condition} << (at % 64);
  }

  // Word w holds the switches from 64 * w on. set_word() too takes a set with room.
  uint64_t word(size_t w) const { return w < words_.size() ? words_[w] : 0; }
  void set_word(size_t w, uint64_t switches) { words_[w] = switches; }

  SwitchSet& operator|=(const SwitchSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    std::ranges::transform(other.words_, words_, words_.begin(), std::bit_or());
    return *this;
  }
  friend SwitchSet operator-(SwitchSet set, const SwitchSet& other) {
    for (size_t w = 0; w < std::min(set.words_.size(), other.words_.size()); ++w)
      set.words_[w] &= ~other.words_[w];
    return set;
  }
  // Equal sets with different room do not compare equal.
  friend bool operator==(const SwitchSet&, const SwitchSet&) = default;

 private:
  std::vector<uint64_t> words_;
};

// Why no data leaves by `port`, or nullopt if it does: the cable is known and Active at both ends.
std::optional<Reason> LinkFault(const Fabric& fabric, PortRef port);

// A LID that has an owner.
struct Destination {
  Lid lid;
  PortRef owner;  // the first, if `duplicate`
  bool is_host = false;
  bool duplicate = false;
  // The switch and port where the packet must leave the switches. kNoSwitch if no working link
  // leads to the owner, or if the LID is a duplicate.
  SwitchIndex home = kNoSwitch;
  PortNum home_port;
};

class SwitchGraph {
 public:
  explicit SwitchGraph(const Fabric& fabric) : SwitchGraph(fabric, fabric.host_ports()) {}
  // Of the host ports, only `hosts` send and receive. They ascend.
  SwitchGraph(const Fabric& fabric, absl::Span<const PortRef> hosts);

  const Fabric& fabric() const { return fabric_; }
  const Tiers& tiers() const { return tiers_; }

  // Whether `other` has the same cables, states, addresses and unicast tables as fabric().
  bool Describes(const Fabric& other) const;
  // This graph over a fabric that it Describes(), such as one with more lanes read.
  SwitchGraph Over(const Fabric& other) const;
  // This graph with only `hosts`, which ascend and are some of its own.
  SwitchGraph Within(absl::Span<const PortRef> hosts) const;

  int size() const { return static_cast<int>(tables_.size()); }
  const SwitchSet& all() const { return all_; }
  // The switches that have no table, nor a neighbour with one. Their own routes are unknown and no
  // other comes to them, so a walk may leave them out, and a bare topology costs no switches x
  // LIDs.
  const SwitchSet& uncharted() const { return uncharted_; }
  NodeId id(SwitchIndex at) const { return fabric_.switches()[at]; }
  const Node& node(SwitchIndex at) const { return fabric_.node(id(at)); }
  // The switch that a node is, or kNoSwitch for a host.
  SwitchIndex index(NodeId node) const { return index_of_node_[node.value]; }

  int port_count(SwitchIndex at) const { return first_channel_[at + 1] - first_channel_[at] - 1; }
  int max_port_count() const { return max_port_count_; }

  int channel_count() const { return first_channel_.back(); }
  // The channel of a port that exists.
  Channel channel(SwitchIndex at, PortNum port) const { return first_channel_[at] + port.value; }
  // The same for any entry: one that names no port has the last.
  Channel nearest_channel(SwitchIndex at, PortNum port) const {
    return std::min(channel(at, port), first_channel_[at + 1] - 1);
  }
  SwitchIndex switch_of(Channel channel) const { return switch_of_channel_[channel]; }
  PortRef port_of(Channel channel) const {
    return {id(switch_of(channel)), PortNum(channel - first_channel_[switch_of(channel)])};
  }

  // The switch that a working link leads to, else kNoSwitch. `port` may be any value.
  SwitchIndex next(SwitchIndex at, PortNum port) const {
    return port.value <= port_count(at) ? next_[channel(at, port)] : kNoSwitch;
  }
  // next() for each port of a switch, from port 0.
  absl::Span<const SwitchIndex> next_by_port(SwitchIndex at) const {
    return {&next_[first_channel_[at]], static_cast<size_t>(port_count(at) + 1)};
  }
  SwitchIndex next(Channel channel) const { return next_[channel]; }
  // LinkFault() of an external port, without a visit to the model.
  std::optional<Reason> link_fault(Channel channel) const { return link_faults_[channel]; }

  // A switch's LFT in whole blocks, with kNoRoute where it is unread. It may end anywhere.
  absl::Span<const uint8_t> table(SwitchIndex at) const { return tables_[at]; }
  // The block of entries that starts at `first_lid`, even past the table's end.
  const uint8_t* block(SwitchIndex at, size_t first_lid) const {
    static constexpr auto kUnrouted = [] {
      std::array<uint8_t, Lft::kBlockSize> entries;
      entries.fill(kNoRoute.value);
      return entries;
    }();
    return first_lid < tables_[at].size() ? &tables_[at][first_lid] : kUnrouted.data();
  }
  PortNum entry(SwitchIndex at, Lid lid) const {
    return lid.value < tables_[at].size() ? PortNum(tables_[at][lid.value]) : kNoRoute;
  }

  struct Link {
    SwitchIndex to;
    PortNum port;
    PortNum far_port;
  };
  // The working links from a switch to switches, by port.
  absl::Span<const Link> links(SwitchIndex at) const { return links_[at]; }

  // The switches by rank: by tier, and within a tier outwards from one of them. Any ranking would
  // give right answers; this one makes the routes of most engines go up and then down.
  absl::Span<const SwitchIndex> lowest_first() const { return lowest_first_; }
  int rank(SwitchIndex at) const { return rank_[at]; }

  // The host ports whose packets enter at a switch, and the switches that have some, ascending.
  absl::Span<const PortRef> hosts(SwitchIndex at) const { return hosts_[at]; }
  absl::Span<const SwitchIndex> leaves() const { return leaves_; }
  // The other host ports: their link does not work, or leads straight to another host.
  absl::Span<const PortRef> stray_hosts() const { return stray_hosts_; }
  int host_count() const { return host_count_; }

  // The ports of SHARP nodes, split likewise. Their traffic counts as that of switches.
  absl::Span<const PortRef> aggregation_ports(SwitchIndex at) const { return aggregation_[at]; }
  absl::Span<const PortRef> stray_aggregation_ports() const { return stray_aggregation_; }

  // The destinations, ascending by LID.
  absl::Span<const Destination> destinations() const { return destinations_; }
  // The destination with that LID, or null.
  const Destination* FindDestination(Lid lid) const {
    const bool found =
        lid.value < destination_of_lid_.size() && destination_of_lid_[lid.value] >= 0;
    return found ? &destinations_[destination_of_lid_[lid.value]] : nullptr;
  }

  // How many of hosts(at) send to `destination`, which is no duplicate: all but its owner.
  int SourceCount(SwitchIndex at, const Destination& destination) const {
    return static_cast<int>(hosts_[at].size()) - (destination.is_host && destination.home == at);
  }
  // How many of the switch itself and its SHARP nodes do.
  int SwitchSourceCount(SwitchIndex at, const Destination& destination) const {
    return 1 + static_cast<int>(aggregation_[at].size()) -
           (!destination.is_host && destination.home == at);
  }

 private:
  using HostFilter = absl::FunctionRef<bool(PortRef)>;
  void ListLinks(SwitchIndex at, HostFilter in_scope);
  void ListDestinations(HostFilter in_scope);
  void RankSwitches();

  Fabric fabric_;
  Tiers tiers_;
  SwitchSet all_;
  SwitchSet uncharted_;
  int max_port_count_ = 0;
  int host_count_ = 0;
  std::vector<SwitchIndex> index_of_node_;
  std::vector<absl::Span<const uint8_t>> tables_;
  std::vector<Channel> first_channel_;
  std::vector<SwitchIndex> switch_of_channel_;
  std::vector<SwitchIndex> next_;
  std::vector<std::optional<Reason>> link_faults_;
  std::vector<std::vector<Link>> links_;
  std::vector<SwitchIndex> lowest_first_;
  std::vector<int> rank_;
  std::vector<std::vector<PortRef>> hosts_;
  std::vector<SwitchIndex> leaves_;
  std::vector<PortRef> stray_hosts_;
  std::vector<std::vector<PortRef>> aggregation_;
  std::vector<PortRef> stray_aggregation_;
  std::vector<Destination> destinations_;
  std::vector<int32_t> destination_of_lid_;
};

}  // namespace ibaudit::routing
