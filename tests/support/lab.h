// The real stack for a test: ibsim and OpenSM, through tools/lab.sh. A step that fails throws,
// which fails the test with the script's message.
//
//   Lab lab(LabNet("fat-tree:4"));
//   lab.Route({"-R", "ftree"});
//   lab.Console({R"(Unlink "leaf0-0"[3])"});
//   EXPECT_EQ(lab.Ibaudit({"check"}).exit_code, 1);
//   std::string tables = lab.Run({"dump_fts", "-n"}).out;

#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "tests/support/run.h"

namespace ibaudit {

// The text of a net file for fat-tree:K, torus:XxY, ring:N or chain:N. Switches have the GUIDs from
// 0x200000 up, and hosts every second one from 0x100000.
std::string LabNet(const std::string& shape);

class Lab {
 public:
  // `net` is the text of a net file, or ibnetdiscover's output. No LID is assigned yet.
  explicit Lab(absl::string_view net, const std::vector<std::string>& ibsim_flags = {});
  ~Lab();
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  // Runs OpenSM once; the tables stay in the switches. It fails if OpenSM falls back from the
  // engine given with -R.
  void Route(const std::vector<std::string>& opensm_flags = {},
             const RunOptions& options = {}) const;
  // The same, and OpenSM keeps running.
  void StartSm(const std::vector<std::string>& opensm_flags = {}) const;
  void StopSm() const;
  // The folder with the last routing's opensm-subnet.lst, opensm.fdbs and so on.
  std::string dumps() const { return dir_.Path("dumps"); }

  // Returns what ibsim printed.
  std::string Console(const std::vector<std::string>& commands) const;

  // Both run in dir(), attached to the file's first node unless options.env has SIM_HOST.
  RunResult Run(const std::vector<std::string>& command, RunOptions options = {}) const;
  RunResult Ibaudit(std::vector<std::string> arguments, const RunOptions& options = {}) const;

  // Also for the test's own files.
  const TempDir& dir() const { return dir_; }

 private:
  std::vector<std::string> Step(const std::string& verb,
                                const std::vector<std::string>& arguments) const;

  TempDir dir_;
};

}  // namespace ibaudit
