#include "audit/unicast/ownerless.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "audit/health/port_findings.h"
#include "audit/kinds.h"
#include "audit/route_tree.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

// "LID 20", or "LID 20 and 3 more".
std::string FirstLidAndMore(const std::vector<Lid>& lids) {
  return absl::StrCat("LID ", lids[0].value,
                      lids.size() > 1 ? " and " + FormatCount(lids.size() - 1) + " more" : "");
}

// Where the routes to each ownerless LID end.
struct OwnerlessEnds {
  // The LIDs that meet no end port and nothing unread, with the down ports that they leave by.
  std::vector<std::pair<Lid, std::vector<Channel>>> gone;
  std::map<Cause, std::vector<Lid>> loops;
};

OwnerlessEnds FollowOwnerlessLids(const SwitchGraph& graph, absl::Span<const Lid> lids) {
  OwnerlessEnds ends;
  RouteTree tree(graph);
  for (const Lid lid : lids) {
    const Destination nobody{.lid = lid};
    tree.Reset(nobody);
    for (SwitchIndex at = 0; at < graph.size(); ++at) tree.Follow(at);
    std::vector<Channel> down_ports;
    bool may_have_owner = false;
    for (const RouteEnd& end : tree.ends()) {
      if (end.reason == Reason::kLoop) ends.loops[CauseOf(graph, tree, end)].push_back(lid);
      may_have_owner |= end.outcome() == Outcome::kUnknown || end.reason == Reason::kWrongHost ||
                        end.reason == Reason::kWrongSwitch;
      if (end.reason != Reason::kLinkNotActive) continue;
      const Port& port = graph.node(end.at).port(end.port);
      may_have_owner |= port.peer || port.state != PortState::kDown;
      down_ports.push_back(graph.channel(end.at, end.port));
    }
    if (!may_have_owner && !down_ports.empty()) ends.gone.emplace_back(lid, std::move(down_ports));
  }
  return ends;
}

// Tells the down ports that had a host from those that led to a switch.
class DownPorts {
 public:
  explicit DownPorts(const SwitchGraph& graph) : lids_(graph.channel_count()) {
    for (SwitchIndex at = 0; at < graph.size(); ++at) {
      const auto& lft = graph.node(at).lft;
      if (!lft) continue;
      std::array<int, 256> lids_by_port{};
      for (const uint8_t port : lft->entries()) ++lids_by_port[port];
      std::copy_n(lids_by_port.begin(), graph.port_count(at) + 1,
                  &lids_[graph.channel(at, PortNum(0))]);
    }
    // A host's LIDs are those of its LMC range and of its virtual ports.
    for (const Destination& destination : graph.destinations()) {
      if (!destination.is_host) continue;
      most_of_a_host_ =
          std::max(most_of_a_host_, graph.fabric().port(destination.owner).lid_count());
    }
    for (SwitchIndex at = 0; at < graph.size(); ++at) {
      for (const PortRef host : graph.hosts(at)) {
        const Channel exit = graph.channel(at, graph.fabric().port(host).peer->port);
        most_of_a_host_ = std::max(most_of_a_host_, lids_[exit]);
      }
    }
  }

  // Whether the port is the way to no more LIDs than a host has.
  bool MayHaveHadAHost(Channel port) const { return lids_[port] <= most_of_a_host_; }

 private:
  std::vector<int> lids_;  // by channel
  int most_of_a_host_ = 1;
};

Finding CutOffFinding(const SwitchGraph& graph, const absl::btree_set<Channel>& channels,
                      std::vector<Lid> lids) {
  const Fabric& fabric = graph.fabric();
  std::vector<PortRef> ports;
  for (const Channel channel : channels) ports.push_back(graph.port_of(channel));
  Finding finding = health::FindingFor(kinds::kCutOff, Severity::kError, fabric, ports);
  finding.message =
      absl::StrCat(lids.size() == 1 ? "a switch" : "a part of the fabric",
                   " is gone: ", CountOf(lids.size(), "LID"), lids.size() == 1 ? " is" : " are",
                   " still routed to ",
                   ports.size() == 1 ? PortName(fabric, ports[0]) + ", which is down"
                                     : CountOf(ports.size(), "port") + " that are down");
  for (size_t i = 0; ports.size() > 1 && i < finding.places.size(); ++i) {
    finding.details.push_back({"down", PortName(fabric, ports[i])});
  }
  for (const PortRef port : ports) {
    finding.evidence.ports.push_back(port);
    const auto leaves = [&](Lid lid) {
      return graph.entry(graph.index(port.node), lid) == port.port;
    };
    finding.evidence.lft_blocks.push_back(
        {port.node, Lft::BlockOf(*std::ranges::find_if(lids, leaves))});
  }
  finding.lids = std::move(lids);
  return finding;
}

