#include "audit/checks/multicast.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/multicast/flood.h"
#include "audit/routing/multicast/reach.h"
#include "fabric/names.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::audit::checks {
namespace {

// What is wrong with one group at one place.
struct TreeFault {
  absl::string_view kind;
  Severity severity;
  std::vector<PortRef> ports;
  routing::MulticastGap gap{};  // for a black hole
};

struct GroupVerdict {
  Lid mlid;
  const std::vector<routing::SwitchIndex>* switches;
  std::vector<TreeFault> faults;
  bool unknown = false;
  bool members_named = false;
};

std::vector<PortRef> FindDeadEnds(const routing::GroupGraph& group, const routing::Flood& flood) {
  std::vector<PortRef> ends;
  std::vector<bool> visited(group.stops.size());
  for (const routing::Flood::Arrival& arrival : flood.arrivals) {
    const routing::GroupGraph::Stop& stop = group.stops[arrival.stop];
    if (!visited[arrival.stop]) {
      for (const PortNum port : stop.dead_ports) ends.push_back(group.port_at(arrival.stop, port));
    }
    visited[arrival.stop] = true;
    if (arrival.branch == routing::Flood::kFromMember || stop.meets_unread) continue;
    PortSet onward = stop.mask;
    onward.erase(arrival.in);
    if (onward.empty()) ends.push_back(group.exit_of(arrival.branch));
  }
  return ends;
}

void AddGroupTurns(const routing::GroupGraph& group, const routing::Flood& flood,
                   routing::TurnSet& turns) {
  for (const routing::Flood::Arrival& arrival : flood.arrivals) {
    if (arrival.branch == routing::Flood::kFromMember) continue;
    const routing::GroupGraph::Branch& branch = group.branches[arrival.branch];
    PortSet onward = group.stops[arrival.stop].mask;
    onward.erase(arrival.in);
    turns.Add(group.graph.channel(group.stops[branch.from].at, branch.port), onward);
  }
}

void JudgeGroup(const routing::SwitchGraph& graph, GroupVerdict& verdict, routing::TurnSet& turns) {
  const routing::GroupGraph group(graph, verdict.mlid, *verdict.switches);
  const routing::Flood flood = routing::FloodGroup(group);
  const routing::GroupReach reach = routing::FindReach(group);
  AddGroupTurns(group, flood, turns);
  verdict.unknown = reach.unknown;
  verdict.members_named = group.members_named;

  std::vector<TreeFault>& faults = verdict.faults;
  if (!flood.loop.empty()) {
    faults.push_back({kinds::kMulticastLoop, Severity::kError});
    for (const int branch : flood.loop) faults.back().ports.push_back(group.exit_of(branch));
  }
  if (flood.second_copy) {
    faults.push_back({kinds::kMulticastDuplicate,
                      Severity::kWarning,
                      {group.exit_of(flood.second_copy->branch)}});
  }
  const Severity unreached = group.members_named ? Severity::kError : Severity::kWarning;
  for (const routing::MulticastGap& gap : reach.gaps) {
    faults.push_back({kinds::kMulticastBlackHole, unreached, {gap.port}, gap});
  }
  for (const PortRef end : FindDeadEnds(group, flood)) {
    faults.push_back({kinds::kMulticastDeadEnd, Severity::kWarning, {end}});
  }
}

std::string TreeFaultMessage(const Fabric& fabric, const TreeFault& fault,
                             const std::string& groups) {
  const PortRef at = fault.ports.front();
  const std::string port = PortName(fabric, at);
  if (fault.kind == kinds::kMulticastLoop) return "multicast loop in " + groups;
  if (fault.kind == kinds::kMulticastDuplicate) {
    return absl::StrCat(port, " gives members of ", groups, " a second copy");
  }
  if (fault.kind == kinds::kMulticastDeadEnd) {
    return absl::StrCat(port, " is a branch of ", groups, " that ends nowhere");
  }
  const std::string missed = absl::StrCat("members of ", groups, " are not reached: ");
  switch (fault.gap.kind) {
    case routing::MulticastGap::Kind::kMissingBit:
      return absl::StrCat(missed, port, " is not in the mask");
    case routing::MulticastGap::Kind::kDeadLink:
      return absl::StrCat(missed, port, " is not Active");
    case routing::MulticastGap::Kind::kIsland:
      break;
  }
  return absl::StrCat(missed, "no branch leads to ", NodeName(fabric, at.node));
}

// One cause, with the group that it hurts worst and all the MLIDs that it hurts.
struct TreeCause {
  const TreeFault* fault = nullptr;
  const GroupVerdict* group = nullptr;
  std::vector<Lid> mlids;
};

ReadList TreeEvidence(const routing::SwitchGraph& graph, const TreeCause& cause) {
  const TreeFault& fault = *cause.fault;
  const int block = Mft::BlockOf(cause.group->mlid);
  ReadList evidence{.mft_blocks = {{fault.ports.front().node, block}}};
  if (fault.kind == kinds::kMulticastBlackHole) {
    AddLinkEvidence(graph.fabric(), fault.ports.front(), evidence);
    // A member's last hop rests on no other switch, and a group may have as many such as members.
    if (fault.gap.senders.empty()) return evidence;
  }
  for (const routing::SwitchIndex at : *cause.group->switches) {
    evidence.mft_blocks.push_back({graph.id(at), block});
  }
  return evidence;
}

Finding TreeFinding(const routing::SwitchGraph& graph, const TreeCause& cause, HostLister& lister) {
  const Fabric& fabric = graph.fabric();
  const TreeFault& fault = *cause.fault;
  const Lid mlid = cause.group->mlid;
  std::vector<Place> places;
  places.reserve(fault.ports.size());
  for (const PortRef port : fault.ports) places.push_back(At(fabric, port));
  Finding finding = NewFinding(fault.kind, fault.severity, places);
  finding.lids = cause.mlids;
  std::string groups = absl::StrFormat("group 0x%04x", mlid.value);
  if (cause.mlids.size() > 1) absl::StrAppend(&groups, " and ", cause.mlids.size() - 1, " more");
  finding.message = TreeFaultMessage(fabric, fault, groups);
  finding.sources = lister.Describe(fault.gap.senders);
  finding.destinations = lister.Describe(fault.gap.receivers);
  if (fault.kind == kinds::kMulticastLoop) {
    for (const Place& place : places) finding.cycle.push_back({.at = place, .dest_lid = mlid});
  }
  // The members are those of the masks. Either they miss packets, or their bits are stale.
  if (fault.kind == kinds::kMulticastBlackHole && fault.severity != Severity::kError) {
    finding.undecided = true;
    finding.details = {
        {"undecided", "only the SA can tell whether they are still members (--sa-key)"}};
  }
  if (fault.severity == Severity::kError) finding.evidence = TreeEvidence(graph, cause);
  return finding;
}

std::vector<Finding> TreeFindings(const routing::SwitchGraph& graph,
                                  const std::vector<GroupVerdict>& verdicts) {
  std::map<std::pair<absl::string_view, std::vector<PortRef>>, TreeCause> causes;
  for (const GroupVerdict& verdict : verdicts) {
    for (const TreeFault& fault : verdict.faults) {
      TreeCause& cause = causes[{fault.kind, fault.ports}];
      if (cause.fault == nullptr || fault.severity < cause.fault->severity) {
        cause.fault = &fault;
        cause.group = &verdict;
      }
      if (cause.mlids.empty() || cause.mlids.back() != verdict.mlid) {
        cause.mlids.push_back(verdict.mlid);
      }
    }
  }
  HostLister lister(graph.fabric());
  std::vector<Finding> findings;
  for (const auto& [key, cause] : causes) {
    // A dead link that splits a tree is one cause, not two.
    if (key.first == kinds::kMulticastDeadEnd &&
        causes.contains({kinds::kMulticastBlackHole, key.second})) {
      continue;
    }
    findings.push_back(TreeFinding(graph, cause, lister));
  }
  return findings;
}

MulticastSummary Summarise(const std::vector<GroupVerdict>& verdicts) {
  MulticastSummary summary;
  for (const GroupVerdict& verdict : verdicts) {
    const auto has = [&](absl::string_view kind) {
      return std::ranges::count(verdict.faults, kind, &TreeFault::kind) > 0;
    };
    summary.groups += !verdict.switches->empty();
    summary.with_named_members += !verdict.switches->empty() && verdict.members_named;
    summary.with_loop += has(kinds::kMulticastLoop);
    summary.with_unreached_members += has(kinds::kMulticastBlackHole);
    summary.with_duplicates += has(kinds::kMulticastDuplicate);
    summary.with_dead_ends += has(kinds::kMulticastDeadEnd);
    summary.unknown += verdict.unknown;
  }
  return summary;
}

}  // namespace

