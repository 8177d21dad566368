// ibnetdiscover's topology file, with or without -g and --full, and ibsim's dialect of it:
//
//   caguid=0x100000
//   Ca  1 "H-0000000000100000"  # "node1 HCA-1"
//   [1](100001)  "S-0000000000200000"[7]  # lid 2 lmc 0 "leaf1" lid 4 4xHDR
//
// A number counts only if what must follow it is there, so a line cut short gives no wrong one.

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

// "S-0000000000200000".
std::optional<Guid> GuidInNodeId(absl::string_view id) {
  Guid guid;
  Cursor at(id);
  if (id.size() != 18 || (!at.Take("S-") && !at.Take("H-") && !at.Take("R-"))) return {};
  if (!at.Hex(guid.value) || !at.done()) return {};
  return guid;
}

// "[7]", then "[ext 3]" under -g, then a port GUID or ibdiagnet's label in brackets.
bool TakePortNumber(Cursor& at, PortNum& port, std::optional<Guid>& guid,
                    absl::string_view& label) {
  if (!at.Take("[") || !at.Decimal(port.value) || !at.Take("]")) return false;
  absl::string_view inside;
  while (true) {
    if (at.Take("[ext")) {
      at.SkipPast("]");
    } else if (at.Take("(") && at.Until(")", inside)) {
      Cursor digits(inside);
      digits.Take("0x");
      if (Guid value; digits.Hex(value.value) && digits.done()) {
        guid = value;
      } else if (absl::StrContains(inside, '/')) {
        label = inside;
      }
    } else {
      return true;
    }
  }
}

// "4xHDR". Returns whether there was as much as a width.
bool TakeRate(Cursor& at, bool line_ended, LinkListing& link) {
  const absl::string_view word = at.Word();
  link.is_blank = word == "?????";
  const size_t x = word.find('x');
  if (x == absl::string_view::npos) return false;
  link.width = ParseWidth(word.substr(0, x + 1)).value_or(Width::kUnknown);
  link.speed = ParseSpeed(word.substr(x + 1)).value_or(Speed::kUnknown);
  if (link.speed == Speed::kFdr && !line_ended && at.done()) link.speed = Speed::kUnknown;  // FDR10
  return true;
}

class IbnetdiscoverReader : public FormatReader {
 public:
  explicit IbnetdiscoverReader(FileContents& file)
      : file_(file), builder_(file.name, Topology::Form::kIbnetdiscover) {}

  bool Read(const Line& line) override {
    if (line.text.front() == '[') return ReadPort(line);
    return ReadAttribute(line) || ReadNode(line) || ReadStart(line) || ReadNotRead(line);
  }

  void Finish() override {
    if (ids_.empty()) return;
    for (const PortLine& port : ports_) AddCable(port);
    Topology topology = std::move(builder_).Finish(/*once_is_enough=*/!has_guid_ids_);
    for (NodeId id; start_ && id.value < topology.data.nodes.size(); ++id.value) {
      const std::vector<Port>& ports = topology.data.node(id).ports;
      for (size_t number = 0; number < ports.size(); ++number) {
        if (ports[number].guid == start_) topology.data.origin.local_port = {id, PortNum(number)};
      }
    }
    file_.topologies.push_back(std::move(topology));
  }

 private:
  // The lines that come before a node's header.
  struct Attributes {
    uint32_t vendor_id = 0;
    uint16_t device_id = 0;
    std::optional<Guid> system_guid;
    std::optional<Guid> node_guid;
    std::optional<Guid> port_guid;
  };

  // The line of a cabled port, kept until the end of the file, when its peer is defined.
  struct PortLine {
    int64_t line = 0;
    PortRef near;
    std::string id;
    std::string peer;
    PortNum peer_port;
    std::optional<Guid> peer_guid;
    std::optional<Lid> peer_lid;
    LinkListing link;
  };

  // A header with the id of an earlier adapter and another description.
  struct DuplicateGuid {
    NodeType type = NodeType::kCa;
    int port_count = 0;
    std::string description;
    Attributes attributes;
  };

  // A host's port and its peer, each as an id and a port number.
  using HostCable = std::tuple<std::string, PortNum, std::string, PortNum>;

  bool ReadStart(const Line& line) {
    Cursor at(line.text);
    Guid port;
    if (!at.Take("# Initiated from node") || !at.SkipPast("port") || !at.Hex(port.value)) {
      return false;
    }
    start_ = port;
    return true;
  }

