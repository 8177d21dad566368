// The fabric as a packet sees it: switches numbered densely, and what lies behind each exit port.
// Immutable, and shared by all threads.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "audit/outcome.h"
#include "fabric/fabric.h"

namespace ibaudit {

// A position in Fabric::switches().
using SwitchIndex = int32_t;
inline constexpr SwitchIndex kNoSwitch = -1;

// A switch's port, numbered densely over the whole fabric in order of switch and port.
using Channel = int32_t;

// Why no data leaves by `port`, or nullopt if it does: the cable is known and Active at both ends.
std::optional<Reason> LinkFault(const Fabric& fabric, PortRef port);

// A LID that has an owner.
struct Destination {
  Lid lid;
  PortRef owner;  // the first, if `duplicate`
  bool is_host = false;
  bool duplicate = false;
  // Where the packet must leave the switches. kNoSwitch if no working link leads to the owner, or
  // if the LID is a duplicate.
  SwitchIndex home = kNoSwitch;
  PortNum home_port;
};

class SwitchGraph {
 public:
  explicit SwitchGraph(const Fabric& fabric);

  const Fabric& fabric() const { return fabric_; }
  int size() const { return static_cast<int>(fabric_.switches().size()); }
  NodeId id(SwitchIndex at) const { return fabric_.switches()[at]; }
  const Node& node(SwitchIndex at) const { return fabric_.node(id(at)); }
  // kNoSwitch for a host.
  SwitchIndex index(NodeId node) const { return index_of_node_[node.value]; }
  int port_count(SwitchIndex at) const { return first_channel_[at + 1] - first_channel_[at] - 1; }
  int max_port_count() const { return max_port_count_; }

  int channel_count() const { return first_channel_.back(); }
  // `port` must exist.
  Channel channel(SwitchIndex at, PortNum port) const { return first_channel_[at] + port.value; }
  SwitchIndex switch_of(Channel channel) const { return switch_of_channel_[channel]; }
  PortRef port_of(Channel channel) const {
    return {id(switch_of(channel)), PortNum(channel - first_channel_[switch_of(channel)])};
  }

  // The switch that a working link leads to, else kNoSwitch. `port` may be any value.
  SwitchIndex next(SwitchIndex at, PortNum port) const {
    return port.value <= port_count(at) ? next_[channel(at, port)] : kNoSwitch;
  }
  SwitchIndex next(Channel channel) const { return next_[channel]; }
  // LinkFault() of an external port, without a visit to the model.
  std::optional<Reason> link_fault(Channel channel) const { return link_faults_[channel]; }

  // The switch's LFT entry, or kNoRoute if it is unread.
  PortNum entry(SwitchIndex at, Lid lid) const {
    const auto& lft = node(at).lft;
    return lft ? lft->Lookup(lid).value_or(kNoRoute) : kNoRoute;
  }

  struct Link {
    SwitchIndex to;
    PortNum port;
    PortNum far_port;
  };
  // The working links to switches, by port.
  absl::Span<const Link> links(SwitchIndex at) const { return links_[at]; }
  // The host ports whose packets enter at this switch.
  absl::Span<const PortRef> hosts(SwitchIndex at) const { return hosts_[at]; }
  // The other host ports: their link does not work, or leads straight to another host.
  absl::Span<const PortRef> stray_hosts() const { return stray_hosts_; }

  // The same two for SHARP nodes, whose traffic counts as that of switches.
  absl::Span<const PortRef> aggregation_ports(SwitchIndex at) const { return aggregation_[at]; }
  absl::Span<const PortRef> stray_aggregation_ports() const { return stray_aggregation_; }

  // Ascending by LID.
  absl::Span<const Destination> destinations() const { return destinations_; }
  // Null if the LID has no owner.
  const Destination* FindDestination(Lid lid) const;

  // How many of hosts(at) send to `destination`, which is no duplicate: all but its owner.
  int SourceCount(SwitchIndex at, const Destination& destination) const {
    return static_cast<int>(hosts_[at].size()) - (destination.is_host && destination.home == at);
  }

  // The same for the switch itself and its SHARP nodes.
  int SwitchSourceCount(SwitchIndex at, const Destination& destination) const {
    return 1 + static_cast<int>(aggregation_[at].size()) -
           (!destination.is_host && destination.home == at);
  }

  // The fewest working links from each switch to `target`, or kUnreachable.
  static constexpr int kUnreachable = 1 << 30;
  std::vector<int> DistancesTo(SwitchIndex target) const;

 private:
  void ListLinks(SwitchIndex at);
  void ListDestinations();

  Fabric fabric_;
  int max_port_count_ = 0;
  std::vector<SwitchIndex> index_of_node_;
  std::vector<Channel> first_channel_;
  std::vector<SwitchIndex> switch_of_channel_;
  std::vector<SwitchIndex> next_;
  std::vector<std::optional<Reason>> link_faults_;
  std::vector<std::vector<Link>> links_;
  std::vector<std::vector<PortRef>> hosts_;
  std::vector<PortRef> stray_hosts_;
  std::vector<std::vector<PortRef>> aggregation_;
  std::vector<PortRef> stray_aggregation_;
  std::vector<Destination> destinations_;
};

}  // namespace ibaudit
