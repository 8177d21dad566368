#include "formats/join/once_listed.h"

#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit::formats {
namespace {

// The ports that any table routes out of, by the switch's GUID.
using UsedPorts = absl::flat_hash_map<Guid, PortSet>;

UsedPorts FindUsedPorts(const std::vector<FileContents>& files) {
  UsedPorts used;
  for (const FileContents& file : files) {
    for (const LftListing& table : file.lfts) {
      PortSet& ports = used[table.guid];
      for (const uint8_t port : table.ports) ports.insert(PortNum(port));
    }
    for (const auto* tables : {&file.mfts, &file.mcfdbs.tables}) {
      for (const MftListing& table : *tables) {
        for (const MftListing::Row& row : table.rows) {
          for (const PortNum port : row.ports.value_or(PortSet())) used[table.guid].insert(port);
        }
      }
    }
  }
  return used;
}

// A node's own lines stand together, by port number.
bool MayLieOutside(const Topology& topology, PortRef port) {
  const PortRef first = topology.first_port.value_or(port);
  const PortRef last = topology.last_port.value_or(port);
  return topology.listed[port.node.value].ports.empty() ||
         (port.node == first.node && port.port < first.port) ||
         (port.node == last.node && port.port > last.port);
}

// Why the file seems cut, or "".
std::string FindSignOfCut(const Topology& topology, const UsedPorts& used) {
  if (const auto apart = topology.FindUnjoinedSwitches()) {
    return absl::StrCat("no cables join ", NodeName(topology.data.node(apart->first)), " to ",
                        NodeName(topology.data.node(apart->second)));
  }
  // A cable that is really gone has two ends, and one inside the file vouches for one outside.
  int unexplained = 0;
  PortRef example;
  for (NodeId id; id.value < topology.data.nodes.size(); ++id.value) {
    const Node& node = topology.data.node(id);
    const auto ports = used.find(node.guid);
    if (!node.is_switch() || ports == used.end()) continue;
    for (const PortNum port : ports->second) {
      if (port == PortNum(0) || !node.has_port(port) || node.port(port).peer) continue;
      const bool outside = MayLieOutside(topology, {id, port});
      unexplained += outside ? 1 : -1;
      if (outside) example = {id, port};
    }
  }
  if (unexplained <= 0) return "";
  return absl::StrCat("it lacks ", NodeName(topology.data.node(example.node)), " port ",
                      example.port.value, ", which the tables use");
}

}  // namespace

void LookForCutsInOnceListed(std::vector<FileContents>& files) {
  std::optional<UsedPorts> used;
  for (FileContents& file : files) {
    for (Topology& topology : file.topologies) {
      if (!topology.lists_cables_once || !topology.complaints.empty()) continue;
      if (!used) used = FindUsedPorts(files);
      const std::string sign = FindSignOfCut(topology, *used);
      if (sign.empty()) continue;
      topology.complaints.Add(topology.end, "the file seems cut: " + sign);
      topology.DoubtAllUnlistedPorts();
    }
  }
}

}  // namespace ibaudit::formats
