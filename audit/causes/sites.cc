#include "audit/causes/sites.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/causes/advice.h"
#include "audit/change/counterparts.h"
#include "audit/core/kinds.h"
#include "audit/routing/outages.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit::causes {
namespace {

using change::AbsentPort;
using change::BaselineCable;
using change::FindPlace;

constexpr absl::string_view kResetPort = "read the SM's log and reset the port if it stays so";

Place WholeNode(Place place) {
  place.port.reset();
  return place;
}

std::pair<Guid, PortNum> ClaimKey(const Place& place) {
  return {place.guid, place.port.value_or(PortNum(0))};
}

class SiteFinder {
 public:
  SiteFinder(const routing::Routing& routing, const Hindsight& hindsight,
             absl::Span<const Finding> findings)
      : routing_(routing),
        graph_(routing.graph()),
        fabric_(routing.fabric()),
        removed_(hindsight.removed),
        findings_(findings) {
    if (hindsight.losses == nullptr) return;
    cables_ = hindsight.losses->cables;
    for (const AbsentPort& port : hindsight.losses->absent) {
      if (port.hidden) continue;
      absent_[port.at.guid].push_back(&port);
    }
  }

  Sites Find() {
    AddRemovedParts();
    AddLostSwitches();
    AddMovedCables();
    AddResetSwitches();
    AddLostHostsAndCables();
    AddFromPlan();
    AddFromTables();
    AddExchangedHosts();
    AddSingleLinks();
    for (const auto& [site, adapters] : adapters_) DescribeMachine(adapters, sites_[site]);
    return std::move(sites_);
  }

 private:
  // A host's port, and the port that its cable leads or led to.
  using Adapter = std::pair<Place, Place>;

  // Whether several nodes have the name, as they have a factory's.
  bool IsShared(const std::string& name) {
    if (nodes_by_name_.empty()) {
      for (const Node& node : fabric_.nodes()) ++nodes_by_name_[NodeName(node)];
      for (const auto& [guid, ports] : absent_) {
        if (!fabric_.FindNode(guid)) ++nodes_by_name_[ports[0]->at.name];
      }
    }
    const auto found = nodes_by_name_.find(name);
    return found != nodes_by_name_.end() && found->second > 1;
  }

  std::string NameOf(const Place& place) {
    return IsShared(place.name) ? FormatGuid(place.guid) : place.name;
  }

  std::string PortText(const Place& place) {
    const std::optional<PortRef> port = FindPlace(fabric_, place);
    if (port && !IsShared(place.name)) return PortName(fabric_, *port);
    return absl::StrCat(NameOf(place), " port ", ClaimKey(place).second.value);
  }

  // Adapters with one description are no evidence of one machine.
  std::string MachineOf(const Place& adapter) {
    if (IsShared(adapter.name)) return FormatGuid(adapter.guid);
    return HostName(Node{.guid = adapter.guid, .description = adapter.name});
  }

  bool Works(const Place& place) const {
    const std::optional<PortRef> port = FindPlace(fabric_, place);
    return port && place.port && !routing::LinkFault(fabric_, *port);
  }

  int AddSite(absl::string_view kind, const std::vector<Place>& places, std::string message,
              absl::string_view fix) {
    const int site = sites_.Add({EventId(kind, places),
                                 {.kind = std::string(kind),
                                  .message = std::move(message),
                                  .places = places,
                                  .fix = std::string(fix)}});
    for (const Place& place : places) sites_.Claim(place, site);
    return site;
  }

  int AddCable(const Place& near, const Place& far, absl::string_view state = "is down") {
    return AddSite(
        kCableDown, {near, far},
        absl::StrCat("the cable from ", PortText(near), " to ", PortText(far), " ", state),
        FixForKind(kinds::kCableLost));
  }

  int AddAdapter(absl::string_view kind, const Place& own, const Place& facing) {
    const int site = sites_.Add(
        {EventId(kind, {}, MachineOf(own)), {.kind = std::string(kind), .names_victims = true}});
    if (listed_adapters_.insert(ClaimKey(own)).second) adapters_[site].emplace_back(own, facing);
    sites_.Claim(own, site);
    // Another cable may have taken the port.
    if (!Works(facing)) sites_.Claim(facing, site);
    return site;
  }

