// Findings for the walks that adaptive routing allows, beyond the static routes.
#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/checks/checks.h"
#include "audit/core/places.h"
#include "audit/routing/channel_cycles.h"
#include "audit/routing/choices.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

using routing::AdaptiveRoutes;
using routing::Channel;
using routing::Choices;
using routing::Route;
using routing::RouteFault;
using routing::SwitchGraph;

bool IsMellanoxSwitch(const Node& node) {
  constexpr uint32_t kMellanox = 0x0002c9;
  if (node.vendor_id != 0) return node.vendor_id == kMellanox;
  // Some listings have no vendor ID.
  return node.guid.value >> 40 == kMellanox || absl::StartsWith(node.description, "MF0;") ||
         absl::StrContains(node.description, "Mellanox");
}

// "leaf1 entry 26 (group 3) allows port 5".
std::string GroupEntryText(const SwitchGraph& graph, const Choices& choices, Route::Step step,
                           Lid lid) {
  const AdaptiveTable::Group* group = choices.GroupOf(step.at, lid);
  return absl::StrCat(
      NodeName(graph.node(step.at)), " entry ", lid.value,
      group != nullptr ? absl::StrCat(" (group ", group->number, ") allows") : " holds", " port ",
      step.exit.value);
}

Finding RiskFinding(const SwitchGraph& graph, const Choices& choices, const RouteFault& fault,
                    const AdaptiveRoutes::Risk& risk, HostLister& lister) {
  const Fabric& fabric = graph.fabric();
  const routing::Victims& victims = risk.victims;
  const auto [lid, source] = *victims.example;
  const Route walk = choices.ExampleWalk(graph.index(fabric.port(source).peer->node), lid, fault);
  const auto place_of = [&](Route::Step step) {
    return step.exit == kNoRoute ? At(fabric, graph.id(step.at))
                                 : At(fabric, {graph.id(step.at), step.exit});
  };
  const Route::Step last{graph.index(fault.exit.node), fault.exit.port};
  Finding finding =
      NewFinding(walk.loops ? kinds::kAdaptiveLoop : kinds::kAdaptiveBlackHole, Severity::kError,
                 {place_of(last)}, fault.reason == routing::Reason::kAboveTop ? "top" : "");
  const std::string target = absl::StrCat(
      EndPortName(fabric, graph.FindDestination(lid)->owner), " (LID ", lid.value, ")",
      victims.lids.size() > 1 ? " and " + CountOf(victims.lids.size() - 1, "more LID") : "");
  finding.message =
      walk.loops
          ? absl::StrCat("adaptive routes to ", target, " can circle through ",
                         PortName(fabric, fault.exit))
          : absl::StrCat("adaptive routes to ", target,
                         " can be lost: ", DescribeEnd(graph, {fault.reason, last.at, last.exit}));

  // The entry to blame is the last one that lets the walk leave the static routes on its way there.
  Route::Step blamed = last;
  std::vector<std::string> hops = {EndPortName(fabric, source)};
  bool arrived = false;
  for (const Route::Step& step : walk.steps) {
    if (!arrived && step.exit != graph.entry(step.at, lid)) blamed = step;
    arrived |= step.at == last.at;
    hops.push_back(step.exit == kNoRoute ? NodeName(graph.node(step.at))
                                         : PortName(fabric, {graph.id(step.at), step.exit}));
  }
  if (walk.loops)
    hops.push_back(NodeName(graph.node(graph.next(walk.steps.back().at, walk.steps.back().exit))));
  finding.details = {{"group", GroupEntryText(graph, choices, blamed, lid)},
                     {"walk", absl::StrJoin(hops, " -> ")},
                     {"at risk", CountOf(risk.pairs, "host pair")},
                     {"fix", "make the SM sweep, so that it loads the groups and entries again"}};
  finding.lids = victims.lids;
  finding.pairs_at_risk = finding.magnitude = risk.pairs;
  finding.example = {fabric.port(source).lid, lid};
  finding.sources =
      lister.Describe(victims.CountSources(graph), [&] { return victims.ListSources(graph); });
  std::vector<NodeId> owners;
  owners.reserve(victims.lids.size());
  for (const Lid other : victims.lids) owners.push_back(graph.FindDestination(other)->owner.node);
  finding.destinations = lister.Describe(owners);
  return finding;
}

void ReportRisks(const SwitchGraph& graph, const AdaptiveRoutes& routes, Findings& findings) {
  const Choices choices(graph);
  HostLister lister(graph.fabric());
  for (const bool loops : {false, true}) {
    std::vector<const std::pair<const RouteFault, AdaptiveRoutes::Risk>*> worst;
    for (const auto& risk : routes.risks) {
      if ((risk.first.reason == routing::Reason::kLoop) == loops) worst.push_back(&risk);
    }
    std::ranges::stable_sort(worst, std::greater(),
                             [](const auto* risk) { return risk->second.pairs; });
    for (const auto* risk : absl::MakeSpan(worst).subspan(0, kMaxFindingsOfAKind)) {
      findings.push_back(RiskFinding(graph, choices, risk->first, risk->second, lister));
    }
    if (worst.size() <= kMaxFindingsOfAKind) continue;
    findings.push_back(FindingForTheRest(loops ? kinds::kAdaptiveLoop : kinds::kAdaptiveBlackHole,
                                         Severity::kError, worst.size() - kMaxFindingsOfAKind));
    findings.back().magnitude = worst.size() - kMaxFindingsOfAKind;
  }
}

