// Cables that carry nothing, run slowly, or seem to be missing.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/tiers.h"
#include "fabric/gaps.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

std::vector<PortRef> BothEnds(const Fabric& fabric, PortRef end) {
  if (const auto& peer = fabric.port(end).peer) return {end, *peer};
  return {end};
}

absl::string_view StuckState(const Fabric& fabric, PortRef end) {
  const auto in_init = [&](PortRef ref) { return fabric.port(ref).state == PortState::kInit; };
  return std::ranges::any_of(BothEnds(fabric, end), in_init) ? "Init" : "Armed";
}

std::string RateName(Width width, Speed speed) {
  return absl::StrCat(Name(width), " ", Name(speed));
}

void AddSlowLink(const Fabric& fabric, PortRef end, absl::string_view norm, Width width,
                 Speed speed, Findings& findings) {
  const Port& port = fabric.port(end);
  Finding& finding = findings.emplace_back(
      FindingFor(kinds::kSlowLink, Severity::kWarning, fabric, BothEnds(fabric, end)));
  finding.message =
      absl::StrCat(CableName(fabric, end), " runs at ", RateName(port.width, port.speed), "; ",
                   norm, " ", RateName(width, speed));
  finding.magnitude =
      std::llround(std::max(0.0, Gigabits(width, speed) - Gigabits(port.width, port.speed)));
}

// Without enabled speeds, a link is held to the others that join the same tiers and models.
void FindLinksSlowerThanTheirTier(const Fabric& fabric, const routing::Tiers& tiers,
                                  absl::Span<const PortRef> cables, Findings& findings) {
  const auto rate = [&](PortRef end) {
    return Gigabits(fabric.port(end).width, fabric.port(end).speed);
  };
  if (std::ranges::adjacent_find(cables, std::not_equal_to(), rate) == cables.end()) return;
  using End = std::pair<int, uint16_t>;
  std::map<std::pair<End, End>, std::vector<PortRef>> classes;
  for (const PortRef end : cables) {
    const NodeId far = fabric.port(end).peer->node;
    if (IsSharpNode(fabric.node(end.node))) continue;
    const End a(tiers.of(end.node), fabric.node(end.node).device_id);
    const End b(tiers.of(far), fabric.node(far).device_id);
    classes[std::minmax(a, b)].push_back(end);
  }
  for (auto& [ends, links] : classes) {
    if (links.size() < 4) continue;
    // What three in four reach. More slow links than that are a design.
    std::ranges::stable_sort(links, {}, rate);
    const PortRef usual = links[links.size() / 4];
    const auto can_do_better = [&](PortRef end) {
      const Node& node = fabric.node(end.node);
      return !node.is_switch() || node.device_id != 0 ||
             std::ranges::any_of(node.ports, [&](const Port& port) {
               return port.peer && Gigabits(port.width, port.speed) >= rate(usual);
             });
    };
    for (const PortRef end : links) {
      // Hosts at half the rate are common, on split cables or with older adapters.
      const int factor = fabric.IsHost(end.node) ? 4 : 2;
      if (factor * rate(end) > rate(usual)) continue;
      if (!std::ranges::all_of(BothEnds(fabric, end), can_do_better)) continue;
      AddSlowLink(fabric, end, "most links like it run at", fabric.port(usual).width,
                  fabric.port(usual).speed, findings);
    }
  }
}

struct UplinkCount {
  int known = 0;
  int unread = 0;  // ports that may hold more
  NodeId node;
};

UplinkCount CountUplinks(const Fabric& fabric, const routing::Tiers& tiers, NodeId id) {
  UplinkCount count{.node = id};
  for (const Port& port : fabric.node(id).ports) {
    count.known += port.peer && tiers.of(port.peer->node) > tiers.of(id);
    count.unread += IsCablingUnread(port);
  }
  return count;
}

