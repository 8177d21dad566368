#include "tools/app/job.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "audit/change/counterparts.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/choices.h"
#include "audit/routing/flows.h"
#include "fabric/gaps.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"

namespace ibaudit::app {
namespace {

using audit::Finding;
namespace kinds = audit::kinds;

constexpr uint64_t kMaxHostFileBytes = 16 << 20;

// What stalls all traffic, whoever causes it.
bool StallsEveryone(const Finding& finding) {
  return finding.kind == kinds::kCreditLoop || finding.kind == kinds::kAdaptiveCreditLoop ||
         finding.kind == kinds::kMulticastLoop || kinds::Has(finding.kind, kinds::kManagers);
}

// Notes on the use of the whole fabric, which no job is meant to fill.
bool IsNoteOnTheWhole(const Finding& finding) {
  return finding.kind == kinds::kUnbalancedLinks || finding.kind == kinds::kIdleCables ||
         finding.kind == kinds::kOwnerlessEntries || finding.kind == kinds::kUnroutedSwitchPairs;
}

// The parts of a fabric that a job uses.
class Footprint {
 public:
  Footprint(const Job& job, const routing::Routing& routing, absl::Span<const Finding> findings)
      : job_(job), routing_(routing), fabric_(routing.fabric()) {
    for (const std::string& name : job.missing) keys_.insert(HostKey(name));
    for (const Host& host : job.hosts) {
      keys_.insert(HostKey(host.name));
      for (const Host::RailPort& end : host.ports) AddCable(end.port);
    }
    for (const Finding& finding : findings) {
      if (finding.pairs == 0) continue;
      for (const audit::Place& place : finding.places) Add(place.guid, place.port);
    }
  }

  bool Concerns(const Finding& finding) {
    if (IsNoteOnTheWhole(finding)) return false;
    // These were sought for the job alone.
    if (finding.pairs > 0 || finding.kind == kinds::kLaneDrop || finding.pairs_at_risk > 0 ||
        finding.kind == kinds::kHostCutOff) {
      return true;
    }
    if (StallsEveryone(finding)) return true;
    // What is unread may hide a missing host, or routes that close a credit loop.
    const bool hosts_missing = !job_.missing.empty();
    if (finding.undecided &&
        (hosts_missing || routing_.whole().summary().host_pairs[routing::Outcome::kUnknown] > 0)) {
      return true;
    }
    if (hosts_missing && (finding.kind == kinds::kCutOff || finding.kind == kinds::kSwitchLost))
      return true;
    // A route between a host and a far switch is none of the job's.
    if (!finding.destinations.empty() && finding.host_switch_pairs == 0) {
      return NamesAHost(finding.destinations) &&
             (finding.sources.empty() || NamesAHost(finding.sources));
    }
    // A finding lists only so many places.
    if (finding.places.empty() || std::ssize(finding.places) >= audit::kMaxFindingsOfAKind)
      return true;
    // A cable that is gone is on no route, but may have been.
    const bool whole_switches = kinds::Has(finding.kind, kinds::kBaseline) &&
                                std::ranges::all_of(finding.places, &audit::Place::is_switch);
    return std::ranges::any_of(
        finding.places, [&](const audit::Place& place) { return Uses(place, whole_switches); });
  }

 private:
  void Add(Guid guid, std::optional<PortNum> port) {
    used_.insert({{guid, PortNum(0)}, {guid, port.value_or(PortNum(0))}});
  }
  void AddCable(PortRef end) {
    for (const PortRef port : {end, fabric_.port(end).peer.value_or(end)})
      Add(fabric_.node(port.node).guid, port.port);
  }

  // A healthy fabric has no finding that needs them.
  void AddRoutes() {
    if (std::exchange(has_routes_, true)) return;
    const routing::SwitchGraph& graph = routing_.graph();
    std::vector<uint64_t> loads = routing::LoadLinks(graph, {.all_to_all = job_.hosts}).by_channel;
    // Adaptive routing, and the further LIDs of an LMC, take other links than the flows do.
    const routing::Choices choices(graph);
    for (const routing::Destination& destination : graph.destinations()) {
      if (!destination.is_host || (fabric_.data().adaptive.empty() &&
                                   destination.lid == fabric_.port(destination.owner).lid)) {
        continue;
      }
      for (const routing::SwitchIndex at :
           choices.SwitchesOnWalks(graph.leaves(), destination.lid, graph.all())) {
        for (const PortNum exit : choices.Exits(at, destination.lid)) {
          if (graph.next(at, exit) != routing::kNoSwitch) ++loads[graph.channel(at, exit)];
        }
      }
    }
    for (routing::Channel channel = 0; channel < graph.channel_count(); ++channel) {
      if (loads[channel] > 0) AddCable(graph.port_of(channel));
    }
  }

  bool Uses(const audit::Place& place, bool whole_switch) {
    if (place.is_switch) {
      AddRoutes();
    } else if (keys_.contains(HostKey(place.name)) || keys_.contains(FormatGuid(place.guid))) {
      return true;
    }
    const PortNum port = whole_switch ? PortNum(0) : place.port.value_or(PortNum(0));
    return used_.contains(std::pair(place.guid, port));
  }

