// iblinkinfo: a line for each port, under a header for each node, or with -l under none.
//
//   Switch: 0x0000000000200000 leaf1:
//              6    1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>   2    1[  ] "node1 mlx5_0" ( )
//   CA: node1 mlx5_0:
//     0x100001 2    1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>   6    1[  ] "leaf1" ( )
//
//   0x100001 "node1 mlx5_0" 2  1[  ] ==( 4X ... )==>  0x200000   6    1[  ] "leaf1" ( )
//
// It has no node GUIDs, port counts or LMCs. Without -l it has no GUID for a cable's far end, so a
// cable is two lines that name each other.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

// One end of a cable, as both of its lines give it.
struct LinkInfoEnd {
  Guid guid;  // only with -l
  Lid lid;
  PortNum port;
  std::string description;

  friend bool operator==(const LinkInfoEnd&, const LinkInfoEnd&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const LinkInfoEnd& end) {
    return H::combine(std::move(hash), end.guid, end.lid, end.port, end.description);
  }
};

// "6    1[  ]". The brackets may hold a chassis's own number for the port.
bool TakeLidAndPort(Cursor& at, LinkInfoEnd& end) {
  return at.Decimal(end.lid.value) && at.Decimal(end.port.value) && end.port.value >= 1 &&
         end.port.value <= kMaxPorts && at.Take("[") && at.SkipPast("]");
}

// " 4X  53.125 Gbps Active/  LinkUp", or "Down/ Polling".
std::optional<LinkListing> ParseLinkInfoState(absl::string_view text) {
  LinkListing link;
  Cursor at(text);
  link.width = ParseWidth(at.Word()).value_or(Width::kUnknown);
  // A lane's rate on the wire is its nominal rate, or up to a sixteenth more.
  double gbps = 0;
  if (absl::SimpleAtod(at.Word(), &gbps)) {
    for (const auto& [speed, spelling] : kLstSpeeds) {
      double nominal = 0;
      if (absl::SimpleAtod(spelling, &nominal) && gbps >= nominal && gbps < 1.07 * nominal) {
        link.speed = speed;
      }
    }
  }
  if (absl::StrContains(text, "(FDR10)")) link.speed = Speed::kFdr10;
  for (const auto& [state, word] : {std::pair(PortState::kActive, "Active/"),
                                    {PortState::kArmed, "Armed/"},
                                    {PortState::kInit, "Initialize/"},
                                    {PortState::kDown, "Down/"}}) {
    link.state = state;
    if (absl::StrContains(text, word)) return link;
  }
  return {};
}

class LinkInfoReader : public FormatReader {
 public:
  explicit LinkInfoReader(FileContents& file)
      : file_(file), builder_(file.name, Topology::Form::kLinkInfo) {}

  bool Read(const Line& line) override { return ReadHeader(line) || ReadPort(line); }

  void Stray(const Line& line) override {
    if (!absl::StrContains(line.text, "==") && (line.ended || !absl::ascii_isdigit(line.text[0]))) {
      return;
    }
    has_stray_line_ = true;
    builder_.Complain(line.number, "the line is cut or garbled, or its node's header is");
  }

  void Finish() override {
    if (lines_.empty()) return;
    // -l gives no types. A switch has one GUID on several ports, and an adapter one on each.
    absl::flat_hash_map<Guid, PortSet> ports;
    absl::flat_hash_set<Guid> listed;
    for (const PortLine& line : lines_) {
      listed.insert(line.guid);
      ports[line.guid].insert(line.near.port);
      if (line.far) ports[line.far->guid].insert(line.far->port);
    }
    // What a cut leaves of a switch may be one line, which is not to pass for an adapter.
    const PortLine& last = lines_.back();
    const bool is_cut = has_stray_line_ || std::ranges::any_of(lines_, [&](const PortLine& line) {
                          return line.far && !listed.contains(line.far->guid);
                        });
    if (is_cut && !last.type && ports[last.guid].size() == 1 && lines_.size() > 1)
      lines_.pop_back();
    for (PortLine& line : lines_) {
      const bool is_switch = ports[line.guid].size() > 1;
      AddPort(line.type.value_or(is_switch ? NodeType::kSwitch : NodeType::kCa), line);
    }
    for (const PortLine& line : lines_) AddCable(line);
    file_.topologies.push_back(std::move(builder_).Finish());
  }

 private:
  struct Header {
    NodeType type = NodeType::kCa;
    Guid guid;  // of a switch
    std::string description;
    // Of the lines so far. Those of one switch have one LID, and rising port numbers.
    std::optional<Lid> lid;
    PortNum port;
  };

