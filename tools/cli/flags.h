// The flags that several commands take, so that they read alike.
//
//   AddSourceFlags(app, options->source);  // `options` must outlive the parse
//   ...
//   RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tools/app/audit_loop.h"
#include "tools/app/ibdiag_conf.h"
#include "tools/app/plan.h"
#include "tools/app/source.h"

namespace ibaudit::cli {

// What a command does with its source. It gets no flag for anything else.
struct SourceUse {
  bool reads_files = true;
  bool asks_sa = true;
  // Its last operands are inputs, as with -i.
  bool takes_paths = false;
};

// Declares the flags of `options`, which must outlive the parse.
void AddSourceFlags(CLI::App& app, app::SourceOptions& options, SourceUse use = {});

enum class SourceKind : uint8_t { kFiles, kSimulator, kFabric };

SourceKind KindOf(const app::SourceOptions& options);

// `shared` with the fabric that an operand names: a path, "live" or "sim:SPEC".
app::SourceOptions SourceOfOperand(app::SourceOptions shared, absl::string_view operand);

// For after the parse. Refuses a flag that the chosen source would ignore, and gives a sweep its
// defaults. A command that has several sources names their `kinds`.
absl::Status SettleSourceFlags(const CLI::App& app, app::SourceOptions& options,
                               std::set<SourceKind> kinds = {});

// Fills in what the flags of the parsed `app` left open: from the environment, and then from
// `conf`.
void ApplyLiveDefaults(const CLI::App& app, const app::IbdiagConf& conf, app::LiveOptions& options);

// The flags that make another command read the same fabric. They never hold a key.
std::vector<std::string> SourceArguments(const app::SourceOptions& options);

// Declares `name`, which is "--plan" or a bare "PLAN", with --ibnl-dir and --anchor. `options` must
// outlive the parse.
void AddPlanFlags(CLI::App& app, const std::string& name, const std::string& description,
                  app::PlanOptions& options);

// The flags that make another command use the same plan.
std::vector<std::string> PlanArguments(const app::PlanOptions& options);

// The heading in --help for the files that a command can write.
inline constexpr char kReportFlags[] = "Reports (a FILE of - replaces the text on standard output)";

CLI::Option* AddReportFile(CLI::App& app, const char* flag, std::string& path, const char* help);
void AddAllFlag(CLI::App& app, bool& all, const char* help);

// Declares an option that takes a number from `low` to `high`.
template <typename Number>
CLI::Option* AddNumberFlag(CLI::App& app, const char* flag, Number& value, int low, int high,
                           const char* help) {
  return app.add_option(flag, value, help)
      ->type_name("N")
      ->check(CLI::Range(low, high).description(""));
}

// Declares --counters and --counters-over.
void AddCounterFlags(CLI::App& app, app::CounterOptions& options, const std::string& group);

CLI::Option* AddSlFlag(CLI::App& app, std::optional<int>& sl);
// `about` opens its description.
CLI::Option* AddHostsFlag(CLI::App& app, std::string& hosts, const std::string& about);
CLI::Option* AddFailOnFlag(CLI::App& app, audit::Severity& fail_on);

// The SourceOptions::advice_if_unreachable of commands whose operands are not their input.
inline constexpr char kFilesAdvice[] =
    "\nTo read a snapshot, dump files or a folder in place of the live fabric, use -i PATH.";

}  // namespace ibaudit::cli
