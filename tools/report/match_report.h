// The result of `ibaudit match`, and its reports. docs/cabling.md lists their fields.

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "audit/finding.h"
#include "audit/match/match.h"
#include "fabric/fabric.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit {

struct MatchReport {
  Fabric fabric;
  std::vector<std::string> plan_files;
  MatchResult match;
  std::vector<Finding> findings;  // FindingsOf(match)
  Verdict verdict = Verdict::kIncomplete;
};

// "5,414 of 5,418 planned cables match".
std::string CablesMatched(const MatchSummary& summary);
Json ToJson(const MatchSummary& summary);

void WriteMatchText(std::ostream& out, const MatchReport& report, const TextStyle& style);
Json MatchJson(const MatchReport& report);

// A row for each finding, however many there are.
void WritePunchList(std::ostream& out, const MatchReport& report);

// The plan's name for each paired node, and the names that a node-name-map gave the others.
void WritePlanNameMap(std::ostream& out, const MatchReport& report);

}  // namespace ibaudit
