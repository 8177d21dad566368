// The table of kinds: every kind of finding, and what a run must have seen before it may say that
// such a finding is gone. Scripts match on the names: add, never rename.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

namespace ibaudit::audit::kinds {

// Histories store these bits: add at the end.
enum Need : uint32_t {
  // At each of the finding's places.
  kNode = 0,  // to know whether the node is there, which every kind needs
  kPort = 1 << 0,
  kLft = 1 << 1 | kPort,
  kMft = 1 << 2 | kPort,
  kAliasGuids = 1 << 3 | kPort,
  // Of the whole fabric.
  kEveryRoute = 1 << 4 | kPort,
  kEveryTree = 1 << 5 | kPort,
  kManagers = 1 << 6 | kPort,  // which SMs run, as dump files cannot tell
  kEveryManager = 1 << 7 | kPort,
  // Either another value in the entry that is to blame, or every route.
  kRouteFault = 1 << 8 | kLft,
  // Something to compare with.
  kBaseline = 1 << 9,
  kPlan = 1 << 10 | kPort,
  // Every group of adaptive routing, with every route.
  kEveryWalk = 1 << 16 | kEveryRoute,
  // Partitions and counters.
  kEveryPkeyTable = 1 << 11 | kPort,
  kPartitionsFile = 1 << 12,
  kCounterGrowth = 1 << 13 | kPort,  // at each place, two samples that could differ
};
using Needs = uint32_t;

constexpr bool Includes(Needs needs, Need need) { return (needs & need) == need; }

// Adds a row to the table, and returns `name`.
absl::string_view Define(absl::string_view name, Needs needs);
// The needs of a kind. One that the table lacks is in no run's coverage, and so is never fixed.
Needs NeedsOf(absl::string_view kind);
inline bool Has(absl::string_view kind, Need need) { return Includes(NeedsOf(kind), need); }
std::vector<absl::string_view> AllThatNeed(Need need);

// Unicast routes.
inline const auto kBlackHole = Define("black-hole", kRouteFault);
inline const auto kForwardingLoop = Define("forwarding-loop", kRouteFault);
inline const auto kMisdelivery = Define("misdelivery", kRouteFault);
inline const auto kCutOff = Define("cut-off", kLft);
inline const auto kUnroutedSwitchPairs = Define("unrouted-switch-pairs", kPort);
inline const auto kOwnerlessEntries = Define("ownerless-entries", kPort);

// Adaptive routing.
inline const auto kAdaptiveBlackHole = Define("adaptive-black-hole", kLft | kEveryWalk);
inline const auto kAdaptiveLoop = Define("adaptive-loop", kLft | kEveryWalk);
inline const auto kAdaptiveCreditLoop = Define("adaptive-credit-loop", kLft | kEveryWalk);
inline const auto kAdaptiveDeadPort = Define("adaptive-dead-port", kLft | kEveryWalk);

// Multicast trees.
inline const auto kMulticastLoop = Define("multicast-loop", kMft | kEveryTree);
inline const auto kMulticastBlackHole = Define("multicast-black-hole", kMft | kEveryTree);
inline const auto kMulticastDuplicate = Define("multicast-duplicate", kMft | kEveryTree);
inline const auto kMulticastDeadEnd = Define("multicast-dead-end", kMft | kEveryTree);

// Lanes.
inline const auto kCreditLoop = Define("credit-loop", kLft | kEveryRoute);
inline const auto kNeedsPathSls = Define("needs-path-sls", kEveryRoute);
inline const auto kLaneDrop = Define("lane-drop", kEveryRoute);

// What could not be read or decided.
inline const auto kUnread = Define("unread", kNode);
inline const auto kFabricChanged = Define("fabric-changed", kPort);
inline const auto kInputNote = Define("input-note", kPort);

// Addresses and links.
inline const auto kDuplicateGuid = Define("duplicate-guid", kPort);
inline const auto kDuplicateLid = Define("duplicate-lid", kPort);
inline const auto kPortNotActive = Define("port-not-active", kPort);
inline const auto kPortWithoutLid = Define("port-without-lid", kPort);
inline const auto kUnconfiguredSubnet = Define("unconfigured-subnet", kPort);
inline const auto kNoMasterSm = Define("no-master-sm", kManagers);
inline const auto kSeveralMasterSms = Define("several-master-sms", kManagers | kEveryManager);
inline const auto kRepeatedName = Define("repeated-name", kPort);
inline const auto kSlowLink = Define("slow-link", kPort);
inline const auto kPortStateChange = Define("port-state-change", kPort);
inline const auto kTooFewHosts = Define("too-few-hosts", kPort);
inline const auto kFewUplinks = Define("few-uplinks", kPort);
inline const auto kCrossedRail = Define("crossed-rail", kPort);
inline const auto kHostNotFound = Define("host-not-found", kNode);

// Partitions.
inline const auto kPartitionIsolated = Define("partition-isolated", kEveryPkeyTable);
inline const auto kPartitionMismatch = Define("partition-mismatch", kEveryPkeyTable);
inline const auto kPartitionClosed = Define("partition-closed", kBaseline);
inline const auto kPartitionOpened = Define("partition-opened", kBaseline);

// Counters and loss.
inline const auto kLinkErrors = Define("link-errors", kCounterGrowth);
inline const auto kOldLinkErrors = Define("old-link-errors", kPort);
inline const auto kStuckCounters = Define("stuck-counters", kCounterGrowth);
inline const auto kSmpLoss = Define("smp-loss", kPort);

// Balance.
inline const auto kUnbalancedLinks = Define("unbalanced-links", kPort);
inline const auto kIdleCables = Define("idle-cables", kPort);
inline const auto kLongRoutes = Define("long-routes", kPort);

// Against another fabric.
inline const auto kHostLost = Define("host-lost", kBaseline);
inline const auto kHostCutOff = Define("host-cut-off", kPort);
inline const auto kSwitchLost = Define("switch-lost", kBaseline);
inline const auto kCableLost = Define("cable-lost", kBaseline);
inline const auto kCableMoved = Define("cable-moved", kBaseline);
inline const auto kLinkSlower = Define("link-slower", kBaseline);
inline const auto kLmcLowered = Define("lmc-lowered", kBaseline);

// Against a plan: nodes, boards and systems.
inline const auto kMissingNode = Define("missing-node", kPlan);
inline const auto kExtraNode = Define("extra-node", kPlan);
inline const auto kReplacedNode = Define("replaced-node", kPlan);
inline const auto kSwappedNodes = Define("swapped-nodes", kPlan);

// Against a plan: cables.
inline const auto kMissingCable = Define("missing-cable", kPlan);
inline const auto kExtraCable = Define("extra-cable", kPlan);
inline const auto kWrongCable = Define("wrong-cable", kPlan);
inline const auto kSwappedCables = Define("swapped-cables", kPlan);
inline const auto kWrongHostPort = Define("wrong-host-port", kPlan);
inline const auto kSplitLeaf = Define("split-leaf", kPlan);
inline const auto kChassisLink = Define("chassis-link", kPlan);
inline const auto kWrongWidth = Define("wrong-width", kPlan);
inline const auto kWrongSpeed = Define("wrong-speed", kPlan);

// The plan as a whole.
inline const auto kAmbiguousMatch = Define("ambiguous-match", kPlan);
inline const auto kForeignPlan = Define("foreign-plan", kPlan);
inline const auto kIncompletePlan = Define("incomplete-plan", kPlan);
inline const auto kPlanRemark = Define("plan-remark", kPlan);

}  // namespace ibaudit::audit::kinds
