#include "formats/read/topology.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit::formats {

void Topology::MarkUnlistedPortsUnread(NodeId id) {
  Node& node = data.node(id);
  if (!node.is_switch()) return;
  for (int number = 1; number <= node.port_count(); ++number) {
    Port& port = node.ports[number];
    if (port.peer || port.peer_unread != Unread::kNo) continue;
    if (!listed[id.value].ports.contains(PortNum(number))) port.peer_unread = Unread::kNotInInput;
  }
}

void Topology::MarkAllUnlistedPortsUnread() {
  for (NodeId id; id.value < data.nodes.size(); ++id.value) MarkUnlistedPortsUnread(id);
}

void Topology::MarkAddressUnread(PortRef port, Unread why) {
  data.port(port).info_unread = why;
  listed[port.node.value].lmcs.erase(port.port);
  MarkUnlistedPortsUnread(port.node);
}

std::optional<std::pair<NodeId, NodeId>> Topology::FindUnjoinedSwitches() const {
  std::vector<NodeId> reached;
  std::vector<bool> seen(data.nodes.size());
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    if (!data.node(id).is_switch() || seen[id.value]) continue;
    if (!reached.empty()) return std::pair(reached.front(), id);
    reached.push_back(id);
    seen[id.value] = true;
    for (size_t i = 0; i < reached.size(); ++i) {
      for (const Port& port : data.node(reached[i]).ports) {
        if (!port.peer || !data.node(port.peer->node).is_switch()) continue;
        if (seen[port.peer->node.value]) continue;
        seen[port.peer->node.value] = true;
        reached.push_back(port.peer->node);
      }
    }
  }
  return {};
}

TopologyBuilder::TopologyBuilder(std::string file, Topology::Form form) {
  topology_.form = form;
  topology_.end.file = std::move(file);
}

NodeId TopologyBuilder::AddNode(NodeType type, Guid guid, int port_count,
                                absl::string_view description) {
  topology_.listed.emplace_back();
  cabled_.emplace_back();
  return data().AddNode(type, guid, port_count, std::string(description));
}

NodeId TopologyBuilder::NodeOrTwin(NodeId first, PortNum port, int port_count,
                                   absl::string_view description) {
  const Node& node = data().node(first);
  if (node.is_switch() || node.description == description || node.description.empty() ||
      description.empty() || topology_.listed[first.value].lids.contains(port)) {
    return first;
  }
  const auto [entry, is_new] = twins_.try_emplace({first, std::string(description)});
  if (is_new) entry->second = AddNode(node.type, node.guid, port_count, description);
  return entry->second;
}

PortRef TopologyBuilder::AddPortByItsGuid(NodeType type, Guid guid, PortNum port,
                                          absl::string_view description) {
  const auto [entry, is_new] = by_port_guid_.try_emplace(guid);
  if (is_new && type == NodeType::kSwitch) {
    entry->second = AddNode(type, guid, 0, description);
  } else if (is_new) {
    // The ports of one adapter have one description, and GUIDs that count up with their numbers.
    const auto [adapter, is_first] =
        adapters_.try_emplace({guid.value - port.value, std::string(description)});
    if (is_first) adapter->second = AddNode(type, guid, 0, description);
    entry->second = adapter->second;
  }
  const PortRef ref{NodeOrTwin(entry->second, port, 0, description), port};
  Node& node = data().node(ref.node);
  if (!node.has_port(port)) node.ports.resize(port.value + 1);
  if (!node.is_switch()) {
    node.port(port).guid = guid;
    node.system_guid = node.guid = std::min(node.guid, guid);
  }
  return ref;
}

void TopologyBuilder::MakeSwitch(NodeId id) {
  Node& node = data().node(id);
  node.type = NodeType::kSwitch;
  const PortSet addressed = std::exchange(topology_.listed[id.value].lids, {});
  for (const PortNum number : addressed) {
    node.ports[0].guid = std::exchange(node.port(number).guid, {});
    Address({id, number}, std::exchange(node.port(number).lid, {}), topology_.end.line);
  }
}

std::string TopologyBuilder::PortText(PortRef port) const {
  return absl::StrCat(NodeName(topology_.data.node(port.node)), " port ", port.port.value);
}

void TopologyBuilder::Complain(int64_t line, absl::string_view cause) {
  topology_.complaints.Add({topology_.end.file, line}, cause);
}

void TopologyBuilder::Address(PortRef port, Lid lid, int64_t line) {
  const PortRef end = topology_.EndPort(port);
  Port& owner = data().port(end);
  PortSet& addressed = topology_.listed[end.node.value].lids;
  if (!IsUnicast(lid)) lid = Lid(0);
  if (addressed.contains(end.port) && owner.lid != lid && owner.info_unread == Unread::kNo) {
    owner.info_unread = Unread::kMalformed;
    Complain(line, absl::StrCat("the file contradicts itself: ", PortText(end), " has LID ",
                                lid.value, " here and LID ", owner.lid.value, " elsewhere"));
  }
  addressed.insert(end.port);
  owner.lid = lid;
  topology_.has_lids = true;
}

void TopologyBuilder::AddressIfUnknown(PortRef port, Lid lid) {
  const PortRef end = topology_.EndPort(port);
  if (!topology_.listed[end.node.value].lids.contains(end.port)) Address(end, lid, /*line=*/0);
}

