// Findings for broken routes: one for each fault, with whom it hurts and what to suspect.
#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/blame.h"
#include "fabric/names.h"
#include "tbb/parallel_for.h"

namespace ibaudit::audit::checks {
namespace {

using routing::EntryInDoubt;
using routing::Reason;

constexpr size_t kLidsWithSuspectsInALoop = 8;

using DamagingFault = std::pair<routing::RouteFault, routing::Damage>;

absl::string_view KindOf(Reason reason) {
  if (reason == Reason::kLoop) return kinds::kForwardingLoop;
  return reason == Reason::kWrongHost ? kinds::kMisdelivery : kinds::kBlackHole;
}

Severity SeverityOf(const routing::Damage& damage) {
  return damage.host_pairs > 0 ? Severity::kError : Severity::kWarning;
}

// Builds the finding for one fault.
class FaultReport {
 public:
  FaultReport(const routing::SwitchGraph& graph, const routing::RouteFault& fault,
              const routing::Victims& victims)
      : graph_(graph),
        fabric_(graph.fabric()),
        fault_(fault),
        victims_(victims),
        lids_(victims.lids) {
    std::stable_partition(lids_.begin(), lids_.end(),
                          [&](Lid lid) { return graph.FindDestination(lid)->is_host; });
  }

  // Adds the entries to suspect, for JudgeEntries().
  void ListEntries(std::vector<EntryInDoubt>& entries) const {
    if (fault_.reason == Reason::kLoop) {
      const routing::Route cycle = FollowRoute(graph_, at(), lids_.front());
      for (const Lid lid : absl::MakeSpan(lids_).subspan(0, kLidsWithSuspectsInALoop)) {
        for (const routing::Route::Step& step : cycle.steps) entries.push_back({step.at, lid});
      }
    } else if (fault_.reason != Reason::kLinkNotActive && !lids_.empty()) {
      entries.push_back({at(), lids_.front()});
    }
  }

  Finding Build(const routing::Damage& damage, absl::Span<EntryInDoubt> judged) const {
    std::vector<Suspect> suspects = Suspects(judged);
    Finding finding = fault_.reason == Reason::kLoop ? Loop(suspects.front()) : DeadEnd();
    finding.suspects = std::move(suspects);
    finding.severity = SeverityOf(damage);
    finding.pairs = damage.host_pairs;
    finding.host_switch_pairs = damage.host_switch_pairs;
    finding.lids = victims_.lids;
    if (const auto example = victims_.example) {
      finding.example = {fabric_.port(example->source).lid, example->destination};
      const routing::SwitchIndex start = graph_.index(fabric_.port(example->source).peer->node);
      AddRouteEvidence(graph_, start, example->destination, finding.evidence);
    }
    return finding;
  }

 private:
  routing::SwitchIndex at() const { return graph_.index(fault_.exit.node); }

  // "h3-1-1 (LID 134)", or "h3-1-1 (LID 134) and 11 more LIDs".
  std::string Destinations() const {
    const Lid first = lids_.front();
    return absl::StrCat(EndPortName(fabric_, graph_.FindDestination(first)->owner), " (LID ",
                        first.value, ")",
                        lids_.size() > 1 ? " and " + CountOf(lids_.size() - 1, "more LID") : "");
  }

  // The entry that leads furthest away comes first, then the lowest GUID.
  std::vector<Suspect> Suspects(absl::Span<EntryInDoubt> entries) const {
    std::ranges::stable_sort(entries, {}, [&](const EntryInDoubt& entry) {
      return std::pair(-entry.detour, graph_.node(entry.at).guid);
    });
    std::vector<Suspect> suspects;
    for (const EntryInDoubt& entry : entries) {
      if (entry.detour < 0) break;
      suspects.push_back(
          {At(fabric_, {graph_.id(entry.at), entry.exit}), entry.lid, entry.shortest_path_port});
    }
    return suspects;
  }

  Finding Loop(const Suspect& worst) const {
    std::vector<Place> places;
    for (const auto [step, exit] : FollowRoute(graph_, at(), lids_.front()).steps) {
      places.push_back(At(fabric_, {graph_.id(step), exit}));
    }
    Finding finding = NewFinding(kinds::kForwardingLoop, Severity::kError, places);
    finding.message = absl::StrCat("forwarding loop for ", Destinations());
    std::ranges::rotate(places, std::ranges::find(places, worst.at));
    for (const Place& place : places)
      finding.cycle.push_back({.at = place, .dest_lid = lids_.front()});
    finding.places = std::move(places);
    return finding;
  }

