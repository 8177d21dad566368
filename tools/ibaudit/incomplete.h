// How a command that prints data ends when the fabric was only partly read.

#pragma once

#include <iostream>
#include <string>

#include "fabric/gaps.h"
#include "tools/ibaudit/command.h"

namespace ibaudit {

// On standard error, so that standard output stays in its format.
inline ExitCode TellGaps(const Gaps& of_topology, const Gaps& of_tables) {
  for (const Gaps* gaps : {&of_topology, &of_tables}) {
    for (const std::string& gap : *gaps) std::cerr << "ibaudit: incomplete: " << gap << "\n";
  }
  return of_topology.empty() && of_tables.empty() ? ExitCode::kPass : ExitCode::kIncomplete;
}

}  // namespace ibaudit
