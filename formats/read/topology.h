// Nodes and cables as one file lists them. Nearly every format lists a cable from both of its ends,
// which is how a cut or a contradiction shows.
//
//   TopologyBuilder builder(file, Topology::Form::kSubnetLst);
//   builder.Address(near, lid, line);
//   builder.Cable(near, far, {.width = Width::k4x}, line);
//   Topology topology = std::move(builder).Finish();

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "fabric/fabric_data.h"
#include "fabric/port_set.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {

struct Topology {
  // The formats, from the one that tells most to the one that tells least.
  enum class Form : uint8_t { kDbCsv, kSubnetLst, kIbnetdiscover, kPortList, kLinkInfo };

  // What is known of a node's ports, besides what `data` holds.
  struct Listed {
    PortSet ports;  // those with a line of their own
    PortSet lids;
    PortSet lmcs;
  };

  Form form = Form::kSubnetLst;
  FabricData data;
  std::vector<Listed> listed;  // by NodeId
  // The last line that names a port, and the ports of the first such line and of that one.
  FileLine end;
  std::optional<PortRef> first_port;
  std::optional<PortRef> last_port;
  int cables = 0;
  // Whether the file gives LIDs, which ibsim's dialect does not.
  bool has_lids = false;
  // A .lst with no cable on two lines, as ibdiagnet writes it.
  bool lists_cables_once = false;
  // If not empty, the file is cut or contradicts itself.
  Complaints complaints;

  bool has_port_counts() const { return form < Form::kPortList; }
  bool has_port_states() const { return form != Form::kIbnetdiscover && form != Form::kPortList; }
  // The port that holds the address for `port`: itself on a host, port 0 on a switch.
  PortRef EndPort(PortRef port) const {
    return data.node(port.node).is_switch() ? PortRef{port.node, PortNum(0)} : port;
  }

  // Makes unread the switch's ports that the file says nothing of.
  void MarkUnlistedPortsUnread(NodeId id);
  void MarkAllUnlistedPortsUnread();
  // Makes unread an end port's PortInfo and, as a sweep stops at such a switch, its unlisted ports.
  void MarkAddressUnread(PortRef port, Unread why);
  // Two switches that no cables between switches join, if there are such.
  std::optional<std::pair<NodeId, NodeId>> FindUnjoinedSwitches() const;
};

struct LinkListing {
  PortState state = PortState::kActive;
  Width width = Width::kUnknown;
  Speed speed = Speed::kUnknown;
  // ibnetdiscover has question marks for the width of a port whose PortInfo it did not get.
  bool is_blank = false;
};

class TopologyBuilder {
 public:
  TopologyBuilder(std::string file, Topology::Form form);

  FabricData& data() { return topology_.data; }
  NodeId AddNode(NodeType type, Guid guid, int port_count, absl::string_view description);
  // The node that a line means when it gives the GUID of `first`. An adapter has one description,
  // so another description on another port is a second adapter with that GUID.
  NodeId NodeOrTwin(NodeId first, PortNum port, int port_count, absl::string_view description);
  // Finds or adds a port and its node, for the forms that give only port GUIDs and no port counts.
  PortRef AddPortByItsGuid(NodeType type, Guid guid, PortNum port, absl::string_view description);
  // Turns a CA into a switch and moves its address to port 0, as old files call every node a CA.
  void MakeSwitch(NodeId id);

  // Address(), AddressIfUnknown() and Lmc() apply to port 0 if `port` is on a switch.
  void Address(PortRef port, Lid lid, int64_t line);
  void AddressIfUnknown(PortRef port, Lid lid);
  void Lmc(PortRef port, uint8_t lmc);

  // Records the line that lists a cable from its `near` end. Both ports must exist.
  void Cable(PortRef near, PortRef far, const LinkListing& link, int64_t line);
  // Records that the port has a line of its own, with a cable or without.
  void List(PortRef port, int64_t line);
  // A cable whose far end cannot be told.
  void UnknownCable(PortRef near, int64_t line, absl::string_view cause);
  void Complain(int64_t line, absl::string_view cause);

  // "leaf1 port 5".
  std::string PortText(PortRef port) const;

  // `once_is_enough` is for files that people type, which need not repeat a cable.
  Topology Finish(bool once_is_enough = false) &&;

 private:
  struct Listing {
    PortRef near;
    PortRef far;
    int64_t line;
    bool is_blank;
  };

  void DropContradictions();
  void CompleteFarEnds(bool once_is_enough);
  void MarkUnlistedAddressesUnread();
  void MarkBlankAddressesUnread();

  Topology topology_;
  std::vector<Listing> listings_;
  std::vector<PortSet> cabled_;  // by NodeId: the near ends of `listings_`
  absl::flat_hash_map<std::pair<NodeId, std::string>, NodeId> twins_;
  absl::flat_hash_map<Guid, NodeId> by_port_guid_;
  absl::flat_hash_map<std::pair<uint64_t, std::string>, NodeId> adapters_;
};

}  // namespace ibaudit::formats
