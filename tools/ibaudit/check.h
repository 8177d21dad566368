// `ibaudit check`: reads a fabric, audits it, and writes the reports.

#pragma once

#include "tools/ibaudit/command.h"

namespace ibaudit {

Command DeclareCheck(CLI::App& app);

}  // namespace ibaudit