void ReportDeadPorts(const SwitchGraph& graph, const AdaptiveRoutes& routes, Findings& findings) {
  for (routing::SwitchIndex at = 0; at < graph.size(); ++at) {
    for (const PortNum number : routes.dead_ports[at]) {
      const PortRef port{graph.id(at), number};
      Finding& finding = findings.emplace_back(
          NewFinding(kinds::kAdaptiveDeadPort, Severity::kWarning, {At(graph.fabric(), port)}));
      finding.message =
          absl::StrCat(PortName(graph.fabric(), port), " is in an adaptive routing group, but ",
                       graph.node(at).has_port(number) ? "is not Active" : "does not exist");
      finding.details = {
          {"fix", "repair the link, or make the SM sweep; meanwhile the switch skips the port"}};
    }
  }
}

void ReportUnreadGroups(const SwitchGraph& graph, const AdaptiveRoutes& routes,
                        Findings& findings) {
  std::vector<PortRef> switches;
  routes.unread.ForEach([&](routing::SwitchIndex at) { switches.push_back({graph.id(at)}); });
  if (switches.empty()) return;
  Finding& finding = findings.emplace_back(
      FindingFor(kinds::kUnread, Severity::kWarning, graph.fabric(), switches, "groups"));
  finding.undecided = true;
  finding.message = "could not read the adaptive routing groups of " +
                    CountOf(switches.size(), "switch", "switches");
  finding.details = {{"on", NodeList(graph.fabric(), switches)}};
}

// The static routes' own cycles have their finding, so a cycle here takes a turn that they lack.
void ReportCreditLoops(const routing::Routing& routing, const AdaptiveRoutes& routes,
                       Findings& findings) {
  const SwitchGraph& graph = routing.graph();
  if (!routes.turns.has_graph()) return;
  for (const routing::ChannelComponent& component : FindChannelCycles(graph, routes.turns)) {
    const std::vector<Channel> cycle =
        CycleBeyond(graph, component, routes.turns, routing.turns().between_hosts);
    if (cycle.empty()) continue;
    std::vector<Place> places;
    places.reserve(cycle.size());
    for (const Channel channel : cycle)
      places.push_back(At(graph.fabric(), graph.port_of(channel)));
    Finding& finding =
        findings.emplace_back(NewFinding(kinds::kAdaptiveCreditLoop, Severity::kWarning, places));
    finding.undecided = true;
    finding.scope = Scope::kHosts;
    finding.message = absl::StrCat("the adaptive routing groups close a credit loop over ",
                                   CountOf(cycle.size(), "link"));
    finding.details = {
        {"undecided",
         "it can deadlock unless the switches' lanes or their choice of ports avoid it"},
        {"fix", "use an engine whose groups suit this topology, such as ar_updn or ar_ftree"}};
    const std::vector<std::pair<Lid, Lid>> flows = FindAdaptiveFlows(routing, cycle);
    for (size_t i = 0; i < cycle.size(); ++i)
      finding.cycle.push_back({places[i], 0, flows[i].first, flows[i].second});
  }
}

}  // namespace

void CheckAdaptiveRouting(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  const bool has_groups = !fabric.data().adaptive.empty();
  result.static_only = !has_groups && std::ranges::any_of(fabric.switches(), [&](NodeId id) {
    return IsMellanoxSwitch(fabric.node(id));
  });
  if (result.static_only) {
    result.coverage.not_checked.emplace_back(
        "adaptive routing: run ibdiagnet --routing, and check its ibdiagnet2.far");
  }
  if ((has_groups || result.static_only) && input.routing.traffic()) {
    result.coverage.not_checked.emplace_back(
        "link loads under adaptive routing: the balance counts static routes");
  }
  if (!has_groups) return;

  AdaptiveRoutes routes = DecideWalks(input.routing);
  result.leaves_at_risk = std::move(routes.leaves_at_risk);
  result.adaptive = routes.pairs;
  result.coverage.Seek(kinds::AllThatNeed(kinds::kEveryWalk));
  ReportRisks(input.routing.graph(), routes, result.findings);
  ReportDeadPorts(input.routing.graph(), routes, result.findings);

  // A credit loop that other hosts close stalls a job too.
  const routing::Routing& whole = input.routing.whole();
  std::optional<AdaptiveRoutes> beyond_job;
  const AdaptiveRoutes& all =
      &whole == &input.routing ? routes : beyond_job.emplace(DecideWalks(whole));
  if (!all.unread.empty()) result.coverage.unmet |= kinds::kEveryWalk & ~kinds::kEveryRoute;
  ReportUnreadGroups(whole.graph(), all, result.findings);
  ReportCreditLoops(whole, all, result.findings);
}

}  // namespace ibaudit::audit::checks