void TopologyBuilder::Lmc(PortRef port, uint8_t lmc) {
  const PortRef end = topology_.EndPort(port);
  data().port(end).lmc = lmc;
  topology_.listed[end.node.value].lmcs.insert(end.port);
}

void TopologyBuilder::List(PortRef port, int64_t line) {
  topology_.listed[port.node.value].ports.insert(port.port);
  if (!topology_.first_port) topology_.first_port = port;
  if (line < topology_.end.line) return;
  topology_.end.line = line;
  topology_.last_port = port;
}

void TopologyBuilder::Cable(PortRef near, PortRef far, const LinkListing& link, int64_t line) {
  List(near, line);
  listings_.push_back({near, far, line, link.is_blank});
  cabled_[near.node.value].insert(near.port);
  Port& port = data().port(near);
  port.state = link.state;
  port.width = link.width;
  port.speed = link.speed;
}

void TopologyBuilder::UnknownCable(PortRef near, int64_t line, absl::string_view cause) {
  List(near, line);
  data().port(near).peer_unread = Unread::kNotInInput;
  Complain(line, cause);
}

void TopologyBuilder::DropContradictions() {
  absl::flat_hash_set<PortRef> disputed;
  for (const Listing& listing : listings_) {
    for (const auto& [end, other] :
         {std::pair(listing.near, listing.far), std::pair(listing.far, listing.near)}) {
      std::optional<PortRef>& peer = data().port(end).peer;
      if (!peer) peer = other;
      if (peer == other || !disputed.insert(end).second) continue;
      Complain(listing.line,
               absl::StrCat("the file contradicts itself: ", PortText(end), " is cabled to ",
                            PortText(other), " here and to ", PortText(*peer), " elsewhere"));
    }
  }
  if (disputed.empty()) return;
  for (const Listing& listing : listings_) {
    if (!disputed.contains(listing.near) && !disputed.contains(listing.far)) continue;
    for (const PortRef end : {listing.near, listing.far}) {
      data().port(end).peer.reset();
      data().port(end).peer_unread = Unread::kMalformed;
      data().port(end).state = PortState::kDown;
    }
  }
}

void TopologyBuilder::CompleteFarEnds(bool once_is_enough) {
  const Listing* last_lone = nullptr;
  uint64_t lone = 0;
  for (const Listing& listing : listings_) {
    Port& near = data().port(listing.near);
    Port& far = data().port(listing.far);
    if (!near.peer) continue;
    near.peer_unread = far.peer_unread = Unread::kNo;
    if (far.width == Width::kUnknown) far.width = near.width;
    if (far.speed == Speed::kUnknown) far.speed = near.speed;
    if (cabled_[listing.far.node.value].contains(listing.far.port)) continue;
    far.state = near.state;
    last_lone = &listing;
    ++lone;
  }
  if (last_lone == nullptr || once_is_enough) return;
  topology_.lists_cables_once =
      topology_.form == Topology::Form::kSubnetLst && lone == listings_.size();
  if (topology_.lists_cables_once) return;
  Complain(last_lone->line,
           absl::StrCat("the file is cut or lost lines: it lists ", CountOf(lone, "cable"),
                        " from one end only, such as ", PortText(last_lone->near), " to ",
                        PortText(last_lone->far)));
}

void TopologyBuilder::MarkUnlistedAddressesUnread() {
  for (NodeId id; id.value < data().nodes.size(); ++id.value) {
    Node& node = data().node(id);
    for (int number = 0; number <= node.port_count(); ++number) {
      Port& port = node.ports[number];
      if (port.peer && PortRef{id, PortNum(number)} <= *port.peer) ++topology_.cables;
      const bool is_end_port = node.is_switch() ? number == 0 : port.peer.has_value();
      if (is_end_port && !topology_.listed[id.value].lids.contains(PortNum(number))) {
        port.info_unread = Unread::kNotInInput;
      }
    }
  }
}

void TopologyBuilder::MarkBlankAddressesUnread() {
  for (const Listing& listing : listings_) {
    const PortRef end = topology_.EndPort(listing.near);
    const Port& port = data().port(end);
    if (!listing.is_blank || port.has_lid() || port.info_unread != Unread::kNo) continue;
    topology_.MarkAddressUnread(end, Unread::kNotInInput);
    Complain(listing.line, absl::StrCat("ibnetdiscover did not get the state of ", PortText(end),
                                        ", and prints LID 0 in place of its LID"));
  }
}

Topology TopologyBuilder::Finish(bool once_is_enough) && {
  DropContradictions();
  CompleteFarEnds(once_is_enough);
  MarkUnlistedAddressesUnread();
  if (!topology_.complaints.empty()) {
    // Only ibnetdiscover's own form keeps a node's lines together, so the cut lies in the last.
    if (topology_.form == Topology::Form::kIbnetdiscover) {
      topology_.MarkUnlistedPortsUnread(NodeId(data().nodes.size() - 1));
    } else {
      topology_.MarkAllUnlistedPortsUnread();
    }
  }
  MarkBlankAddressesUnread();
  return std::move(topology_);
}

}  // namespace ibaudit::formats
