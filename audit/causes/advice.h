// For each kind of finding: which events can explain it, and what to do if none does.

#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "audit/core/finding.h"

namespace ibaudit::audit::causes {

enum class Role : uint8_t {
  kAlone,      // nothing else explains it
  kOutage,     // a link or a node that carries nothing explains it, if it lies there
  kMisplaced,  // a plug in the wrong port does
  kBadCable,   // it is a sign of a poor cable, and joins no other event
  kAftermath,  // it names the switches beside an outage, or none, and is only a note
};

// A kind that the table lacks is a sign of an outage.
Role RoleOf(const Finding& finding);

// Whether the finding would go if the SM routed the fabric as it is now.
bool IsStaleRoute(const Finding& finding);

// Empty for a kind whose findings bring their own.
absl::string_view FixForKind(absl::string_view kind);
// The finding's own `fix` line, else that of its kind. Never empty.
std::string FixFor(const Finding& finding);

}  // namespace ibaudit::audit::causes
