// What `check` does around the audit when flags ask for it: what-if, balance, history, waivers and
// the further reports.
//
//   ASSIGN_OR_RETURN(CheckSteps steps, CheckSteps::Prepare(options, source));  // before reading
//   RETURN_IF_ERROR(steps.Apply(audit_options, fail_on, report));  // gives the verdict
//   RETURN_IF_ERROR(steps.Record(report));                // once the reports are out

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/history/history_folder.h"
#include "tools/history/waivers.h"
#include "tools/ibaudit/output.h"
#include "tools/ibaudit/source.h"
#include "tools/report/check_report.h"

namespace ibaudit {

struct StepOptions {
  bool balance = false;
  std::vector<std::string> without;
  std::string history;
  int keep = 30;
  std::string waivers;
  bool quiet = false;
  std::string csv;
  bool all_pairs = false;
  std::string prometheus;
  std::string html;
};

// After --save has been declared.
void AddStepFlags(CLI::App& app, StepOptions& options);

// The files that the steps read.
std::vector<std::string> StepInputs(const StepOptions& options);

// `report` is read only when a file is written.
void AddStepOutputs(const StepOptions& options, const std::optional<CheckReport>& report,
                    std::vector<OutputFile>& files);

class CheckSteps {
 public:
  // Reads the waivers, and locks the history, so that runs are stored in the order of their sweeps.
  static absl::StatusOr<CheckSteps> Prepare(const StepOptions& options,
                                            const SourceOptions& source);

  absl::Status Apply(const AuditOptions& audit_options, Severity fail_on,
                     CheckReport& report) const;
  // Whether --quiet holds the text back.
  bool IsSilent(const CheckReport& report) const;
  // Last of all: a finding becomes ongoing only after someone could have been told of it.
  absl::Status Record(const CheckReport& report) const;

 private:
  StepOptions options_;
  Waivers waivers_;
  std::optional<HistoryFolder> history_;
  std::optional<StoredRun> last_;
};

}  // namespace ibaudit
