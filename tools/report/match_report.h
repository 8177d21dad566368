// The result of `ibaudit match`, and its reports. docs/cabling.md lists their fields.

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "audit/core/finding.h"
#include "cabling/match/match.h"
#include "fabric/fabric.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

struct MatchReport {
  Fabric fabric;
  std::vector<std::string> plan_files;
  cabling::MatchResult match;
  std::vector<audit::Finding> findings;  // FindingsOf(match)
  audit::Verdict verdict = audit::Verdict::kIncomplete;
};

// "5,414 of 5,418 planned cables match".
std::string CablesMatched(const cabling::MatchSummary& summary);
app::Json ToJson(const cabling::MatchSummary& summary);

void WriteMatchText(std::ostream& out, const MatchReport& report, const TextStyle& style);
app::Json MatchJson(const MatchReport& report);

// A row for each finding, however many there are.
void WritePunchList(std::ostream& out, const MatchReport& report);

// The plan's name for each paired node, and the names that a node-name-map gave the others.
void WritePlanNameMap(std::ostream& out, const MatchReport& report);

}  // namespace ibaudit::report
