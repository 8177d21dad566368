// ibdiagnet 2's db_csv: sections of CSV, of which four give the topology.
//
//   START_LINKS
//   NodeGuid1,PortNum1,NodeGuid2,PortNum2
//   0x0000000000100000,1,0x0000000000200000,1
//   END_LINKS
//
// A row of PORTS holds the port's M_Key. That column is never looked up, and no message quotes a
// row.

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

// The header of a section, and one row under it.
class DbCsvTable {
 public:
  bool has_header() const { return width_ > 0; }

  void SetHeader(absl::string_view line) {
    for (const absl::string_view title : absl::StrSplit(line, ',')) {
      columns_.try_emplace(absl::AsciiStrToLower(absl::StripAsciiWhitespace(title)), width_++);
    }
  }

  // False unless the row has a cell for each column. A description may hold commas and quotes that
  // nothing escapes, so it takes in all the cells that are too many.
  bool SetRow(absl::string_view line) {
    cells_ = absl::StrSplit(line, ',');
    const auto text = columns_.find("nodedesc");
    if (text != columns_.end() && cells_.size() > width_) {
      const auto first = cells_.begin() + text->second;
      const auto last = first + (cells_.size() - width_);
      *first = absl::string_view(first->data(), last->data() + last->size() - first->data());
      cells_.erase(first + 1, last + 1);
      return absl::StartsWith(Text("nodedesc", false), "\"") &&
             absl::EndsWith(Text("nodedesc", false), "\"");
    }
    return cells_.size() == width_;
  }

  // `column` is in lower case. Empty if the section lacks it.
  absl::string_view Text(absl::string_view column, bool unquote = true) const {
    const auto found = columns_.find(column);
    if (found == columns_.end()) return "";
    absl::string_view cell = absl::StripAsciiWhitespace(cells_[found->second]);
    if (unquote && absl::ConsumePrefix(&cell, "\"")) absl::ConsumeSuffix(&cell, "\"");
    return cell;
  }

  // Sets `value` only if the cell is a number that it can hold: hex after 0x, and else decimal.
  template <typename Number>
  bool Get(absl::string_view column, Number& value) const {
    Cursor at(Text(column));
    Number number = 0;
    if (!(at.Take("0x") ? at.Hex(number) : at.Decimal(number)) || !at.done()) return false;
    value = number;
    return true;
  }

 private:
  absl::flat_hash_map<std::string, size_t> columns_;
  size_t width_ = 0;
  std::vector<absl::string_view> cells_;
};

class DbCsvReader : public FormatReader {
 public:
  explicit DbCsvReader(FileContents& file)
      : file_(file), builder_(file.name, Topology::Form::kDbCsv) {}

  bool Read(const Line& line) override {
    if (section_.empty() && !absl::StartsWith(line.text, "START_")) return false;
    // A spreadsheet fills short rows up with commas.
    const absl::string_view text = line.text.substr(0, line.text.find_last_not_of(',') + 1);
    if (absl::string_view name = text; absl::ConsumePrefix(&name, "START_") && !name.empty()) {
      CloseSection(/*ended=*/false);
      section_ = std::string(name);
    } else if (section_.empty()) {
      return false;
    } else if (text == "END_" + section_) {
      CloseSection(/*ended=*/true);
    } else if (!text.empty() && text.front() != '#') {
      ReadRow(text, line);
    }
    last_line_ = line.number;
    return true;
  }

  void Finish() override {
    CloseSection(/*ended=*/false);
    if (ids_.empty()) {
      if (std::ranges::count(seen_, true) == 0) return;
      return file_.complaints.Add(file_.At(last_line_), "the file has no NODES that can be read");
    }
    for (size_t i = 0; i < kNeeded.size(); ++i) {
      if (seen_[i]) continue;
      builder_.Complain(last_line_, absl::StrCat("the file is cut: it has no ", kNeeded[i]));
    }
    for (const auto& [key, row] : ports_) AddAddress(key, row);
    for (const auto& [guid, info] : switches_) {
      if (ids_.contains(guid)) builder_.data().node(ids_[guid]).switch_info = info;
    }
    for (const LinkRow& link : links_) AddLink(link);
    for (const auto& [key, row] : ports_) AddPortWithoutLink(key, row);
    file_.topologies.push_back(std::move(builder_).Finish());
  }

