// What main() knows of a command. Each lives in a file of its own, and declares its flags on the
// subcommand that it is given.

#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "audit/finding.h"

namespace CLI {
class App;
}

namespace ibaudit {

enum class ExitCode { kPass = 0, kFail = 1, kCannotRun = 2, kIncomplete = 3 };

inline ExitCode ExitCodeFor(Verdict verdict) {
  if (verdict == Verdict::kPass) return ExitCode::kPass;
  return verdict == Verdict::kFail ? ExitCode::kFail : ExitCode::kIncomplete;
}

// Runs after the flags are parsed. An error is printed by main() and exits with kCannotRun.
using Command = std::function<absl::StatusOr<ExitCode>()>;

Command DeclareCheck(CLI::App& app);
Command DeclareTrace(CLI::App& app);
Command DeclareDump(CLI::App& app);
Command DeclareDiff(CLI::App& app);
Command DeclareMatch(CLI::App& app);
Command DeclareBench(CLI::App& app);

}  // namespace ibaudit
