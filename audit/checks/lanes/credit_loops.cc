// Credit loops: cycles of channels in which each waits for buffer space in the next.
//
// If there is no cycle with all traffic on one lane, no assignment of SLs and VLs has one, and
// lanes are never looked at. Only a cycle of traffic between hosts makes them needed.

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/checks/lanes/lane_cycles.h"
#include "audit/checks/lanes/witness.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/channel_cycles.h"
#include "fabric/names.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit::audit::checks {
namespace {

using routing::ChannelComponent;

constexpr absl::string_view kSlsUnknown =
    "the SLs of its paths are unknown: run with the SM up, or give --path-sl FILE or --sl N";
constexpr absl::string_view kMapsUnread = "some of its SL2VL tables could not be read";

class CreditLoopCheck {
 public:
  CreditLoopCheck(const routing::Routing& routing, const MulticastTrees& trees,
                  const AuditOptions& options, AuditResult& result)
      : graph_(routing.graph()),
        fabric_(routing.fabric()),
        trees_(trees),
        options_(options),
        result_(result),
        witnesses_(routing, trees),
        reported_(graph_.channel_count()),
        cleared_(graph_.channel_count()) {}

  // Each list is for the traffic of one scope, with all of it on one lane.
  void Run(const std::vector<ChannelComponent>& hosts,
           const std::vector<ChannelComponent>& multicast,
           const std::vector<ChannelComponent>& switches) {
    if (!hosts.empty()) DecideHostCycles(hosts, multicast);
    ReportWider(multicast, Scope::kMulticast);
    ReportWider(switches, Scope::kSwitches);
    if (result_.lanes_break_cycle) {
      result_.coverage.not_checked.emplace_back(
          "credit loops of traffic to or from switches, where lanes keep host traffic apart");
    }
  }

 private:
  static bool AnyOf(const ChannelComponent& component, const std::vector<bool>& flags) {
    return std::any_of(component.channels.begin(), component.channels.end(),
                       [&](routing::Channel channel) { return flags[channel]; });
  }

  void DecideHostCycles(const std::vector<ChannelComponent>& hosts,
                        const std::vector<ChannelComponent>& multicast) {
    // Multicast shares lanes with host traffic, so the lanes are read as far as the two together
    // reach.
    const std::vector<int> wider = ComponentOfEachChannel(graph_, multicast);
    Region region{std::vector(graph_.channel_count(), Region::kOutside), /*steps=*/true};
    for (const ChannelComponent& component : hosts) {
      const int part = wider[component.channels.front()];
      if (region.part[component.channels.front()] == part) continue;
      for (const routing::Channel channel : multicast[part].channels) region.part[channel] = part;
    }
    if (!options_.sl) result_.wanted.paths = PathsToAsk(graph_, region);
    const bool all_blocked = result_.wanted.paths.empty() && CouldAskForEveryPath(fabric_);
    if (!options_.sl && fabric_.data().path_sls.empty() && !all_blocked) {
      for (const ChannelComponent& component : hosts) ReportCandidate(component, kSlsUnknown);
      if (result_.wanted.paths.empty()) WantMapsForLater(region);
      return;
    }

    LaneMaps maps(fabric_);
    LaneGraph lanes(graph_, maps);
    const Passages passages = HostPassages(graph_, region, options_);
    const std::vector<LaneGraph::Doubt> doubts = lanes.Add(passages);
    for (const auto& cycle : lanes.Cycles()) Report(cycle, Scope::kHosts, /*lanes_known=*/true);
    ReportDoubts(hosts, doubts);
    DecideMulticastOnLanes(multicast, region, lanes, /*hosts_in_doubt=*/!doubts.empty());
    if (result_.lanes_break_cycle && !options_.sl) WarnIfSl0HasACycle(passages, maps);
    maps.AddMissingTo(result_.wanted);
    if (maps.assumed())
      result_.coverage.not_checked.emplace_back("SL2VL tables: SL n is taken to use VL n");
  }

