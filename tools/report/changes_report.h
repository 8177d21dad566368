// Changes and balance as text rows and as JSON, which `diff` and `check` share.

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tools/app/diff.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

// Nodes, Cables, LIDs, Entries, Host pairs and Multicast: one row for each that has changed.
std::vector<audit::Detail> ChangeRows(const audit::change::FabricChanges& changes,
                                      const TextStyle& style);
app::Json ChangesJson(const audit::change::FabricChanges& changes);

// "; 184 host pairs no longer delivered" for a headline, or "".
std::string LostPairsText(const audit::change::FabricChanges& changes);

// One line for each cause, under `label`.
std::vector<audit::Detail> CauseRows(absl::string_view label,
                                     absl::Span<const audit::causes::Cause> causes,
                                     const TextStyle& style);

std::vector<audit::Detail> BalanceRows(const Fabric& fabric, const audit::checks::Balance& balance,
                                       const TextStyle& style);
// The last of those: idle cables and long routes.
std::vector<audit::Detail> WasteRows(const Fabric& fabric, const audit::checks::Balance& balance,
                                     const TextStyle& style);
app::Json BalanceJson(const Fabric& fabric, const audit::checks::Balance& balance, bool every_link);

// What follows the verdict: "no new error; 12,288 of 16,256 host pairs moved".
std::string DiffHeadline(const app::Diff& diff);
void WriteDiffText(std::ostream& out, const app::Diff& diff, const TextStyle& style);
app::Json DiffJson(const app::Diff& diff, bool every_link);

}  // namespace ibaudit::report