  void DescribeMachine(const std::vector<Adapter>& adapters, Site& site) {
    Event& event = site.event;
    const auto& [own, facing] = adapters[0];
    const bool gone = event.kind == kHostGone;
    const absl::string_view state = Works(own) ? "no LID" : "a link that is not Active";
    if (adapters.size() > 1) {
      event.message = absl::StrCat(MachineOf(own),
                                   site.planned ? " is taken away, with "
                                   : gone       ? " has lost "
                                                : " is cut off on ",
                                   adapters.size(), " adapter ports");
      if (!gone) absl::StrAppend(&event.message, ", which have ", state);
    } else if (gone) {
      event.message = absl::StrCat(NameOf(own), site.planned ? " is taken from " : " is gone from ",
                                   PortText(facing));
    } else {
      event.message =
          absl::StrCat(NameOf(own), " is cut off: it has ", state, ", on ", PortText(facing));
    }
    event.fix = std::string(gone ? FixForKind(kinds::kHostLost) : kResetPort);
    std::vector<std::string> ports;
    for (const Adapter& adapter : adapters) event.places.push_back(adapter.first);
    for (const Adapter& adapter : adapters) {
      event.places.push_back(adapter.second);
      ports.push_back(PortText(adapter.second));
    }
    if (ports.size() > 1) event.details.push_back({"at", absl::StrJoin(ports, ", ")});
  }

  void AddVictims(std::vector<std::string> machines, Event& event) {
    if (machines.empty()) return;
    event.details.push_back({"cuts off", Hostlist(std::move(machines))});
    event.names_victims = true;
  }

  // Gives an absent switch, and the ports that led to it, to `site`.
  void ClaimLostSwitch(Guid guid, int site) {
    const auto ports = absent_.find(guid);
    if (ports == absent_.end() || !ports->second[0]->at.is_switch) return;
    if (!site_of_lost_switch_.emplace(guid, site).second) return;
    unexplored_.push_back(guid);
    sites_.Claim(WholeNode(ports->second[0]->at), site);
    for (const AbsentPort* port : ports->second) {
      if (port->peer.is_switch && fabric_.FindNode(port->peer.guid) && !Works(port->peer)) {
        sites_.Claim(port->peer, site);
      }
    }
  }

  int AddLostSwitch(const Place& place, absl::string_view state = "is gone") {
    const int site =
        AddSite(kSwitchGone, {WholeNode(place)}, absl::StrCat("switch ", NameOf(place), " ", state),
                FixForKind(kinds::kSwitchLost));
    ClaimLostSwitch(place.guid, site);
    return site;
  }

  // The far end that the cable at `end` had in the baseline.
  std::optional<Place> FormerPeer(const Place& end) const {
    for (const BaselineCable& cable : cables_) {
      if (cable.near == end) return cable.far;
      if (cable.far == end) return cable.near;
    }
    return {};
  }

  void AddRemovedParts() {
    for (const Place& part : removed_) {
      if (part.port) {
        const std::optional<Place> far = FormerPeer(part);
        const int site =
            far ? AddCable(part, *far, "is pulled")
                : AddSite(kCableDown, {part}, "the cable at " + PortText(part) + " is pulled", "");
        sites_[site].planned = true;
        ClaimLostSwitch(part.guid, site);
        if (far) ClaimLostSwitch(far->guid, site);
      } else if (part.is_switch) {
        sites_[AddLostSwitch(part, "is taken away")].planned = true;
      } else if (const auto ports = absent_.find(part.guid); ports != absent_.end()) {
        for (const AbsentPort* port : ports->second) {
          const int site = AddAdapter(kHostGone, port->at, port->peer);
          sites_[site].planned = true;
          sites_.Claim(part, site);
        }
      }
    }
    ClaimWhatLiesBehind();
  }

  void ClaimWhatLiesBehind() {
    for (; !unexplored_.empty(); unexplored_.pop_front()) {
      const Guid guid = unexplored_.front();
      for (const AbsentPort* port : absent_.at(guid)) {
        ClaimLostSwitch(port->peer.guid, site_of_lost_switch_.at(guid));
      }
    }
  }

