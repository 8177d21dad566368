// Multicast tables, in the forms of .mcfdbs and ibroute.

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "formats/read/cursor.h"
#include "formats/read/diags_lines.h"
#include "formats/read/format_reader.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

// OpenSM's and ibdiagnet's .mcfdbs. Ports are hex.
//
//   Switch 0x0000000000200000
//   LID    : Out Port(s)
//   0xC001 : 0x001  0x003
std::optional<PortSet> ParseMcfdbsPorts(Cursor at, bool line_ended) {
  PortSet ports;
  while (!at.done()) {
    const absl::string_view word = at.Word();
    Cursor digits(word);
    PortNum port;
    if (!digits.PrefixedHex(port.value) || !digits.done()) return {};
    if (!line_ended && at.done() && word.size() < sizeof("0x001") - 1) return {};
    ports.insert(port);
  }
  return ports;
}

class McfdbsReader : public FormatReader {
 public:
  explicit McfdbsReader(FileContents& file) : listing_(file.mcfdbs) {}

  bool Read(const Line& line) override { return ReadHeader(line) || ReadRow(line); }

  void Stray(const Line& line) override {
    if (!open_) return;
    const bool follows_header = line.text.front() != '#' && std::exchange(at_header_, false);
    const auto starts = [&](absl::string_view whole) {
      return absl::StartsWith(whole, line.text) || absl::StartsWith(line.text, whole);
    };
    if (!line.ended && (starts("Switch 0x") || starts("LID ") || starts("0x"))) {
      listing_.cut = true;
      listing_.tables.back().last_line = line.number;
    } else if (absl::StartsWith(line.text, "LID ") && !listing_.tables.back().rows.empty()) {
      // The heading of the next switch, whose header is lost.
      open_ = false;
    } else if (starts("0x") || absl::StrContains(line.text, " : 0x") ||
               absl::StartsWith(line.text, kNotReadMark)) {
      listing_.tables.back().Damaged(line.number);
    } else if (follows_header && !absl::StartsWith(line.text, "LID ")) {
      other_headers_.insert(listing_.tables.back().line);
    }
  }

  void Interrupt() override { open_ = false; }

  void Finish() override {
    std::erase_if(listing_.tables, [&](const MftListing& table) {
      return table.rows.empty() && other_headers_.contains(table.line);
    });
  }

 private:
  bool ReadHeader(const Line& line) {
    Cursor at(line.text);
    MftListing table;
    if (!at.Take("Switch") || !at.TakeLastGuid(table.guid.value, line.ended)) return false;
    table.line = table.last_line = line.number;
    listing_.tables.push_back(table);
    open_ = at_header_ = true;
    return true;
  }

  bool ReadRow(const Line& line) {
    Cursor at(line.text);
    Lid mlid;
    if (!at.PrefixedHex(mlid.value) || !IsMulticast(mlid) || !at.Take(":")) return false;
    if (!open_) {
      listing_.headless_line = listing_.headless_line.value_or(line.number);
      if (!listing_.tables.empty()) listing_.tables.back().Damaged(line.number);
      return true;
    }
    MftListing& table = listing_.tables.back();
    table.rows.push_back({line.number, mlid, ParseMcfdbsPorts(at, line.ended)});
    table.last_line = line.number;
    listing_.last_row_open = !line.ended;
    listing_.cut = !line.ended && !table.rows.back().ports;
    return true;
  }

  McfdbsListing& listing_;
  bool open_ = false;
  bool at_header_ = false;
  // Other files of ibdiagnet have the same header, and must not pass for switches without groups.
  absl::flat_hash_set<int64_t> other_headers_;  // by line
};

// `ibroute -M` and `dump_fts -M`. A port is the column of an x, or with -n a bit of a mask.
//
//        Ports: 0 1 2 3 4            MLid       Port Mask
//    MLid                           0xc001      00060002
//   0xc001        x x
constexpr size_t kColumnOfPortZero = 12;

std::optional<PortSet> ParsePortColumns(absl::string_view row) {
  PortSet ports;
  for (size_t column = sizeof("0xc001") - 1; column < row.size(); ++column) {
    if (row[column] == ' ') continue;
    if (row[column] != 'x' || column < kColumnOfPortZero || column % 2 != 0) return {};
    const size_t port = (column - kColumnOfPortZero) / 2;
    if (port > kMaxPorts) return {};
    ports.insert(PortNum(port));
  }
  return ports;
}

// Four hex digits for each 16 ports, the lowest ports first.
std::optional<PortSet> ParsePortMasks(absl::string_view digits) {
  if (digits.empty() || digits.size() % 4 != 0 || digits.size() > 64) return {};
  PortSet ports;
  for (size_t position = 0; position < digits.size() / 4; ++position) {
    Cursor at(digits.substr(position * 4, 4));
    uint64_t mask = 0;
    if (!at.Hex(mask) || !at.done()) return {};
    ports.words[position / 4] |= mask << (position % 4 * 16);
  }
  return ports;
}

class IbrouteMulticastReader : public FormatReader {
 public:
  explicit IbrouteMulticastReader(FileContents& file) : file_(file), tables_(file.mfts) {}

  bool Read(const Line& line) override {
    if (MftListing table; ParseIbrouteHeader(line, "Multicast mlids", table)) {
      tables_.push_back(table);
      open_ = true;
      has_masks_ = false;
      return true;
    }
    if (absl::StartsWith(line.text, "Multicast mlids")) {
      file_.complaints.Add(file_.At(line.number), "a multicast table's header is cut or garbled");
      open_ = false;
      return true;
    }
    if (!open_) return false;
    if (absl::StartsWith(line.text, "MLid")) {
      has_masks_ = absl::StrContains(line.text, "Mask");
      return true;
    }
    return ReadRow(line) || ReadTrailer(line);
  }

  void Stray(const Line& line) override {
    if (open_ && absl::StartsWith(line.text, kNotReadMark)) tables_.back().Damaged(line.number);
  }

  void Interrupt() override { open_ = false; }

 private:
  bool ReadRow(const Line& line) {
    Cursor at(line.text);
    Lid mlid;
    if (!line.ended || !at.PrefixedHex(mlid.value) || !IsMulticast(mlid)) return false;
    tables_.back().rows.push_back(
        {line.number, mlid, has_masks_ ? ParsePortMasks(at.rest()) : ParsePortColumns(line.text)});
    tables_.back().last_line = line.number;
    return true;
  }

  bool ReadTrailer(const Line& line) {
    const std::optional<uint32_t> count = ParseIbrouteTrailer(line, "mlids");
    if (!count) return false;
    MftListing& table = tables_.back();
    table.has_trailer = true;
    table.last_line = line.number;
    if (*count > table.rows.size()) table.Damaged(line.number);
    open_ = false;
    return true;
  }

  FileContents& file_;
  std::vector<MftListing>& tables_;
  bool open_ = false;
  bool has_masks_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> NewMcfdbsReader(FileContents& file) {
  return std::make_unique<McfdbsReader>(file);
}

std::unique_ptr<FormatReader> NewIbrouteMulticastReader(FileContents& file) {
  return std::make_unique<IbrouteMulticastReader>(file);
}

}  // namespace ibaudit::formats
