// The kinds of finding that `check` reports. Scripts match on these strings: add, never rename.

#pragma once

#include "absl/strings/string_view.h"

namespace ibaudit::kinds {

// Unicast routes.
inline constexpr absl::string_view kBlackHole = "black-hole";
inline constexpr absl::string_view kForwardingLoop = "forwarding-loop";
inline constexpr absl::string_view kMisdelivery = "misdelivery";
inline constexpr absl::string_view kCutOff = "cut-off";
inline constexpr absl::string_view kUnroutedSwitchPairs = "unrouted-switch-pairs";
inline constexpr absl::string_view kOwnerlessEntries = "ownerless-entries";

// Multicast trees.
inline constexpr absl::string_view kMulticastLoop = "multicast-loop";
inline constexpr absl::string_view kMulticastBlackHole = "multicast-black-hole";
inline constexpr absl::string_view kMulticastDuplicate = "multicast-duplicate";
inline constexpr absl::string_view kMulticastDeadEnd = "multicast-dead-end";

// Lanes.
inline constexpr absl::string_view kCreditLoop = "credit-loop";
inline constexpr absl::string_view kNeedsPathSls = "needs-path-sls";
inline constexpr absl::string_view kLaneDrop = "lane-drop";

// What could not be read or decided.
inline constexpr absl::string_view kUnread = "unread";
inline constexpr absl::string_view kFabricChanged = "fabric-changed";
inline constexpr absl::string_view kInputNote = "input-note";

// Addresses and links.
inline constexpr absl::string_view kDuplicateGuid = "duplicate-guid";
inline constexpr absl::string_view kDuplicateLid = "duplicate-lid";
inline constexpr absl::string_view kPortNotActive = "port-not-active";
inline constexpr absl::string_view kPortWithoutLid = "port-without-lid";
inline constexpr absl::string_view kUnconfiguredSubnet = "unconfigured-subnet";
inline constexpr absl::string_view kNoMasterSm = "no-master-sm";
inline constexpr absl::string_view kSeveralMasterSms = "several-master-sms";
inline constexpr absl::string_view kRepeatedName = "repeated-name";
inline constexpr absl::string_view kSlowLink = "slow-link";
inline constexpr absl::string_view kPortStateChange = "port-state-change";
inline constexpr absl::string_view kTooFewHosts = "too-few-hosts";
inline constexpr absl::string_view kFewUplinks = "few-uplinks";

// Balance.
inline constexpr absl::string_view kUnbalancedLinks = "unbalanced-links";
inline constexpr absl::string_view kIdleCables = "idle-cables";
inline constexpr absl::string_view kLongRoutes = "long-routes";

// Against another fabric.
inline constexpr absl::string_view kHostLost = "host-lost";
inline constexpr absl::string_view kHostCutOff = "host-cut-off";
inline constexpr absl::string_view kSwitchLost = "switch-lost";
inline constexpr absl::string_view kCableLost = "cable-lost";
inline constexpr absl::string_view kCableMoved = "cable-moved";
inline constexpr absl::string_view kLinkSlower = "link-slower";
inline constexpr absl::string_view kLmcLowered = "lmc-lowered";

// Whether it tells what a fabric lacks of its baseline.
inline bool IsLoss(absl::string_view kind) {
  return kind == kHostLost || kind == kSwitchLost || kind == kCableLost || kind == kCableMoved ||
         kind == kLinkSlower || kind == kLmcLowered;
}

inline bool IsRouteFault(absl::string_view kind) {
  return kind == kBlackHole || kind == kForwardingLoop || kind == kMisdelivery;
}

inline bool IsTreeFault(absl::string_view kind) {
  return kind == kMulticastLoop || kind == kMulticastBlackHole || kind == kMulticastDuplicate ||
         kind == kMulticastDeadEnd;
}

}  // namespace ibaudit::kinds