  // A switch whose neighbours are all gone may well be running, and is put down to one of them.
  void AddLostSwitches() {
    const auto faces_the_fabric = [&](const AbsentPort* port) {
      return port->peer.is_switch && fabric_.FindNode(port->peer.guid);
    };
    for (const bool at_the_edge : {true, false}) {
      for (const auto& [guid, ports] : absent_) {
        if (!ports[0]->at.is_switch || site_of_lost_switch_.contains(guid)) continue;
        if (!at_the_edge || std::ranges::any_of(ports, faces_the_fabric))
          AddLostSwitch(ports[0]->at);
      }
      ClaimWhatLiesBehind();
    }
    std::map<int, std::vector<std::string>> switches;
    std::map<int, std::vector<std::string>> machines;
    for (const auto& [guid, ports] : absent_) {
      for (const AbsentPort* port : ports) {
        const bool is_switch = port->at.is_switch;
        const auto site = site_of_lost_switch_.find(is_switch ? guid : port->peer.guid);
        if (site == site_of_lost_switch_.end() || port->lost_alone) continue;
        if (!is_switch) {
          machines[site->second].push_back(port->host);
        } else if (sites_[site->second].event.places[0] != WholeNode(port->at)) {
          switches[site->second].push_back(NameOf(port->at));
        }
      }
    }
    for (auto& [site, names] : switches) {
      sites_[site].event.details.push_back({"behind", Hostlist(std::move(names))});
    }
    for (auto& [site, names] : machines) AddVictims(std::move(names), sites_[site].event);
  }

  int AddMisplaced(const std::vector<Place>& places, std::string message, absl::string_view fix) {
    const int site = AddSite(kPlugsMoved, places, std::move(message), fix);
    sites_[site].misplaced = true;
    return site;
  }

  // Cables that took each other's ports were moved in one go.
  void AddMovedCables() {
    std::map<std::pair<Guid, PortNum>, const BaselineCable*> by_end;
    for (const BaselineCable& cable : cables_) {
      if (cable.state != BaselineCable::State::kMoved) continue;
      by_end[ClaimKey(cable.near)] = by_end[ClaimKey(cable.far)] = &cable;
    }
    std::set<const BaselineCable*> seen;
    for (const auto& [key, first] : by_end) {
      if (!seen.insert(first).second) continue;
      std::vector<const BaselineCable*> moved = {first};
      std::vector<Place> places;
      std::vector<Place> taken;
      for (size_t i = 0; i < moved.size(); ++i) {
        for (const Place& end : {moved[i]->far, moved[i]->near}) {
          places.push_back(end);
          const std::optional<PortRef> port = FindPlace(fabric_, end);
          if (!port || !fabric_.port(*port).peer) continue;
          taken.push_back(At(fabric_, *fabric_.port(*port).peer));
          const auto other = by_end.find(ClaimKey(taken.back()));
          if (other != by_end.end() && seen.insert(other->second).second) {
            moved.push_back(other->second);
          }
        }
      }
      const int site = AddMisplaced(
          places, MovedText(moved, taken.size() == places.size()),
          moved.size() == 1 ? FixForKind(kinds::kCableMoved) : "put the plugs back, or waive it");
      for (const Place& place : taken) sites_.Claim(place, site);
      for (const BaselineCable* cable : moved) {
        sites_[site].event.details.push_back({"now", cable->moved_to});
      }
    }
  }

  std::string MovedText(const std::vector<const BaselineCable*>& moved, bool all_cabled) {
    if (moved.size() == 2 && all_cabled) return ExchangedText(moved[0]->far, moved[1]->far);
    return absl::StrCat(
        "the cable from ", PortText(moved[0]->near), " to ", PortText(moved[0]->far),
        moved.size() == 1 ? " was moved"
                          : " and " + CountOf(moved.size() - 1, "other") + " were moved");
  }

  std::string ExchangedText(const Place& a, const Place& b) {
    return absl::StrCat("the plugs in ", PortText(a), " and ", PortText(b), " were exchanged");
  }

