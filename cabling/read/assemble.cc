#include "cabling/read/assemble.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cabling/read/fields.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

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
