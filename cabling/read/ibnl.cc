#include "cabling/read/ibnl.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cabling/read/fields.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/lines.h"

namespace ibaudit::cabling {
namespace {

// The names that follow `keyword`, in lower case. None if the line opens with something else.
std::vector<std::string> NamesAfter(absl::string_view keyword, absl::string_view line) {
  if (!absl::StartsWithIgnoreCase(line, keyword) || line.find_first_of(" \t") != keyword.size() ||
      absl::StrContains(line, "->")) {
    return {};
  }
  return absl::StrSplit(absl::AsciiStrToLower(WithoutPlanComment(line.substr(keyword.size()))),
                        absl::ByAnyChar(", \t"), absl::SkipEmpty());
}

std::vector<std::string> TopSystemNames(absl::string_view bytes) {
  formats::LineReader lines("", bytes);
  while (const std::optional<formats::Line> line = lines.Next()) {
    std::vector<std::string> names = NamesAfter("TOPSYSTEM", line->text);
    if (!names.empty()) return names;
  }
  return {};
}

class NetlistParser {
 public:
  explicit NetlistParser(const formats::NamedText& text) : text_(text) {}

  absl::StatusOr<Netlist> Parse() && {
    formats::LineReader lines(text_.name, text_.bytes);
    while (const std::optional<formats::Line> line = lines.Next()) {
      line_ = line->number;
      RETURN_IF_ERROR(ParseLine(WithoutPlanComment(line->text)));
    }
    RETURN_IF_ERROR(lines.status());
    RETURN_IF_ERROR(CloseBoard());
    if (!has_top_ || netlist_.boards[netlist_.top].empty()) {
      return Error("the file ends without a TOPSYSTEM that has a NODE or a SUBSYSTEM");
    }
    return std::move(netlist_);
  }

 private:
  absl::Status Error(absl::string_view message) const {
    return absl::InvalidArgumentError(formats::AtLine(text_.name, line_, Printable(message)));
  }

  absl::Status ParseLine(absl::string_view line) {
    if (line.empty()) return absl::OkStatus();
    if (line.size() > kMaxLineLength) return Error("the line is too long for a definition");
    const auto arrow = SplitAtArrow(line);
    if (!arrow.ok()) return Error(arrow.status().message());
    if (*arrow) return AddWire(**arrow);
    if (const auto names = NamesAfter("SYSTEM", line); !names.empty()) return OpenBoard(names);
    if (!NamesAfter("TOPSYSTEM", line).empty()) {
      if (std::exchange(has_top_, true)) return Error("a second TOPSYSTEM: give each its own file");
      netlist_.top = netlist_.boards.size();
      return OpenBoard({});
    }
    // Attributes such as "U1=isChaBma" say nothing of cabling.
    if (absl::StrContains(line, '=')) return absl::OkStatus();
    return AddPart(line);
  }

  absl::Status OpenBoard(const std::vector<std::string>& names) {
    RETURN_IF_ERROR(CloseBoard());
    for (const std::string& name : names) netlist_.board_types[name] = netlist_.boards.size();
    netlist_.boards.emplace_back();
    return absl::OkStatus();
  }

  absl::Status CloseBoard() {
    for (const auto& [line, name] : std::exchange(wanted_parts_, {})) {
      if (part_names_.contains(name)) continue;
      line_ = line;
      return Error(absl::StrCat("this section has no NODE or SUBSYSTEM called ", name));
    }
    part_names_.clear();
    return absl::OkStatus();
  }

  absl::Status AddPart(absl::string_view line) {
    const auto words = PlanWords(line);
    const auto is = [&](size_t at, absl::string_view word) {
      return absl::EqualsIgnoreCase(words[at], word);
    };
    Netlist::Part part{.name = std::string(words.back())};
    if (words.size() == 3 && is(0, "SUBSYSTEM")) {
      part.board_type = std::string(words[1]);
    } else if (words.size() == 5 && is(0, "NODE") && ParsePlanPort(words[2]) &&
               (is(1, "SW") || is(1, "CA") || is(1, "HCA"))) {
      part.chip = is(1, "SW") ? NodeType::kSwitch : NodeType::kCa;
      part.port_count = ParsePlanPort(words[2])->value;
    } else {
      return Error(
          "expected SYSTEM, TOPSYSTEM, SUBSYSTEM TYPE NAME, NODE SW|CA PORTS DEVICE NAME, "
          "or a line with an arrow");
    }
    if (netlist_.boards.empty()) return Error("SYSTEM or TOPSYSTEM must come first");
    if (!part_names_.insert(part.name).second) {
      return Error(absl::StrCat("this section has two parts called ", part.name));
    }
    netlist_.boards.back().push_back(std::move(part));
    return absl::OkStatus();
  }

  absl::Status AddWire(const ArrowLine& arrow) {
    const auto far = PlanWords(arrow.after);
    if (arrow.before.empty() || far.empty() || far.size() > 2) {
      return Error("expected PORT -> CONNECTOR or PORT -> PART PORT");
    }
    if (part_names_.empty()) return Error("NODE or SUBSYSTEM must come first");
    Netlist::Wire wire{.port = std::string(arrow.before),
                       .far_part = std::string(far.size() == 2 ? far[0] : ""),
                       .far_port = std::string(far.back()),
                       .rate = arrow.rate};
    if (far.size() == 2) wanted_parts_.emplace_back(line_, wire.far_part);
    netlist_.boards.back().back().wires.push_back(std::move(wire));
    return absl::OkStatus();
  }

  static constexpr size_t kMaxLineLength = 1024;

  const formats::NamedText& text_;
  int64_t line_ = 0;
  Netlist netlist_;
  bool has_top_ = false;
  absl::flat_hash_set<std::string> part_names_;
  std::vector<std::pair<int64_t, std::string>> wanted_parts_;
};

}  // namespace

bool IsNetlist(absl::string_view bytes) { return !TopSystemNames(bytes).empty(); }

void SystemLibrary::Add(const formats::NamedText& text) {
  for (std::string& name : TopSystemNames(text.bytes)) {
    by_type_.emplace(std::move(name), files_.size());
  }
  files_.push_back({text.name, std::string(text.bytes)});
}

absl::StatusOr<const Netlist*> SystemLibrary::Find(absl::string_view type) {
  const auto found = by_type_.find(absl::AsciiStrToLower(type));
  if (found == by_type_.end()) return nullptr;
  File& file = files_[found->second];
  if (!file.netlist) {
    const formats::NamedText text{file.name, file.bytes};
    ASSIGN_OR_RETURN(file.netlist, NetlistParser(text).Parse());
  }
  return &*file.netlist;
}

}  // namespace ibaudit::cabling