  // A switch whose table is intact can have all its links stuck because its neighbours rebooted, so
  // those with an empty table or no LID come first.
  void AddResetSwitches() {
    std::vector<std::pair<bool, routing::SwitchIndex>> suspects;
    for (routing::SwitchIndex at = 0; at < graph_.size(); ++at) {
      const Port& own = graph_.node(at).ports[0];
      const bool lacks_lid = own.info_unread == Unread::kNo && !own.has_lid();
      const bool isolated = graph_.links(at).empty() && graph_.hosts(at).empty();
      const bool blank = routing::HasEmptyTable(graph_, at) || (isolated && lacks_lid);
      if (blank || isolated) suspects.emplace_back(!blank, at);
    }
    std::ranges::sort(suspects);
    for (const auto& [intact, at] : suspects) AddResetSwitch(at, !intact);
  }

  void AddResetSwitch(routing::SwitchIndex at, bool blank) {
    std::vector<PortRef> peers;
    size_t stuck = 0;
    size_t unclaimed = 0;
    std::vector<std::string> machines;
    for (const Port& port : graph_.node(at).ports) {
      if (!port.peer) continue;
      peers.push_back(*port.peer);
      const bool is_stuck =
          routing::LinkFault(fabric_, *port.peer) == routing::Reason::kLinkNotActive;
      stuck += is_stuck;
      unclaimed += is_stuck && !sites_.At(At(fabric_, *port.peer));
      if (fabric_.IsHost(port.peer->node))
        machines.push_back(HostName(fabric_.node(port.peer->node)));
    }
    if (!blank && unclaimed < 2) return;
    const Place place = At(fabric_, graph_.id(at));
    const std::string links = CountOf(stuck, "link is", "links are") + " not Active";
    const int site = AddSite(
        kSwitchReset, {place},
        absl::StrCat("switch ", NameOf(place),
                     !blank       ? " carries nothing: its " + links
                     : stuck == 0 ? " has an empty forwarding table"
                                  : " has rebooted: it is unconfigured, and its " + links),
        blank && stuck > 0 ? "find out why it rebooted" : "read the SM's log if it stays so");
    for (const PortRef peer : peers) {
      const Place far = At(fabric_, peer);
      if (!sites_.At(far)) sites_.Claim(far, site);
    }
    AddVictims(std::move(machines), sites_[site].event);
  }

  void AddLostHostsAndCables() {
    for (const auto& [guid, ports] : absent_) {
      for (const AbsentPort* port : ports) {
        if (port->lost_alone && !sites_.At(port->at)) AddAdapter(kHostGone, port->at, port->peer);
      }
    }
    for (const BaselineCable& cable : cables_) {
      if (cable.state == BaselineCable::State::kLost) AddCable(cable.near, cable.far);
    }
  }

  // If a site has one of `places`, gives it the others.
  bool Extend(absl::Span<const Place> places, bool misplaced = false) {
    for (const Place& place : places) {
      const std::optional<int> site = sites_.At(place);
      if (!site || sites_[*site].misplaced != misplaced ||
          sites_[*site].event.kind == kSwitchReset) {
        continue;
      }
      for (const Place& other : places) sites_.Claim(other, *site);
      return true;
    }
    return false;
  }

  // A plan's finding names what is missing or misplaced, and says what to do.
  void AddFromPlan() {
    for (const Finding& finding : findings_) {
      if (!kinds::Has(finding.kind, kinds::kPlan) || finding.places.empty()) continue;
      const bool misplaced = RoleOf(finding) == Role::kMisplaced;
      if (!misplaced && RoleOf(finding) != Role::kOutage) continue;
      if (Extend(finding.places, misplaced)) continue;
      const absl::string_view kind = misplaced ? kPlugsMoved : kPartMissing;
      const int site = sites_.Add({EventId(kind, {}, finding.id),
                                   {.kind = std::string(kind),
                                    .message = finding.message,
                                    .places = finding.places,
                                    .details = finding.details,
                                    .fix = FixFor(finding)},
                                   misplaced});
      for (const Place& place : finding.places) sites_.Claim(place, site);
    }
  }

