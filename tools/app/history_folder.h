// The folder of `check --history`: one dated folder for each run.
//
//   DIR/2026-12-25T030000Z-000012/{fabric.ibsnap,report.txt,report.json,state.json}
//   DIR/latest -> 2026-12-25T030000Z-000012
//
// A run is written aside and renamed into place, and only then are old ones pruned. A kill or a
// full disk therefore leaves whole runs only. Runs are ordered by their number, not by the clock.

#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "tools/app/run_state.h"

namespace ibaudit::app {

struct StoredRun {
  Fabric fabric;
  RunState state;
};

struct RunReports {
  std::function<void(std::ostream&)> text;
  std::function<void(std::ostream&)> json;
  std::function<void(std::ostream&)> html;  // may be null
};

class HistoryFolder {
 public:
  // Makes the folder if need be, and locks it for as long as the object lives. While another run
  // has the lock it waits, for at most `patience`.
  static absl::StatusOr<HistoryFolder> Open(const std::string& path, absl::Duration patience);

  // The files that LastRun() would read in the folder `path`, by way of its link `latest`.
  static std::vector<std::string> FilesOfLastRun(const std::filesystem::path& path);

  // Nullopt before the first run.
  absl::StatusOr<std::optional<StoredRun>> LastRun() const;
  absl::Status Add(const StoredRun& run, const RunReports& reports) const;
  // Removes all runs but the last `keep`. It removes no file that Add() did not write.
  absl::Status Prune(size_t keep) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<std::FILE> lock_;
};

}  // namespace ibaudit::app