  // A list that was too long to make is a count, and may well hold one of the job's hosts.
  bool NamesAHost(const std::string& list) const {
    return audit::HostLister::IsCount(list) ||
           std::ranges::any_of(ExpandHostlist(list), [&](const std::string& name) {
             return keys_.contains(HostKey(name));
           });
  }

  const Job& job_;
  const routing::Routing& routing_;
  const Fabric& fabric_;
  absl::flat_hash_set<std::string> keys_;
  absl::flat_hash_set<std::pair<Guid, PortNum>> used_;  // port 0 stands for its node
  bool has_routes_ = false;
};

absl::StatusOr<std::string> ReadHostFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, kMaxHostFileBytes));
  std::string list;
  for (const absl::string_view line : absl::StrSplit(text, '\n'))
    absl::StrAppend(&list, line.substr(0, line.find('#')), "\n");
  // A spreadsheet adds these, and no host's name has them.
  return absl::StrReplaceAll(list, {{"\"", " "}, {";", " "}});
}

}  // namespace

std::string HostlistFile(const std::string& argument) {
  return absl::StartsWith(argument, "@") ? argument.substr(1) : "";
}

absl::StatusOr<std::vector<std::string>> LoadHostlist(const std::string& argument) {
  if (argument.empty()) return std::vector<std::string>();
  const std::string path = HostlistFile(argument);
  std::string list = argument;
  if (!path.empty()) {
    ASSIGN_OR_RETURN(list, ReadHostFile(path));
  }
  absl::StatusOr<std::vector<std::string>> names = ParseHostlist(list);
  if (names.ok() && !names->empty() && argument != "@") return names;
  return absl::InvalidArgumentError(
      absl::StrCat(path.empty() ? "--hosts" : Printable(path), ": ",
                   names.ok() ? "the list names no host" : names.status().message()));
}

void AddMissingHosts(const Fabric& fabric, absl::Span<const std::string> missing,
                     std::vector<Finding>& findings, audit::Coverage& coverage) {
  constexpr size_t kLongestListInAMessage = 100;
  coverage.Seek({kinds::kHostNotFound});
  if (missing.empty()) return;
  const bool undecided =
      HasUnreadRemark(fabric) || std::ranges::any_of(fabric.nodes(), [](const Node& node) {
        return std::ranges::any_of(node.ports, IsCablingUnread) ||
               (!node.is_switch() && node.description_unread != Unread::kNo &&
                node.description_unread != Unread::kNotInInput);
      });
  const std::string list = ScopeOf(missing);
  const audit::Severity severity = undecided ? audit::Severity::kWarning : audit::Severity::kError;
  Finding finding = audit::NewFinding(kinds::kHostNotFound, severity, {}, list);
  finding.undecided = undecided;
  const bool fits = list.size() <= kLongestListInAMessage;
  finding.message = absl::StrCat(fits ? list : CountOf(missing.size(), "host"),
                                 missing.size() == 1 ? " is" : " are", " not in ",
                                 undecided ? "what could be read of the fabric" : "the fabric");
  if (!fits) finding.details = {{"hosts", list}};
  audit::AddFindings({std::move(finding)}, findings, coverage);
}

void KeepToJob(const Job& job, const routing::Routing& routing, std::vector<Finding>& findings) {
  Footprint footprint(job, routing, findings);
  std::erase_if(findings, [&](const Finding& finding) { return !footprint.Concerns(finding); });
}

void KeepToJob(const Job& job, const routing::Routing& routing, audit::checks::AuditResult& audit) {
  const auto has_doubt = [&] { return std::ranges::any_of(audit.findings, &Finding::undecided); };
  const bool had_doubt = has_doubt();
  KeepToJob(job, routing, audit.findings);
  if (had_doubt && !has_doubt())
    audit.coverage.undecided = audit.unicast.host_pairs[routing::Outcome::kUnknown] > 0;
  audit.coverage.not_checked.emplace_back("other hosts, but for what can stall all (--hosts)");
}

Job JobAfter(audit::change::WhatIf& what_if, const Fabric& whole, const Job& job,
             absl::Span<const std::string> names) {
  const std::vector<PortRef> ports = job.HostPorts(whole);
  std::vector<NodeId> nodes;
  std::erase_if(what_if.cut_off, [&](const audit::Place& place) {
    const std::optional<PortRef> port = audit::change::FindPlace(whole, place);
    if (!port || !std::ranges::binary_search(ports, *port)) return true;
    nodes.push_back(port->node);
    return false;
  });
  what_if.cut_off_hosts = HostlistOf(whole, nodes);
  if (nodes.empty()) what_if.findings.clear();
  return {FindJob(what_if.fabric, names).hosts, job.missing};
}

std::string ScopeOf(absl::Span<const std::string> names) {
  std::vector<std::string> printable(names.size());
  std::ranges::transform(names, printable.begin(), Printable);
  return Hostlist(std::move(printable));
}

void ForgetOtherJob(absl::Span<const std::string> names, RunState& last) {
  if (last.hosts == ScopeOf(names)) return;
  std::erase_if(last.findings,
                [](const OpenFinding& open) { return open.finding.kind == kinds::kHostNotFound; });
}

void ConfirmNoFix(audit::change::FindingChanges& changes) {
  for (Finding& finding : std::exchange(changes.fixed, {})) {
    changes.ongoing[finding.id] = finding.pairs;
    changes.unconfirmed.push_back(std::move(finding));
  }
}

}  // namespace ibaudit::app