  // "leaf[0-5] port 7, leaf6 port 8".
  std::string PortsText(absl::Span<const Place> ports) {
    std::map<int, std::vector<std::string>> by_number;
    for (const Place& port : ports) by_number[ClaimKey(port).second.value].push_back(NameOf(port));
    return absl::StrJoin(by_number, "; ", [](std::string* out, const auto& group) {
      absl::StrAppend(out, Hostlist(group.second), " port ", group.first);
    });
  }

  // The check that made the `cut-off` findings found the same, but only a failing fabric pays
  // twice.
  const routing::Outages& outages() {
    if (!outages_) outages_ = FindOutages(graph_, FollowOwnerlessLids(routing_));
    return *outages_;
  }

  void AddGoneSwitch(const Finding& cut_off) {
    const std::vector<routing::GoneSwitch>& switches = outages().switches;
    const auto gone = std::ranges::find(switches, cut_off.lids, &routing::GoneSwitch::lids);
    if (gone == switches.end()) return;
    const std::vector<Place>& ports = cut_off.places;
    std::string behind = "behind " + PortText(ports[0]);
    if (ports.size() > 1) behind += " and " + CountOf(ports.size() - 1, "more port");
    std::string message = gone->ports_in_doubt ? "one or more switches are gone " + behind
                                               : "the switch " + behind + " is gone";
    if (!gone->lids_in_doubt) {
      absl::StrAppend(&message, ", with ",
                      gone->lids.size() == 1 ? absl::StrCat("LID ", gone->lids[0].value)
                                             : CountOf(gone->lids.size(), "LID"));
    }
    const int site =
        AddSite(kSwitchGone, ports, std::move(message), FixForKind(kinds::kSwitchLost));
    if (ports.size() > 1) sites_[site].event.details.push_back({"down", PortsText(ports)});
  }

  // The switch's port that a finding about an outage blames, if no site has it yet.
  std::optional<PortRef> OpenPort(const Place& place) const {
    if (!place.port || place.port == PortNum(0) || sites_.At(place)) return {};
    return FindPlace(fabric_, place);
  }

  bool IsDown(PortRef port) const {
    return fabric_.node(port.node).is_switch() && !fabric_.port(port).peer &&
           fabric_.port(port).state == PortState::kDown &&
           routing::LinkFault(fabric_, port) == routing::Reason::kLinkNotActive;
  }

  void AddFromTables() {
    for (const Finding& finding : findings_) {
      if (finding.kind != kinds::kCutOff || finding.places.empty()) continue;
      if (!Extend(finding.places)) AddGoneSwitch(finding);
    }
    const auto blames_a_down_port = [&](const Finding& finding) {
      if (finding.places.empty() || RoleOf(finding) != Role::kOutage) return false;
      const std::optional<PortRef> port = OpenPort(finding.places[0]);
      return port && IsDown(*port);
    };
    if (std::ranges::none_of(findings_, blames_a_down_port)) return;
    for (const auto& [a, b] : outages().cables) {
      std::pair<PortRef, PortRef> ends(graph_.port_of(a), graph_.port_of(b));
      if (graph_.tiers().of(ends.second.node) < graph_.tiers().of(ends.first.node)) {
        std::swap(ends.first, ends.second);
      }
      const Place near = At(fabric_, ends.first);
      const Place far = At(fabric_, ends.second);
      if (!sites_.At(near) && !sites_.At(far)) AddCable(near, far);
    }
  }

  // Two ports that each hand their host the packets of the other's.
  void AddExchangedHosts() {
    absl::flat_hash_map<PortRef, const Finding*> by_port;
    for (const Finding& finding : findings_) {
      if (finding.kind != kinds::kMisdelivery || finding.places.empty()) continue;
      if (const std::optional<PortRef> port = OpenPort(finding.places[0]))
        by_port[*port] = &finding;
    }
    std::set<std::pair<PortRef, PortRef>> misdelivered;
    for (const auto& [port, finding] : by_port) {
      for (const Lid lid : finding->lids) {
        if (fabric_.Owners(lid).empty()) continue;
        const std::optional<PortRef>& home = fabric_.port(fabric_.Owners(lid)[0]).peer;
        if (home && by_port.contains(*home)) misdelivered.emplace(port, *home);
      }
    }
    for (const auto& [a, b] : misdelivered) {
      if (b < a || !misdelivered.contains({b, a})) continue;
      const std::vector<Place> places = {At(fabric_, a), At(fabric_, b),
                                         At(fabric_, *fabric_.port(a).peer),
                                         At(fabric_, *fabric_.port(b).peer)};
      const int site = AddMisplaced(places, ExchangedText(places[0], places[1]),
                                    "put the plugs back, unless that was meant");
      sites_[site].event.details.push_back({"hosts", NameOf(places[2]) + ", " + NameOf(places[3])});
    }
  }

