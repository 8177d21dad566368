// Absent nodes are gathered into units, each as large as is wholly absent: a system, a board or a
// node. A unit with a cable to something present is a cause. The others lie behind causes, and
// causes that share what lies behind them are one finding.

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "cabling/match/comparison.h"
#include "cabling/node_identity.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

struct Enclosure {
  std::string key;  // of the system
  std::string system;
  std::string board;
};

Enclosure EnclosureOf(const Comparison& comparison, Side side, int node) {
  const GraphNode& vertex = comparison.nodes(side)[node];
  if (side == kPlanned) {
    const PlanNode& planned = comparison.plan().nodes[node];
    return {NameKey(planned.system), planned.system, planned.board};
  }
  const Node& found = comparison.fabric().node(NodeId(node));
  if (vertex.name.empty() || (vertex.repeated_name && !vertex.planned_system)) {
    const std::string chassis = ChassisKey(found);
    return {chassis.empty() ? absl::StrCat("\n", node) : chassis, comparison.OwnName(node)};
  }
  const std::string name = NodeName(found);
  const NameParts parts = SplitName(name, found.type);
  return {vertex.system, std::string(parts.system), std::string(parts.board)};
}

struct Unit {
  absl::string_view level;
  std::string name;
  std::vector<int> nodes;
  bool is_switch = false;
  bool is_cause = false;
};

class AbsenceFinder {
 public:
  AbsenceFinder(const Comparison& comparison, Side side)
      : comparison_(comparison), side_(side), unit_of_(comparison.size(side), -1) {}

  void AddFaults(std::vector<CablingFault>& faults) {
    GatherUnits();
    leader_.resize(units_.size());
    std::iota(leader_.begin(), leader_.end(), 0);
    ForEachCable(
        [&](int node, FarEnd far) { units_[unit_of_[node]].is_cause |= LeadsOut(node, far); });
    ForEachCable([&](int node, FarEnd far) {
      if (IsAbsent(far.node) && !units_[unit_of_[node]].is_cause) {
        leader_[LeaderOf(unit_of_[node])] = LeaderOf(unit_of_[far.node]);
      }
    });
    absl::btree_map<int, std::vector<const Unit*>> groups;
    for (int unit = 0; unit < std::ssize(units_); ++unit) {
      groups[LeaderOf(unit)].push_back(&units_[unit]);
    }
    for (const auto& [leader, units] : groups) faults.push_back(FaultOf(units));
  }

 private:
  bool IsAbsent(int node) const { return comparison_.presence(side_, node) == Presence::kAbsent; }
  bool LeadsOut(int node, FarEnd far) const {
    return far.cabled() && !IsAbsent(far.node) &&
           (side_ == kPlanned || !comparison_.IsUnplannedInside(node, far));
  }

  void ForEachCable(auto visit) const {
    for (const Unit& unit : units_) {
      for (const int node : unit.nodes) {
        for (const FarEnd far : comparison_.nodes(side_)[node].ports) {
          if (far.cabled()) visit(node, far);
        }
      }
    }
  }

  int LeaderOf(int unit) {
    while (leader_[unit] != unit) unit = leader_[unit] = leader_[leader_[unit]];
    return unit;
  }

  void GatherUnits() {
    absl::flat_hash_set<std::pair<std::string, std::string>> present;  // systems, and their boards
    for (int node = 0; node < comparison_.size(side_); ++node) {
      enclosures_.push_back(EnclosureOf(comparison_, side_, node));
      if (IsAbsent(node)) continue;
      present.insert({enclosures_[node].key, ""});
      present.insert({enclosures_[node].key, enclosures_[node].board});
    }
    absl::flat_hash_map<std::pair<std::string, std::string>, int> known;
    for (int node = 0; node < comparison_.size(side_); ++node) {
      if (!IsAbsent(node)) continue;
      const Enclosure& enclosure = enclosures_[node];
      const bool system_elsewhere =
          side_ == kFound && comparison_.nodes(side_)[node].planned_system;
      Unit unit{"node", comparison_.NameOf(side_, node)};
      std::string part = absl::StrCat("\n", node);
      if (!present.contains({enclosure.key, ""}) && !system_elsewhere) {
        unit = {"system", enclosure.system};
        part = "";
      } else if (!enclosure.board.empty() && !present.contains({enclosure.key, enclosure.board})) {
        unit = {"board", absl::StrCat(enclosure.system, "/", enclosure.board)};
        part = enclosure.board;
      }
      const auto [entry, added] = known.try_emplace({enclosure.key, part}, units_.size());
      if (added) units_.push_back(std::move(unit));
      unit_of_[node] = entry->second;
      units_[entry->second].nodes.push_back(node);
      units_[entry->second].is_switch |= comparison_.IsSwitch(side_, node);
    }
  }

