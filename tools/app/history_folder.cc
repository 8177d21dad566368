#include "tools/app/history_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/load.h"
#include "formats/snapshot/snapshot.h"
#include "formats/text/input.h"
#include "tools/app/replace_file.h"

namespace ibaudit::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLockFile = ".ibaudit-lock";
constexpr const char* kUnfinishedFolder = ".ibaudit-unfinished";
constexpr const char* kLatestLink = "latest";
constexpr const char* kSnapshotFile = "fabric.ibsnap";
constexpr const char* kTextFile = "report.txt";
constexpr const char* kJsonFile = "report.json";
constexpr const char* kHtmlFile = "report.html";
constexpr const char* kStateFile = "state.json";
constexpr const char* kRunTimeFormat = "%Y-%m-%dT%H%M%SZ";
constexpr uint64_t kMaxStateBytes = uint64_t{1} << 30;

absl::Status FolderError(absl::string_view action, const fs::path& path, int error = errno) {
  return absl::UnavailableError(
      absl::StrCat("cannot ", action, " ", Printable(path.string()), ": ", std::strerror(error)));
}

std::string RunName(absl::Time time, uint64_t number) {
  return absl::StrFormat("%s-%06d", absl::FormatTime(kRunTimeFormat, time, absl::UTCTimeZone()),
                         number);
}

std::optional<uint64_t> RunNumber(const std::string& name) {
  const size_t dash = name.rfind('-');
  absl::Time time;
  uint64_t number = 0;
  const bool parsed = dash != std::string::npos &&
                      absl::SimpleAtoi(name.substr(dash + 1), &number) &&
                      absl::ParseTime(kRunTimeFormat, name.substr(0, dash), &time, nullptr);
  return parsed && RunName(time, number) == name ? std::optional(number) : std::nullopt;
}

// A run is a real folder that has a run's name and a state file.
absl::StatusOr<std::multimap<uint64_t, fs::path>> ListRuns(const fs::path& folder) {
  std::multimap<uint64_t, fs::path> runs;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::optional<uint64_t> number = RunNumber(entry->path().filename());
    if (!number || entry->is_symlink(error) || !entry->is_directory(error)) continue;
    const bool has_state = fs::exists(entry->path() / kStateFile, error);
    if (error) return FolderError("read", entry->path(), error.value());
    if (has_state) runs.emplace(*number, entry->path());
  }
  if (error) return FolderError("read", folder, error.value());
  return runs;
}

absl::Status SyncFolder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return FolderError("open", folder);
  const absl::Cleanup close_folder = [&] { close(descriptor); };
  // Some network file systems cannot sync a folder.
  return fsync(descriptor) == 0 || errno == EINVAL ? absl::OkStatus()
                                                   : FolderError("write", folder);
}

// Leaves alone anything of that name that is not a link.
absl::Status PointLatestAt(const fs::path& run, const fs::path& scratch) {
  const fs::path latest = run.parent_path() / kLatestLink;
  std::error_code error;
  const fs::file_status status = fs::symlink_status(latest, error);
  if (fs::exists(status) && !fs::is_symlink(status)) return absl::OkStatus();
  if (symlink(run.filename().c_str(), scratch.c_str()) != 0) {
    // A file system without links has no such shortcut.
    return errno == EPERM || errno == EOPNOTSUPP ? absl::OkStatus() : FolderError("write", latest);
  }
  return rename(scratch.c_str(), latest.c_str()) == 0 ? absl::OkStatus()
                                                      : FolderError("write", latest);
}

}  // namespace

