// Flags that several commands take, so that they read alike. Each value must outlive the parse.

#pragma once

#include <optional>

#include "audit/finding.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace ibaudit {

// The heading in --help for the files that a command can write.
inline constexpr char kReportFlags[] = "Reports (a FILE of - replaces the text on standard output)";

CLI::Option* AddSlFlag(CLI::App& app, std::optional<int>& sl);
CLI::Option* AddFailOnFlag(CLI::App& app, Severity& fail_on);

}  // namespace ibaudit
