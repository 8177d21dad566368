// ibdiagnet 2's .far: for each switch, its port groups and then its unicast table.
//
//   Switch 0x0000000000200000
//   Groups Definition:
//   Group    Sub Group    WHBF    Ports
//   1        0            0       3,4,
//   LFT Definition:
//   PLFT_NUM: 0, top: 0x24
//   LID       Static Port    Lid State    Group
//   0x0008    3              Bounded      1
//
// The format has no public specification, so every line that is not understood inside a table
// makes unread what it may have spoken of.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

// Whether a heading opens with `words`, which are in lower case and without blanks.
bool OpensWithWords(absl::string_view line, absl::string_view words) {
  std::string letters = absl::AsciiStrToLower(line.substr(0, 200));
  std::erase_if(letters, absl::ascii_isblank);
  return absl::StartsWith(letters, words);
}

// "3,4,". A port without its comma may have lost digits.
std::optional<PortSet> ParseGroupPorts(Cursor at) {
  PortSet ports;
  while (!at.done()) {
    PortNum port;
    if (!at.Decimal(port.value) || port == kNoRoute || !at.Take(",")) return {};
    ports.insert(port);
  }
  return ports;
}

class FarReader : public LftReader {
 public:
  explicit FarReader(FileContents& file) : file_(file) {}

  bool Read(const Line& line) override {
    if (absl::StartsWithIgnoreCase(line.text, "Groups Definition"))
      return StartPart(Part::kGroups, line);
    if (absl::StartsWithIgnoreCase(line.text, "LFT Definition"))
      return StartPart(Part::kTables, line);
    if (part_ == Part::kNone) return false;
    if (line.text.find_first_not_of("-= ") == absl::string_view::npos) return true;
    if (part_ == Part::kGroups) return ReadGroupHeading(line) || ReadGroup(line);
    return ReadTableNumber(line) || ReadTableHeading(line);
  }

  void AddRows(const LftRows& rows, int64_t line) override {
    if (part_ == Part::kGroups) SpoilGroups(line);
    if (part_ != Part::kRows) return;
    LftListing& table = file_.lfts.back();
    if (rows.form != LftForm::kFar) return table.Damaged(line);
    table.Append(rows, line);
    if (!absl::ascii_isspace(rows.text.back()) && MayBeCut(table, rows.groups.back())) {
      table.group_of_row.back() = kGroupNotUnderstood;
    }
  }

  void Stray(const Line& line) override {
    if (line.text.front() == '#' && !absl::StartsWith(line.text, kNotReadMark)) return;
    if (part_ == Part::kGroups) SpoilGroups(line.number);
    if (part_ == Part::kRows) file_.lfts.back().Damaged(line.number);
  }

  void Interrupt() override {
    if (pending_) {
      file_.complaints.Add(file_.At(pending_->line),
                           "the file is cut or lost lines: this switch has no table");
    }
    pending_.reset();
    part_ = Part::kNone;
  }

  void Finish() override {
    Interrupt();
    if (last_heading_ == 0) return;
    // What is left of this file's own headers must not pass for switches without multicast.
    std::erase_if(file_.mcfdbs.tables, [](const MftListing& table) { return table.rows.empty(); });
  }

 private:
  // kTables lies between the groups and the rows, and is also a table that is being skipped.
  enum class Part : uint8_t { kNone, kGroups, kTables, kRows };

  // A switch's header is that of an .mcfdbs too, whose reader has it until a heading follows.
  bool StartPart(Part part, const Line& line) {
    const int64_t previous = std::exchange(last_heading_, line.number);
    if (part == Part::kTables && part_ == Part::kGroups) {
      part_ = part;
      return true;
    }
    Interrupt();
    std::vector<MftListing>& headers = file_.mcfdbs.tables;
    if (headers.empty() || !headers.back().rows.empty() || headers.back().line < previous) {
      file_.complaints.Add(file_.At(line.number),
                           "the file is cut or lost lines: this table is of no switch");
      return true;
    }
    pending_.emplace();
    pending_->form = LftForm::kFar;
    pending_->guid = headers.back().guid;
    pending_->line = headers.back().line;
    headers.pop_back();
    part_ = part;
    last_group_.reset();
    return true;
  }

  void SpoilGroups(int64_t line) {
    pending_->garbled_group_line = pending_->garbled_group_line.value_or(line);
  }

  bool ReadGroupHeading(const Line& line) {
    if (!absl::StartsWithIgnoreCase(line.text, "Group")) return false;
    if (!OpensWithWords(line.text, "groupsubgroupwhbfports")) SpoilGroups(line.number);
    return true;
  }

  // A row has the four columns, or else only further ports of the row before.
  bool ReadGroup(const Line& line) {
    Cursor at(line.text);
    std::optional<PortSet> ports = ParseGroupPorts(at);
    if (!ports) {
      uint16_t number = 0;
      uint32_t sub_group = 0;
      if (!at.Decimal(number) || number > kMaxGroupNumber || !at.Decimal(sub_group)) return false;
      const absl::string_view weight = at.Word();
      if (weight.empty() || absl::StrContains(weight, ',')) return false;
      ports = ParseGroupPorts(at);
      last_group_ = number;
    }
    if (!ports || !last_group_) return false;
    PortSet& group = pending_->groups[*last_group_];
    for (const PortNum port : *ports) group.insert(port);
    return true;
  }

  bool ReadTableNumber(const Line& line) {
    Cursor at(line.text);
    if (!at.Take("PLFT_NUM")) return false;
    part_ = Part::kTables;
    if (!pending_) {
      file_.lfts.back().second_table_line = line.number;
      return true;
    }
    uint32_t number = 0;
    if (!line.ended || !at.Take(":") || !at.Decimal(number) || !at.Take(",") || !at.Take("top:") ||
        !at.PrefixedHex(pending_->last.value)) {
      Interrupt();
      return true;
    }
    pending_->last = std::min(pending_->last, Lid(kMaxUnicastLid));
    pending_->last_line = line.number;
    if (number != 0) pending_->second_table_line = line.number;
    file_.AddLft(*std::exchange(pending_, {}));
    return true;
  }

  // Rows count only under the columns that are known. Further columns may follow those.
  bool ReadTableHeading(const Line& line) {
    if (pending_ || !OpensWithWords(line.text, "lidstaticportlidstategroup")) return false;
    if (!file_.lfts.back().second_table_line) part_ = Part::kRows;
    return true;
  }

  // Whether a number at the very end of the file may be the start of another group's.
  static bool MayBeCut(const LftListing& table, uint16_t number) {
    return std::ranges::any_of(table.groups, [&](const auto& group) {
      return group.first != number &&
             absl::StartsWith(std::to_string(group.first), std::to_string(number));
    });
  }

  FileContents& file_;
  Part part_ = Part::kNone;
  // The switch whose groups are being read, until its table begins.
  std::optional<LftListing> pending_;
  std::optional<uint16_t> last_group_;
  int64_t last_heading_ = 0;
};

}  // namespace

std::unique_ptr<LftReader> NewFarReader(FileContents& file) {
  return std::make_unique<FarReader>(file);
}

}  // namespace ibaudit::formats
