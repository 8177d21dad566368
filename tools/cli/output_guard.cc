#include "tools/cli/output_guard.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/load.h"
#include "formats/snapshot/snapshot.h"
#include "formats/text/input.h"
#include "tools/app/replace_file.h"
#include "tools/sim/spec.h"

namespace ibaudit::cli {
namespace {

bool NamesAFile(const std::string& path) { return !path.empty() && path != "-"; }

std::string ResolvedPath(const std::string& path) {
  std::error_code error;
  const auto real =
      std::filesystem::weakly_canonical(app::FollowLinks(std::filesystem::absolute(path)), error);
  return error ? path : real.string();
}

bool HoldsSnapshot(const std::string& path) {
  // Looking into a pipe or a device would block, or take its data.
  std::error_code error;
  if (!NamesAFile(path) || !std::filesystem::is_regular_file(path, error)) return false;
  const absl::StatusOr<formats::Input> input = formats::Input::Open(path);
  return input.ok() && formats::IsSnapshot(input->head());
}

absl::StatusOr<std::set<std::string>> ResolvedInputs(const app::SourceOptions& source,
                                                     std::vector<std::string> others) {
  others.insert(others.end(), {source.node_name_map, source.path_sl, source.live.guid2mkey,
                               source.live.neighbors});
  if (const auto spec = sim::ParseSimSpec(source.sim); spec.ok()) others.push_back(spec->path);
  // What is taken from a folder depends on the paths that are given with it.
  std::vector<std::vector<std::string>> groups = {source.inputs};
  for (std::string& other : others) groups.push_back({std::move(other)});

  std::set<std::string> inputs;
  for (const std::vector<std::string>& paths : groups) {
    ASSIGN_OR_RETURN(const std::vector<std::string> files, formats::ListFabricFiles(paths));
    for (const std::string& file : files) {
      if (NamesAFile(file)) inputs.insert(ResolvedPath(file));
    }
  }
  return inputs;
}

}  // namespace

absl::Status CheckOutputPaths(const std::vector<OutputFile>& files,
                              const app::SourceOptions& source, std::vector<std::string> others) {
  std::set<std::string> taken;
  // Searching a folder takes time.
  if (std::ranges::any_of(files, NamesAFile, &OutputFile::path)) {
    ASSIGN_OR_RETURN(taken, ResolvedInputs(source, std::move(others)));
  }
  for (const OutputFile& file : files) {
    if (file.path.empty() || file.path == "/dev/null") continue;
    if (taken.insert(ResolvedPath(file.path)).second) continue;
    if (file.path == "-") {
      return absl::InvalidArgumentError("only one output can go to standard output");
    }
    return absl::InvalidArgumentError(absl::StrCat("will not write ", Printable(file.path),
                                                   ": it is also an input or another output"));
  }
  for (const OutputFile& file : files) {
    if (file.is_snapshot || !HoldsSnapshot(file.path)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("will not write ", Printable(file.path),
                     ": it holds a snapshot, which only check --save may replace"));
  }
  return absl::OkStatus();
}

}  // namespace ibaudit::cli
