#include <memory>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "fabric/formats/join/subnet.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

// Returns false if the listing contradicts what `table` holds.
bool AddSlToVlMaps(const SlToVlListing& listing, const Node& node, std::optional<PortRef> end_port,
                   SlToVlTable& table) {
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

void AttachSlToVl(const std::vector<FileContents>& files, Subnet& subnet) {
  absl::btree_map<NodeId, SlToVlTable> tables;
  std::vector<NodeId> disputed;
  for (const FileContents& file : files) {
    for (const SlToVlListing& listing : file.sl_to_vl) {
      const std::optional<NodeId> id = subnet.FindNode(listing.guid);
      if (!id) {
        subnet.NoSuchNode(file, listing.line, listing.guid);
        continue;
      }
      subnet.used.insert(file.name);
      const Node& node = subnet.node(*id);
      if (AddSlToVlMaps(listing, node, subnet.FindPort(listing.guid), tables[*id])) continue;
      disputed.push_back(*id);
      subnet.complaints.Add(file.At(listing.line),
                            absl::StrCat(NodeName(node), " has two SL-to-VL maps for one turn"));
    }
  }
  for (const NodeId id : disputed) tables.erase(id);
  for (auto& [id, table] : tables) {
    subnet.node(id).sl_to_vl = std::make_shared<SlToVlTable>(std::move(table));
  }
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

}  // namespace ibaudit
