#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/join/join.h"

namespace ibaudit::formats {
namespace {

// The SL-to-VL table that one file gives a node.
struct SlToVlCandidate {
  FileLine place;
  SlToVlTable table;
};

// Returns false if the listing contradicts what `table` holds.
bool AddSlToVlMaps(const SlToVlListing& listing, NodeId id, Subnet& subnet, SlToVlTable& table) {
  const Node& node = subnet.node(id);
  const std::optional<PortRef> end_port = subnet.FindPort(listing.guid);
  for (auto [turn, map] : listing.maps) {
    if (!node.is_switch()) {
      // OpenSM names the port by its GUID, and ibdiagnet by its number.
      const PortNum by_guid = end_port ? end_port->port : PortNum(1);
      turn = {PortNum(0), turn.second == PortNum(0) ? by_guid : turn.second};
    }
    if (!node.has_port(turn.first) || !node.has_port(turn.second)) continue;
    if (table.try_emplace(turn, map).first->second != map) return false;
  }
  return true;
}

// All that the candidates say, or null if two differ on a turn.
std::shared_ptr<const SlToVlTable> SettleSlToVl(std::vector<SlToVlCandidate>& candidates, NodeId id,
                                                Subnet& subnet) {
  auto all = std::make_shared<SlToVlTable>(std::move(candidates.front().table));
  for (auto candidate = candidates.begin() + 1; candidate != candidates.end(); ++candidate) {
    for (const auto& entry : candidate->table) {
      if (all->insert(entry).first->second == entry.second) continue;
      const auto earlier =
          std::find_if(candidates.begin() + 1, candidate,
                       [&](const SlToVlCandidate& one) { return one.table.contains(entry.first); });
      subnet.Dispute(
          "SL-to-VL table", id,
          absl::StrCat("port ", entry.first.first.value, " to port ", entry.first.second.value),
          candidate->place, (earlier == candidate ? candidates.front() : *earlier).place);
      return nullptr;
    }
  }
  return all;
}

void AttachSlToVl(const std::vector<FileContents>& files, Subnet& subnet) {
  absl::btree_map<NodeId, std::vector<SlToVlCandidate>> candidates;
  std::vector<NodeId> garbled;
  for (const FileContents& file : files) {
    for (const SlToVlListing& listing : file.sl_to_vl) {
      const std::optional<NodeId> id = subnet.FindNode(listing.guid);
      if (!id) {
        subnet.NoSuchNode(file, listing.line, listing.guid);
        continue;
      }
      subnet.used.insert(file.name);
      const Node& node = subnet.node(*id);
      std::vector<SlToVlCandidate>& of_node = candidates[*id];
      // A snapshot may have brought maps of its own.
      if (of_node.empty() && node.sl_to_vl)
        of_node.push_back({subnet.topology.end, *node.sl_to_vl});
      if (of_node.empty() || of_node.back().place.file != file.name) {
        of_node.push_back({file.At(listing.line)});
      }
      if (AddSlToVlMaps(listing, *id, subnet, of_node.back().table)) continue;
      garbled.push_back(*id);
      subnet.complaints.Add(file.At(listing.line),
                            absl::StrCat(NodeName(node), " has two SL-to-VL maps for one turn"));
    }
  }
  for (auto& [id, of_node] : candidates)
    subnet.node(id).sl_to_vl = SettleSlToVl(of_node, id, subnet);
  for (const NodeId id : garbled) subnet.node(id).sl_to_vl = nullptr;
}

void AttachPathSls(const std::vector<FileContents>& files, Subnet& subnet) {
  absl::btree_map<NodeId, PathSls> by_source;
  for (const FileContents& file : files) {
    for (const PathSlListing& listing : file.path_sls) {
      const std::optional<NodeId> id = subnet.FindNode(listing.source);
      if (!id) {
        subnet.NoSuchNode(file, listing.line, listing.source);
        continue;
      }
      subnet.used.insert(file.name);
      // An SM may offer a path on any of several SLs, so a later line is no contradiction.
      PathSls& sls = by_source[*id];
      for (const PathSlListing::Path& path : listing.paths) sls.Set(path.destination, path.sl);
    }
  }
  absl::flat_hash_map<NodeId, std::shared_ptr<const PathSls>> shared;
  for (auto& [id, sls] : by_source) shared[id] = std::make_shared<PathSls>(std::move(sls));
  // The form does not tell an adapter's ports apart.
  for (const PortRef end : subnet.end_ports()) {
    if (const auto found = shared.find(end.node); found != shared.end()) {
      subnet.data().path_sls[subnet.data().port(end).guid] = found->second;
    }
  }
}

}  // namespace

void AttachLanes(const std::vector<FileContents>& files, Subnet& subnet) {
  AttachSlToVl(files, subnet);
  AttachPathSls(files, subnet);
}

}  // namespace ibaudit::formats
