#include "formats/join/join.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "formats/join/failed_reads.h"
#include "formats/join/once_listed.h"
#include "formats/join/subnet.h"

namespace ibaudit::formats {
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

// What a named file should have held is unread, unless it is known to hold nothing to audit.
Remark RemarkOnUnused(const FileContents& file) {
  const auto remark = [&](Remark::Kind kind, absl::string_view cause) {
    return Remark{kind, absl::StrCat(file.name, " is not used: ", cause)};
  };
  if (!file.empty()) return remark(Remark::Kind::kNote, "it adds nothing to the other files");
  if (file.is_opensm_extra) {
    return remark(Remark::Kind::kNote, "it is a file of OpenSM's that holds nothing to audit");
  }
  return remark(Remark::Kind::kUnread,
                "it is empty, cut, or in no known format, so what it should hold is unread");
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
  for (const FileContents& file : files) {
    if (&file != &snapshot && file.named && file.empty()) {
      data.remarks.push_back(RemarkOnUnused(file));
    }
  }
  const FileLine place = snapshot.At(1);
  std::erase_if(files, [](const FileContents& file) { return !file.has_additions(); });
  if (files.empty()) return data;
  return WithAdditions(std::move(data), place, files);
}

}  // namespace

absl::StatusOr<FabricData> JoinFiles(std::vector<FileContents> files, const LoadOptions& options) {
  const auto snapshot = std::ranges::find_if(
      files, [](const FileContents& file) { return file.snapshot.has_value(); });
  if (snapshot != files.end()) return TakeSnapshot(*snapshot, files);

  ApplyFailedReads(files);
  LookForCutsInOnceListed(files);
  ASSIGN_OR_RETURN(Subnet subnet, ChooseTopology(files));
  DropForeignTables(files, subnet);
  RETURN_IF_ERROR(AttachLfts(files, options, subnet));
  AttachMfts(files, subnet);
  AttachAdditions(files, subnet);
  for (const FileContents& file : files) {
    if (subnet.used.contains(file.name) || file.errors_matter) {
      subnet.data().origin.sources.push_back(file.name);
    } else if (file.named) {
      subnet.data().remarks.push_back(RemarkOnUnused(file));
    }
  }
  return std::move(subnet).Finish();
}

FabricData WithAdditions(FabricData data, const FileLine& source,
                         const std::vector<FileContents>& files) {
  Subnet subnet(Topology{.data = std::move(data), .end = source});
  AttachAdditions(files, subnet);
  return std::move(subnet).Finish();
}

}  // namespace ibaudit::formats
