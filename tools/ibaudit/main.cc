#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <exception>
#include <iostream>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tools/ibaudit/command.h"
#include "tools/ibaudit/output.h"

namespace ibaudit {
namespace {

// Keeps two spaces before each description, which is how the man page finds it.
class HelpFormatter : public CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override {
    return CLI::Formatter::make_option_opts(option) + " ";
  }
};

// A message may quote a file or a node.
void PrintError(absl::string_view message) {
  std::cerr << "ibaudit: ";
  for (absl::string_view line : absl::StrSplit(absl::StripSuffix(message, "\n"), '\n')) {
    std::cerr << Printable(line) << "\n";
  }
}

// Names flags alone: any value may be a key, given to a mistyped flag.
std::string DescribeUnexpected(const std::vector<std::string>& arguments) {
  std::string message = "not expected:";
  for (const std::string& argument : arguments) {
    const auto name_end = std::ranges::find_if_not(
        argument, [](char c) { return absl::ascii_isalpha(c) || c == '-' || c == '_'; });
    const std::string name(argument.begin(), name_end);
    message += name.size() > 1 && name[0] == '-' ? " " + name : " (a value)";
  }
  return message;
}

absl::StatusOr<ExitCode> Run(int argc, char** argv) {
  CLI::App app("Audits the routes of an InfiniBand fabric. It only ever reads.", "ibaudit");
  app.set_version_flag("--version", "ibaudit " IBAUDIT_VERSION);
  app.require_subcommand(1);
  app.formatter(std::make_shared<HelpFormatter>());
  app.footer(R"(Examples:
  ibaudit check                    audit the fabric behind the local port
  ibaudit check --sim fat-tree:8   try it without a fabric
  ibaudit check --help             list the flags of a command)");

  std::map<const CLI::App*, Command> commands;
  const auto add = [&](const char* name, Command (*declare)(CLI::App&)) {
    CLI::App* subcommand = app.add_subcommand(name);
    commands.emplace(subcommand, declare(*subcommand));
  };
  add("check", DeclareCheck);
  add("trace", DeclareTrace);
  add("dump", DeclareDump);
  add("diff", DeclareDiff);
  add("match", DeclareMatch);
  add("bench", DeclareBench);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    RETURN_IF_ERROR(WriteOutput("-", [&](std::ostream& out) { app.exit(request, out); }));
    return ExitCode::kPass;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty()) {
      return absl::InvalidArgumentError("give one of the commands below\n\n" + app.help());
    }
    const bool unexpected = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    const std::string message =
        unexpected ? DescribeUnexpected(app.remaining(/*recurse=*/true)) : error.what();
    return absl::InvalidArgumentError(message + "\nSee 'ibaudit " +
                                      app.get_subcommands()[0]->get_name() + " --help'.");
  }
  return commands.at(app.get_subcommands()[0])();
}

ExitCode RunAndReport(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, and not the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const absl::StatusOr<ExitCode> code = Run(argc, argv);
    if (code.ok()) return *code;
    PrintError(code.status().message());
  } catch (const std::bad_alloc&) {
    std::cerr << "ibaudit: out of memory\n";
  } catch (const std::exception& error) {
    PrintError(error.what());
  }
  return ExitCode::kCannotRun;
}

}  // namespace
}  // namespace ibaudit

int main(int argc, char** argv) { return static_cast<int>(ibaudit::RunAndReport(argc, argv)); }
