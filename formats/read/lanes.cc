// The files that say which lane a packet takes: SL-to-VL maps and path SLs.

#include <string>

#include "absl/strings/match.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"

namespace ibaudit::formats {
namespace {

// SL-to-VL maps, from opensm-sl2vl.dump or from ibdiagnet's .slvl.
//
//   Switch 0x0000000000200000, base LID 4, "leaf1"
//   3   1   : 0  1  2  3  4  5  6  7  0  1  2  3  4  5  6  7
//
//   0x0000000000200000 3 1 0x01 0x23 0x45 0x67 0x01 0x23 0x45 0x67
class SlToVlReader : public FormatReader {
 public:
  explicit SlToVlReader(FileContents& file) : listings_(file.sl_to_vl) {}

  bool Read(const Line& line) override {
    return (open_ && ReadOpenSmRow(line)) || ReadOpenSmHeader(line) || ReadSlvlRow(line);
  }

  void Stray(const Line& line) override {
    // If that was a header, the rows that follow are not this node's.
    if (absl::StrContains(line.text, "base LID")) open_ = false;
  }

  void Interrupt() override { open_ = false; }

 private:
  bool ReadOpenSmHeader(const Line& line) {
    Cursor at(line.text);
    Guid guid;
    if (!at.Take("Switch") && !at.Take("Channel Adapter") && !at.Take("Router")) return false;
    if (!at.PrefixedHex(guid.value) || !at.Take(",") || !at.Take("base LID")) return false;
    listings_.push_back({guid, line.number});
    open_ = true;
    return true;
  }

  bool ReadOpenSmRow(const Line& line) {
    Cursor at(line.text);
    PortNum in;
    PortNum out;
    if (!at.Decimal(in.value) || !at.Decimal(out.value) || !at.Take(":")) return false;
    // A last VL of 1 may be half of 15.
    if (!line.ended && absl::EndsWith(line.text, " 1")) return false;
    // Millions of rows repeat a handful of maps.
    if (at.rest() != last_text_ || last_text_.empty()) {
      const absl::string_view text = at.rest();
      SlToVl map{};
      for (uint8_t& vl : map) {
        if (!at.Decimal(vl) || vl > kDropVl) return false;
      }
      if (!at.done()) return false;
      last_text_ = std::string(text);
      last_map_ = map;
    }
    listings_.back().maps.push_back({{in, out}, last_map_});
    return true;
  }

  bool ReadSlvlRow(const Line& line) {
    Cursor at(line.text);
    Guid guid;
    PortNum in;
    PortNum out;
    if (!at.PrefixedHex(guid.value) || !at.Decimal(in.value) || !at.Decimal(out.value)) {
      return false;
    }
    SlToVl map{};
    for (int sl = 0; sl < kServiceLevels; sl += 2) {
      uint8_t pair = 0;
      if (at.rest().size() < sizeof("0x01") - 1 || !at.PrefixedHex(pair)) return false;
      at.Take(",");
      map[sl] = pair >> 4;
      map[sl + 1] = pair & 0xF;
    }
    if (listings_.empty() || listings_.back().guid != guid) {
      listings_.push_back({guid, line.number});
    }
    listings_.back().maps.push_back({{in, out}, map});
    open_ = false;
    return true;
  }

  std::vector<SlToVlListing>& listings_;
  bool open_ = false;
  std::string last_text_;
  SlToVl last_map_{};
};

// ibdiagnet's .psl: a source's node GUID, a destination LID in decimal, and the path's SL.
//
//   0x0002c90000000002 17 3
class PathSlReader : public FormatReader {
 public:
  explicit PathSlReader(FileContents& file) : file_(file) {}

  bool Read(const Line& line) override {
    Cursor at(line.text);
    Guid source;
    PathSlListing::Path path;
    // What is as small as a LID opens a row of some table.
    if (!at.PrefixedHex(source.value) || source.value <= 0xFFFF ||
        !at.Decimal(path.destination.value) || !IsUnicast(path.destination) ||
        !at.Decimal(path.sl) || path.sl >= kServiceLevels || !at.done()) {
      return false;
    }
    if (!line.ended && path.sl == 1) {
      file_.complaints.Add(file_.At(line.number),
                           "the last line has no newline, so its SL of 1 may be a cut 10 to 15");
      return true;
    }
    std::vector<PathSlListing>& listings = file_.path_sls;
    if (listings.empty() || listings.back().source != source) {
      listings.push_back({source, line.number});
    }
    listings.back().paths.push_back(path);
    return true;
  }

 private:
  FileContents& file_;
};

}  // namespace

std::unique_ptr<FormatReader> NewSlToVlReader(FileContents& file) {
  return std::make_unique<SlToVlReader>(file);
}

std::unique_ptr<FormatReader> NewPathSlReader(FileContents& file) {
  return std::make_unique<PathSlReader>(file);
}

}  // namespace ibaudit::formats
