// `ibaudit trace`: one route, as ibtracert prints it, or the routes that cross a port.

#pragma once

#include "tools/ibaudit/command.h"

namespace ibaudit {

Command DeclareTrace(CLI::App& app);

}  // namespace ibaudit