  // With these maps in a snapshot, --sl or --path-sl can decide what no SA did.
  void WantMapsForLater(const Region& region) {
    const uint64_t hosts = fabric_.host_ports().size();
    if (!fabric_.has_sl_to_vl() || hosts * hosts > kMaxPathsToAsk) return;
    LaneMaps maps(fabric_);
    LaneGraph(graph_, maps).Add(HostPassages(graph_, region, options_));
    maps.AddMissingTo(result_.wanted);
  }

  // Applications that do not ask the SA, as NCCL and most MPIs by default, send on SL 0.
  void WarnIfSl0HasACycle(const Passages& passages, LaneMaps& maps) {
    Passages on_sl0;
    for (auto [passage, flow] : passages) {
      if (cleared_[passage.exit]) on_sl0[{passage.exit, passage.in, passage.next_exit, 0}] = flow;
    }
    LaneGraph lanes(graph_, maps);
    lanes.Add(on_sl0);
    if (lanes.Cycles().empty()) return;
    Finding& finding =
        result_.findings.emplace_back(NewFinding(kinds::kNeedsPathSls, Severity::kWarning, {}));
    finding.message = "free of deadlock only while applications take each path's SL from the SA";
    finding.details = {
        {"fix",
         "have MPI and NCCL query path records or use RDMA CM, or route so that one SL is enough"}};
  }

  void ReportDoubts(const std::vector<ChannelComponent>& hosts,
                    const std::vector<LaneGraph::Doubt>& doubts) {
    const std::vector<int> component_of = ComponentOfEachChannel(graph_, hosts);
    std::map<int, bool> sls_unknown;
    for (const LaneGraph::Doubt& doubt : doubts) {
      const int component = component_of[doubt.from];
      if (component == routing::kNoComponent || component != component_of[doubt.to]) continue;
      sls_unknown[component] |= doubt.sl_unknown;
    }
    for (const auto& [component, unknown] : sls_unknown) {
      if (AnyOf(hosts[component], reported_)) continue;
      ReportCandidate(hosts[component], unknown ? WhySlsAreUnknown() : std::string(kMapsUnread));
    }
  }

  std::string WhySlsAreUnknown() const {
    const std::optional<PortRef> hidden = HostHiddenFromAsker(fabric_);
    if (!hidden) return std::string(kSlsUnknown);
    return absl::StrCat("the SA hides the paths of ", EndPortName(fabric_, *hidden),
                        " from this port, which shares no partition with it: run on a full member "
                        "of the default partition, such as the SM's host");
  }

  void DecideMulticastOnLanes(const std::vector<ChannelComponent>& multicast, Region region,
                              LaneGraph& lanes, bool hosts_in_doubt) {
    for (const ChannelComponent& component : multicast) {
      if (region.part[component.channels.front()] == Region::kOutside) continue;
      const bool clear = !AnyOf(component, reported_);
      result_.lanes_break_cycle |= clear;
      for (const routing::Channel channel : component.channels) {
        cleared_[channel] = clear;
        if (!clear) region.part[channel] = Region::kOutside;
      }
    }
    const Passages passages = MulticastPassages(graph_, trees_.groups, region, options_);
    if (passages.empty()) return;
    if (!options_.sl) result_.wanted.group_sls = GroupSlsToAsk(graph_, trees_.groups);
    if (!lanes.Add(passages).empty() || hosts_in_doubt) {
      result_.coverage.not_checked.emplace_back(
          "credit loops of multicast traffic whose lanes are unknown");
    }
    for (const auto& cycle : lanes.Cycles()) {
      if (cleared_[cycle.front().channel]) Report(cycle, Scope::kMulticast, /*lanes_known=*/true);
    }
  }

  void ReportCandidate(const ChannelComponent& component, absl::string_view why) {
    Finding& finding =
        Report(witnesses_.Witness(component.cycle, 0), Scope::kHosts, /*lanes_known=*/false);
    finding.undecided = true;
    finding.details.push_back({"undecided", std::string(why)});
  }

  void ReportWider(const std::vector<ChannelComponent>& components, Scope scope) {
    for (const ChannelComponent& component : components) {
      if (AnyOf(component, reported_) || AnyOf(component, cleared_)) continue;
      Report(witnesses_.Witness(component.cycle, options_.sl.value_or(0)), scope,
             /*lanes_known=*/false);
    }
  }

