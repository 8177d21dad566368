// From findings to causes: what happened, and what to do about it. A dead spine is one cause,
// however many entries still point to it. Findings are joined only on evidence, which is a
// baseline, a plan or the tables themselves.
//
//   Events events = JoinFindings(routing, {.losses = &losses}, findings);  // sets Finding::cause
//   for (const Cause& cause : GatherCauses(findings, events)) Show(cause.summary, cause.fix);

#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/change/baseline.h"
#include "audit/core/finding.h"
#include "audit/routing/routing.h"

namespace ibaudit::audit::causes {

// The kinds of event. Waiver files hold the ids that begin with them.
inline constexpr absl::string_view kSwitchGone = "switch-gone";
inline constexpr absl::string_view kSwitchReset = "switch-reset";
inline constexpr absl::string_view kCableDown = "cable-down";
inline constexpr absl::string_view kCableStuck = "cable-stuck";
inline constexpr absl::string_view kCablePoor = "cable-poor";
inline constexpr absl::string_view kHostGone = "host-gone";
inline constexpr absl::string_view kHostStuck = "host-stuck";
inline constexpr absl::string_view kPlugsMoved = "plugs-moved";
inline constexpr absl::string_view kPartMissing = "part-missing";
inline constexpr absl::string_view kEngineLoops = "engine-loops";

// What is known of a cause apart from its findings.
struct Event {
  // One of the kinds above. Empty for a finding that is a cause of its own, under its own id.
  std::string kind;
  // Empty if the worst finding says it best.
  std::string message;
  std::vector<Place> places;
  std::vector<Detail> details;
  std::string fix;
  // The message or the details name the hosts that are cut off, which are all that it hurts.
  bool names_victims = false;
};
// By cause id.
using Events = std::map<std::string, Event>;

// What is known besides the fabric.
struct Hindsight {
  const change::Losses* losses = nullptr;
  // The nodes and cables that a what-if took away, which `losses` then compares with.
  absl::Span<const Place> removed;
};

// Gives each finding its cause. The findings are those of `routing`, with a plan's and a
// baseline's.
Events JoinFindings(const routing::Routing& routing, const Hindsight& hindsight,
                    std::vector<Finding>& findings);

struct Cause {
  // The cause in the form of one finding, with the cause's id, the worst severity and all pairs.
  Finding summary;
  std::string fix;
  // Positions among the findings that it was gathered from, ascending.
  std::vector<size_t> findings;
};

// A finding without a cause is its own.
inline const std::string& CauseId(const Finding& finding) {
  return finding.cause.empty() ? finding.id : finding.cause;
}

// The causes of `findings`, which may be any part of a run's, by severity and then most pairs.
std::vector<Cause> GatherCauses(absl::Span<const Finding> findings, const Events& events);

// The extent of each cause that has an id of its own, from those of its findings.
std::map<std::string, Extent> MeasureCauses(absl::Span<const Finding* const> findings);

}  // namespace ibaudit::audit::causes
