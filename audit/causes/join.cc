// Gives each finding to the site that explains it, and says what the SM must do first.

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "audit/causes/advice.h"
#include "audit/causes/causes.h"
#include "audit/causes/sites.h"
#include "audit/change/counterparts.h"
#include "audit/core/kinds.h"
#include "audit/routing/route_tree.h"

namespace ibaudit::audit::causes {
namespace {

// How many of a finding's places each site explains.
using Votes = std::map<int, int>;

class Joiner {
 public:
  Joiner(const routing::Routing& routing, const Hindsight& hindsight,
         std::vector<Finding>& findings)
      : graph_(routing.graph()),
        fabric_(routing.fabric()),
        findings_(findings),
        sites_(FindSites(routing, hindsight, findings)),
        members_(sites_.size()),
        lacks_master_(std::ranges::count(findings, kinds::kNoMasterSm, &Finding::kind) > 0) {}

  Events Join() {
    std::vector<std::pair<Finding*, Votes>> shared;
    for (Finding& finding : findings_) {
      finding.cause = finding.id;
      Votes votes = VotesFor(finding);
      if (votes.size() == 1 && RoleOf(finding) != Role::kAftermath) {
        Give(finding, votes.begin()->first);
      } else if (!votes.empty()) {
        shared.emplace_back(&finding, std::move(votes));
      }
    }
    // A finding that spans several events goes to the largest, unless that would hide one of them.
    for (const auto& [finding, votes] : shared) {
      const auto is_told = [&](const auto& vote) {
        return !members_[vote.first].empty() || (votes.size() == 1 && sites_[vote.first].planned);
      };
      if (!std::ranges::all_of(votes, is_told)) continue;
      Give(*finding, std::ranges::max_element(votes, {}, [](const auto& vote) {
                       return vote.second;
                     })->first);
    }

    Events events;
    for (int site = 0; site < sites_.size(); ++site) {
      if (members_[site].empty()) continue;
      Event& event = events[sites_[site].id] = std::move(sites_[site].event);
      event.fix = sites_[site].planned ? PlannedFix(members_[site])
                                       : AfterTheSweep(members_[site], event.fix);
    }
    for (Finding& finding : findings_) {
      if (finding.cause == finding.id) AddUnexplained(finding, events);
    }
    return events;
  }

 private:
  void Give(Finding& finding, int site) {
    finding.cause = sites_[site].id;
    members_[site].push_back(&finding);
  }

  // Empty unless sites explain all of the finding.
  Votes VotesFor(const Finding& finding) const {
    const Role role = RoleOf(finding);
    if (role == Role::kAftermath) return VotesForAftermath(finding);
    Votes votes;
    for (const Place& place : finding.places) {
      const std::optional<int> site = sites_.At(place);
      if (role == Role::kMisplaced && site && sites_[*site].misplaced) return {{*site, 1}};
      if (role != Role::kOutage) continue;
      // The places after the first only say more of the same thing, as where a lost host was.
      if (site && kinds::Has(finding.kind, kinds::kBaseline)) return {{*site, 1}};
      if (!site) return {};
      ++votes[*site];
    }
    return votes;
  }

  Votes VotesForAftermath(const Finding& finding) const {
    Votes votes;
    for (const Place& place : finding.places) {
      const absl::Span<const int> around = sites_.Around(place.guid);
      size_t explained = 0;
      for (const int site : around) {
        const bool is_of_a_host = !sites_[site].event.places[0].is_switch;
        if (finding.kind == kinds::kFewUplinks && is_of_a_host) continue;
        ++explained;
        ++votes[site];
      }
      if (explained < std::max<uint64_t>(finding.magnitude, 1)) return {};
    }
    if (graph_.leaves().empty()) return votes;
    for (const Lid lid : finding.lids) {
      const routing::Route::Step last = FollowRoute(graph_, graph_.leaves()[0], lid).steps.back();
      const std::optional<int> site = sites_.At(At(fabric_, {graph_.id(last.at), last.exit}));
      if (!site) return {};
      ++votes[*site];
    }
    return votes;
  }

  // Whether a link of the finding's switch changed after the SM's last sweep.
  bool AwaitsASweep(const Finding& finding) const {
    const std::optional<NodeId> id =
        finding.places.empty() ? std::nullopt : fabric_.FindNode(finding.places[0].guid);
    return id && fabric_.node(*id).switch_info.port_state_change;
  }

  std::string AfterTheSweep(const std::vector<const Finding*>& findings,
                            const std::string& repair) const {
    const bool unswept = std::ranges::any_of(findings, [&](const Finding* finding) {
      return AwaitsASweep(*finding) &&
             (IsStaleRoute(*finding) || finding->kind == kinds::kPortNotActive);
    });
    const bool stale = std::ranges::any_of(
        findings, [](const Finding* finding) { return IsStaleRoute(*finding); });
    if (!unswept && !stale) return repair;
    return absl::StrCat(lacks_master_ ? "no SM has swept since: start one"
                        : unswept     ? "the SM has not swept since: make it sweep"
                                      : "the SM has not rerouted: make it sweep",
                        "; then ", repair);
  }

  static std::string PlannedFix(const std::vector<const Finding*>& findings) {
    const auto has = [&](auto test) { return std::ranges::any_of(findings, test); };
    if (has([](const Finding* finding) { return finding->kind == kinds::kHostCutOff; })) {
      return "drain the hosts that it cuts off first";
    }
    return has([](const Finding* finding) { return finding->pairs > 0; })
               ? "expect these pairs to fail until the SM reroutes, or have it route around first"
               : "nothing: no other host's route needs it";
  }

  // The ends of the cable that a finding is about, or none if it is about more.
  std::vector<Place> CableOf(const Finding& finding) const {
    if (finding.places.empty() || finding.places.size() > 2) return {};
    const std::optional<PortRef> end = change::FindPlace(fabric_, finding.places[0]);
    if (!end || !fabric_.port(*end).peer) return {};
    return {At(fabric_, *end), At(fabric_, *fabric_.port(*end).peer)};
  }

  void AddUnexplained(Finding& finding, Events& events) const {
    Event event{.fix = FixFor(finding)};
    if (RoleOf(finding) == Role::kBadCable) event.places = CableOf(finding);
    if (!event.places.empty()) {
      event.kind = std::string(kCablePoor);
      finding.cause = EventId(event.kind, event.places);
    } else if (finding.kind == kinds::kCreditLoop && finding.scope > Scope::kHosts) {
      // These come of how the engine routes such traffic, wherever the cycles lie tonight.
      event.kind = std::string(kEngineLoops);
      finding.cause = EventId(event.kind, {}, Name(*finding.scope));
    } else if (IsStaleRoute(finding) && AwaitsASweep(finding)) {
      event.fix = AfterTheSweep({&finding}, "check again");
    }
    events.try_emplace(finding.cause, std::move(event));
  }

  const routing::SwitchGraph& graph_;
  const Fabric& fabric_;
  std::vector<Finding>& findings_;
  Sites sites_;
  std::vector<std::vector<const Finding*>> members_;  // by site
  bool lacks_master_;
};

}  // namespace

Events JoinFindings(const routing::Routing& routing, const Hindsight& hindsight,
                    std::vector<Finding>& findings) {
  // The evidence for an event lies in the routes of all hosts, and not in those of a job alone.
  return findings.empty() ? Events() : Joiner(routing.whole(), hindsight, findings).Join();
}

}  // namespace ibaudit::audit::causes