  void AddSingleLink(const Finding& finding, PortRef end) {
    const std::optional<PortRef>& peer = fabric_.port(end).peer;
    const Place place = At(fabric_, end);
    if (IsDown(end)) {
      AddSite(kCableDown, {place}, "the link at " + PortText(place) + " is down",
              "check the cable, and what it leads to");
      return;
    }
    const bool stuck = routing::LinkFault(fabric_, end) == routing::Reason::kLinkNotActive;
    if (!peer || (!stuck && finding.kind != kinds::kPortWithoutLid)) return;
    const Place far = At(fabric_, *peer);
    if (fabric_.IsHost(end.node)) {
      AddAdapter(kHostStuck, place, far);
    } else if (fabric_.IsHost(peer->node)) {
      AddAdapter(kHostStuck, far, place);
    } else if (stuck) {
      AddSite(kCableStuck, {place, far},
              absl::StrCat("the link from ", PortText(place), " to ", PortText(far),
                           " is up, but not Active"),
              kResetPort);
    }
  }

  void AddSingleLinks() {
    for (const Finding& finding : findings_) {
      if (RoleOf(finding) != Role::kOutage) continue;
      for (const Place& place : finding.places) {
        if (const std::optional<PortRef> end = OpenPort(place)) AddSingleLink(finding, *end);
      }
    }
  }

  const routing::Routing& routing_;
  const routing::SwitchGraph& graph_;
  const Fabric& fabric_;
  absl::Span<const Place> removed_;
  absl::Span<const Finding> findings_;
  absl::Span<const BaselineCable> cables_;
  std::map<Guid, std::vector<const AbsentPort*>> absent_;  // by node

  std::optional<routing::Outages> outages_;
  Sites sites_;
  std::map<int, std::vector<Adapter>> adapters_;  // by the site of a machine
  std::set<std::pair<Guid, PortNum>> listed_adapters_;
  std::map<Guid, int> site_of_lost_switch_;
  std::deque<Guid> unexplored_;  // lost switches whose neighbours are still to be looked at
  absl::flat_hash_map<std::string, int> nodes_by_name_;
};

}  // namespace

int Sites::Add(Site site) {
  const auto [known, added] = by_id_.try_emplace(site.id, size());
  if (added) sites_.push_back(std::move(site));
  return known->second;
}

void Sites::Claim(const Place& place, int site) {
  if (claims_.try_emplace(ClaimKey(place), site).second && place.is_switch) {
    by_switch_[place.guid].push_back(site);
  }
}

std::optional<int> Sites::At(const Place& place) const {
  auto claim = claims_.find(ClaimKey(place));
  if (claim == claims_.end()) claim = claims_.find(std::pair(place.guid, PortNum(0)));
  return claim == claims_.end() ? std::nullopt : std::optional(claim->second);
}

absl::Span<const int> Sites::Around(Guid node) const {
  const auto found = by_switch_.find(node);
  if (found == by_switch_.end()) return {};
  return found->second;
}

Sites FindSites(const routing::Routing& routing, const Hindsight& hindsight,
                absl::Span<const Finding> findings) {
  return SiteFinder(routing, hindsight, findings).Find();
}

std::string EventId(absl::string_view kind, std::vector<Place> places,
                    absl::string_view qualifier) {
  std::ranges::sort(places, {}, ClaimKey);
  return NewFinding(kind, Severity::kNote, std::move(places), qualifier).id;
}

}  // namespace ibaudit::audit::causes
