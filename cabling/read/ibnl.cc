#include "cabling/read/ibnl.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cabling/read/plan_readers.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/lines.h"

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

class SystemAssembler {
 public:
  SystemAssembler(const Netlist& netlist, absl::string_view name, BoardModifiers modifiers,
                  int64_t& steps, PlanBuilder& builder)
      : netlist_(netlist),
        name_(name),
        modifiers_(std::move(modifiers)),
        steps_(steps),
        builder_(builder) {}

  absl::StatusOr<Connectors> Assemble() {
    const Netlist::Board& top = netlist_.boards[netlist_.top];
    one_chip_ = top.size() == 1 && top[0].chip;
    ASSIGN_OR_RETURN(Connectors panel, AddBoard(top, "", 0));
    // Plans that ibdiagnet writes give a one-chip system the modifier "main=4x".
    if (!modifiers_.empty() && !one_chip_) {
      return builder_.Error(absl::StrCat("CFG names the board ", modifiers_.begin()->first,
                                         ", which ", name_, " does not have"));
    }
    return panel;
  }

 private:
  // A part as it was built. A removed board has no connectors.
  struct Built {
    const Netlist::Part* part = nullptr;
    PlanNodeId node;
    Connectors connectors;
  };

  absl::Status Spend(size_t steps) {
    steps_ -= static_cast<int64_t>(steps);
    if (steps_ >= 0) return absl::OkStatus();
    return builder_.Error(absl::StrCat("the systems have more parts and wires than the limit of ",
                                       FormatCount(kMaxAssemblySteps)));
  }

  absl::StatusOr<Connectors> AddBoard(const Netlist::Board& board, const std::string& path,
                                      int depth) {
    absl::flat_hash_map<absl::string_view, Built> parts;
    for (const Netlist::Part& part : board) {
      RETURN_IF_ERROR(Spend(1 + part.wires.size()));
      Built built{.part = &part};
      if (part.chip) {
        ASSIGN_OR_RETURN(built.node, AddChip(part, path));
      } else {
        ASSIGN_OR_RETURN(built.connectors, AddSubsystem(part, path + part.name, depth + 1));
      }
      parts[part.name] = std::move(built);
    }
    Connectors connectors;
    for (const Netlist::Part& part : board) {
      for (const Netlist::Wire& wire : part.wires) {
        ASSIGN_OR_RETURN(std::optional<Connector> near, Find(parts[part.name], wire.port));
        if (!near) continue;
        near->rate = RateOr(near->rate, wire.rate);
        if (wire.far_part.empty()) {
          connectors[absl::AsciiStrToLower(wire.far_port)] = *near;
          if (depth == 0) RETURN_IF_ERROR(builder_.Label(near->end, wire.far_port));
          continue;
        }
        ASSIGN_OR_RETURN(const auto far, Find(parts[wire.far_part], wire.far_port));
        if (!far) continue;
        RETURN_IF_ERROR(builder_.Connect(near->end, far->end, RateOr(near->rate, far->rate), true));
      }
    }
    return connectors;
  }

  absl::StatusOr<PlanNodeId> AddChip(const Netlist::Part& part, const std::string& path) {
    return builder_.AddNode(
        {.name = one_chip_ ? std::string(name_) : absl::StrCat(name_, "/", path, part.name),
         .system = std::string(name_),
         .board = path.substr(0, path.find('/')),
         .type = part.chip});
  }

  absl::StatusOr<Connectors> AddSubsystem(const Netlist::Part& part, const std::string& path,
                                          int depth) {
    if (depth > kMaxBoardDepth) {
      return builder_.Error(
          absl::StrCat("the boards of ", name_, " nest deeper than ", kMaxBoardDepth, " levels"));
    }
    std::string type = part.board_type;
    if (const auto modifier = modifiers_.extract(absl::AsciiStrToLower(path))) {
      if (modifier.mapped() == "r" || modifier.mapped() == "removed") return Connectors();
      absl::StrAppend(&type, ":", modifier.mapped());
    }
    const auto found = netlist_.board_types.find(absl::AsciiStrToLower(type));
    if (found == netlist_.board_types.end()) {
      return builder_.Error(absl::StrCat("the definition of ", name_, " has no SYSTEM ", type,
                                         " for its board ", path));
    }
    return AddBoard(netlist_.boards[found->second], path + "/", depth);
  }

  // Nullopt for a connector that this variant of a board lacks, which leaves the wire out.
  absl::StatusOr<std::optional<Connector>> Find(const Built& built, const std::string& port) const {
    if (!built.part->chip) {
      const auto found = built.connectors.find(absl::AsciiStrToLower(port));
      return found == built.connectors.end() ? std::nullopt : std::optional(found->second);
    }
    const std::optional<PortNum> number = ParsePlanPort(port);
    if (!number || number->value > built.part->port_count) {
      return builder_.Error(absl::StrCat("the definition of ", name_, " wires port ", port, " of ",
                                         built.part->name, ", which has ",
                                         CountOf(built.part->port_count, "port")));
    }
    return std::optional(Connector{.end = {built.node, *number}});
  }

  const Netlist& netlist_;
  absl::string_view name_;
  BoardModifiers modifiers_;  // those not used yet
  int64_t& steps_;
  PlanBuilder& builder_;
  bool one_chip_ = false;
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

absl::StatusOr<Connectors> AssembleSystem(const Netlist& netlist, absl::string_view name,
                                          BoardModifiers modifiers, int64_t& steps,
                                          PlanBuilder& builder) {
  return SystemAssembler(netlist, name, std::move(modifiers), steps, builder).Assemble();
}

PlannedRate RateOr(PlannedRate rate, PlannedRate fallback) {
  if (rate.width == Width::kUnknown) rate.width = fallback.width;
  if (rate.speed == Speed::kUnknown) rate.speed = fallback.speed;
  return rate;
}

}  // namespace ibaudit::cabling
