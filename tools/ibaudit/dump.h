// `ibaudit dump`: writes a fabric in the format of another program.

#pragma once

#include "tools/ibaudit/command.h"

namespace ibaudit {

Command DeclareDump(CLI::App& app);

}  // namespace ibaudit
