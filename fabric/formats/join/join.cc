#include "fabric/formats/join/join.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/formats/join/subnet.h"
#include "fabric/status_macros.h"

namespace ibaudit {
namespace {

void AttachAdditions(const std::vector<FileContents>& files, Subnet& subnet) {
  AttachLanes(files, subnet);
  for (const FileContents& file : files) {
    file.complaints.AppendTo(subnet.data().remarks);
    for (const auto& [guid, name] : file.names) {
      if (const std::optional<NodeId> id = subnet.FindNode(guid)) {
        subnet.node(*id).label = name;
        subnet.used.insert(file.name);
      }
    }
  }
}

// A snapshot is a whole fabric, so it cannot be joined with another's topology or tables.
absl::StatusOr<FabricData> TakeSnapshot(FileContents& snapshot, std::vector<FileContents>& files) {
  for (const FileContents& other : files) {
    if (&other == &snapshot || (snapshot.named && !other.named)) continue;
    if (other.snapshot || !other.topologies.empty() || other.has_forwarding_tables()) {
      return absl::InvalidArgumentError(absl::StrCat(
          snapshot.name, " is a whole fabric, and does not go with ", other.name, ": name one"));
    }
  }
  FabricData data = *std::move(snapshot.snapshot);
  std::erase_if(files, [](const FileContents& file) { return !file.has_additions(); });
  if (files.empty()) return data;
  return WithAdditions(std::move(data), files);
}

}  // namespace

absl::StatusOr<FabricData> JoinFiles(std::vector<FileContents> files, const LoadOptions& options) {
  const auto snapshot = std::ranges::find_if(
      files, [](const FileContents& file) { return file.snapshot.has_value(); });
  if (snapshot != files.end()) return TakeSnapshot(*snapshot, files);

  ASSIGN_OR_RETURN(Subnet subnet, ChooseTopology(files));
  DropForeignTables(files, subnet);
  RETURN_IF_ERROR(AttachLfts(files, options, subnet));
  AttachMfts(files, subnet);
  AttachAdditions(files, subnet);
  for (const FileContents& file : files) {
    if (subnet.used.contains(file.name)) {
      subnet.data().origin.sources.push_back(file.name);
    } else if (file.named) {
      subnet.Note(absl::StrCat(file.name, " is not used: ",
                               file.empty() ? "it is empty, or in no known format"
                                            : "it adds nothing to the other files"));
    }
  }
  return std::move(subnet).Finish();
}

FabricData WithAdditions(FabricData data, const std::vector<FileContents>& files) {
  Subnet subnet(Topology{.data = std::move(data)});
  AttachAdditions(files, subnet);
  return std::move(subnet).Finish();
}

}  // namespace ibaudit
