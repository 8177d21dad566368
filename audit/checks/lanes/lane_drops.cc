// SLs in use that a port drops: mapped to VL 15, or to a lane that is not operational. Without
// `check_lanes`, the turns in use are sought only if some map that is there drops SL 0 or an SL
// known to be in use.
#include <algorithm>
#include <bitset>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/checks/checks.h"
#include "audit/checks/lanes/lane_cycles.h"
#include "audit/checks/lanes/passages.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

// A wrong QoS setting hits every port at once, so there is one finding for each way to drop.
struct DroppedTraffic {
  std::set<int> sls;
  std::map<PortRef, std::pair<Turn, Flow>> by_exit;
};

using SlSet = std::bitset<kServiceLevels>;

bool IsDropLane(const Port& exit, uint8_t vl) {
  return vl == kDropVl || (exit.operational_vls != 0 && vl >= exit.operational_vls);
}

SlSet DroppedSls(const Port& exit, const SlToVl& map) {
  SlSet dropped;
  for (int sl = 0; sl < kServiceLevels; ++sl) dropped[sl] = IsDropLane(exit, map[sl]);
  return dropped;
}

// SL 0 is what traffic uses unless it is told otherwise.
SlSet SlsKnownInUse(const Fabric& fabric, const AuditOptions& options) {
  if (options.sl) return SlSet().set(*options.sl);
  std::array<bool, 256> seen = {true};
  for (const auto& [guid, sls] : fabric.data().path_sls) {
    for (const uint8_t sl : sls->entries()) seen[sl] = true;
  }
  for (const auto& [mlid, group] : fabric.data().groups) seen[group.sl.value_or(0)] = true;
  SlSet sls;
  for (int sl = 0; sl < kServiceLevels; ++sl) sls[sl] = seen[sl];
  return sls;
}

bool SomeMapDrops(const Fabric& fabric, SlSet sls) {
  return std::ranges::any_of(fabric.nodes(), [&](const Node& node) {
    return node.sl_to_vl && std::ranges::any_of(*node.sl_to_vl, [&](const auto& entry) {
             const PortNum out = entry.first.second;
             return node.has_port(out) && node.port(out).peer &&
                    (DroppedSls(node.port(out), entry.second) & sls).any();
           });
  });
}

// A node that was asked for maps and gave none has an empty table.
void ReportUnansweredSamples(const Fabric& fabric, AuditResult& result) {
  std::vector<PortRef> silent;
  bool any_answered = false;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const auto& maps = fabric.node(id).sl_to_vl;
    if (maps && maps->empty()) silent.push_back({id, PortNum(0)});
    any_answered |= maps && !maps->empty();
  }
  // The simulator has no maps to give if it serves files that hold none.
  if (silent.empty() || (!any_answered && fabric.data().origin.kind == Origin::Kind::kSimulated))
    return;
  Finding& finding = result.findings.emplace_back(
      FindingFor(kinds::kUnread, Severity::kWarning, fabric, silent, "lanes"));
  finding.undecided = true;
  finding.message = absl::StrCat(
      "could not read the SL2VL table of ",
      silent.size() == 1 ? NodeName(fabric, silent[0].node) : CountOf(silent.size(), "node"));
  if (silent.size() > 1) finding.details = {{"on", NodeList(fabric, silent)}};
}

class LaneDropCheck {
 public:
  // Where a flow's SL is unknown, only a map that drops one of `watched` leaves a doubt.
  LaneDropCheck(const routing::SwitchGraph& graph, SlSet watched)
      : graph_(graph),
        watched_(watched),
        fabric_(graph.fabric()),
        maps_(fabric_),
        in_doubt_{std::vector(graph.channel_count(), Region::kOutside)} {}

  void Add(const Passages& passages) {
    for (const auto& [passage, flow] : passages) {
      const PortRef exit = graph_.port_of(passage.exit);
      bool decided = CheckTurn({exit.node, passage.in, exit.port}, passage.sl, flow);
      const auto& sender = fabric_.port({exit.node, passage.in}).peer;
      if (sender && graph_.index(sender->node) == routing::kNoSwitch) {
        decided &= CheckTurn({sender->node, PortNum(0), sender->port}, passage.sl, flow);
      }
      if (!decided) in_doubt_.part[passage.exit] = 0;
    }
  }

