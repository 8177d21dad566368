// OpenSM's and ibdiagnet's .lst: OpenSM has each cable on two lines, one from each end, and
// ibdiagnet on one. Numbers are hex.
//
//   { <end> } { <end> } PHY=4x LOG=ACT SPD=25
//   <end>: SW Ports:24 SystemGUID:... NodeGUID:... PortGUID:... VenID:0002C9 DevID:C738
//          Rev:000000A1 {leaf1} LID:0002 PN:01

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

struct LstEnd {
  NodeType type = NodeType::kCa;
  bool is_sm = false;
  uint8_t port_count = 0;
  Guid system_guid;
  Guid node_guid;
  Guid port_guid;
  uint32_t vendor_id = 0;
  uint32_t device_id = 0;
  uint32_t revision = 0;
  absl::string_view description;
  Lid lid;
  PortNum port;
};

// Descriptions are not escaped, so one ends at the first brace that the rest of an end follows.
bool TakeLstDescription(Cursor& at, LstEnd& end) {
  if (!at.Take("{")) return false;
  absl::string_view piece;
  for (const char* start = nullptr; at.Until("}", piece);) {
    if (start == nullptr) start = piece.data();
    end.description = absl::string_view(start, piece.data() + piece.size() - start);
    Cursor rest = at;
    if (rest.Take("LID:") && rest.Hex(end.lid.value) && rest.Take("PN:") &&
        rest.Hex(end.port.value) && rest.Take("}")) {
      at = rest;
      return true;
    }
  }
  return false;
}

bool TakeLstEnd(Cursor& at, LstEnd& end) {
  if (!at.Take("{")) return false;
  if (at.Take("SW")) {
    end.type = NodeType::kSwitch;
  } else if (at.Take("Rt") || at.Take("RT")) {
    end.type = NodeType::kRouter;
  } else if (!at.Take("CA")) {
    return false;
  }
  end.is_sm = at.Take("-SM");
  const auto field = [&](absl::string_view name, auto& value) {
    return at.Take(name) && at.Hex(value);
  };
  return field("Ports:", end.port_count) && end.port_count <= kMaxPorts &&
         field("SystemGUID:", end.system_guid.value) && field("NodeGUID:", end.node_guid.value) &&
         field("PortGUID:", end.port_guid.value) && field("VenID:", end.vendor_id) &&
         field("DevID:", end.device_id) && field("Rev:", end.revision) &&
         TakeLstDescription(at, end);
}

bool TakeLstLink(Cursor& at, bool line_ended, LinkListing& link) {
  if (!at.Take("PHY=")) return false;
  link.width = ParseWidth(at.Word()).value_or(Width::kUnknown);
  if (!at.Take("LOG=")) return false;
  const auto state =
      std::ranges::find_if(kLstStates, [&](const auto& known) { return at.Take(known.second); });
  if (state == kLstStates.end()) return false;
  link.state = state->first;
  // Without a newline "5" may be half of "50". The cable's other line has the speed too.
  if (!line_ended || !at.Take("SPD=")) return true;
  const absl::string_view word = at.Word();
  for (const auto& [speed, spelling] : kLstSpeeds) {
    if (word == spelling) link.speed = speed;
  }
  return true;
}

class SubnetLstReader : public FormatReader {
 public:
  explicit SubnetLstReader(FileContents& file)
      : file_(file), builder_(file.name, Topology::Form::kSubnetLst) {}

  bool Read(const Line& line) override {
    Cursor at(line.text);
    LstEnd near;
    LstEnd far;
    LinkListing link;
    if (at.Take(kNotReadMark) && at.Take("the cable")) {
      builder_.Complain(line.number, "a cable was not read");
      return true;
    }
    if (!TakeLstEnd(at, near) || !TakeLstEnd(at, far) || !TakeLstLink(at, line.ended, link)) {
      return false;
    }
    const std::optional<PortRef> near_port = Add(near, line);
    const std::optional<PortRef> far_port = Add(far, line);
    if (near_port && far_port) builder_.Cable(*near_port, *far_port, link, line.number);
    return true;
  }

  void Stray(const Line& line) override {
    if (!ids_.empty() && line.text.front() == '{' &&
        (!line.ended || absl::StrContains(line.text, "Ports:"))) {
      builder_.Complain(line.number, "the line is cut or garbled");
    }
  }

  void Finish() override {
    if (ids_.empty()) return;
    std::vector<Node>& nodes = builder_.data().nodes;
    if (std::ranges::none_of(nodes, &Node::is_switch)) {
      for (NodeId id; id.value < nodes.size(); ++id.value) {
        if (IsSwitchCalledCa(nodes[id.value])) builder_.MakeSwitch(id);
      }
    }
    file_.topologies.push_back(std::move(builder_).Finish());
  }

 private:
  // An adapter has few ports, each with a LID of its own.
  static bool IsSwitchCalledCa(const Node& node) {
    const Lid lid = std::ranges::max(node.ports, {}, &Port::lid).lid;
    return node.port_count() > 2 && std::ranges::all_of(node.ports, [&](const Port& port) {
             return port.lid == lid || port.lid == Lid();
           });
  }

  std::optional<PortRef> Add(const LstEnd& end, const Line& line) {
    const auto [entry, is_new] = ids_.try_emplace(end.node_guid);
    if (is_new) {
      entry->second = builder_.AddNode(end.type, end.node_guid, end.port_count, end.description);
    }
    const PortRef ref{builder_.NodeOrTwin(entry->second, end.port, end.port_count, end.description),
                      end.port};
    Node& node = builder_.data().node(ref.node);
    if (end.port.value == 0 || !node.has_port(end.port) || node.type != end.type) {
      builder_.Complain(line.number, absl::StrCat("the file contradicts itself on the type or the "
                                                  "size of ",
                                                  builder_.PortText(ref)));
      return {};
    }
    node.system_guid = end.system_guid;
    node.vendor_id = end.vendor_id;
    // OpenSM shifts it at one end of each line, and old releases lose it at the other.
    if (end.device_id != 0) {
      node.device_id = end.device_id > 0xFFFF ? end.device_id >> 16 : end.device_id;
    }
    if (end.revision != 0) node.revision = end.revision;
    const PortNum end_port = node.is_switch() ? PortNum(0) : end.port;
    node.port(end_port).guid = end.port_guid;
    if (end.is_sm) builder_.data().origin.local_port = {ref.node, end_port};
    builder_.Address(ref, end.lid, line.number);
    return ref;
  }

  FileContents& file_;
  TopologyBuilder builder_;
  absl::flat_hash_map<Guid, NodeId> ids_;
};

}  // namespace

std::unique_ptr<FormatReader> NewSubnetLstReader(FileContents& file) {
  return std::make_unique<SubnetLstReader>(file);
}

}  // namespace ibaudit::formats