  Finding DeadEnd() const {
    const bool has_exit = fault_.exit.port != kNoRoute;
    const Place place = has_exit ? At(fabric_, fault_.exit) : At(fabric_, fault_.exit.node);
    Finding finding = NewFinding(KindOf(fault_.reason), Severity::kError, {place},
                                 fault_.reason == Reason::kAboveTop ? "top" : "");
    finding.message = DeadEndMessage();
    if (fault_.reason == Reason::kLinkNotActive || fault_.reason == Reason::kWrongHost) {
      AddLinkEvidence(fabric_, fault_.exit, finding.evidence);
    }
    for (const Lid lid : victims_.lids) {
      const BlockRef block{fault_.exit.node, Lft::BlockOf(lid)};
      std::vector<BlockRef>& blocks = finding.evidence.lft_blocks;
      if (blocks.empty() || blocks.back() != block) blocks.push_back(block);
    }
    return finding;
  }

  std::string DeadEndMessage() const {
    const std::string node = NodeName(fabric_, fault_.exit.node);
    switch (fault_.reason) {
      case Reason::kNoEntry:
        return absl::StrCat(node, " has no entry for ", Destinations());
      case Reason::kAboveTop:
        return absl::StrCat(node, " forwards only up to LID ", graph_.node(at()).lft->top().value,
                            ", so it drops ", Destinations());
      case Reason::kNoSuchPort:
        return absl::StrCat(node, " has no port ", fault_.exit.port.value, ", yet uses it for ",
                            Destinations());
      case Reason::kWrongSwitch:
        return absl::StrCat(node, " keeps for itself the packets for ", Destinations());
      case Reason::kWrongHost:
        return absl::StrCat(PortName(fabric_, fault_.exit), " hands ",
                            EndPortName(fabric_, *Peer()), " the packets for ",
                            lids_.empty() ? "other hosts" : Destinations());
      default:
        return absl::StrCat(PortName(fabric_, fault_.exit), LinkState(),
                            lids_.empty() ? "" : ", yet is the route to " + Destinations());
    }
  }

  std::optional<PortRef> Peer() const { return fabric_.port(fault_.exit).peer; }
  std::string LinkState() const {
    if (Peer()) return absl::StrCat(" to ", PortName(fabric_, *Peer()), " is not Active");
    return fabric_.port(fault_.exit).state == PortState::kDown ? " is down" : " is not Active";
  }