  bool Finish(const routing::GroupSwitches& groups, AuditResult& result) const {
    maps_.AddMissingTo(result.wanted);
    if (maps_.assumed()) return false;
    Report(on_drop_vl_, "vl15", "VL 15, which drops it", result);
    Report(on_idle_vl_, "not operational", "a lane that is not operational", result);
    if (!maps_unread_ && doubtful_sls_.none()) return true;

    // SLs cost many more queries than maps, so they are asked for only where a map drops some.
    if (doubtful_sls_.any()) {
      std::vector<PathQuery> paths = PathsToAsk(graph_, in_doubt_);
      std::ranges::move(paths, std::back_inserter(result.wanted.paths));
      result.wanted.group_sls = GroupSlsToAsk(graph_, groups);
    }
    Finding& finding =
        result.findings.emplace_back(NewFinding(kinds::kUnread, Severity::kWarning, {}, "lanes"));
    finding.undecided = true;
    finding.message = "some SL2VL tables in use could not be read";
    if (doubtful_sls_.none()) return false;
    std::vector<int> sls;
    for (int sl = 0; sl < kServiceLevels; ++sl) {
      if (doubtful_sls_[sl]) sls.push_back(sl);
    }
    finding.message = absl::StrCat("SL ", absl::StrJoin(sls, ", "), " is dropped at ",
                                   PortAndOthers(*doubtful_exits_.begin(), doubtful_exits_.size()),
                                   ", and the SLs in use are unknown");
    finding.details = {{"fix", "run with the SM up, or give --path-sl FILE or --sl N"}};
    return false;
  }

 private:
  // Returns false if it takes the flow's SL to tell.
  bool CheckTurn(Turn turn, uint8_t sl, Flow flow) {
    const std::optional<SlToVl> map = maps_.Find(turn);
    maps_unread_ |= !map;
    if (!map) return true;
    const PortRef exit{turn.node, turn.out};
    if (sl == Passage::kUnknownSl) {
      const SlSet dropped = DroppedSls(fabric_.port(exit), *map) & watched_;
      if (dropped.any()) doubtful_exits_.insert(exit);
      doubtful_sls_ |= dropped;
      return dropped.none();
    }
    if (IsDropLane(fabric_.port(exit), (*map)[sl])) {
      DroppedTraffic& dropped = (*map)[sl] == kDropVl ? on_drop_vl_ : on_idle_vl_;
      dropped.sls.insert(sl);
      auto& kept = dropped.by_exit.try_emplace(exit, turn, flow).first->second;
      kept = std::min(kept, {turn, flow});
    }
    return true;
  }

  std::string PortAndOthers(PortRef first, size_t count) const {
    return PortName(fabric_, first) + (count > 1 ? " and " + CountOf(count - 1, "more port") : "");
  }

  void Report(const DroppedTraffic& dropped, absl::string_view qualifier, absl::string_view lane,
              AuditResult& result) const {
    constexpr size_t kMaxPlaces = 100;
    if (dropped.by_exit.empty()) return;
    Finding finding = NewFinding(kinds::kLaneDrop, Severity::kError, {}, qualifier);
    finding.magnitude = dropped.by_exit.size() * dropped.sls.size();
    for (const auto& [exit, use] : dropped.by_exit) {
      if (finding.places.size() == kMaxPlaces) break;
      finding.places.push_back(At(fabric_, exit));
      finding.evidence.turns.push_back(use.first);
      finding.evidence.ports.push_back(exit);  // for its operational lanes
    }
    const auto& [first_exit, first_use] = *dropped.by_exit.begin();
    finding.message =
        absl::StrCat("traffic on SL ", absl::StrJoin(dropped.sls, ", "), " is mapped to ", lane,
                     ", at ", PortAndOthers(first_exit, dropped.by_exit.size()));
    if (IsUnicast(first_use.second.destination)) finding.example = first_use.second;
    result.findings.push_back(std::move(finding));
  }

  const routing::SwitchGraph& graph_;
  SlSet watched_;
  const Fabric& fabric_;
  LaneMaps maps_;
  Region in_doubt_;
  DroppedTraffic on_drop_vl_;
  DroppedTraffic on_idle_vl_;  // one that is not operational
  bool maps_unread_ = false;
  // What is dropped where the SLs in use are unknown.
  std::set<PortRef> doubtful_exits_;
  SlSet doubtful_sls_;
};

}  // namespace

void CheckLaneDrops(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  const AuditOptions& options = input.options;
  const routing::SwitchGraph& graph = input.routing.graph();
  const routing::GroupSwitches& groups = input.trees.groups;
  const SlSet watched = options.check_lanes ? ~SlSet() : SlsKnownInUse(fabric, options);
  const auto leave_unchecked = [&](bool partly) {
    result.coverage.not_checked.emplace_back(
        partly ? "SL-to-VL drops on every turn and for every SL (--lanes)"
               : "SL-to-VL drops (--lanes)");
  };
  if (!options.check_lanes && !SomeMapDrops(fabric, watched)) {
    ReportUnansweredSamples(fabric, result);
    return leave_unchecked(fabric.has_sl_to_vl());
  }
  Region working{std::vector(graph.channel_count(), Region::kOutside)};
  for (routing::Channel channel = 0; channel < graph.channel_count(); ++channel) {
    const PortRef exit = graph.port_of(channel);
    if (exit.port != PortNum(0) && !routing::LinkFault(graph.fabric(), exit))
      working.part[channel] = 0;
  }
  LaneDropCheck check(graph, watched);
  check.Add(HostPassages(graph, working, options));
  check.Add(MulticastPassages(graph, groups, working, options));
  const bool decided = check.Finish(groups, result);
  if (!decided || !options.check_lanes) return leave_unchecked(decided);
  result.coverage.Seek({kinds::kLaneDrop});
}

}  // namespace ibaudit::audit::checks
