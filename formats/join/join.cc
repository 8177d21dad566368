#include "formats/join/join.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "fabric/fabric_data.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::formats {
namespace {

// "opensm.fdbs was 3 days old (2026-01-05 02:00:07 UTC)".
std::string AgeText(const FileLine& place, absl::Time now) {
  if (!place.written) return place.file + " was of unknown age";
  const absl::Duration age = std::max(now - *place.written, absl::ZeroDuration());
  std::string count = CountOf(absl::ToInt64Seconds(age), "second");
  for (const auto& [unit, name] : {std::pair(absl::Minutes(1), "minute"),
                                   {absl::Hours(1), "hour"},
                                   {absl::Hours(24), "day"}}) {
    if (age >= 2 * unit) count = CountOf(age / unit, name);
  }
  return absl::StrCat(
      place.file, " was ", count, " old ",
      absl::FormatTime("(%Y-%m-%d %H:%M:%S UTC)", *place.written, absl::UTCTimeZone()));
}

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

// A capture that ends inside its last unicast table may lack no row, but has lost what followed.
void LookForLostMfts(const std::vector<FileContents>& files, Subnet& subnet) {
  const auto has_mfts = [](const FileContents& file) {
    return !file.mfts.empty() || !file.mcfdbs.tables.empty();
  };
  if (!subnet.complaints.empty() || std::ranges::any_of(files, has_mfts)) return;
  for (const FileContents& file : files) {
    if (file.lfts.empty() || !file.lfts.front().has_trailer) continue;
    const LftListing& last = file.lfts.back();
    if (last.form != LftForm::kIbroute || last.has_trailer) continue;
    subnet.complaints.Add(file.At(last.last_line),
                          "the file is cut before the last line of this table, so any multicast "
                          "tables after it are unread");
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
  return remark(
      Remark::Kind::kUnread,
      absl::StrCat("it is empty, cut, or in no known format, so what it should hold is unread",
                   file.first_unknown_line.empty() ? "" : kRemarkAside, file.first_unknown_line));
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

Subnet::Subnet(Topology chosen) : topology(std::move(chosen)) {
  for (NodeId id; id.value < data().nodes.size(); ++id.value) {
    const Node& listed = node(id);
    by_node_guid_.try_emplace(listed.guid, id);
    if (listed.is_switch()) {
      switches_.push_back(id);
      end_ports_.push_back({id, PortNum(0)});
      continue;
    }
    for (int number = 1; number <= listed.port_count(); ++number) {
      if (listed.ports[number].peer) end_ports_.push_back({id, PortNum(number)});
    }
  }
  for (const PortRef end : end_ports_) by_port_guid_.try_emplace(data().port(end).guid, end);
}

std::optional<PortRef> Subnet::FindPort(Guid port_guid) const {
  const auto found = by_port_guid_.find(port_guid);
  if (found == by_port_guid_.end()) return {};
  return found->second;
}

std::optional<NodeId> Subnet::FindNode(Guid guid) const {
  if (const auto found = by_node_guid_.find(guid); found != by_node_guid_.end()) {
    return found->second;
  }
  if (const std::optional<PortRef> port = FindPort(guid)) return port->node;
  return {};
}

std::optional<NodeId> Subnet::SwitchOf(const FileContents& file, const TableListing& table) {
  const std::optional<NodeId> id = FindNode(table.guid);
  if (!id || !node(*id).is_switch()) {
    NoSuchNode(file, table.line, table.guid);
    return {};
  }
  used.insert(file.name);
  return id;
}

void Subnet::NoSuchNode(const FileContents& file, int64_t line, Guid guid) {
  if (!file.named && elsewhere.contains(guid)) return;
  if (unknown_.empty()) {
    first_unknown_at_ = file.At(line);
    first_unknown_ = guid;
  }
  unknown_.insert(guid);
}

void Subnet::AllowPort(NodeId id, PortNum port) {
  if (topology.has_port_counts() || topology.complaints.empty()) return;
  if (node(id).has_port(port) || port == kNoRoute) return;
  node(id).ports.resize(port.value + 1);
  topology.MarkUnlistedPortsUnread(id);
}

void Subnet::ComplainOfMissingTables(const std::vector<NodeId>& missing, const FileLine& end,
                                     absl::string_view kind) {
  if (missing.empty() || missing.size() == switches_.size()) return;
  const size_t others = missing.size() - 1;
  complaints.Add(
      end, absl::StrCat(
               "the ", kind, " tables end here, without that of ", NodeName(node(missing.front())),
               others == 0 ? "" : " and " + CountOf(others, "other switch", "other switches")));
}

void Subnet::Dispute(absl::string_view table, NodeId id, absl::string_view entry,
                     const FileLine& one, const FileLine& other) {
  const auto [found, is_new] =
      disagreements_.try_emplace({one.file, other.file, std::string(table)});
  if (is_new) {
    found->second = {
        one, other,
        absl::StrCat("the ", table, " of ", NodeName(node(id)), " differs from the one at ",
                     other.file, ":", other.line, ", first for ", entry)};
  }
  found->second.nodes.insert(id);
}

void Subnet::TellDisagreements() {
  const absl::Time now = absl::Now();
  Complaints told;
  for (const auto& [files, disagreement] : disagreements_) {
    std::string text = disagreement.first;
    if (const size_t others = disagreement.nodes.size() - 1; others > 0) {
      absl::StrAppend(&text, ", and likewise for ", CountOf(others, "other node"));
    }
    if (disagreement.one.file != disagreement.other.file) {
      absl::StrAppend(&text, kRemarkAside, AgeText(disagreement.one, now), " and ",
                      AgeText(disagreement.other, now), ": name only the files of one time");
    }
    told.Add(disagreement.one, text);
  }
  told.AppendTo(data().remarks);
}

FabricData Subnet::Finish() && {
  topology.complaints.AppendTo(data().remarks);
  if (!unknown_.empty()) {
    const size_t others = unknown_.size() - 1;
    data().remarks.push_back(
        {Remark::Kind::kUnread,
         first_unknown_at_.Say(
             absl::StrCat(topology.end.file, " lacks ", FormatGuid(first_unknown_),
                          others == 0 ? "" : " and " + CountOf(others, "other node"),
                          ": it is cut, or this file is of another subnet or another time"))});
  }
  TellDisagreements();
  complaints.AppendTo(data().remarks);
  return std::move(topology.data);
}

absl::StatusOr<FabricData> JoinFiles(std::vector<FileContents> files, std::optional<int> lmc) {
  const auto snapshot = std::ranges::find_if(
      files, [](const FileContents& file) { return file.snapshot.has_value(); });
  if (snapshot != files.end()) return TakeSnapshot(*snapshot, files);

  ApplyFailedReads(files);
  LookForCutsInOnceListed(files);
  ASSIGN_OR_RETURN(Subnet subnet, ChooseTopology(files));
  DropForeignTables(files, subnet);
  RETURN_IF_ERROR(AttachLfts(files, lmc, subnet));
  AttachMfts(files, subnet);
  LookForLostMfts(files, subnet);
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

std::string ShowUnknownLine(const std::vector<FileContents>& files) {
  // A file that gave something has lines that are merely of no use, such as headings.
  const FileContents* shown = nullptr;
  for (const FileContents& file : files) {
    if (!file.named || file.is_opensm_extra || file.first_unknown_line.empty()) continue;
    if (file.empty() && (shown == nullptr || !shown->empty())) shown = &file;
    if (shown == nullptr && absl::StartsWith(file.first_unknown_line, "line 1 ")) shown = &file;
  }
  if (shown == nullptr) return "";
  return absl::StrCat("\nIn ", shown->name, ", ", shown->first_unknown_line);
}

}  // namespace ibaudit::formats
