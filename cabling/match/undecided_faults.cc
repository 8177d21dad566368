#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "cabling/match/comparison.h"
#include "fabric/fabric_data.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

using audit::Severity;

constexpr size_t kMaxRivalsSpelledOut = 4;

// Every cable of the right node would have voted for it, so a tie proves that some cable is wrong.
CablingFault TieFault(const Comparison& comparison, const Tie& tie) {
  CablingFault fault{.finding = {.undecided = true},
                     .fix = "say which is which with --anchor NAME:PORT=GUID, and match again",
                     .level = "node"};
  for (const int node : tie[kPlanned]) fault.names.push_back(comparison.NameOf(kPlanned, node));
  std::vector<audit::Detail> details;
  for (const Side side : kBothSides) {
    for (size_t i = 0; i < std::min(tie[side].size(), kMaxRivalsSpelledOut); ++i) {
      const int node = tie[side][i];
      std::vector<int> neighbours;
      for (const FarEnd far : comparison.nodes(side)[node].ports) {
        if (far.cabled() && comparison.partner(side, far.node) != kNoNode) {
          neighbours.push_back(far.node);
        }
      }
      if (side == kFound) fault.finding.places.push_back(comparison.PlaceOf(node));
      details.push_back(
          {side == kPlanned ? "planned" : "found",
           absl::StrCat(comparison.NameOf(side, node), neighbours.empty() ? "" : " -- ",
                        comparison.HostlistOf(side, neighbours))});
    }
  }
  std::string message =
      absl::StrCat("cannot tell which node is ", ShortHostlist(fault.names),
                   ": several readings fit equally well, and in each some cables are wrong");
  return WithFinding(audit::kinds::kAmbiguousMatch, Severity::kError, std::move(message),
                     std::move(fault), std::move(details));
}

absl::string_view WhyUnread(const Fabric& fabric, int found, int port) {
  if (port > fabric.node(NodeId(found)).port_count()) return Explain(Unread::kNotInInput);
  const Port& unread = fabric.port({NodeId(found), PortNum(port)});
  return Explain(unread.peer_unread != Unread::kNo ? unread.peer_unread : unread.info_unread);
}

class UnreadFinder {
 public:
  UnreadFinder(const Comparison& comparison, std::vector<CablingFault>& faults)
      : comparison_(comparison), faults_(faults), seen_(comparison.size(kPlanned)) {}

  void AddFaults() {
    for (int node = 0; node < comparison_.size(kPlanned); ++node) {
      if (Enter(node)) AddHiddenRegion(node);
    }
    for (int node = 0; node < comparison_.size(kFound); ++node) AddOtherPorts(node);
  }

 private:
  bool Enter(int node) {
    if (seen_[node] || comparison_.presence(kPlanned, node) != Presence::kHidden) return false;
    seen_[node] = true;
    return true;
  }

  // A silent switch leaves an unread port on each of its neighbours, and is still one cause.
  void AddHiddenRegion(int first) {
    std::vector<int> region = {first};
    Flood(comparison_.nodes(kPlanned), region, [&](FarEnd far) { return Enter(far.node); });
    CablingFault fault{.finding = {.undecided = true}, .level = "node"};
    absl::string_view why;
    for (const int node : region) {
      const size_t cables_before = fault.planned.size();
      const std::vector<FarEnd>& ports = comparison_.nodes(kPlanned)[node].ports;
      for (int port = 1; port < std::ssize(ports); ++port) {
        const FarEnd far = ports[port];
        const int found = far.cabled() ? comparison_.partner(kPlanned, far.node) : kNoNode;
        if (found == kNoNode) continue;
        const int number = comparison_.FoundPort(far.node, far.port);
        if (!comparison_.nodes(kFound)[found].At(number).unread) continue;
        told_.insert({found, number});
        why = WhyUnread(comparison_.fabric(), found, number);
        fault.planned.push_back(comparison_.CableAt(kPlanned, node, port));
      }
      (fault.planned.size() > cables_before ? fault.names : fault.behind)
          .push_back(comparison_.NameOf(kPlanned, node));
    }
    if (fault.names.empty()) fault.names.swap(fault.behind);
    std::vector<audit::Detail> details;
    if (!fault.behind.empty()) details.push_back({"behind", Hostlist(fault.behind)});
    std::string message = absl::StrCat("what is in the place of ", ShortHostlist(fault.names),
                                       " could not be read", why.empty() ? "" : ": ", why);
    faults_.push_back(WithFinding(audit::kinds::kUnread, Severity::kWarning, std::move(message),
                                  std::move(fault), std::move(details)));
  }

