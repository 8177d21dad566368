// What an earlier fabric had and this one lacks, and whether it is lost or merely out of sight.
//
//   std::vector<AbsentPort> absent = FindAbsent(last_night, absent_last_night, tonight);
//   std::vector<Finding> lost = AbsenceFindings(absent);

#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "audit/core/finding.h"

namespace ibaudit::audit::change {

// A host port that is no longer cabled, or a cabled port of a switch that is no longer there.
struct AbsentPort {
  Place at;
  Place peer;        // where its cable last led
  std::string host;  // the machine, for a host port
  // It lies behind something unread, and may well be there.
  bool hidden = false;
  // It has been seen lost while its switch was there, so it is a cause of its own.
  bool lost_alone = false;

  friend bool operator==(const AbsentPort&, const AbsentPort&) = default;
};

// `earlier` is what was already absent from `before`: it stays absent until it returns. A host has
// also returned if another adapter with the same name has taken its switch port, and a switch if a
// new one has taken most of its cables. A SHARP node is part of its switch, and never absent.
std::vector<AbsentPort> FindAbsent(const Fabric& before, absl::Span<const AbsentPort> earlier,
                                   const Fabric& after);

// The id of the finding that reports the port's node as lost, or "" if none does.
std::string AbsenceId(const AbsentPort& port);

// An error for each lost switch, one for the hosts that went with it, and one for each other lost
// host port.
std::vector<Finding> AbsenceFindings(absl::Span<const AbsentPort> absent);

}  // namespace ibaudit::audit::change