void FindStuckPorts(const Fabric& fabric, const PortSurvey& survey, Findings& findings) {
  const auto add = [&](absl::Span<const PortRef> ports) -> Finding& {
    return findings.emplace_back(
        FindingFor(kinds::kPortNotActive, Severity::kWarning, fabric, ports));
  };
  if (survey.stuck.size() <= kMaxSeparateFindings) {
    for (PortRef end : survey.stuck) {
      add(BothEnds(fabric, end)).message = absl::StrCat(
          CableName(fabric, end), " is stuck in ", StuckState(fabric, end), " and carries no data");
    }
    return;
  }
  Finding& finding = add(survey.stuck);
  finding.message =
      CountOf(survey.stuck.size(), "link") + " are stuck in Init or Armed and carry no data";
  for (size_t i = 0; i < finding.places.size(); ++i) {
    const PortRef end = survey.stuck[i];
    finding.details.push_back(
        {"link", absl::StrCat(CableName(fabric, end), " (", StuckState(fabric, end), ")")});
  }
}

void FindSlowLinks(const Fabric& fabric, const PortSurvey& survey, Findings& findings) {
  for (PortRef end : survey.slow) {
    const Port& near = fabric.port(end);
    const Port& far = fabric.port(*near.peer);
    const Width width = std::ranges::max(near.width, BestCommonWidth(near, far), {}, LaneCount);
    const Speed speed = std::max(near.speed, BestCommonSpeed(near, far));
    AddSlowLink(fabric, end, "both ends allow", width, speed, findings);
  }
}

void FindPortStateChanges(const Fabric& fabric, Findings& findings) {
  std::vector<PortRef> switches;
  for (NodeId id : fabric.switches()) {
    if (fabric.node(id).switch_info.port_state_change) switches.push_back({id, PortNum(0)});
  }
  if (switches.empty()) return;
  Finding& finding =
      findings.emplace_back(FindingFor(kinds::kPortStateChange, Severity::kNote, fabric, switches));
  finding.message =
      absl::StrCat("a link went up or down on ", CountOf(switches.size(), "switch", "switches"),
                   ", and no subnet manager has swept since");
  finding.details = {{"on", NodeList(fabric, switches)}};
}

void FindFewUplinks(const Fabric& fabric, const routing::Tiers& tiers, Findings& findings) {
  std::vector<std::vector<UplinkCount>> by_tier(tiers.count());
  for (NodeId id : fabric.switches()) {
    if (tiers.of(id) != routing::Tiers::kNone) {
      by_tier[tiers.of(id)].push_back(CountUplinks(fabric, tiers, id));
    }
  }
  for (std::vector<UplinkCount>& tier : by_tier) {
    // A few switches set no norm, and a few leaves show too little of a tree to tell its tiers.
    if (tier.size() < 4 || by_tier[0].size() < 4) continue;
    std::ranges::stable_sort(tier, {}, &UplinkCount::known);
    // What all have, but for a tenth, or for one in a small tier.
    const int usual = tier[std::max<size_t>(tier.size() / 10, 1)].known;
    for (const UplinkCount& count : tier) {
      if (count.known + count.unread >= usual) continue;
      Finding& finding = findings.emplace_back(
          NewFinding(kinds::kFewUplinks, Severity::kNote, {At(fabric, count.node)}));
      finding.magnitude = usual - count.known;
      finding.message =
          absl::StrCat(NodeName(fabric, count.node), " has ", CountOf(count.known, "uplink"),
                       "; nearly all others of its tier have ", usual,
                       tier.back().known > usual ? " or more" : "");
    }
  }
}

}  // namespace

void CheckPortStates(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek({kinds::kPortNotActive, kinds::kPortStateChange});
  FindStuckPorts(input.fabric, input.survey, result.findings);
  FindPortStateChanges(input.fabric, result.findings);
}

void CheckLinks(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek({kinds::kSlowLink, kinds::kFewUplinks});
  const routing::Tiers& tiers = input.routing.graph().tiers();
  FindSlowLinks(input.fabric, input.survey, result.findings);
  FindLinksSlowerThanTheirTier(input.fabric, tiers, input.survey.rated, result.findings);
  FindFewUplinks(input.fabric, tiers, result.findings);
}

}  // namespace ibaudit::audit::checks
