#include "formats/join/subnet.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "fabric/names.h"
#include "fabric/remark_aside.h"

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
  if (topology.form != Topology::Form::kPortList || topology.complaints.empty()) return;
  if (node(id).has_port(port) || port == kNoRoute) return;
  node(id).ports.resize(port.value + 1);
  topology.DoubtUnlistedPorts(id);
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

void Subnet::Note(std::string text) {
  data().remarks.push_back({Remark::Kind::kNote, std::move(text)});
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

}  // namespace ibaudit::formats