  const routing::SwitchGraph& graph_;
  const Fabric& fabric_;
  const routing::RouteFault& fault_;
  const routing::Victims& victims_;
  std::vector<Lid> lids_;  // hosts' first
};

bool DoesMoreDamage(const DamagingFault& a, const DamagingFault& b) {
  return std::tie(b.second, a.first) < std::tie(a.second, b.first);
}

// The worst faults of each kind, worst first. Adds a finding for the others to `findings`.
std::vector<DamagingFault> ChooseFaults(absl::Span<const DamagingFault> damage,
                                        std::vector<Finding>& findings) {
  std::map<absl::string_view, std::vector<DamagingFault>> by_kind;
  for (const auto& fault : damage) by_kind[KindOf(fault.first.reason)].emplace_back(fault);
  std::vector<DamagingFault> chosen;
  for (auto& [kind, faults] : by_kind) {
    const auto limit = faults.begin() + std::min<size_t>(faults.size(), kMaxFindingsOfAKind);
    std::nth_element(faults.begin(), limit, faults.end(), DoesMoreDamage);
    chosen.insert(chosen.end(), faults.begin(), limit);
    if (limit == faults.end()) continue;
    routing::Damage rest;
    for (auto fault = limit; fault != faults.end(); ++fault) rest += fault->second;
    findings.push_back(FindingForTheRest(kind, SeverityOf(rest), faults.end() - limit));
    findings.back().pairs = rest.host_pairs;
    findings.back().host_switch_pairs = rest.host_switch_pairs;
  }
  std::sort(chosen.begin(), chosen.end(), DoesMoreDamage);
  return chosen;
}

void NameVictims(const routing::SwitchGraph& graph, absl::Span<const routing::Victims> victims,
                 Findings& findings) {
  const auto owners = [&](const routing::Victims& of_one) {
    std::vector<NodeId> nodes;
    for (const Lid lid : of_one.lids) {
      const routing::Destination& destination = *graph.FindDestination(lid);
      if (destination.is_host) nodes.push_back(destination.owner.node);
    }
    return nodes;
  };
  HostLister lister(graph.fabric());
  std::vector<std::pair<bool, bool>> admitted;
  for (const routing::Victims& of_one : victims) {
    const bool sources = lister.Admit(of_one.CountSources(graph));
    admitted.emplace_back(sources, lister.Admit(owners(of_one).size()));
  }
  tbb::parallel_for(
      size_t{0}, victims.size(),
      [&](size_t i) {
        findings[i].sources = lister.Describe(admitted[i].first, victims[i].CountSources(graph),
                                              [&] { return victims[i].ListSources(graph); });
        std::vector<NodeId> nodes = owners(victims[i]);
        findings[i].destinations =
            lister.Describe(admitted[i].second, nodes.size(), [&] { return nodes; });
      },
      tbb::simple_partitioner());
}

void AddUnroutedNote(const routing::Routing& routing, std::vector<Finding>& findings) {
  const routing::PairCounts& pairs = routing.summary().switch_pairs;
  if (pairs.broken() > 0 || routing.unrouted_on_purpose() > 0) {
    Finding& note =
        findings.emplace_back(NewFinding(kinds::kUnroutedSwitchPairs, Severity::kNote, {}));
    note.host_switch_pairs = routing.unrouted_on_purpose();
    std::vector<std::string> counts;
    if (pairs.broken() > 0) counts.push_back(CountOf(pairs.broken(), "switch-to-switch pair"));
    if (note.host_switch_pairs > 0)
      counts.push_back(CountOf(note.host_switch_pairs, "host-switch pair"));
    note.message = absl::StrCat("no route for ", absl::StrJoin(counts, " and "),
                                "; ftree and updn leave some out on purpose");
    if (pairs[routing::Outcome::kLoop] > 0) {
      note.details.push_back({"looping", CountOf(pairs[routing::Outcome::kLoop], "pair")});
    }
  }
}

}  // namespace

void CheckRoutes(const CheckInput& input, AuditResult& result) {
  result.coverage.Seek({kinds::kBlackHole, kinds::kForwardingLoop, kinds::kMisdelivery,
                        kinds::kUnroutedSwitchPairs});
  const routing::Routing& routing = input.routing;
  const routing::SwitchGraph& graph = routing.graph();
  std::vector<Finding> others;
  const std::vector<DamagingFault> chosen = ChooseFaults(routing.faults(), others);
  AddUnroutedNote(routing, others);

  std::vector<routing::RouteFault> faults;
  faults.reserve(chosen.size());
  for (const DamagingFault& fault : chosen) faults.push_back(fault.first);
  const std::vector<routing::Victims> victims = routing::FindVictims(routing, faults);

  std::vector<FaultReport> reports;
  std::vector<EntryInDoubt> entries;
  std::vector<size_t> first_entry = {0};
  for (size_t i = 0; i < chosen.size(); ++i) {
    reports.emplace_back(graph, faults[i], victims[i]).ListEntries(entries);
    first_entry.push_back(entries.size());
  }
  routing::JudgeEntries(graph, absl::MakeSpan(entries));
  Findings& findings = result.findings;
  findings.resize(chosen.size());
  tbb::parallel_for(size_t{0}, chosen.size(), [&](size_t i) {
    findings[i] = reports[i].Build(
        chosen[i].second,
        absl::MakeSpan(entries).subspan(first_entry[i], first_entry[i + 1] - first_entry[i]));
  });
  NameVictims(graph, victims, findings);

  std::move(others.begin(), others.end(), std::back_inserter(findings));
}

void AddRouteEvidence(const routing::SwitchGraph& graph, routing::SwitchIndex start, Lid lid,
                      ReadList& evidence) {
  for (const routing::Route::Step& step : FollowRoute(graph, start, lid).steps) {
    evidence.lft_blocks.push_back({graph.id(step.at), Lft::BlockOf(lid)});
  }
  evidence.ports.push_back(graph.FindDestination(lid)->owner);
}

}  // namespace ibaudit::audit::checks
