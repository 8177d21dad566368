// What main() knows of a command. Each lives in a file of its own, and declares its flags on the
// subcommand that it is given.

#pragma once

#include <functional>
#include <iostream>

#include "absl/status/statusor.h"
#include "audit/core/finding.h"
#include "fabric/gaps.h"

namespace CLI {
class App;
}

namespace ibaudit::cli {

enum class ExitCode { kPass = 0, kFail = 1, kCannotRun = 2, kIncomplete = 3 };

inline ExitCode ExitCodeFor(audit::Verdict verdict) {
  if (verdict == audit::Verdict::kPass) return ExitCode::kPass;
  return verdict == audit::Verdict::kFail ? ExitCode::kFail : ExitCode::kIncomplete;
}

// Runs after the flags are parsed. An error is printed by main() and exits with kCannotRun.
using Command = std::function<absl::StatusOr<ExitCode>()>;

Command DeclareCheck(CLI::App& app);
Command DeclareTrace(CLI::App& app);
Command DeclareDump(CLI::App& app);
Command DeclareDiff(CLI::App& app);
Command DeclareTraffic(CLI::App& app);
Command DeclareMatch(CLI::App& app);
Command DeclareBench(CLI::App& app);

// How a command that prints data ends when the fabric was only partly read.
// It tells the gaps on standard error, so that standard output stays in its format.
inline ExitCode TellGaps(const Gaps& of_topology, const Gaps& of_tables) {
  for (const Gaps* gaps : {&of_topology, &of_tables}) {
    for (const std::string& gap : *gaps) std::cerr << "ibaudit: incomplete: " << gap << "\n";
  }
  return of_topology.empty() && of_tables.empty() ? ExitCode::kPass : ExitCode::kIncomplete;
}

}  // namespace ibaudit::cli