  Finding& Report(const std::vector<WitnessedStep>& steps, Scope scope, bool lanes_known) {
    std::vector<Place> places;
    for (const WitnessedStep& step : steps) {
      reported_[step.channel] = true;
      places.push_back(At(fabric_, graph_.port_of(step.channel)));
    }
    const bool is_error = scope == Scope::kHosts && lanes_known;
    Finding& finding = result_.findings.emplace_back(NewFinding(
        kinds::kCreditLoop, is_error ? Severity::kError : Severity::kWarning, places, Name(scope)));
    if (scope != Scope::kHosts) {
      // The engine closes such a loop, and the cycle that shows it changes with any cable.
      finding.other_ids = {std::exchange(
          finding.id, NewFinding(kinds::kCreditLoop, finding.severity, {}, Name(scope)).id)};
    }
    constexpr std::array kTraffic = {"traffic between hosts", "multicast traffic",
                                     "traffic to or from switches"};
    finding.scope = scope;
    finding.message = absl::StrCat("credit loop over ", CountOf(steps.size(), "link"),
                                   ", closed by ", kTraffic[static_cast<int>(scope)],
                                   lanes_known ? "" : " if it shares one lane");
    for (size_t i = 0; i < steps.size(); ++i) {
      const Flow flow = steps[i].flow;
      finding.cycle.push_back({places[i], steps[i].vl, flow.source, flow.destination});
      if (is_error) AddFlowEvidence(flow, finding.evidence);
    }
    return finding;
  }

  void AddFlowEvidence(Flow flow, ReadList& evidence) const {
    for (const PortRef source : fabric_.Owners(flow.source)) {
      const auto& facing = fabric_.port(source).peer;
      if (!facing) continue;
      AddRouteEvidence(graph_, graph_.index(facing->node), flow.destination, evidence);
      AddMapEvidence(*facing, flow.destination, evidence);
    }
  }

  // The maps that were read along a route, which has no forwarding loop if it is a witness.
  void AddMapEvidence(PortRef entry, Lid destination, ReadList& evidence) const {
    for (const auto [at, out] : FollowRoute(graph_, graph_.index(entry.node), destination).steps) {
      const auto& maps = graph_.node(at).sl_to_vl;
      if (maps && maps->contains(std::pair(entry.port, out)))
        evidence.turns.push_back({entry.node, entry.port, out});
      if (graph_.next(at, out) != routing::kNoSwitch) entry = *fabric_.port({entry.node, out}).peer;
    }
  }

  const routing::SwitchGraph& graph_;
  const Fabric& fabric_;
  const MulticastTrees& trees_;
  const AuditOptions& options_;
  AuditResult& result_;
  WitnessFinder witnesses_;
  // Both by channel.
  std::vector<bool> reported_;
  std::vector<bool> cleared_;  // on a one-lane cycle of host traffic that the real lanes break
};

}  // namespace

void CheckCreditLoops(const CheckInput& input, AuditResult& result) {
  const routing::Routing& routing = input.routing.whole();
  const MulticastTrees& trees = input.trees;
  const AuditOptions& options = input.options;
  result.coverage.Seek({kinds::kCreditLoop});
  if (!options.sl) result.coverage.Seek({kinds::kNeedsPathSls});
  const routing::SwitchGraph& graph = routing.graph();
  if (!routing.may_have_valley() && !routing::HasValley(graph, trees.turns)) return;
  const routing::UnicastTurns& unicast = routing.turns();
  routing::TurnSet turns = unicast.between_hosts;
  turns |= trees.turns;
  routing::TurnSet all_turns = turns;
  all_turns |= unicast.others;
  std::vector<ChannelComponent> switches;
  std::vector<ChannelComponent> multicast;
  tbb::parallel_invoke([&] { switches = FindChannelCycles(graph, all_turns); },
                       [&] { multicast = FindChannelCycles(graph, turns); });
  if (switches.empty()) return;
  const bool same = multicast.empty() || trees.groups.empty();
  CreditLoopCheck(routing, trees, options, result)
      .Run(same ? multicast : FindChannelCycles(graph, unicast.between_hosts), multicast, switches);
}

}  // namespace ibaudit::audit::checks