 private:
  static constexpr std::array<absl::string_view, 3> kNeeded = {"NODES", "PORTS", "LINKS"};

  using PortKey = std::pair<Guid, PortNum>;

  struct PortRow {
    int64_t line = 0;
    Port port;
    bool has_lmc = false;
    bool linked = false;
  };

  struct LinkRow {
    int64_t line = 0;
    std::array<PortKey, 2> ends;
  };

  void CloseSection(bool ended) {
    const auto* const needed = std::ranges::find(kNeeded, section_);
    if (needed != kNeeded.end()) {
      seen_[needed - kNeeded.begin()] = true;
      if (!ended) builder_.Complain(last_line_, "the file is cut within " + section_);
    }
    section_.clear();
    table_ = {};
  }

  void ReadRow(absl::string_view text, const Line& line) {
    const bool needed = std::ranges::count(kNeeded, section_) > 0;
    if (!line.ended || (!needed && section_ != "SWITCHES")) return;
    if (!table_.has_header()) return table_.SetHeader(text);
    if (!needed) {
      if (table_.SetRow(text)) ReadSwitch();
    } else if (!table_.SetRow(text) || !(section_ == "NODES"   ? ReadNode()
                                         : section_ == "PORTS" ? ReadPort(line.number)
                                                               : ReadLink(line.number))) {
      builder_.Complain(line.number, absl::StrCat("a row of ", section_,
                                                  " is garbled, or contradicts an earlier one"));
    }
  }

  bool ReadNode() {
    Guid guid;
    uint8_t code = 0;
    uint8_t port_count = 0;
    if (!table_.Get("nodeguid", guid.value) || !table_.Get("nodetype", code) || code < 1 ||
        code > 3 || !table_.Get("numports", port_count) || port_count > kMaxPorts) {
      return false;
    }
    const auto type = static_cast<NodeType>(code);
    const absl::string_view description = table_.Text("nodedesc");
    const auto [entry, is_new] = ids_.try_emplace(guid);
    if (is_new) entry->second = builder_.AddNode(type, guid, port_count, description);
    Node& node = builder_.data().node(entry->second);
    table_.Get("systemimageguid", node.system_guid.value);
    table_.Get("vendorid", node.vendor_id);
    table_.Get("deviceid", node.device_id);
    table_.Get("revision", node.revision);
    return node.type == type && node.port_count() == port_count && node.description == description;
  }

  bool ReadPort(int64_t line) {
    PortKey key;
    PortRow row{.line = line};
    Port& port = row.port;
    uint8_t state = 0;
    if (!table_.Get("nodeguid", key.first.value) || !table_.Get("portnum", key.second.value)) {
      return false;
    }
    // A switch's port 0 has no state, and its other ports need no LID.
    if (key.second != PortNum(0)) {
      if (!table_.Get("portstate", state) || state < 1 || state > 4) return false;
      port.state = static_cast<PortState>(state);
    }
    if (!table_.Get("lid", port.lid.value)) port.info_unread = Unread::kMalformed;
    row.has_lmc = table_.Get("lmc", port.lmc) && port.lmc <= 7;
    table_.Get("portguid", port.guid.value);
    uint8_t width = 0;
    uint32_t active = 0;
    uint32_t enabled = 0;
    table_.Get("linkwidthactv", width);
    table_.Get("linkwidthen", port.widths_enabled);
    table_.Get("linkspeedactv", active);
    table_.Get("linkspeeden", enabled);
    port.width = static_cast<Width>(width);
    port.speed = static_cast<Speed>(std::bit_floor(SpeedsOf(active)));
    port.speeds_enabled = SpeedsOf(enabled);
    return ports_.try_emplace(key, row).first->second.port == port;
  }

  // No speed at all if the mask has a bit that is not known, since that one may be the fastest.
  static uint16_t SpeedsOf(uint32_t mask) {
    uint16_t speeds = 0;
    for (const auto& [speed, bit] : kDbCsvSpeeds) {
      if ((mask & bit) != 0) speeds |= static_cast<uint16_t>(speed);
      mask &= ~bit;
    }
    return mask == 0 ? speeds : 0;
  }

  bool ReadLink(int64_t line) {
    LinkRow link{.line = line};
    auto& [a, b] = link.ends;
    if (!table_.Get("nodeguid1", a.first.value) || !table_.Get("portnum1", a.second.value) ||
        !table_.Get("nodeguid2", b.first.value) || !table_.Get("portnum2", b.second.value)) {
      return false;
    }
    links_.push_back(link);
    return a != b;
  }

