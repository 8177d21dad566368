#include <algorithm>
#include <filesystem>
#include <limits>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/read/scan.h"
#include "formats/snapshot/snapshot.h"
#include "formats/text/unpack.h"
#include "tbb/parallel_for_each.h"

namespace ibaudit::formats {
namespace {

constexpr int kDeepestFolder = 4;
constexpr size_t kMostFolderEntries = 100'000;
// A smaller opensm-lfts.dump is read beside its .fdbs, which shows if one of them was edited.
constexpr uint64_t kLargeTwinBytes = 16 << 20;
// Two files whose times lie further apart than this are not of one dump.
constexpr absl::Duration kLongestDump = absl::Minutes(1);

struct FolderEntry {
  std::filesystem::path path;
  uint64_t size = 0;
  absl::Time written;
  std::optional<FoundFile> found;
  // The form of the tables, if they are OpenSM's.
  std::optional<LftForm> intent_form;
  std::string failure;
};

// Other dumps are missed if they are lost. Without its .far, a fabric would pass on static routes,
// so a file of that name counts as if the user had given it.
bool HasNameOfFar(absl::string_view path) { return absl::EndsWith(path, ".far"); }

std::string CannotRead(const std::string& path, std::error_code error) {
  return absl::StrCat("cannot read ", Printable(path), ": ", error.message());
}

absl::StatusOr<std::vector<FolderEntry>> ListFolder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<FolderEntry> files;
  std::error_code error;
  size_t entries = 0;
  if (const fs::directory_iterator trial(folder, error); error) {
    return std::vector<FolderEntry>{{.path = folder, .failure = CannotRead(folder, error)}};
  }
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied,
                                           error);
       !error && at != fs::end(at); at.increment(error)) {
    if (++entries > kMostFolderEntries) {
      return absl::OutOfRangeError(absl::StrCat(Printable(folder), " holds more than the limit of ",
                                                CountOf(kMostFolderEntries, "file")));
    }
    const bool hidden = at->path().filename().native().starts_with('.');
    if (hidden || at.depth() >= kDeepestFolder) at.disable_recursion_pending();
    if (hidden) continue;
    std::error_code failure;
    const fs::file_status status = at->status(failure);
    if (fs::is_regular_file(status)) {
      const uint64_t size = at->file_size(failure);
      if (!failure && (size > 0 || HasNameOfFar(at->path().native())))
        files.push_back({at->path(), size});
    } else if (fs::is_directory(status) && at.recursion_pending() && !at->is_symlink(failure)) {
      // The search itself passes over a closed folder in silence.
      const fs::directory_iterator trial(at->path(), failure);
    }
    if (failure) files.push_back({.path = at->path(), .failure = CannotRead(at->path(), failure)});
  }
  if (error) return absl::NotFoundError(CannotRead(folder, error));
  std::ranges::sort(files, {}, &FolderEntry::path);
  return files;
}

// Standard error comes first in a capture, and can fill all that is looked at.
bool OpensWithWarnings(absl::string_view head) {
  if (absl::StartsWith(head, "ibwarn: ")) return true;
  int surplus = 0;
  for (const absl::string_view line : absl::StrSplit(head, '\n', absl::SkipWhitespace())) {
    const bool warns = absl::StrContains(line, "ibwarn: ") ||
                       absl::StrContains(line, "iberror: ") || absl::StartsWith(line, "-W- ") ||
                       absl::StartsWith(line, "-E- ");
    surplus += warns ? 1 : -1;
  }
  return head.size() == kInputHeadBytes && surplus > 0;
}

// What the start of a file shows it to be.
struct Recognition {
  bool is_snapshot = false;
  bool has_topology = false;
  std::optional<LftForm> intent_form;
};