// Gives one finding for each set of down ports that shared LIDs join, and returns their LIDs.
absl::btree_set<Lid> FindCutOffParts(const SwitchGraph& graph, OwnerlessEnds ends,
                                     std::vector<Finding>& findings) {
  if (ends.gone.empty()) return {};
  // A host has one cable. Its LID may also meet a dead link on the way, which has its own finding.
  const DownPorts down(graph);
  std::erase_if(ends.gone, [&](const auto& gone) {
    return std::ranges::count_if(gone.second,
                                 [&](Channel port) { return down.MayHaveHadAHost(port); }) == 1;
  });
  std::vector<Channel> parent(graph.channel_count());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Channel port) {
    while (parent[port] != port) port = parent[port] = parent[parent[port]];
    return port;
  };
  for (const auto& [lid, ports] : ends.gone) {
    for (const Channel port : ports) parent[root(port)] = root(ports[0]);
  }
  absl::btree_map<Channel, std::pair<absl::btree_set<Channel>, std::vector<Lid>>> parts;
  absl::btree_set<Lid> cut_off;
  for (const auto& [lid, ports] : ends.gone) {
    auto& [part_ports, part_lids] = parts[root(ports[0])];
    part_ports.insert(ports.begin(), ports.end());
    part_lids.push_back(lid);
    cut_off.insert(lid);
  }
  for (auto& [first, part] : parts) {
    findings.push_back(CutOffFinding(graph, part.first, std::move(part.second)));
  }
  return cut_off;
}

Finding OwnerlessLoop(const SwitchGraph& graph, const Cause& cause, const std::vector<Lid>& lids) {
  std::vector<Place> places;
  const SwitchIndex first = graph.index(cause.exit.node);
  for (SwitchIndex at = first; places.empty() || at != first;) {
    const PortNum exit = graph.entry(at, lids[0]);
    places.push_back(At(graph.fabric(), {graph.id(at), exit}));
    at = graph.next(at, exit);
  }
  Finding finding = NewFinding(kinds::kForwardingLoop, Severity::kWarning, places);
  finding.message = absl::StrCat("forwarding loop for ", FirstLidAndMore(lids),
                                 ", which no port shows; a virtual port may own it");
  for (const Place& place : places) finding.cycle.push_back({.at = place, .dest_lid = lids[0]});
  finding.lids = lids;
  return finding;
}

}  // namespace

void CheckOwnerlessLids(const SwitchGraph& graph, const UnicastRoutes& routes,
                        std::vector<Finding>& findings) {
  if (routes.ownerless_lids.empty()) return;
  OwnerlessEnds ends = FollowOwnerlessLids(graph, routes.ownerless_lids);
  for (const auto& [cause, lids] : ends.loops) {
    if (!routes.damage.contains(cause)) findings.push_back(OwnerlessLoop(graph, cause, lids));
  }
  const absl::btree_set<Lid> cut_off = FindCutOffParts(graph, std::move(ends), findings);

  Finding note = NewFinding(kinds::kOwnerlessEntries, Severity::kNote, {});
  std::ranges::set_difference(routes.ownerless_lids, cut_off, std::back_inserter(note.lids));
  if (note.lids.empty()) return;
  note.message = absl::StrCat("the tables route ", CountOf(note.lids.size(), "LID"),
                              " with no known owner, such as ", note.lids.front().value);
  findings.push_back(std::move(note));
}

}  // namespace ibaudit
