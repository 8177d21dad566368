#include "tests/support/lab.h"

#include <gtest/gtest.h>

#include <stdexcept>

#include "tests/support/run.h"

namespace ibaudit {
namespace {

const std::string kLabScript = SourcePath("tools/lab.sh");

std::string RunLabStep(const std::vector<std::string>& command, const RunOptions& options = {}) {
  const RunResult run = RunProgram(command, options);
  if (run.exit_code != 0) throw std::runtime_error(command[1] + ": " + run.out + run.err);
  return run.out;
}

}  // namespace

std::string LabNet(const std::string& shape) { return RunLabStep({kLabScript, "net", shape}); }

Lab::Lab(absl::string_view net, const std::vector<std::string>& ibsim_flags) {
  std::vector<std::string> arguments = ibsim_flags;
  arguments.insert(arguments.begin(), dir_.Write("net", net));
  RunLabStep(Step("start", arguments));
}

Lab::~Lab() {
  try {
    RunProgram(Step("stop", {}));
  } catch (const std::exception& error) {
    ADD_FAILURE() << "the lab did not stop: " << error.what();
  }
}

void Lab::Route(const std::vector<std::string>& opensm_flags, const RunOptions& options) const {
  RunLabStep(Step("route", opensm_flags), options);
}

void Lab::StartSm(const std::vector<std::string>& opensm_flags) const {
  RunLabStep(Step("start-sm", opensm_flags));
}

void Lab::StopSm() const { RunLabStep(Step("stop-sm", {})); }

std::string Lab::Console(const std::vector<std::string>& commands) const {
  return RunLabStep(Step("console", commands));
}

RunResult Lab::Run(const std::vector<std::string>& command, RunOptions options) const {
  if (options.directory.empty()) options.directory = dir_.path();
  return RunProgram(Step("run", command), options);
}

RunResult Lab::Ibaudit(std::vector<std::string> arguments, const RunOptions& options) const {
  arguments.insert(arguments.begin(), IbauditPath());
  return Run(arguments, options);
}

std::vector<std::string> Lab::Step(const std::string& verb,
                                   const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {kLabScript, verb, dir_.path()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace ibaudit
