// The parts of a check's report that only some flags bring, and what they add to its renderers.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/change/what_if.h"
#include "audit/load/balance.h"
#include "tools/history/tracking.h"
#include "tools/history/waivers.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit {

struct CheckExtras {
  std::optional<Balance> balance;
  bool every_link = false;  // in JSON
  std::optional<WhatIf> what_if;
  std::optional<Tracking> tracking;
  Waiving waiving;
};

// "; 1 new, 2 fixed", or "".
std::string ExtraHeadline(const CheckExtras& extras, absl::Span<const Finding> findings);

// The line to paste into a waiver file, or where to find it if it is too long for the style.
Detail WaiveDetail(const CheckExtras& extras, const Finding& finding, const TextStyle& style);

// A finding's status, and its waiver.
std::vector<Detail> ExtraDetails(const CheckExtras& extras, const Finding& finding);

std::vector<Detail> WhatIfRows(const WhatIf& what_if, const TextStyle& style);
// What has changed in the fabric.
std::vector<Detail> LastRunRows(const Tracking& tracking, const TextStyle& style);
// Those two, the findings that are fixed, unconfirmed or waived, and the balance.
std::vector<Detail> ExtraRows(const Fabric& fabric, const CheckExtras& extras,
                              const TextStyle& style);

// `json` already has `findings`, in the same order.
void AddExtraJson(const Fabric& fabric, const CheckExtras& extras,
                  absl::Span<const Finding> findings, Json& json);

}  // namespace ibaudit