  bool ReadNotRead(const Line& line) {
    Cursor at(line.text);
    PortNum number;
    if (!current_ || !at.Take(kNotReadMark) || !at.Take("port") || !at.Decimal(number.value)) {
      return false;
    }
    if (const PortRef port{*current_, number}; CheckPortExists(port, line.number)) {
      builder_.UnknownCable(port, line.number, builder_.PortText(port) + " was not read");
    }
    return true;
  }

  bool ReadAttribute(const Line& line) {
    Cursor at(line.text);
    Guid guid;
    if (at.Take("vendid=")) {
      attributes_ = {};
      at.PrefixedHex(attributes_.vendor_id);
    } else if (at.Take("devid=")) {
      at.PrefixedHex(attributes_.device_id);
    } else if (at.Take("sysimgguid=")) {
      if (at.PrefixedHex(guid.value)) attributes_.system_guid = guid;
    } else if (at.Take("switchguid=") || at.Take("caguid=") || at.Take("hcaguid=") ||
               at.Take("rtguid=")) {
      if (at.PrefixedHex(guid.value)) attributes_.node_guid = guid;
      if (at.Take("(") && at.Hex(guid.value) && at.Take(")")) attributes_.port_guid = guid;
    } else {
      return false;
    }
    // If the header to come is garbled, its ports must not go to the node before.
    current_.reset();
    return true;
  }

  bool ReadNode(const Line& line) {
    Cursor at(line.text);
    NodeType type = NodeType::kCa;
    if (at.Take("Switch")) {
      type = NodeType::kSwitch;
    } else if (at.Take("Rt")) {
      type = NodeType::kRouter;
    } else if (!at.Take("Ca") && !at.Take("Hca")) {
      return false;
    }
    uint8_t port_count = 0;
    absl::string_view id;
    if (!at.Decimal(port_count) || port_count > kMaxPorts || !at.Take("\"") ||
        !at.Until("\"", id)) {
      return false;
    }
    absl::string_view description = GuidInNodeId(id) ? "" : id;
    if (Cursor comment = at;
        comment.Take("#") && comment.SkipPast("\"") && comment.UntilLast("\"", description)) {
      at = comment;
    }

    const auto [entry, is_new] = ids_.try_emplace(id);
    if (is_new) entry->second = AddNode(type, id, port_count, description, attributes_);
    current_ = entry->second;
    current_id_ = std::string(id);
    duplicate_.reset();
    if (const Node& node = builder_.data().node(*current_);
        type != NodeType::kSwitch && !node.is_switch() && !description.empty() &&
        !node.description.empty() && node.description != description) {
      duplicate_ = {type, port_count, std::string(description), attributes_};
    }
    attributes_ = {};
    if (type == NodeType::kSwitch && builder_.data().node(*current_).is_switch()) {
      builder_.data().node(*current_).switch_info.enhanced_port0 = at.Take("enhanced");
      if (at.SkipPast("port 0")) ReadOwnAddress(at, {*current_, PortNum(0)}, line);
    }
    return true;
  }

  NodeId AddNode(NodeType type, absl::string_view id, int port_count, absl::string_view description,
                 const Attributes& attributes) {
    // Where there is no GUID, count as ibsim does, so that dumps of the simulated fabric fit.
    uint64_t& next = type == NodeType::kSwitch ? next_switch_guid_ : next_host_guid_;
    const std::optional<Guid> in_id = GuidInNodeId(id);
    has_guid_ids_ |= in_id.has_value();
    const Guid guid = in_id.value_or(attributes.node_guid.value_or(Guid(next)));
    next = guid.value + 1 + (type == NodeType::kSwitch ? 0 : port_count);

    const NodeId added = builder_.AddNode(type, guid, port_count, description);
    Node& node = builder_.data().node(added);
    node.vendor_id = attributes.vendor_id;
    node.device_id = attributes.device_id;
    node.system_guid = attributes.system_guid.value_or(guid);
    if (node.is_switch()) node.ports[0].guid = attributes.port_guid.value_or(guid);
    return added;
  }

  // "lid 2 lmc 0".
  void ReadOwnAddress(Cursor& at, PortRef port, const Line& line) {
    Lid lid;
    uint8_t lmc = 0;
    if (!at.Take("lid") || !at.Decimal(lid.value) || !at.Take("lmc")) return;
    builder_.Address(port, lid, line.number);
    if (at.Decimal(lmc) && lmc <= 7) builder_.Lmc(port, lmc);
  }

