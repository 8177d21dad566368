// The extent of a finding: how big it is and whom it hurts, in terms that survive new LIDs. An id
// names a cause, and a cause can grow, so comparisons and waivers look at both.
//
//   MeasureExtents(fabric, findings);
//   FormatExtent(finding.extent);      // "{severity=error pairs=4 to=gpu07 from=gpu[01-04]}"
//   Growth(last_night, finding.extent);  // "pairs 2 -> 4; now also from gpu[03-04]", or ""

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "audit/core/finding.h"

namespace ibaudit::audit {

// Sets each finding's extent from its general fields, whatever its kind.
void MeasureExtents(const Fabric& fabric, std::vector<Finding>& findings);

// Says how `extent` exceeds `limit`, or is empty if it does not. A term that either lacks is not
// compared.
std::string Growth(const Extent& limit, const Extent& extent);

// Gives `limit` those terms of `from` that it lacks.
void CompleteExtent(const Extent& from, Extent& limit);

std::string FormatExtent(const Extent& extent);

// Whether `text` opens with a brace and the name of a term.
bool StartsWithExtent(absl::string_view text);
// Reads what FormatExtent() writes from the front of `text`, and leaves the rest there.
absl::StatusOr<Extent> ConsumeExtent(absl::string_view& text);

}  // namespace ibaudit::audit
