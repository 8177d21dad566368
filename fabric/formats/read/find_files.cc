#include "fabric/formats/read/find_files.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "fabric/formats/read/scan.h"
#include "fabric/formats/snapshot.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tbb/parallel_for_each.h"

namespace ibaudit {
namespace {

constexpr int kDeepestFolder = 4;
constexpr size_t kMostFolderEntries = 100'000;
// Below this it costs nothing to read both, which shows if one of them was edited.
constexpr uint64_t kLargeTwinBytes = 16 << 20;

struct Glance {
  std::filesystem::path path;
  uint64_t size = 0;
  std::optional<FoundFile> found;
  // The form of the tables, if they are OpenSM's.
  std::optional<LftListing::Form> intent_form;
  std::string failure;
};

absl::StatusOr<std::vector<Glance>> ListFolder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<Glance> files;
  std::error_code error;
  size_t entries = 0;
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied,
                                           error);
       !error && at != fs::end(at); at.increment(error)) {
    if (++entries > kMostFolderEntries) {
      return absl::OutOfRangeError(absl::StrCat(Printable(folder), " holds more than the limit of ",
                                                CountOf(kMostFolderEntries, "file")));
    }
    const bool hidden = at->path().filename().native().starts_with('.');
    if (hidden || at.depth() >= kDeepestFolder) at.disable_recursion_pending();
    std::error_code vanished;
    if (!hidden && at->is_regular_file(vanished) && at->file_size(vanished) > 0) {
      files.push_back({at->path(), at->file_size(vanished)});
    }
  }
  if (error) {
    return absl::NotFoundError(
        absl::StrCat("cannot read ", Printable(folder), ": ", error.message()));
  }
  std::ranges::sort(files, {}, &Glance::path);
  return files;
}

void GlanceAt(Glance& file) {
  const absl::StatusOr<Input> input = Input::Open(file.path);
  if (!input.ok()) {
    file.failure = std::string(input.status().message());
    return;
  }
  if (IsSnapshot(input->head())) {
    file.found = {.path = file.path, .is_snapshot = true};
    return;
  }
  Input head(input->name(), input->head());
  const absl::StatusOr<FileContents> contents = Scan(head);
  if (!contents.ok() || (contents->empty() && !contents->has_progress_lines)) return;
  file.found = {.path = file.path,
                .has_topology = !contents->topologies.empty() || contents->has_progress_lines};
  if (!contents->lfts.empty() && contents->lfts.front().is_intent) {
    file.intent_form = contents->lfts.front().form;
  }
}

}  // namespace

absl::StatusOr<FolderSearch> SearchFolder(const std::string& folder) {
  ASSIGN_OR_RETURN(std::vector<Glance> files, ListFolder(folder));
  tbb::parallel_for_each(files, GlanceAt);

  absl::flat_hash_set<std::string> with_fdbs;
  for (const Glance& file : files) {
    if (file.intent_form == LftListing::Form::kFdbs) with_fdbs.insert(file.path.parent_path());
  }
  FolderSearch search;
  for (Glance& file : files) {
    if (!file.failure.empty()) search.failures.push_back(std::move(file.failure));
    if (!file.found) continue;
    file.found->is_large_twin = file.intent_form == LftListing::Form::kOpenSmLfts &&
                                file.size > kLargeTwinBytes &&
                                with_fdbs.contains(file.path.parent_path().native());
    search.found.push_back(*std::move(file.found));
  }
  return search;
}

}  // namespace ibaudit
