#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <exception>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tools/app/interrupt.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"

namespace ibaudit::cli {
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

// The flag that `argument` starts with, or "". Messages name flags alone, since any value may be a
// key that was given to a mistyped flag.
std::string FlagName(const std::string& argument) {
  if (argument.size() < 2 || argument[0] != '-') return "";
  if (argument[1] != '-') return absl::ascii_isalpha(argument[1]) ? argument.substr(0, 2) : "";
  return {argument.begin(), std::ranges::find_if_not(argument, [](char c) {
            return absl::ascii_isalpha(c) || c == '-' || c == '_';
          })};
}

// The letters to add, drop, change or exchange with a neighbour to make one word of the other.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

// The one of `known` that `typed` is a slip for or the start of, or "".
std::string Nearest(const std::string& typed, const std::vector<std::string>& known) {
  const std::string word = absl::AsciiStrToLower(typed.substr(0, 40));
  std::string nearest;
  size_t least = word.size() < 6 ? 2 : 3;
  for (const std::string& name : known) {
    const std::string lower = absl::AsciiStrToLower(name);
    const size_t distance =
        std::min<size_t>(EditDistance(word, lower), lower.starts_with(word) ? 1 : least);
    if (word.size() < 3 || distance >= least) continue;
    least = distance;
    nearest = name;
  }
  return nearest;
}

std::string DescribeMissingCommand(const CLI::App& app, const std::string& first) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  std::string hint;
  if (std::error_code ignored; std::filesystem::exists(first, ignored)) {
    hint = ". Did you mean 'ibaudit check " + first + "'?";
  } else if (const std::string nearest = Nearest(first, names); !nearest.empty()) {
    hint = ". Did you mean 'ibaudit " + nearest + "'?";
  }
  return "give one of the commands below" + hint + "\n\n" + app.help();
}

std::string DescribeUnexpected(const CLI::App& command, const std::vector<std::string>& arguments) {
  std::vector<std::string> flags;
  for (const CLI::Option* flag : command.get_options()) {
    if (!flag->get_group().empty())
      std::ranges::copy(flag->get_lnames(), std::back_inserter(flags));
  }
  std::string hints;
  std::string message = "not expected:";
  for (const std::string& argument : arguments) {
    const std::string name = FlagName(argument);
    message += name.empty() ? " (a value)" : " " + name;
    // A flag of another command is no slip, and the nearest could send one key in place of another.
    const auto has_it = [&](const CLI::App* other) {
      return other->get_option_no_throw(name) != nullptr;
    };
    if (name.empty() || !command.get_parent()->get_subcommands(has_it).empty()) continue;
    const std::string nearest = name.size() > 2 ? Nearest(name.substr(2), flags) : "";
    if (!nearest.empty()) hints += "\nDid you mean --" + nearest + "?";
  }
  return message + hints;
}

// Finds what an unset shell variable leaves: "", "--flag=", or a flag followed by the next one. The
// parser would take the first for an absent flag, and give the others the next argument as a value.
absl::Status RefuseEmptyValues(const CLI::App& command, const std::vector<std::string>& arguments) {
  const auto find_flag = [&](const std::string& argument) -> const CLI::Option* {
    if (!absl::StartsWith(argument, "-")) return nullptr;
    return command.get_option_no_throw(argument.substr(0, argument.find('=')));
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (argument.empty()) return absl::InvalidArgumentError("an operand is empty");
    const CLI::Option* flag = find_flag(argument);
    if (flag == nullptr) continue;
    const size_t equals = argument.find('=');
    const bool takes_next = equals == std::string::npos && flag->get_items_expected_max() > 0 &&
                            i + 1 < arguments.size();
    if (equals == argument.size() - 1 ||
        (takes_next && (arguments[i + 1].empty() || find_flag(arguments[i + 1]) != nullptr))) {
      return absl::InvalidArgumentError(argument.substr(0, equals) + " has an empty value");
    }
  }
  return absl::OkStatus();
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
  add("traffic", DeclareTraffic);
  add("match", DeclareMatch);
  add("bench", DeclareBench);

  for (const auto& [command, run] : commands) {
    if (argc < 2 || !command->check_name(argv[1])) continue;
    RETURN_IF_ERROR(RefuseEmptyValues(*command, {argv + 2, argv + argc}));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    RETURN_IF_ERROR(WriteOutput("-", [&](std::ostream& out) { app.exit(request, out); }));
    return ExitCode::kPass;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty()) {
      return absl::InvalidArgumentError(DescribeMissingCommand(app, argc < 2 ? "" : argv[1]));
    }
    // These come first: the value of an unknown flag may have been taken for an operand.
    const std::vector<std::string> unexpected = app.remaining(/*recurse=*/true);
    const std::string message = unexpected.empty()
                                    ? error.what()
                                    : DescribeUnexpected(*app.get_subcommands()[0], unexpected);
    return absl::InvalidArgumentError(message + "\nSee 'ibaudit " +
                                      app.get_subcommands()[0]->get_name() + " --help'.");
  }
  return commands.at(app.get_subcommands()[0])();
}

ExitCode RunAndReport(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, and not the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  app::HandleInterrupts();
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
}  // namespace ibaudit::cli

int main(int argc, char** argv) { return static_cast<int>(ibaudit::cli::RunAndReport(argc, argv)); }
