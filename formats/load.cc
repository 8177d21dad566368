#include "formats/load.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/join/join.h"
#include "formats/read/scan.h"
#include "tbb/parallel_for.h"

namespace ibaudit::formats {
namespace {

absl::StatusOr<FoundFiles> ExpandFolders(const std::vector<std::string>& paths) {
  FoundFiles wanted;
  std::vector<FoundFile> found;
  for (const std::string& path : paths) {
    if (std::error_code error; path == "-" || !std::filesystem::is_directory(path, error)) {
      wanted.files.push_back({.path = path, .named = true});
      continue;
    }
    ASSIGN_OR_RETURN(FoundFiles search, SearchFolder(path));
    found.insert(found.end(), search.files.begin(), search.files.end());
    wanted.failures.insert(wanted.failures.end(), search.failures.begin(), search.failures.end());
  }
  // Earlier snapshots may well lie among the dumps that the user means.
  const bool dumps_are_meant =
      !wanted.files.empty() || std::ranges::any_of(found, &FoundFile::has_topology);
  for (FoundFile& file : found) {
    if (!file.is_snapshot || !dumps_are_meant) wanted.files.push_back(std::move(file));
  }
  absl::flat_hash_set<std::string> seen;
  std::erase_if(wanted.files, [&](const FoundFile& one) {
    std::error_code error;
    const std::string real = std::filesystem::canonical(one.path, error);
    return !seen.insert(error ? one.path : real).second;
  });
  return wanted;
}

using Scanned = absl::StatusOr<std::vector<FileContents>>;

Scanned ScanPath(const std::string& path, bool named) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path));
  return ScanUnpacked(input, named);
}

// Scans `count` files and joins them. `sought_in` names them in the error for finding nothing.
absl::StatusOr<FabricData> ScanAndJoin(size_t count, absl::FunctionRef<Scanned(size_t)> scan,
                                       absl::string_view sought_in, const LoadOptions& options) {
  std::vector<Scanned> scanned(count);
  tbb::parallel_for(size_t{0}, count, [&](size_t i) { scanned[i] = scan(i); });
  std::vector<FileContents> files;
  for (Scanned& some : scanned) {
    RETURN_IF_ERROR(some.status());
    std::ranges::move(*some, std::back_inserter(files));
  }
  if (std::ranges::all_of(files, &FileContents::empty)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "found no topology, tables or snapshot in ", sought_in,
        ": ibaudit reads the dumps of OpenSM and ibdiagnet, and the output of ibnetdiscover, "
        "iblinkinfo, ibroute and dump_fts",
        ShowUnknownLine(files)));
  }
  return JoinFiles(std::move(files), options.lmc);
}

bool HasWholeLfts(const FabricData& data) {
  return std::ranges::all_of(data.nodes, [](const Node& node) {
    return !node.is_switch() || (node.lft && node.lft->unread() == Unread::kNo);
  });
}

std::string ListPaths(const std::vector<std::string>& paths) {
  return absl::StrJoin(paths, ", ", [](std::string* out, const std::string& path) {
    *out += path == "-" ? "standard input" : Printable(path);
  });
}

absl::StatusOr<FabricData> LoadWantedFiles(const std::vector<FoundFile>& files,
                                           absl::string_view sought_in,
                                           const LoadOptions& options) {
  const auto load = [&](const std::vector<FoundFile>& some) {
    const auto scan = [&](size_t i) { return ScanPath(some[i].path, some[i].named); };
    return ScanAndJoin(some.size(), scan, sought_in, options);
  };
  std::vector<FoundFile> without_twins = files;
  std::erase_if(without_twins, [](const FoundFile& one) { return one.is_large_twin; });
  ASSIGN_OR_RETURN(FabricData data, load(without_twins));
  if (without_twins.size() == files.size() || HasWholeLfts(data)) return data;
  return load(files);
}

}  // namespace

absl::StatusOr<Fabric> LoadFabricFiles(const std::vector<std::string>& paths,
                                       const LoadOptions& options) {
  ASSIGN_OR_RETURN(const FoundFiles wanted, ExpandFolders(paths));
  absl::StatusOr<FabricData> data = LoadWantedFiles(wanted.files, ListPaths(paths), options);
  if (data.ok()) {
    std::ranges::copy(wanted.failures, std::back_inserter(data->remarks));
    return Fabric(*std::move(data));
  }
  if (wanted.failures.empty()) return data.status();
  // The file that is missed may be one that only root can read.
  return absl::Status(data.status().code(), absl::StrCat(data.status().message(), " (",
                                                         wanted.failures.front().text, ")"));
}

absl::StatusOr<std::vector<std::string>> ListFabricFiles(const std::vector<std::string>& paths) {
  ASSIGN_OR_RETURN(const FoundFiles wanted, ExpandFolders(paths));
  std::vector<std::string> files;
  files.reserve(wanted.files.size());
  for (const FoundFile& one : wanted.files) files.push_back(one.path);
  return files;
}

absl::StatusOr<Fabric> LoadFabricTexts(const std::vector<NamedText>& texts,
                                       const LoadOptions& options) {
  std::vector<std::string> names;
  names.reserve(texts.size());
  for (const NamedText& text : texts) names.push_back(text.name);
  const auto scan = [&](size_t i) {
    Input input(texts[i].name, texts[i].bytes);
    return ScanUnpacked(input, /*named=*/true);
  };
  ASSIGN_OR_RETURN(FabricData data, ScanAndJoin(texts.size(), scan, ListPaths(names), options));
  return Fabric(std::move(data));
}

absl::StatusOr<Fabric> WithPathSlFile(const Fabric& fabric, const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<FileContents> files, ScanPath(path, /*named=*/true));
  if (std::ranges::all_of(files, [](const FileContents& file) { return file.path_sls.empty(); })) {
    return absl::InvalidArgumentError(absl::StrCat(
        ListPaths({path}), " holds no path SLs, whose lines are 0xSOURCE_GUID DESTINATION_LID SL",
        ShowUnknownLine(files)));
  }
  return Fabric(WithAdditions(fabric.data(), {.file = "the fabric", .line = 1}, files));
}

}  // namespace ibaudit::formats
