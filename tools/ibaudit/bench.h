// `ibaudit bench`: how fast a fabric can be swept, and which window is safe.

#pragma once

#include "tools/ibaudit/command.h"

namespace ibaudit {

Command DeclareBench(CLI::App& app);

}  // namespace ibaudit
