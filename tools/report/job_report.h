// What a check says of its job and its drain, and the files that Slurm takes.

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tools/app/check.h"
#include "tools/app/json.h"
#include "tools/app/slurm_tree.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {

// Why a drain that would take most hosts names none.
std::string RepairInsteadText(const app::Drain& drain);
// " (job of 64 hosts)" for a headline, or "".
std::string JobHeadline(const app::CheckReport& report);
std::vector<audit::Detail> JobRows(const app::CheckReport& report, const TextStyle& style);
// Adds nothing if the hostlist is empty.
void AddShortOfPortsRow(const std::string& hosts, const TextStyle& style,
                        std::vector<audit::Detail>& rows);
// Adds `job` and `drain`, where the report has them.
void AddJobJson(const app::CheckReport& report, app::Json& json);

// One line for `scontrol update nodename=`, or nothing at all if no host is to go.
void WriteDrainList(std::ostream& out, const app::Drain& drain);
void WriteSlurmTopology(std::ostream& out, const app::SlurmTree& tree);

}  // namespace ibaudit::report
