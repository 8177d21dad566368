// `ibnetdiscover -p`: one line a port, cabled or not.
//
//   CA   134  1 0x7cfe9003003b4bde 4x EDR - SW  1719 10 0x7cfe9003009ce5b0 ( 'node1' - 'leaf1' )
//   SW  1719 37 0x7cfe9003009ce5b0 4x ???                                    'leaf1'
//
// It has no node GUIDs, port counts or LMCs.

#include <utility>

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
    if (builder_.data().nodes.empty()) return;
    file_.topologies.push_back(std::move(builder_).Finish());
  }

 private:
  PortRef Add(const PortListEnd& end, const Line& line) {
    const PortRef ref = builder_.AddPortByItsGuid(end.type, end.guid, end.port, end.description);
    builder_.Address(ref, end.lid, line.number);
    return ref;
  }

  FileContents& file_;
  TopologyBuilder builder_;
};

}  // namespace

std::unique_ptr<FormatReader> NewPortListReader(FileContents& file) {
  return std::make_unique<PortListReader>(file);
}

}  // namespace ibaudit::formats