// Nullopt for a file that is of no fabric.
std::optional<Recognition> RecogniseHead(const Input& input) {
  if (IsSnapshot(input.head())) return Recognition{.is_snapshot = true};
  Input head(input.name(), input.head().substr(0, kInputHeadBytes));
  const absl::StatusOr<FileContents> contents = Scan(head);
  if (!contents.ok()) return {};
  const bool is_capture =
      contents->has_progress_lines || contents->has_error_lines() || OpensWithWarnings(head.head());
  if (contents->empty() && contents->complaints.empty() && !is_capture) return {};
  Recognition seen{.has_topology = !contents->topologies.empty() || contents->has_progress_lines};
  if (!contents->lfts.empty() && contents->lfts.front().is_intent) {
    seen.intent_form = contents->lfts.front().form;
  }
  return seen;
}

void Recognise(FolderEntry& file) {
  if (!file.failure.empty()) return;
  // The size matters only in a file that is to be read. /var/log/lastlog can claim terabytes.
  absl::StatusOr<Input> input = Input::Open(file.path, std::numeric_limits<uint64_t>::max());
  const auto look = [&](const Input& inner, bool is_member) {
    const std::optional<Recognition> seen = RecogniseHead(inner);
    if (!seen) return absl::OkStatus();
    const bool only_snapshots = seen->is_snapshot && (!file.found || file.found->is_snapshot);
    file.found = {
        .path = file.path, .is_snapshot = only_snapshots, .has_topology = seen->has_topology};
    file.written = inner.written().value_or(absl::UnixEpoch());
    if (!is_member) file.intent_form = seen->intent_form;
    // The rest of an archive can add nothing to that.
    return seen->has_topology ? absl::CancelledError() : absl::OkStatus();
  };
  const absl::Status status = input.ok() ? Unpack(*input, look) : input.status();
  if (file.found) return;
  file.failure = std::string(status.message());
  if (status.ok() && HasNameOfFar(file.path.native()))
    file.found = {.path = file.path, .named = true};
}

}  // namespace

absl::StatusOr<FoundFiles> SearchFolder(const std::string& folder) {
  ASSIGN_OR_RETURN(std::vector<FolderEntry> files, ListFolder(folder));
  tbb::parallel_for_each(files, Recognise);

  absl::flat_hash_map<std::string, absl::Time> fdbs_written;  // by folder
  for (const FolderEntry& file : files) {
    if (file.intent_form != LftForm::kFdbs) continue;
    fdbs_written[file.path.parent_path().native()] = file.written;
  }
  FoundFiles search;
  for (FolderEntry& file : files) {
    if (!file.failure.empty()) {
      const bool is_extra = HasNameOfOpenSmExtra(file.path.native());
      search.failures.push_back(
          {is_extra ? Remark::Kind::kNote : Remark::Kind::kUnread, std::move(file.failure)});
    }
    if (!file.found) continue;
    const auto fdbs = fdbs_written.find(file.path.parent_path().native());
    file.found->is_large_twin = file.intent_form == LftForm::kOpenSmLfts &&
                                file.size > kLargeTwinBytes && fdbs != fdbs_written.end() &&
                                absl::AbsDuration(file.written - fdbs->second) <= kLongestDump;
    search.files.push_back(*std::move(file.found));
  }
  return search;
}

absl::StatusOr<std::vector<FileContents>> ScanUnpacked(Input& input, bool named) {
  std::vector<FileContents> files;
  const auto scan = [&](Input& inner, bool is_member) -> absl::Status {
    if (is_member && !RecogniseHead(inner)) {
      if (HasNameOfFar(inner.name())) files.push_back({.name = inner.name(), .named = true});
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(files.emplace_back(), Scan(inner));
    files.back().named = named && !is_member;
    return absl::OkStatus();
  };
  // A log that is being rotated may be half compressed, and nothing rests on it.
  const bool is_extra = HasNameOfOpenSmExtra(input.name());
  absl::Status status = Unpack(input, scan);
  if (!status.ok() && !(is_extra && files.empty())) return status;
  if (std::ranges::all_of(files,
                          [](const FileContents& file) { return !file.named && file.empty(); })) {
    files.push_back({.name = input.name(), .named = named, .is_opensm_extra = is_extra});
  }
  if (std::ranges::any_of(files,
                          [](const FileContents& file) { return !file.topologies.empty(); })) {
    std::erase_if(files, [](const FileContents& file) { return file.snapshot.has_value(); });
  }
  return files;
}

}  // namespace ibaudit::formats
