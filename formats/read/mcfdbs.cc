// OpenSM's and ibdiagnet's .mcfdbs. Ports are hex.
//
//   Switch 0x0000000000200000
//   LID    : Out Port(s)
//   0xC001 : 0x001  0x003

#include "absl/strings/match.h"
#include "formats/not_read_mark.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"

namespace ibaudit::formats {
namespace {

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
    }
  }

  void Interrupt() override { open_ = false; }

 private:
  bool ReadHeader(const Line& line) {
    Cursor at(line.text);
    MftListing table;
    if (!at.Take("Switch") || !at.TakeLastGuid(table.guid.value, line.ended)) return false;
    table.line = table.last_line = line.number;
    listing_.tables.push_back(table);
    open_ = true;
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
};

}  // namespace

std::unique_ptr<FormatReader> NewMcfdbsReader(FileContents& file) {
  return std::make_unique<McfdbsReader>(file);
}

}  // namespace ibaudit::formats
