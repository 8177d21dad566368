// `ibnetdiscover -p`: one line a port, cabled or not.
//
//   CA   134  1 0x7cfe9003003b4bde 4x EDR - SW  1719 10 0x7cfe9003009ce5b0 ( 'node1' - 'leaf1' )
//   SW  1719 37 0x7cfe9003009ce5b0 4x ???                                    'leaf1'
//
// It has no node GUIDs, port counts or LMCs.

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"

namespace ibaudit::formats {
namespace {

struct PortListEnd {
  NodeType type = NodeType::kCa;
  Lid lid;
  PortNum port;
  Guid guid;
  absl::string_view description;
};

bool TakePortListEnd(Cursor& at, PortListEnd& end) {
  if (at.Take("SW")) {
    end.type = NodeType::kSwitch;
  } else if (at.Take("RT")) {
    end.type = NodeType::kRouter;
  } else if (!at.Take("CA")) {
    return false;
  }
  return at.Decimal(end.lid.value) && at.Decimal(end.port.value) && end.port.value >= 1 &&
         end.port.value <= kMaxPorts && at.PrefixedHex(end.guid.value);
}

class PortListReader : public FormatReader {
 public:
  explicit PortListReader(FileContents& file)
      : file_(file), builder_(file.name, Topology::Form::kPortList) {}

  bool Read(const Line& line) override {
    if (absl::StartsWith(line.text, "DR path ") && absl::StrContains(line.text, " -> ")) {
      file_.has_progress_lines = true;
      return true;
    }
    Cursor at(line.text);
    PortListEnd near;
    if (!TakePortListEnd(at, near)) return false;
    const absl::string_view width = at.Word();
    const LinkListing link{.width = ParseWidth(width).value_or(Width::kUnknown),
                           .speed = ParseSpeed(at.Word()).value_or(Speed::kUnknown),
                           .is_blank = width == "??"};
    if (!at.Take("- ")) {
      if (!at.Take("'")) return false;
      at.UntilLast("'", near.description);
      builder_.List(Add(near, line), line.number);
      return true;
    }
    PortListEnd far;
    if (!TakePortListEnd(at, far) || !at.Take("(") || !at.Take("'") ||
        !at.Until("' - '", near.description) || !at.UntilLast("'", far.description)) {
      return false;
    }
    const PortRef near_port = Add(near, line);
    builder_.Cable(near_port, Add(far, line), link, line.number);
    return true;
  }

  void Finish() override {
    if (by_port_guid_.empty()) return;
    file_.topologies.push_back(std::move(builder_).Finish());
  }

 private:
  PortRef Add(const PortListEnd& end, const Line& line) {
    auto [entry, is_new] = by_port_guid_.try_emplace(end.guid);
    if (is_new) entry->second = NodeOf(end);
    const PortRef ref{builder_.NodeOrTwin(entry->second, end.port, 0, end.description), end.port};
    Node& node = builder_.data().node(ref.node);
    if (!node.has_port(end.port)) node.ports.resize(end.port.value + 1);
    if (!node.is_switch()) {
      node.port(end.port).guid = end.guid;
      node.system_guid = node.guid = std::min(node.guid, end.guid);
    }
    builder_.Address(ref, end.lid, line.number);
    return ref;
  }

  // The ports of one adapter have one description, and GUIDs that count up with their numbers.
  NodeId NodeOf(const PortListEnd& end) {
    const auto add = [&] { return builder_.AddNode(end.type, end.guid, 0, end.description); };
    if (end.type == NodeType::kSwitch) return add();
    const auto [entry, is_new] =
        adapters_.try_emplace({end.guid.value - end.port.value, std::string(end.description)});
    if (is_new) entry->second = add();
    return entry->second;
  }

  FileContents& file_;
  TopologyBuilder builder_;
  absl::flat_hash_map<Guid, NodeId> by_port_guid_;
  absl::flat_hash_map<std::pair<uint64_t, std::string>, NodeId> adapters_;
};

}  // namespace

std::unique_ptr<FormatReader> NewPortListReader(FileContents& file) {
  return std::make_unique<PortListReader>(file);
}

}  // namespace ibaudit::formats