MulticastTrees FollowTrees(const routing::SwitchGraph& graph) {
  MulticastTrees trees{.groups = routing::ListGroups(graph)};
  std::vector<GroupVerdict> verdicts;
  for (const auto& [mlid, switches] : trees.groups) verdicts.push_back({mlid, &switches});
  tbb::enumerable_thread_specific<routing::TurnSet> turns(std::cref(graph));
  tbb::parallel_for(size_t{0}, verdicts.size(),
                    [&](size_t i) { JudgeGroup(graph, verdicts[i], turns.local()); });
  for (routing::TurnSet& part : turns) trees.turns.Absorb(std::move(part));
  trees.summary = Summarise(verdicts);
  trees.findings = TreeFindings(graph, verdicts);
  return trees;
}

void CheckMulticast(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek(kinds::AllThatNeed(kinds::kEveryTree));
  if (input.trees.summary.unknown > 0) result.coverage.unmet |= kinds::kEveryTree;
  result.findings = input.trees.findings;
}

void CheckMembers(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  const MulticastTrees& trees = input.trees;
  const auto& known = fabric.data().groups;
  Finding unanswered = NewFinding(kinds::kUnread, Severity::kWarning, {}, "members");
  Unread why = Unread::kNo;
  // The SA may have a group of which no switch knows.
  absl::btree_set<Lid> mlids;
  for (const auto& [mlid, switches] : trees.groups) mlids.insert(mlid);
  if (fabric.has_mfts()) {
    for (const auto& [mlid, group] : known) mlids.insert(mlid);
  }
  bool all_answered = true;
  for (const Lid mlid : mlids) {
    const auto group = known.find(mlid);
    if (group != known.end() && group->second.members_unread != Unread::kNo) {
      unanswered.lids.push_back(mlid);
      why = group->second.members_unread;
    } else if (group == known.end() || !group->second.members) {
      all_answered = false;
      if (input.options.check_members) result.wanted.group_members.push_back(mlid);
    }
  }
  const int unnamed = trees.summary.groups - trees.summary.with_named_members;
  if (why != Unread::kNo) {
    unanswered.undecided = true;
    unanswered.message = absl::StrCat("could not get the members of ",
                                      CountOf(unanswered.lids.size(), "multicast group"),
                                      " from the SA: ", Explain(why));
    unanswered.details = {{"fix", "check that the SM runs, and that --sa-key is its sa_key"}};
    result.findings.push_back(std::move(unanswered));
  } else if (unnamed > 0 && all_answered) {
    result.coverage.not_checked.push_back(absl::StrCat(
        "members of ", CountOf(unnamed, "multicast group"), ": the SA names none in this fabric"));
  } else if (unnamed > 0) {
    result.coverage.not_checked.emplace_back("multicast members against the SA's list (--sa-key)");
  }
}

}  // namespace ibaudit::audit::checks
