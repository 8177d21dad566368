#include "audit/unicast/route_findings.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/evidence.h"
#include "audit/host_lister.h"
#include "audit/kinds.h"
#include "audit/unicast/ownerless.h"
#include "audit/unicast/suspects.h"
#include "audit/unicast/victims.h"
#include "fabric/names.h"
#include "tbb/parallel_for.h"

namespace ibaudit {
namespace {

// Each costs a search of the whole fabric.
constexpr size_t kLidsWithSuspectsInALoop = 8;

using DamagedCause = std::pair<Cause, Damage>;

absl::string_view KindOf(Reason reason) {
  if (reason == Reason::kLoop) return kinds::kForwardingLoop;
  return reason == Reason::kWrongHost ? kinds::kMisdelivery : kinds::kBlackHole;
}

Severity SeverityOf(const Damage& damage) {
  return damage.host_pairs > 0 ? Severity::kError : Severity::kWarning;
}

// Builds the finding for one cause.
class CauseReport {
 public:
  CauseReport(const SwitchGraph& graph, const Cause& cause, const Victims& victims)
      : graph_(graph),
        fabric_(graph.fabric()),
        cause_(cause),
        victims_(victims),
        lids_(victims.lids) {
    std::stable_partition(lids_.begin(), lids_.end(),
                          [&](Lid lid) { return graph.FindDestination(lid)->is_host; });
  }

  Finding Build(const Damage& damage) const {
    Finding finding = cause_.reason == Reason::kLoop ? Loop() : DeadEnd();
    finding.severity = SeverityOf(damage);
    finding.pairs = damage.host_pairs;
    finding.host_switch_pairs = damage.host_switch_pairs;
    finding.lids = victims_.lids;
    if (const auto example = victims_.example) {
      finding.example = {fabric_.port(example->source).lid, example->destination};
      const SwitchIndex start = graph_.index(fabric_.port(example->source).peer->node);
      AddRouteEvidence(graph_, start, example->destination, finding.evidence);
    }
    return finding;
  }

 private:
  SwitchIndex at() const { return graph_.index(cause_.exit.node); }

  // "h3-1-1 (LID 134)", or "h3-1-1 (LID 134) and 11 more LIDs".
  std::string Destinations() const {
    const Lid first = lids_.front();
    return absl::StrCat(EndPortName(fabric_, graph_.FindDestination(first)->owner), " (LID ",
                        first.value, ")",
                        lids_.size() > 1 ? " and " + CountOf(lids_.size() - 1, "more LID") : "");
  }

  Finding Loop() const {
    std::vector<SwitchIndex> switches;
    std::vector<Place> places;
    for (SwitchIndex step = at(); switches.empty() || step != at();) {
      const PortNum exit = graph_.entry(step, lids_.front());
      switches.push_back(step);
      places.push_back(At(fabric_, {graph_.id(step), exit}));
      step = graph_.next(step, exit);
    }
    Finding finding = NewFinding(kinds::kForwardingLoop, Severity::kError, places);
    finding.message = absl::StrCat("forwarding loop for ", Destinations());
    finding.suspects =
        FindSuspects(graph_, switches, absl::MakeSpan(lids_).subspan(0, kLidsWithSuspectsInALoop));
    std::rotate(places.begin(),
                std::find(places.begin(), places.end(), finding.suspects.front().at), places.end());
    for (const Place& place : places)
      finding.cycle.push_back({.at = place, .dest_lid = lids_.front()});
    finding.places = std::move(places);
    return finding;
  }

  Finding DeadEnd() const {
    const bool has_exit = cause_.exit.port != kNoRoute;
    const Place place = has_exit ? At(fabric_, cause_.exit) : At(fabric_, cause_.exit.node);
    Finding finding = NewFinding(KindOf(cause_.reason), Severity::kError, {place},
                                 cause_.reason == Reason::kAboveTop ? "top" : "");
    finding.message = DeadEndMessage();
    if (cause_.reason == Reason::kLinkNotActive || cause_.reason == Reason::kWrongHost) {
      AddLinkEvidence(fabric_, cause_.exit, finding.evidence);
    }
    if (cause_.reason != Reason::kLinkNotActive && !lids_.empty()) {
      finding.suspects = FindSuspects(graph_, {at()}, {lids_.front()});
    }
    for (const Lid lid : victims_.lids) {
      const BlockRef block{cause_.exit.node, Lft::BlockOf(lid)};
      std::vector<BlockRef>& blocks = finding.evidence.lft_blocks;
      if (blocks.empty() || blocks.back() != block) blocks.push_back(block);
    }
    return finding;
  }

