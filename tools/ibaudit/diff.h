// `ibaudit diff`: what changed between two fabrics.

#pragma once

#include "tools/ibaudit/command.h"

namespace ibaudit {

Command DeclareDiff(CLI::App& app);

}  // namespace ibaudit
