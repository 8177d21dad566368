// Runs programs as a user would, and gives tests a scratch folder.
//
//   TempDir dir;
//   RunResult run = RunIbaudit({"check", dir.Write("net.topo", text), "--json", "-"});
//   EXPECT_EQ(run.exit_code, 3) << run;
//   EXPECT_EQ(run.Json()["verdict"], "incomplete");

#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ibaudit {

struct RunOptions {
  // Added to the test's own environment.
  std::map<std::string, std::string> env;
  std::string input;
  std::string directory;  // the test's own if empty
  // The program then gets SIGALRM.
  int timeout_seconds = 300;
};

struct RunResult {
  // As in a shell: 127 if the program is missing, and 128 + N if signal N ended it.
  int exit_code = 0;
  std::string out;
  std::string err;

  // Standard output, parsed. Fails the test, and gives null, if it is anything but JSON.
  nlohmann::json Json() const;
};

std::ostream& operator<<(std::ostream& out, const RunResult& run);

// `command[0]` is looked for on the PATH. No shell is involved.
RunResult RunProgram(const std::vector<std::string>& command, const RunOptions& options = {});
// The shipped binary, and a file or folder of the source tree.
std::string IbauditPath();
std::string SourcePath(const std::string& name);

// Runs the shipped binary.
RunResult RunIbaudit(std::vector<std::string> arguments, const RunOptions& options = {});

// Both fail the test on an error. Writing makes the missing folders.
std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, absl::string_view content);

// A new folder, removed with all in it at the end.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string Path(absl::string_view name) const;
  // Returns the file's path.
  std::string Write(absl::string_view name, absl::string_view content) const;

 private:
  std::string path_;
};

}  // namespace ibaudit