  bool ReadPort(const Line& line) {
    Cursor at(line.text);
    PortLine port{.line = line.number};
    std::optional<Guid> own_guid;
    absl::string_view peer;
    absl::string_view label;
    absl::string_view peer_label;
    if (!current_ || !TakePortNumber(at, port.near.port, own_guid, label) || !at.Take("\"") ||
        !at.Until("\"", peer) || !TakePortNumber(at, port.peer_port, port.peer_guid, peer_label)) {
      return false;
    }
    port.id = current_id_;
    port.peer = std::string(peer);
    if (!builder_.data().node(*current_).is_switch()) SettleHost(port);
    port.near.node = *current_;
    if (!CheckPortExists(port.near, line.number)) return true;

    const bool is_switch = builder_.data().node(*current_).is_switch();
    if (!label.empty()) {
      Node& node = builder_.data().node(*current_);
      node.port_labels.resize(node.ports.size());
      node.port_labels[port.near.port.value] = AsciiOnly(label);
    }
    if (own_guid && !is_switch) builder_.data().port(port.near).guid = *own_guid;
    if (at.SkipPast("#")) {
      if (!is_switch) ReadOwnAddress(at, port.near, line);
      ReadPeerComment(at, line, port);
    }
    ports_.push_back(std::move(port));
    return true;
  }

  // A duplicate on a cable of its own is a second adapter with one GUID. On a known cable it is the
  // same adapter, renamed between two runs in one capture.
  void SettleHost(const PortLine& port) {
    const auto [entry, is_new] =
        hosts_by_cable_.try_emplace({port.id, port.near.port, port.peer, port.peer_port});
    if (const std::optional<DuplicateGuid> twin = std::exchange(duplicate_, {})) {
      if (is_new) {
        entry->second =
            AddNode(twin->type, port.id, twin->port_count, twin->description, twin->attributes);
      }
      current_ = entry->second;
      has_twins_ = true;
    } else if (is_new && current_) {
      entry->second = *current_;
    }
  }

  std::optional<NodeId> FindPeer(const PortLine& port) const {
    if (has_twins_) {
      const auto host = hosts_by_cable_.find({port.peer, port.peer_port, port.id, port.near.port});
      if (host != hosts_by_cable_.end()) return host->second;
    }
    const auto peer = ids_.find(port.peer);
    return peer == ids_.end() ? std::nullopt : std::optional(peer->second);
  }

  // `"leaf1" lid 4 4xHDR`.
  static void ReadPeerComment(Cursor& at, const Line& line, PortLine& port) {
    absl::string_view description;
    if (at.Take("\"") && !at.UntilLast("\"", description)) return;
    Lid lid;
    const bool has_lid = at.Take("lid") && at.Decimal(lid.value);
    if (TakeRate(at, line.ended, port.link) && has_lid) port.peer_lid = lid;
  }

  bool CheckPortExists(PortRef port, int64_t line) {
    if (port.port.value >= 1 && builder_.data().node(port.node).has_port(port.port)) return true;
    builder_.Complain(line, absl::StrCat("the file contradicts itself: by its node's header there "
                                         "is no ",
                                         builder_.PortText(port)));
    return false;
  }

  void AddCable(const PortLine& port) {
    const std::optional<NodeId> peer = FindPeer(port);
    if (!peer || !CheckPortExists({*peer, port.peer_port}, port.line)) {
      builder_.UnknownCable(
          port.near, port.line,
          absl::StrCat("the file is cut or lost lines: ", builder_.PortText(port.near),
                       " leads to \"", Printable(port.peer), "\"[", port.peer_port.value,
                       "], which is never defined"));
      return;
    }
    const PortRef far{*peer, port.peer_port};
    builder_.Cable(port.near, far, port.link, port.line);
    if (port.peer_lid) builder_.AddressIfUnknown(far, *port.peer_lid);
    for (const auto& [end, guid] : {std::pair(far, port.peer_guid), {port.near, std::nullopt}}) {
      Node& node = builder_.data().node(end.node);
      if (node.is_switch() || node.port(end.port).guid != Guid()) continue;
      node.port(end.port).guid = guid.value_or(Guid(node.guid.value + end.port.value));
    }
  }

  FileContents& file_;
  TopologyBuilder builder_;
  absl::flat_hash_map<std::string, NodeId> ids_;
  std::vector<PortLine> ports_;
  Attributes attributes_;
  std::optional<NodeId> current_;
  std::string current_id_;
  std::optional<DuplicateGuid> duplicate_;
  absl::flat_hash_map<HostCable, NodeId> hosts_by_cable_;
  bool has_twins_ = false;
  std::optional<Guid> start_;
  bool has_guid_ids_ = false;
  uint64_t next_host_guid_ = 0x100000;
  uint64_t next_switch_guid_ = 0x200000;
};

}  // namespace

std::unique_ptr<FormatReader> NewIbnetdiscoverReader(FileContents& file) {
  return std::make_unique<IbnetdiscoverReader>(file);
}

}  // namespace ibaudit::formats