  struct PortLine {
    int64_t line = 0;
    std::optional<NodeType> type;
    Guid guid;
    LinkInfoEnd near;
    std::optional<LinkInfoEnd> far;
    LinkListing link;
    PortRef ref;
  };

  bool ReadHeader(const Line& line) {
    Cursor at(line.text);
    Header header;
    if (at.Take("Switch:")) {
      header.type = NodeType::kSwitch;
      if (!at.PrefixedHex(header.guid.value)) return false;
    } else if (at.Take("RT:")) {
      header.type = NodeType::kRouter;
    } else if (!at.Take("CA:")) {
      return false;
    }
    absl::string_view description = at.rest();
    if (!absl::ConsumeSuffix(&description, ":")) return false;
    header.description = std::string(absl::StripAsciiWhitespace(description));
    header_ = std::move(header);
    return true;
  }

  bool ReadPort(const Line& line) {
    if (!absl::ascii_isdigit(line.text.front())) return false;
    Cursor at(line.text);
    absl::string_view own;
    absl::string_view state;
    PortLine port{.line = line.number};
    if (!at.Until("==(", own) || !at.Until(")==>", state)) return false;
    const std::optional<LinkListing> link = ParseLinkInfoState(state);
    if (!link || !ReadNearEnd(Cursor(own), port)) return false;
    port.link = *link;
    if (!at.Take("[")) {
      LinkInfoEnd& far = port.far.emplace();
      absl::string_view description;
      if ((!port.type && !at.PrefixedHex(far.guid.value)) || !TakeLidAndPort(at, far) ||
          !at.Take("\"") || !at.UntilLast("\" (", description)) {
        return false;
      }
      far.description = std::string(absl::StripAsciiWhitespace(description));
    }
    lines_.push_back(std::move(port));
    return true;
  }

  bool ReadNearEnd(Cursor at, PortLine& port) {
    const bool has_guid = at.PrefixedHex(port.guid.value);
    if (absl::string_view name; has_guid && at.Take("\"") && at.UntilLast("\"", name)) {
      port.near = {.guid = port.guid, .description = std::string(absl::StripAsciiWhitespace(name))};
      return TakeLidAndPort(at, port.near);
    }
    if (!header_ || has_guid == (header_->type == NodeType::kSwitch) ||
        !TakeLidAndPort(at, port.near) || port.near.port <= header_->port ||
        (!has_guid && header_->lid.value_or(port.near.lid) != port.near.lid)) {
      return false;
    }
    header_->lid = port.near.lid;
    header_->port = port.near.port;
    port.type = header_->type;
    port.near.description = header_->description;
    if (!has_guid) port.guid = header_->guid;
    return true;
  }

  void AddPort(NodeType type, PortLine& line) {
    line.ref = builder_.AddPortByItsGuid(type, line.guid, line.near.port, line.near.description);
    builder_.Address(line.ref, line.near.lid, line.line);
    if (!line.far) return;
    std::optional<PortRef>& owner =
        by_ends_.try_emplace({line.near, *line.far}, line.ref).first->second;
    if (owner != line.ref) owner.reset();
  }

  void AddCable(const PortLine& line) {
    if (!line.far && line.link.state == PortState::kDown) return builder_.List(line.ref, line.line);
    const auto fail = [&](absl::string_view cause) {
      builder_.UnknownCable(line.ref, line.line, absl::StrCat(builder_.PortText(line.ref), cause));
    };
    if (!line.far) return fail(" is up, but iblinkinfo did not get what lies behind it");
    const auto far = by_ends_.find({*line.far, line.near});
    if (far == by_ends_.end()) {
      return fail(" leads to a port with no line that leads back: the file is cut or filtered");
    }
    if (!far->second || !by_ends_.at({line.near, *line.far}) || far->second == line.ref) {
      return fail(" leads to one of several ports with the same name and LID: use iblinkinfo -l");
    }
    builder_.Cable(line.ref, *far->second, line.link, line.line);
  }

  FileContents& file_;
  TopologyBuilder builder_;
  std::optional<Header> header_;
  std::vector<PortLine> lines_;
  bool has_stray_line_ = false;
  // The port whose line gives these as its own end and its far end. Unset if several do.
  absl::flat_hash_map<std::pair<LinkInfoEnd, LinkInfoEnd>, std::optional<PortRef>> by_ends_;
};

}  // namespace

std::unique_ptr<FormatReader> NewLinkInfoReader(FileContents& file) {
  return std::make_unique<LinkInfoReader>(file);
}

}  // namespace ibaudit::formats
