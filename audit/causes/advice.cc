#include "audit/causes/advice.h"

#include <algorithm>
#include <map>

#include "absl/strings/string_view.h"
#include "audit/core/kinds.h"

namespace ibaudit::audit::causes {
namespace {

struct Advice {
  Role role = Role::kOutage;
  absl::string_view fix;
};

Advice AdviceFor(absl::string_view kind) {
  using enum Role;
  constexpr absl::string_view kSweep =
      "make the SM sweep (kill -HUP for OpenSM); if that does not help, read its log";
  constexpr absl::string_view kReseat = "reseat or replace the cable";
  constexpr absl::string_view kNothing = "nothing to do, unless it is unexpected";
  // The kinds of a plan bring their own fix.
  static const std::map<absl::string_view, Advice> table = {
      {kinds::kBlackHole, {kOutage, kSweep}},
      {kinds::kForwardingLoop, {kMisplaced, kSweep}},
      {kinds::kMisdelivery, {kMisplaced, "look for a cable that was moved, and make the SM sweep"}},
      {kinds::kCutOff, {kOutage, "check the power and the cables of what these ports lead to"}},
      {kinds::kUnroutedSwitchPairs, {kAlone, "nothing with ftree or updn; else make the SM sweep"}},
      {kinds::kOwnerlessEntries,
       {kAftermath, "nothing, if hosts are off or virtual ports have LIDs"}},
      {kinds::kMulticastLoop, {kMisplaced, "have the SM rebuild the multicast trees at once"}},
      {kinds::kMulticastBlackHole, {kOutage, kSweep}},
      {kinds::kMulticastDuplicate, {kMisplaced, kSweep}},
      {kinds::kMulticastDeadEnd,
       {kOutage, "make the SM sweep; until then it wastes bandwidth only"}},
      {kinds::kCreditLoop,
       {kAlone,
        "this can deadlock the fabric under load: route with an engine that is free of deadlock "
        "here, such as updn, ftree, dfsssp, nue or torus-2QoS"}},
      {kinds::kNeedsPathSls, {kAlone}},
      {kinds::kLaneDrop, {kAlone, "correct the SL2VL maps in the SM's QoS settings"}},
      {kinds::kUnread,
       {kAlone, "mend the reason given, and run again; smpquery can try a silent node"}},
      {kinds::kFabricChanged, {kAlone, "check again once the SM has finished"}},
      {kinds::kInputNote, {kAlone, kNothing}},
      {kinds::kDuplicateGuid, {kAlone, "burn a new GUID into one of them, or change the alias"}},
      {kinds::kDuplicateLid, {kAlone, "have the SM reassign LIDs (opensm -r)"}},
      {kinds::kPortNotActive, {kOutage, "read the SM's log, then reset the port"}},
      {kinds::kPortWithoutLid, {kOutage, kSweep}},
      {kinds::kUnconfiguredSubnet, {kAlone}},
      {kinds::kNoMasterSm, {kAlone, "start a subnet manager, such as opensm"}},
      {kinds::kSeveralMasterSms, {kAlone, "make their SM keys agree, or stop all but one"}},
      {kinds::kRepeatedName, {kAlone, "run rdma-ndd on those hosts"}},
      {kinds::kSlowLink, {kBadCable, kReseat}},
      {kinds::kPortStateChange, {kAftermath, "check again after the next sweep"}},
      {kinds::kTooFewHosts, {kAlone, "find out which with ibaudit diff or ibaudit match"}},
      {kinds::kFewUplinks, {kAftermath, "look for a dead or missing cable"}},
      {kinds::kUnbalancedLinks, {kAlone, "look for missing cables, or try another routing engine"}},
      {kinds::kIdleCables, {kAlone, "have the SM reroute in full"}},
      {kinds::kLongRoutes, {kAlone, "nothing, if the engine does so to avoid credit loops"}},
      {kinds::kHostLost, {kOutage, "check that the host is up, and its cables"}},
      {kinds::kHostNotFound, {kAlone, "check the name, and then that the host is up and cabled"}},
      {kinds::kHostCutOff, {kOutage, "drain those hosts first"}},
      {kinds::kSwitchLost, {kOutage, "check the switch's power and its cables"}},
      {kinds::kCableLost, {kOutage, kReseat}},
      {kinds::kCableMoved, {kMisplaced, "put the cable back, or waive it"}},
      {kinds::kLinkSlower, {kBadCable, kReseat}},
      {kinds::kLmcLowered, {kAlone, "restore the SM's lmc, or waive it"}},
      {kinds::kMissingNode, {kOutage}},
      {kinds::kMissingCable, {kOutage}},
      {kinds::kWrongCable, {kMisplaced}},
      {kinds::kSwappedCables, {kMisplaced}},
      {kinds::kWrongHostPort, {kMisplaced}},
      {kinds::kWrongWidth, {kBadCable, kReseat}},
      {kinds::kWrongSpeed, {kBadCable, kReseat}},
      {kinds::kAdaptiveBlackHole, {kOutage, kSweep}},
      {kinds::kAdaptiveDeadPort, {kOutage, kSweep}},
      {kinds::kAdaptiveLoop, {kMisplaced, kSweep}},
      {kinds::kLinkErrors, {kBadCable, kReseat}},
      {kinds::kCrossedRail, {kAlone, "move the plug to a leaf of its own rail"}},
  };
  if (const auto row = table.find(kind); row != table.end()) return row->second;
  return {kinds::Has(kind, kinds::kPlan) ? kAlone : kOutage};
}

}  // namespace

Role RoleOf(const Finding& finding) {
  // Who the members of a split tree are may be open, but not what split it.
  const bool is_open = finding.undecided && finding.kind != kinds::kMulticastBlackHole;
  if (is_open || finding.scope) return Role::kAlone;
  return AdviceFor(finding.kind).role;
}

bool IsStaleRoute(const Finding& finding) {
  return !finding.scope &&
         (kinds::Has(finding.kind, kinds::kLft) || kinds::Has(finding.kind, kinds::kMft));
}

absl::string_view FixForKind(absl::string_view kind) { return AdviceFor(kind).fix; }

std::string FixFor(const Finding& finding) {
  const auto own = std::ranges::find(finding.details, "fix", &Detail::label);
  if (own != finding.details.end()) return own->text;
  if (finding.kind == kinds::kCreditLoop && finding.scope != Scope::kHosts) {
    return "only such traffic can deadlock here, as on healthy minhop trees: route with updn or "
           "ftree, or waive it";
  }
  const absl::string_view fix = FixForKind(finding.kind);
  if (!fix.empty()) return std::string(fix);
  return finding.places.empty() ? "read the SM's log"
                                : "look at " + finding.places[0].name + ", and read the SM's log";
}

}  // namespace ibaudit::audit::causes