absl::StatusOr<HistoryFolder> HistoryFolder::Open(const std::string& path,
                                                  absl::Duration patience) {
  HistoryFolder history;
  history.path_ = path;
  std::error_code error;
  fs::create_directories(history.path_, error);
  if (error) return FolderError("make the folder", path, error.value());

  const fs::path lock_path = history.path_ / kLockFile;
  std::FILE* lock = std::fopen(lock_path.c_str(), "ae");
  if (lock == nullptr) return FolderError("write", lock_path);
  history.lock_.reset(lock, std::fclose);
  const absl::Time deadline = absl::Now() + patience;
  while (flock(fileno(lock), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FolderError("lock", lock_path);
    if (absl::Now() >= deadline) {
      return absl::UnavailableError(absl::StrCat("another ibaudit is still using ", Printable(path),
                                                 " after ", absl::FormatDuration(patience)));
    }
    absl::SleepFor(absl::Milliseconds(50));
  }
  return history;
}

std::vector<std::string> HistoryFolder::FilesOfLastRun(const fs::path& path) {
  return {path / kLatestLink / kSnapshotFile, path / kLatestLink / kStateFile};
}

absl::StatusOr<std::optional<StoredRun>> HistoryFolder::LastRun() const {
  ASSIGN_OR_RETURN(const auto runs, ListRuns(path_));
  if (runs.empty()) return std::nullopt;
  const fs::path& last = runs.rbegin()->second;
  const auto unusable = [&](absl::string_view why) {
    return absl::DataLossError(absl::StrCat("cannot use the last run: ", why, "\nMove ",
                                            Printable(last.string()),
                                            " away to compare with the run before it."));
  };
  const absl::StatusOr<std::string> text = formats::ReadTextFile(last / kStateFile, kMaxStateBytes);
  if (!text.ok()) return unusable(text.status().message());
  absl::StatusOr<RunState> state = ParseRunState(*text);
  if (!state.ok()) return unusable(absl::StrCat(kStateFile, ": ", state.status().message()));
  absl::StatusOr<Fabric> fabric = formats::LoadFabricFiles({last / kSnapshotFile});
  if (!fabric.ok()) return unusable(fabric.status().message());
  return StoredRun{*std::move(fabric), *std::move(state)};
}

absl::Status HistoryFolder::Add(const StoredRun& run, const RunReports& reports) const {
  ASSIGN_OR_RETURN(const auto runs, ListRuns(path_));
  const fs::path finished =
      path_ / RunName(run.state.time, runs.empty() ? 1 : runs.rbegin()->first + 1);
  const fs::path unfinished = path_ / kUnfinishedFolder;
  std::error_code error;
  fs::remove_all(unfinished, error);  // left by a run that was killed
  if (!fs::create_directory(unfinished, error))
    return FolderError("make the folder", unfinished, error.value());
  const absl::Cleanup remove_unfinished = [&] { fs::remove_all(unfinished, error); };

  RETURN_IF_ERROR(ReplaceFile(unfinished / kSnapshotFile,
                              [&](std::ostream& out) { formats::WriteSnapshot(run.fabric, out); }));
  RETURN_IF_ERROR(ReplaceFile(unfinished / kTextFile, reports.text));
  RETURN_IF_ERROR(ReplaceFile(unfinished / kJsonFile, reports.json));
  if (reports.html) RETURN_IF_ERROR(ReplaceFile(unfinished / kHtmlFile, reports.html));
  RETURN_IF_ERROR(ReplaceFile(unfinished / kStateFile,
                              [&](std::ostream& out) { out << FormatRunState(run.state); }));
  RETURN_IF_ERROR(SyncFolder(unfinished));
  if (rename(unfinished.c_str(), finished.c_str()) != 0) return FolderError("write", finished);
  RETURN_IF_ERROR(PointLatestAt(finished, unfinished));
  return SyncFolder(path_);
}

absl::Status HistoryFolder::Prune(size_t keep) const {
  ASSIGN_OR_RETURN(auto runs, ListRuns(path_));
  for (; runs.size() > keep; runs.erase(runs.begin())) {
    const fs::path& run = runs.begin()->second;
    // The state goes last, so that a run which is pruned in part is found again.
    for (const char* name : {kSnapshotFile, kTextFile, kJsonFile, kHtmlFile, kStateFile}) {
      if (unlink((run / name).c_str()) != 0 && errno != ENOENT)
        return FolderError("remove", run / name);
    }
    if (rmdir(run.c_str()) != 0 && errno != ENOTEMPTY) return FolderError("remove", run);
  }
  return absl::OkStatus();
}

}  // namespace ibaudit::app
