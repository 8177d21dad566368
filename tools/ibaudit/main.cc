#include <CLI/CLI.hpp>
#include <iostream>
#include <utility>
#include <vector>

#include "tools/ibaudit/bench.h"
#include "tools/ibaudit/check.h"
#include "tools/ibaudit/command.h"
#include "tools/ibaudit/dump.h"
#include "tools/ibaudit/trace.h"

namespace ibaudit {
namespace {

ExitCode Run(int argc, char** argv) {
  CLI::App app("Audits the routes of an InfiniBand fabric. It only ever reads.", "ibaudit");
  app.set_version_flag("--version", "ibaudit " IBAUDIT_VERSION);
  app.require_subcommand(1);

  std::vector<std::pair<CLI::App*, Command>> commands;
  const auto add = [&](const char* name, Command (*declare)(CLI::App&)) {
    CLI::App* subcommand = app.add_subcommand(name);
    commands.emplace_back(subcommand, declare(*subcommand));
  };
  add("check", DeclareCheck);
  add("trace", DeclareTrace);
  add("dump", DeclareDump);
  add("bench", DeclareBench);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::kPass : ExitCode::kCannotRun;
  }
  for (const auto& [subcommand, command] : commands) {
    if (!subcommand->parsed()) continue;
    const absl::StatusOr<ExitCode> code = command();
    if (code.ok()) return *code;
    std::cerr << "ibaudit: " << code.status().message() << "\n";
  }
  return ExitCode::kCannotRun;
}

}  // namespace
}  // namespace ibaudit

int main(int argc, char** argv) { return static_cast<int>(ibaudit::Run(argc, argv)); }
