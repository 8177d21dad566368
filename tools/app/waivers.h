// A waiver mutes a cause, a finding, or a kind of finding on some hosts, until a date. People type
// the file:
//
//   # what                   until       extent, as reports print it   reason
//   slow-link-5d1c0a9be3f2   2027-03-31  {severity=warning size=150}   cable on order, ticket 4711
//   host-lost gpu[01-04]     never                                     retired
//
// docs/waivers.md has the format.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/civil_time.h"
#include "audit/core/finding.h"

namespace ibaudit::app {

struct Waiver {
  std::optional<absl::CivilDay> until;  // the last day on which it holds; unset for "never"
  std::string reason;                   // printable
  std::optional<audit::Extent> extent;  // the most that it covers; unset for a bare id

  bool HoldsOn(absl::CivilDay day) const { return !until || day <= *until; }
  // "2027-03-31" or "never".
  std::string expiry() const { return until ? absl::FormatCivilTime(*until) : "never"; }
  friend bool operator==(const Waiver&, const Waiver&) = default;
};

// By the id of a cause or a finding, or by a kind, a space and a hostlist.
using Waivers = std::map<std::string, Waiver>;

absl::StatusOr<Waivers> ParseWaivers(absl::string_view name, absl::string_view text);
absl::StatusOr<Waivers> LoadWaivers(const std::string& path);

// The line that waives `finding`, or the cause that it sums up, as it is now for a month, with a
// placeholder for the reason.
std::string WaiverLine(const audit::Finding& finding, absl::CivilDay today);

// What a history remembers for a bare id: the extent that its finding had when it was waived.
struct WaiverLimit {
  std::string terms;  // the waiver's expiry and reason: other terms set a new limit
  audit::Extent extent;
};

// By id.
using WaiverLimits = std::map<std::string, WaiverLimit>;

// The waiver that names a finding, and what it does to it today.
struct WaiverUse {
  std::string key;
  Waiver waiver;
  bool expired = false;
  // How the finding or its cause has outgrown a waiver that has not expired, or "".
  std::string growth;
  // It mutes an error, and nothing says how much of it was meant.
  bool unbounded = false;

  bool mutes() const { return !expired && growth.empty(); }
};

// What a set of waivers did to one run.
struct Waiving {
  Waivers waivers;
  absl::CivilDay today;
  WaiverLimits limits;
  std::map<std::string, audit::Extent> cause_extents;  // of the causes with an id of their own
  std::map<std::string, WaiverUse> uses;               // by finding id
  std::vector<audit::Finding> waived;
  // The keys that match no finding: the fault is gone, or the line is mistyped.
  std::vector<std::string> unused;

  // Null unless a waiver names the finding. Of several, one that mutes it.
  const WaiverUse* Of(const audit::Finding& finding) const;
  bool HasUnbounded() const;
};

// Moves the findings that are waived `today` out of each of `lists`.
Waiving ApplyWaivers(Waivers waivers, absl::CivilDay today,
                     const std::vector<std::vector<audit::Finding>*>& lists,
                     WaiverLimits limits = {});

}  // namespace ibaudit::app
