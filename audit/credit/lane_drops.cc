#include "audit/credit/lane_drops.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/credit/lane_maps.h"
#include "audit/credit/passages.h"
#include "audit/kinds.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

// A wrong QoS setting hits every port at once, so there is one finding for each way to drop.
struct DroppedTraffic {
  std::set<int> sls;
  std::map<PortRef, std::pair<Turn, Flow>> by_exit;
};

class LaneDropCheck {
 public:
  explicit LaneDropCheck(const SwitchGraph& graph)
      : graph_(graph),
        fabric_(graph.fabric()),
        maps_(fabric_),
        in_doubt_{std::vector(graph.channel_count(), Region::kOutside)} {}

  void Add(const Passages& passages) {
    for (const auto& [passage, flow] : passages) {
      const PortRef exit = graph_.port_of(passage.exit);
      bool decided = CheckTurn({exit.node, passage.in, exit.port}, passage.sl, flow);
      const auto& sender = fabric_.port({exit.node, passage.in}).peer;
      if (sender && graph_.index(sender->node) == kNoSwitch) {
        decided &= CheckTurn({sender->node, PortNum(0), sender->port}, passage.sl, flow);
      }
      if (!decided) in_doubt_.part[passage.exit] = 0;
    }
  }

  bool Finish(const GroupSwitches& groups, AuditResult& result) const {
    maps_.AddMissingTo(result.wanted);
    if (maps_.assumed()) return false;
    Report(on_drop_vl_, "vl15", "VL 15, which drops it", result);
    Report(on_idle_vl_, "not operational", "a lane that is not operational", result);
    if (!maps_unread_ && !sls_needed_) return true;

    // SLs cost many more queries than maps, so they are asked for only where a map drops some.
    if (sls_needed_) {
      std::vector<PathQuery> paths = PathsToAsk(graph_, in_doubt_);
      std::ranges::move(paths, std::back_inserter(result.wanted.paths));
      result.wanted.group_sls = GroupSlsToAsk(graph_, groups);
    }
    Finding& finding =
        result.findings.emplace_back(NewFinding(kinds::kUnread, Severity::kWarning, {}, "lanes"));
    finding.undecided = true;
    finding.message = maps_unread_ ? "some SL2VL tables in use could not be read"
                                   : "some ports drop some SLs, and the SLs in use are unknown";
    return false;
  }

 private:
  bool Drops(Turn turn, uint8_t vl) const {
    const int operational = fabric_.port({turn.node, turn.out}).operational_vls;
    return vl == kDropVl || (operational != 0 && vl >= operational);
  }

  // Returns false if it takes the flow's SL to tell.
  bool CheckTurn(Turn turn, uint8_t sl, Flow flow) {
    const std::optional<SlToVl> map = maps_.Find(turn);
    maps_unread_ |= !map;
    if (!map) return true;
    if (sl == Passage::kUnknownSl) {
      const bool drops_some =
          std::ranges::any_of(*map, [&](uint8_t vl) { return Drops(turn, vl); });
      sls_needed_ |= drops_some;
      return !drops_some;
    }
    if (Drops(turn, (*map)[sl])) {
      DroppedTraffic& dropped = (*map)[sl] == kDropVl ? on_drop_vl_ : on_idle_vl_;
      dropped.sls.insert(sl);
      auto& kept = dropped.by_exit.try_emplace({turn.node, turn.out}, turn, flow).first->second;
      kept = std::min(kept, {turn, flow});
    }
    return true;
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
    const size_t others = dropped.by_exit.size() - 1;
    finding.message = absl::StrCat("traffic on SL ", absl::StrJoin(dropped.sls, ", "),
                                   " is mapped to ", lane, ", at ", PortName(fabric_, first_exit),
                                   others > 0 ? " and " + CountOf(others, "more port") : "");
    if (IsUnicast(first_use.second.destination)) finding.example = first_use.second;
    result.findings.push_back(std::move(finding));
  }

  const SwitchGraph& graph_;
  const Fabric& fabric_;
  LaneMaps maps_;
  Region in_doubt_;
  DroppedTraffic on_drop_vl_;
  DroppedTraffic on_idle_vl_;  // one that is not operational
  bool maps_unread_ = false;
  bool sls_needed_ = false;
};

}  // namespace

bool CheckLaneDrops(const SwitchGraph& graph, const GroupSwitches& groups,
                    const AuditOptions& options, AuditResult& result) {
  Region working{std::vector(graph.channel_count(), Region::kOutside)};
  for (Channel channel = 0; channel < graph.channel_count(); ++channel) {
    const PortRef exit = graph.port_of(channel);
    if (exit.port != PortNum(0) && !LinkFault(graph.fabric(), exit)) working.part[channel] = 0;
  }
  LaneDropCheck check(graph);
  check.Add(HostPassages(graph, working, options));
  check.Add(MulticastPassages(graph, groups, working, options));
  return check.Finish(groups, result);
}

}  // namespace ibaudit
