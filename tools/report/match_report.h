// The reports of `ibaudit match`. docs/cabling.md lists their fields.

#pragma once

#include <ostream>
#include <string>

#include "tools/app/plan.h"
#include "tools/report/findings_json.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

// "5,414 of 5,418 planned cables match".
std::string CablesMatched(const cabling::MatchSummary& summary);
app::Json ToJson(const cabling::MatchSummary& summary);

void WriteMatchText(std::ostream& out, const app::MatchReport& report, const TextStyle& style);
app::Json MatchJson(const app::MatchReport& report);

// A row for each finding, however many there are.
void WritePunchList(std::ostream& out, const app::MatchReport& report);

// The plan's name for each paired node, and the names that a node-name-map gave the others.
void WritePlanNameMap(std::ostream& out, const app::MatchReport& report);

}  // namespace ibaudit::report
