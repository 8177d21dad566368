// The result of `ibaudit check`, from which each of its reports is drawn.

#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "audit/audit.h"
#include "audit/match/match.h"
#include "fabric/fabric.h"
#include "tools/ibaudit/source.h"
#include "tools/report/check_extras.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit {

struct CheckReport {
  Fabric fabric;
  AuditResult audit;
  Verdict verdict = Verdict::kIncomplete;
  SourceStats stats;
  double audit_seconds = 0;
  // The flags that make another command read the same fabric, such as {"-i", "night.ibsnap"}.
  std::vector<std::string> source_arguments;
  CheckExtras extras;
  // With --plan. Its findings are among the audit's.
  std::optional<MatchSummary> cabling;
};

// What follows the verdict: "124 of 16,256 host pairs broken by 1 cause".
std::string Headline(const CheckReport& report);

// Fabric, Multicast, Credit loops, Not checked and the other rows that close the text.
std::vector<Detail> SummaryRows(const CheckReport& report);

void WriteCheckText(std::ostream& out, const CheckReport& report, const TextStyle& style);

Json CheckJson(const CheckReport& report);

}  // namespace ibaudit
