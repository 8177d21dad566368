// `ibaudit match`: compares a fabric's cabling with its plan.

#pragma once

#include "tools/ibaudit/command.h"

namespace ibaudit {

Command DeclareMatch(CLI::App& app);

}  // namespace ibaudit
