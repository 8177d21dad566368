// What the tables say of LIDs that no port shows. Those of a host that is switched off or of a
// virtual port are harmless, but they are also all that is left of a switch that died.
#include <algorithm>
#include <map>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/outages.h"
#include "audit/routing/ownerless.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

using routing::Channel;

// "LID 20", or "LID 20 and 3 more".
std::string FirstLidAndMore(const std::vector<Lid>& lids) {
  return absl::StrCat("LID ", lids[0].value,
                      lids.size() > 1 ? " and " + FormatCount(lids.size() - 1) + " more" : "");
}

// `channels` has each down port with a LID that leaves by it.
Finding CutOffFinding(const routing::SwitchGraph& graph,
                      const absl::btree_map<Channel, Lid>& channels, std::vector<Lid> lids) {
  const Fabric& fabric = graph.fabric();
  std::vector<PortRef> ports;
  ReadList evidence;
  for (const auto& [channel, lid] : channels) {
    ports.push_back(graph.port_of(channel));
    evidence.lft_blocks.push_back({ports.back().node, Lft::BlockOf(lid)});
  }
  evidence.ports = ports;
  Finding finding = FindingFor(kinds::kCutOff, Severity::kError, fabric, ports);
  finding.message =
      absl::StrCat(lids.size() == 1 ? "a switch" : "a part of the fabric",
                   " is gone: ", CountOf(lids.size(), "LID"), lids.size() == 1 ? " is" : " are",
                   " still routed to ",
                   ports.size() == 1 ? PortName(fabric, ports[0]) + ", which is down"
                                     : CountOf(ports.size(), "port") + " that are down");
  for (size_t i = 0; ports.size() > 1 && i < finding.places.size(); ++i) {
    finding.details.push_back({"down", PortName(fabric, ports[i])});
  }
  finding.evidence = std::move(evidence);
  finding.lids = std::move(lids);
  return finding;
}

// Gives one finding for each switch that is gone, and returns their LIDs.
absl::btree_set<Lid> FindCutOffParts(const routing::SwitchGraph& graph,
                                     const routing::OwnerlessRoutes& routes,
                                     std::vector<Finding>& findings) {
  if (routes.cut_off.empty()) return {};
  absl::btree_set<Lid> cut_off;
  for (const routing::GoneSwitch& gone : routing::FindOutages(graph, routes).switches) {
    cut_off.insert(gone.lids.begin(), gone.lids.end());
    findings.push_back(CutOffFinding(graph, gone.ports, gone.lids));
  }
  return cut_off;
}

Finding OwnerlessLoop(const routing::SwitchGraph& graph, const routing::RouteFault& fault,
                      const std::vector<Lid>& lids) {
  std::vector<Place> places;
  for (const auto [at, exit] : FollowRoute(graph, graph.index(fault.exit.node), lids[0]).steps) {
    places.push_back(At(graph.fabric(), {graph.id(at), exit}));
  }
  Finding finding = NewFinding(kinds::kForwardingLoop, Severity::kWarning, places);
  finding.message = absl::StrCat("forwarding loop for ", FirstLidAndMore(lids),
                                 ", which no port shows; a virtual port may own it");
  for (const Place& place : places) finding.cycle.push_back({.at = place, .dest_lid = lids[0]});
  finding.lids = lids;
  return finding;
}

Finding Doubt(absl::string_view variant, std::string message, std::string fix) {
  Finding finding = NewFinding(kinds::kUnread, Severity::kWarning, {}, variant);
  finding.undecided = true;
  finding.message = std::move(message);
  finding.details = {{"fix", std::move(fix)}};
  return finding;
}

// Where the verdict rests on LIDs that may as well be of hosts that are off, it is left open.
void DoubtCutOff(routing::OwnerlessRoutes& routes, Findings& findings) {
  const auto is_in_doubt = [&](const routing::CutOffLid& gone) {
    return std::ranges::binary_search(routes.in_doubt, gone.lid);
  };
  if (routes.in_doubt.empty() || !std::ranges::all_of(routes.cut_off, is_in_doubt)) return;
  routes.cut_off.clear();
  findings.push_back(Doubt(
      "dead switch",
      absl::StrCat("the routes to ", FirstLidAndMore(routes.in_doubt),
                   ", which no port shows, end at several ports that are down: either a switch is "
                   "gone, or a host is off and a cable is dead"),
      "look at the down ports that the tables still use, make the SM sweep, and check again"));
}

// A rebooted switch has forgotten where its LIDs led. If more end there than the ports without a
// LID account for, they may be of hosts that are cut off behind it.
void DoubtUntraced(const Fabric& fabric, const std::vector<Lid>& lids, Findings& findings) {
  if (lids.empty()) return;
  int range = 1;
  for (const PortRef host : fabric.host_ports())
    range = std::max(range, fabric.port(host).lid_count());
  size_t accounted_for = 0;
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) {
      const bool is_end = node.is_switch() ? &port == node.ports.data() : port.peer.has_value();
      if (is_end && !port.has_lid()) accounted_for += node.is_switch() ? 1 : range;
    }
  }
  if (lids.size() <= accounted_for) return;
  findings.push_back(
      Doubt("untraced",
            absl::StrCat("the routes to ", FirstLidAndMore(lids),
                         ", which no port shows, end at a switch whose table is empty, so "
                         "hosts may be cut off behind it"),
            "look at that switch's down ports, make the SM sweep, and check again"));
}

}  // namespace

void CheckOwnerlessLids(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek({kinds::kCutOff, kinds::kOwnerlessEntries});
  const routing::Routing& routing = input.routing.whole();
  Findings& findings = result.findings;
  if (routing.ownerless_lids().empty()) return;
  routing::OwnerlessRoutes routes = routing::FollowOwnerlessLids(routing);
  // A cycle that hurts a known port has its finding already.
  for (const auto& [fault, damage] : routing.faults()) routes.loops.erase(fault);
  for (const auto& [fault, lids] : routes.loops)
    findings.push_back(OwnerlessLoop(routing.graph(), fault, lids));
  // Broken routes have errors of their own, and the repair of those will show the rest.
  if (routing.summary().host_pairs.broken() == 0) {
    DoubtUntraced(input.fabric, routes.untraced, findings);
    DoubtCutOff(routes, findings);
  }
  const absl::btree_set<Lid> cut_off = FindCutOffParts(routing.graph(), routes, findings);

  Finding note = NewFinding(kinds::kOwnerlessEntries, Severity::kNote, {});
  std::ranges::set_difference(routing.ownerless_lids(), cut_off, std::back_inserter(note.lids));
  if (note.lids.empty()) return;
  note.message = absl::StrCat("the tables route ", CountOf(note.lids.size(), "LID"),
                              " with no known owner, such as ", note.lids.front().value);
  findings.push_back(std::move(note));
}

}  // namespace ibaudit::audit::checks
