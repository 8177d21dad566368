// Changes and balance as text rows and as JSON, which `diff` and `check` share.

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "audit/change/diff.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit {

// Nodes, Cables, LIDs, Entries, Host pairs and Multicast: one row for each that has changed.
std::vector<Detail> ChangeRows(const FabricChanges& changes, const TextStyle& style);
Json ChangesJson(const FabricChanges& changes);

// "; 184 host pairs no longer delivered" for a headline, or "".
std::string LostPairsText(const FabricChanges& changes);

// One line for each finding, under `label`.
std::vector<Detail> FindingRows(absl::string_view label, absl::Span<const Finding> findings,
                                const TextStyle& style);

// "120 pairs, 4 LIDs".
std::string LoadText(const LinkLoad& load);
std::vector<Detail> BalanceRows(const Fabric& fabric, const Balance& balance,
                                const TextStyle& style);
// The last of those: idle cables and long routes.
std::vector<Detail> WasteRows(const Fabric& fabric, const Balance& balance, const TextStyle& style);
Json BalanceJson(const Fabric& fabric, const Balance& balance, bool every_link);

// What follows the verdict: "no new error; 12,288 of 16,256 host pairs moved".
std::string DiffHeadline(const Diff& diff);
void WriteDiffText(std::ostream& out, const Diff& diff, const TextStyle& style);
Json DiffJson(const Diff& diff, bool every_link);

}  // namespace ibaudit