  std::string DeadEndMessage() const {
    const std::string node = NodeName(fabric_, cause_.exit.node);
    switch (cause_.reason) {
      case Reason::kNoEntry:
        return absl::StrCat(node, " has no entry for ", Destinations());
      case Reason::kAboveTop:
        return absl::StrCat(node, " forwards only up to LID ", graph_.node(at()).lft->top().value,
                            ", so it drops ", Destinations());
      case Reason::kNoSuchPort:
        return absl::StrCat(node, " has no port ", cause_.exit.port.value, ", yet uses it for ",
                            Destinations());
      case Reason::kWrongSwitch:
        return absl::StrCat(node, " keeps for itself the packets for ", Destinations());
      case Reason::kWrongHost:
        return absl::StrCat(PortName(fabric_, cause_.exit), " hands ",
                            EndPortName(fabric_, *Peer()), " the packets for ",
                            lids_.empty() ? "other hosts" : Destinations());
      default:
        return absl::StrCat(PortName(fabric_, cause_.exit), LinkState(),
                            lids_.empty() ? "" : ", yet is the route to " + Destinations());
    }
  }

  std::optional<PortRef> Peer() const { return fabric_.port(cause_.exit).peer; }
  std::string LinkState() const {
    if (Peer()) return absl::StrCat(" to ", PortName(fabric_, *Peer()), " is not Active");
    return fabric_.port(cause_.exit).state == PortState::kDown ? " is down" : " is not Active";
  }

  const SwitchGraph& graph_;
  const Fabric& fabric_;
  const Cause& cause_;
  const Victims& victims_;
  std::vector<Lid> lids_;  // hosts' first
};

bool DoesMoreDamage(const DamagedCause& a, const DamagedCause& b) {
  return std::tie(b.second, a.first) < std::tie(a.second, b.first);
}

// The worst causes of each kind, worst first. Adds a finding for the others to `findings`.
std::vector<DamagedCause> ChooseCauses(const DamageByCause& damage,
                                       std::vector<Finding>& findings) {
  std::map<absl::string_view, std::vector<DamagedCause>> by_kind;
  for (const auto& cause : damage) by_kind[KindOf(cause.first.reason)].emplace_back(cause);
  std::vector<DamagedCause> chosen;
  for (auto& [kind, causes] : by_kind) {
    const auto limit = causes.begin() + std::min<size_t>(causes.size(), kMaxFindingsOfAKind);
    std::nth_element(causes.begin(), limit, causes.end(), DoesMoreDamage);
    chosen.insert(chosen.end(), causes.begin(), limit);
    if (limit == causes.end()) continue;
    Damage rest;
    for (auto cause = limit; cause != causes.end(); ++cause) rest += cause->second;
    findings.push_back(FindingForTheRest(kind, SeverityOf(rest), causes.end() - limit));
    findings.back().pairs = rest.host_pairs;
    findings.back().host_switch_pairs = rest.host_switch_pairs;
  }
  std::sort(chosen.begin(), chosen.end(), DoesMoreDamage);
  return chosen;
}

void NameVictims(const SwitchGraph& graph, const Victims& victims, HostLister& lister,
                 Finding& finding) {
  finding.sources =
      lister.Describe(CountSources(graph, victims), [&] { return ListSources(graph, victims); });
  std::vector<NodeId> owners;
  for (const Lid lid : victims.lids) {
    const Destination& destination = *graph.FindDestination(lid);
    if (destination.is_host) owners.push_back(destination.owner.node);
  }
  finding.destinations = lister.Describe(owners);
}

void AddUnroutedNote(const UnicastRoutes& routes, std::vector<Finding>& findings) {
  const PairCounts& pairs = routes.summary.switch_pairs;
  if (pairs.broken() > 0 || routes.unrouted_on_purpose > 0) {
    Finding& note =
        findings.emplace_back(NewFinding(kinds::kUnroutedSwitchPairs, Severity::kNote, {}));
    note.host_switch_pairs = routes.unrouted_on_purpose;
    std::vector<std::string> counts;
    if (pairs.broken() > 0) counts.push_back(CountOf(pairs.broken(), "switch-to-switch pair"));
    if (note.host_switch_pairs > 0)
      counts.push_back(CountOf(note.host_switch_pairs, "host-switch pair"));
    note.message = absl::StrCat("no route for ", absl::StrJoin(counts, " and "),
                                "; ftree and updn leave some out on purpose");
    if (pairs[Outcome::kLoop] > 0) {
      note.details.push_back({"looping", CountOf(pairs[Outcome::kLoop], "pair")});
    }
  }
}

}  // namespace

std::vector<Finding> RouteFindings(const SwitchGraph& graph, const UnicastRoutes& routes) {
  std::vector<Finding> others;
  const std::vector<DamagedCause> chosen = ChooseCauses(routes.damage, others);
  AddUnroutedNote(routes, others);
  CheckOwnerlessLids(graph, routes, others);

  std::vector<Cause> causes;
  causes.reserve(chosen.size());
  for (const DamagedCause& cause : chosen) causes.push_back(cause.first);
  const std::vector<Victims> victims = FindVictims(graph, causes, routes.damaged_lids);
  std::vector<Finding> findings(chosen.size());
  tbb::parallel_for(size_t{0}, chosen.size(), [&](size_t i) {
    findings[i] = CauseReport(graph, causes[i], victims[i]).Build(chosen[i].second);
  });
  HostLister lister(graph.fabric());
  for (size_t i = 0; i < chosen.size(); ++i) NameVictims(graph, victims[i], lister, findings[i]);

  std::move(others.begin(), others.end(), std::back_inserter(findings));
  return findings;
}

}  // namespace ibaudit