  void AddOtherPorts(int found) {
    CablingFault fault{.finding = {.undecided = true}, .level = "node"};
    absl::string_view why;
    const std::vector<FarEnd>& ports = comparison_.nodes(kFound)[found].ports;
    for (int port = 1; port < std::ssize(ports); ++port) {
      if (!ports[port].unread || told_.contains({found, port})) continue;
      fault.names.push_back(comparison_.EndAt(kFound, found, port).Name());
      why = WhyUnread(comparison_.fabric(), found, port);
    }
    if (fault.names.empty()) return;
    std::string message =
        absl::StrCat("what is cabled to ", Hostlist(fault.names), " could not be read: ", why);
    fault.finding.places = {comparison_.PlaceOf(found)};
    fault.names = {comparison_.NameOf(kFound, found)};
    faults_.push_back(WithFinding(audit::kinds::kUnread, Severity::kWarning, std::move(message),
                                  std::move(fault)));
  }

  const Comparison& comparison_;
  std::vector<CablingFault>& faults_;
  std::vector<bool> seen_;
  absl::flat_hash_set<std::pair<int, int>> told_;  // found nodes and ports
};

void AddPlanGaps(const Comparison& comparison, std::vector<CablingFault>& faults) {
  std::vector<std::string> ends;
  for (int node = 0; node < comparison.size(kPlanned); ++node) {
    const std::vector<FarEnd>& ports = comparison.nodes(kPlanned)[node].ports;
    for (int port = 1; port < std::ssize(ports); ++port) {
      if (ports[port].unread) ends.push_back(comparison.EndAt(kPlanned, node, port).Name());
    }
  }
  if (ends.empty()) return;
  const std::vector<std::string>& conflicts = comparison.plan().conflicts;
  std::vector<audit::Detail> details = {{"ports", Hostlist(ends)}};
  for (const std::string& conflict : conflicts) details.push_back({"conflict", conflict});
  faults.push_back(WithFinding(
      audit::kinds::kIncompletePlan, Severity::kWarning,
      absl::StrCat(CountOf(ends.size(), "port"), " cannot be checked: ",
                   conflicts.empty() ? "the plan was made of a fabric that was not wholly read"
                                     : "the plan contradicts itself"),
      {.finding = {.undecided = true}, .fix = "correct the plan"}, std::move(details)));
}

// The id leaves out the remark's aside, which differs from run to run.
CablingFault RemarkFault(absl::string_view kind, Severity severity, absl::string_view remark,
                         CablingFault fault) {
  fault = WithFinding(kind, severity, Printable(WithoutAside(remark)), std::move(fault));
  fault.finding.message = Printable(remark);
  return fault;
}

}  // namespace

void AddUndecidedFaults(const Comparison& comparison, MatchResult& result) {
  for (const Tie& tie : comparison.pairing().ties) {
    result.faults.push_back(TieFault(comparison, tie));
  }
  UnreadFinder(comparison, result.faults).AddFaults();
  AddPlanGaps(comparison, result.faults);
  for (const std::string& remark : comparison.plan().remarks) {
    result.faults.push_back(RemarkFault(audit::kinds::kPlanRemark, Severity::kNote, remark, {}));
  }
  for (const Remark& remark : comparison.fabric().data().remarks) {
    if (remark.kind != Remark::Kind::kUnread) continue;
    result.faults.push_back(RemarkFault(audit::kinds::kUnread, Severity::kWarning, remark.text,
                                        {.finding = {.undecided = true}}));
  }
}

}  // namespace ibaudit::cabling
