#include "tools/ibaudit/flags.h"

#include <CLI/CLI.hpp>
#include <string>

namespace ibaudit {

CLI::Option* AddSlFlag(CLI::App& app, std::optional<int>& sl) {
  return app.add_option("--sl", sl, "Take it that all traffic uses SL N")
      ->type_name("N")
      ->check(CLI::Range(0, kServiceLevels - 1).description(""));
}

CLI::Option* AddFailOnFlag(CLI::App& app, Severity& fail_on) {
  const auto set = [&fail_on](const std::string& word) {
    fail_on = word == "warning" ? Severity::kWarning : Severity::kError;
  };
  return app
      .add_option_function<std::string>("--fail-on", set,
                                        "The least severity that fails (default: error)")
      ->type_name("error|warning")
      ->check(CLI::IsMember({"error", "warning"}).description(""));
}

}  // namespace ibaudit