  void ReadSwitch() {
    Guid guid;
    if (!table_.Get("nodeguid", guid.value)) return;
    SwitchInfo& info = switches_[guid];
    uint8_t enhanced = 0;
    table_.Get("linearfdbcap", info.lft_capacity);
    table_.Get("mcastfdbcap", info.mft_capacity);
    table_.Get("enp0", enhanced);
    info.enhanced_port0 = enhanced != 0;
  }

  std::optional<PortRef> Find(PortKey key, int64_t line) {
    const auto id = ids_.find(key.first);
    if (id != ids_.end() && builder_.data().node(id->second).has_port(key.second)) {
      return PortRef{id->second, key.second};
    }
    builder_.Complain(line, absl::StrCat("the file is cut or lost lines: NODES has no ",
                                         FormatGuid(key.first), " with a port ", key.second.value));
    return {};
  }

  void AddAddress(PortKey key, const PortRow& row) {
    const std::optional<PortRef> ref = Find(key, row.line);
    if (!ref || builder_.data().node(ref->node).is_switch() != (ref->port == PortNum(0))) return;
    if (row.port.guid != Guid()) builder_.data().port(*ref).guid = row.port.guid;
    if (row.port.info_unread != Unread::kNo) return;
    builder_.Address(*ref, row.port.lid, row.line);
    if (row.has_lmc) builder_.Lmc(*ref, row.port.lmc);
  }

  void AddLink(const LinkRow& link) {
    const std::array ends = {Find(link.ends[0], link.line), Find(link.ends[1], link.line)};
    if (link.ends[0] == link.ends[1]) return;
    for (const int side : {0, 1}) {
      if (!ends[side] || ends[side]->port == PortNum(0)) continue;
      const PortRef near = *ends[side];
      const auto row = ports_.find(link.ends[side]);
      if (row != ports_.end()) row->second.linked = true;
      if (!ends[1 - side] || ends[1 - side]->port == PortNum(0)) {
        builder_.UnknownCable(near, link.line, builder_.PortText(near) + " leads to no known port");
      } else if (row == ports_.end()) {
        builder_.Cable(near, *ends[1 - side], {}, link.line);
        builder_.data().port(near).info_unread = Unread::kNotInInput;
        builder_.Complain(link.line, "PORTS has no row for " + builder_.PortText(near));
      } else {
        const Port& port = row->second.port;
        builder_.Cable(near, *ends[1 - side], {port.state, port.width, port.speed}, link.line);
        builder_.data().port(near).widths_enabled = port.widths_enabled;
        builder_.data().port(near).speeds_enabled = port.speeds_enabled;
      }
    }
  }

  // A port that is up has a cable, even if the file lost its row or ibdiagnet got no answer over
  // it. A host's port may be up in another subnet.
  void AddPortWithoutLink(PortKey key, const PortRow& row) {
    const auto id = ids_.find(key.first);
    if (row.linked || key.second == PortNum(0) || id == ids_.end()) return;
    const Node& node = builder_.data().node(id->second);
    if (!node.has_port(key.second)) return;
    const PortRef ref{id->second, key.second};
    if (!node.is_switch()) {
      builder_.data().port(ref) = {};
    } else if (row.port.state == PortState::kDown) {
      builder_.List(ref, row.line);
    } else {
      builder_.UnknownCable(ref, row.line,
                            builder_.PortText(ref) + " is up, but LINKS has no cable for it");
    }
  }

  FileContents& file_;
  TopologyBuilder builder_;
  std::string section_;  // empty between sections
  DbCsvTable table_;
  int64_t last_line_ = 0;
  std::array<bool, kNeeded.size()> seen_{};
  absl::flat_hash_map<Guid, NodeId> ids_;
  // The sections may come in any order, so these wait for the end of the file.
  absl::btree_map<PortKey, PortRow> ports_;
  absl::btree_map<Guid, SwitchInfo> switches_;
  std::vector<LinkRow> links_;
};

}  // namespace

std::unique_ptr<FormatReader> NewDbCsvReader(FileContents& file) {
  return std::make_unique<DbCsvReader>(file);
}

}  // namespace ibaudit::formats