  static std::string NounFor(const Unit& unit, size_t count) {
    if (unit.level == "board") return count == 1 ? "board" : "boards";
    if (unit.level == "node" && unit.is_switch) return count == 1 ? "switch chip" : "switch chips";
    if (unit.level == "node") return count == 1 ? "adapter" : "adapters";
    if (unit.is_switch) return count == 1 ? "switch" : "switches";
    return count == 1 ? "host" : "hosts";
  }

  // Adds the unit's boards to `fault`, and its cables: those that lead out or, for an island, all.
  void AddCause(const Unit& unit, CablingFault& fault) const {
    fault.names.push_back(unit.name);
    for (const int node : unit.nodes) {
      const Enclosure& enclosure = enclosures_[node];
      if (!enclosure.board.empty()) {
        fault.boards.push_back(absl::StrCat(enclosure.system, "/", enclosure.board));
      }
      if (side_ == kFound && fault.finding.places.empty()) {
        fault.finding.places.push_back(comparison_.PlaceOf(node));
      }
      const std::vector<FarEnd>& ports = comparison_.nodes(side_)[node].ports;
      for (int port = 1; port < std::ssize(ports); ++port) {
        const bool wanted = unit.is_cause ? LeadsOut(node, ports[port])
                                          : ports[port].cabled() && !ports[port].internal;
        if (!wanted) continue;
        (side_ == kPlanned ? fault.planned : fault.found)
            .push_back(comparison_.CableAt(side_, node, port));
      }
    }
  }

  std::string FixFor(const Unit& unit) const {
    if (side_ == kFound) return "add it to the plan, or unplug it";
    if (unit.level == "board") return "check that the board is fitted and has power";
    if (unit.is_switch) return "check its power and its cables";
    return "check that it is up, and its cable";
  }

  CablingFault FaultOf(const std::vector<const Unit*>& units) const {
    const bool has_cause = std::ranges::any_of(units, &Unit::is_cause);
    const bool has_switch = std::ranges::any_of(units, &Unit::is_switch);
    CablingFault fault;
    std::vector<const Unit*> causes;
    for (const Unit* unit : units) {
      if (has_cause ? unit->is_cause : unit->is_switch == has_switch) {
        causes.push_back(unit);
        AddCause(*unit, fault);
      } else {
        fault.behind.push_back(unit->name);
      }
    }
    std::ranges::sort(fault.boards);
    fault.boards.erase(std::ranges::unique(fault.boards).begin(), fault.boards.end());
    const Unit& first = *causes[0];
    const bool alike = std::ranges::all_of(causes, [&](const Unit* unit) {
      return unit->level == first.level && unit->is_switch == first.is_switch;
    });
    fault.level = std::string(alike ? first.level : "node");
    fault.fix = FixFor(first);

    std::vector<audit::Detail> details;
    if (fault.level == "system" && !fault.boards.empty()) {
      details.push_back({"boards", Hostlist(fault.boards)});
    }
    if (side_ == kFound && comparison_.nodes(kFound)[first.nodes[0]].name.empty()) {
      details.push_back({"named", NodeName(comparison_.fabric(), NodeId(first.nodes[0]))});
    }
    if (!fault.behind.empty()) details.push_back({"behind", Hostlist(fault.behind)});
    std::string message = absl::StrCat(
        alike ? NounFor(first, causes.size()) : "nodes", " ", ShortHostlist(fault.names),
        causes.size() == 1 ? " is " : " are ", side_ == kPlanned ? "missing" : "not in the plan");
    if (!fault.behind.empty()) {
      absl::StrAppend(&message, ", with ", FormatCount(fault.behind.size()), " more behind ",
                      causes.size() == 1 ? "it" : "them");
    }
    return WithFinding(side_ == kPlanned ? audit::kinds::kMissingNode : audit::kinds::kExtraNode,
                       side_ == kPlanned ? audit::Severity::kError : audit::Severity::kWarning,
                       std::move(message), std::move(fault), std::move(details));
  }

  const Comparison& comparison_;
  Side side_;
  std::vector<Enclosure> enclosures_;  // by node
  std::vector<int> unit_of_;           // by node
  std::vector<Unit> units_;
  std::vector<int> leader_;  // a disjoint-set forest of units
};

}  // namespace

void AddAbsenceFaults(const Comparison& comparison, Side side, MatchResult& result) {
  int absent = 0;
  for (int node = 0; node < comparison.size(side); ++node) {
    absent += comparison.presence(side, node) == Presence::kAbsent ? 1 : 0;
  }
  (side == kPlanned ? result.summary.missing_nodes : result.summary.extra_nodes) = absent;
  if (absent > 0) AbsenceFinder(comparison, side).AddFaults(result.faults);
}

}  // namespace ibaudit::cabling
