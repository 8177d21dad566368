// Snapshots: all of a Fabric but its labels, in one versioned, checksummed and compressed file.
// The same fabric always gives the same bytes. docs/snapshots.md has the layout.
//
//   WriteSnapshot(fabric, out);
//   if (IsSnapshot(bytes)) ASSIGN_OR_RETURN(FabricData data, ParseSnapshot(bytes));

#pragma once

#include <cstdint>
#include <ostream>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fabric/fabric.h"

namespace ibaudit::formats {

// For the file, and for what it unfolds to.
inline constexpr int64_t kMaxSnapshotBytes = int64_t{8} << 30;

// Whether a file that starts with `bytes` is a snapshot, of any version. Eight bytes are enough.
bool IsSnapshot(absl::string_view bytes);

// The caller checks `out` for errors.
void WriteSnapshot(const Fabric& fabric, std::ostream& out);

// `bytes` is the whole file, and may be anything: what comes back holds every invariant of the
// model. Errors do not name the file.
absl::StatusOr<FabricData> ParseSnapshot(absl::string_view bytes);

}  // namespace ibaudit::formats
