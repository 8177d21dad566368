// A check's result as text and as JSON, and the parts of those that the page shares.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tools/app/check.h"
#include "tools/report/clear_names.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

void WriteCheckText(std::ostream& out, const app::CheckReport& report, const TextStyle& style);
// Nothing for a pass without news, one line for any other verdict without news, and else the
// headline and the causes that are news.
void WriteQuietText(std::ostream& out, const app::CheckReport& report, const TextStyle& style);

// The `ibaudit trace` command that shows a flow. It is safe to paste into a shell.
std::string TraceCommand(const TextStyle& style, audit::Flow flow, ClearNames& names);

// With `every_link`, the balance lists the load of each link.
app::Json CheckJson(const app::CheckReport& report, bool every_link = false);

// What follows the verdict: "124 of 16,256 host pairs broken by 1 cause".
std::string Headline(const app::CheckReport& report);

// Fabric, Multicast, Credit loops and the other rows that close the text. `not_checked` goes among
// them.
std::vector<audit::Detail> SummaryRows(const app::CheckReport& report,
                                       absl::Span<const std::string> not_checked,
                                       const TextStyle& style = {});

// "; 1 new, 2 fixed", or "".
std::string StatusHeadline(const app::CheckReport& report);

// The line to paste into a waiver file, or where to find it if it is too long for the style.
audit::Detail WaiveDetail(const app::CheckReport& report, const audit::Finding& finding,
                          const TextStyle& style);

// The status and the waiver of a finding or a cause. Without `tell_new`, one that is simply new has
// no status line.
std::vector<audit::Detail> StatusDetails(const app::CheckReport& report,
                                         const audit::Finding& finding, bool tell_new = true);
std::vector<audit::Detail> StatusDetails(const app::CheckReport& report,
                                         const app::ListedCause& cause, bool tell_new = true);

// The lines to write in place of bare ids that set no limit.
std::vector<audit::Detail> UnboundedWaiverRows(const app::Waiving& waiving);

std::vector<audit::Detail> WhatIfRows(const app::CheckReport& report, const TextStyle& style);
// What has changed in the fabric.
std::vector<audit::Detail> LastRunRows(const app::Tracking& tracking, const TextStyle& style);
// Those two, the causes that are fixed, unconfirmed or waived, and the balance.
std::vector<audit::Detail> StatusRows(const app::CheckReport& report, const TextStyle& style);

// Adds the causes and all standings. `json` already has `findings`, in the same order.
void AddStatusJson(const app::CheckReport& report, app::Json& json);

}  // namespace ibaudit::report
