// Adaptive routing for a simulated fabric: groups of all shortest-path ports, and faults in them.
#include <algorithm>
#include <map>
#include <memory>

#include "fabric/status_macros.h"
#include "tools/sim/random.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {
namespace {

class GroupMaker {
 public:
  explicit GroupMaker(const Fabric& fabric)
      : fabric_(fabric),
        data_(fabric.data()),
        tables_(fabric.nodes().size()),
        positions_(tables_.size()),
        links_(tables_.size()) {
    for (const NodeId id : fabric.switches()) {
      data_.adaptive[fabric.node(id).guid] = tables_[id.value] = std::make_shared<AdaptiveTable>();
      tables_[id.value]->Set(fabric.top_lid(), AdaptiveTable::kStatic);
      for (int number = 1; number <= fabric.node(id).port_count(); ++number) {
        const auto& peer = fabric.node(id).ports[number].peer;
        if (peer && fabric.node(peer->node).is_switch())
          links_[id.value].emplace_back(PortNum(number), peer->node);
      }
    }
    std::map<NodeId, std::vector<Lid>> lids_by_leaf;
    for (const PortRef host : fabric.host_ports()) {
      const Port& port = fabric.port(host);
      for (int i = 0; i < port.lid_count(); ++i)
        lids_by_leaf[port.peer->node].emplace_back(port.lid.value + i);
    }
    for (const auto& [leaf, lids] : lids_by_leaf) AddShortestPaths(leaf, lids);
  }

  // Each fault is one more port in a group that a host's packets use, for another destination. A
  // port to a host loses them, and one away from the destination lets them come back.
  absl::Status Plant(absl::string_view option, int count, bool to_host,
                     std::vector<PortRef>& destinations, SimRandom& random) {
    for (int planted = 0; planted < count; destinations.pop_back()) {
      if (destinations.empty()) return NoRoomFor(option, count, planted);
      const Lid lid = fabric_.port(destinations.back()).lid;
      const NodeId home = fabric_.port(destinations.back()).peer->node;
      const PortRef source = *fabric_.port(random.Pick(fabric_.host_ports())).peer;
      const Node& leaf = fabric_.node(source.node);
      const std::optional<PortNum> exit = leaf.lft ? leaf.lft->Lookup(lid) : std::nullopt;
      if (source.node == home || !exit || !leaf.has_port(*exit) || !leaf.port(*exit).peer) continue;
      const PortRef extra = to_host ? source : *leaf.port(*exit).peer;
      if (tables_[extra.node.value] == nullptr) continue;
      const AdaptiveTable& table = *tables_[extra.node.value];
      PortSet ports = table.groups[table.Lookup(lid)].ports;
      ports.insert(extra.port);
      Set(extra.node, {lid}, ports);
      ++planted;
    }
    return absl::OkStatus();
  }

  Fabric Finish() && { return Fabric(std::move(data_)); }

 private:
  void AddShortestPaths(NodeId leaf, absl::Span<const Lid> lids) {
    std::vector<int> distances(tables_.size(), -1);
    distances[leaf.value] = 0;
    std::vector<NodeId> queue = {leaf};
    for (size_t i = 0; i < queue.size(); ++i) {
      const NodeId at = queue[i];
      PortSet nearer;
      for (const auto& [port, to] : links_[at.value]) {
        if (distances[to.value] < 0)
          distances[queue.emplace_back(to).value] = distances[at.value] + 1;
        if (distances[to.value] < distances[at.value]) nearer.insert(port);
      }
      if (nearer.size() > 1) Set(at, lids, nearer);
    }
  }

  void Set(NodeId at, absl::Span<const Lid> lids, const PortSet& ports) {
    AdaptiveTable& table = *tables_[at.value];
    const auto [position, fresh] =
        positions_[at.value].try_emplace(ports.words, table.groups.size());
    if (fresh) table.groups.push_back({static_cast<uint16_t>(table.groups.size() - 1), ports});
    for (const Lid lid : lids) table.Set(lid, position->second);
  }

  const Fabric& fabric_;
  FabricData data_;
  // All by node.
  std::vector<std::shared_ptr<AdaptiveTable>> tables_;
  std::vector<std::map<decltype(PortSet::words), size_t>> positions_;
  std::vector<std::vector<std::pair<PortNum, NodeId>>> links_;
};

}  // namespace

absl::StatusOr<Fabric> WithAdaptiveGroups(const Fabric& fabric, const SimSpec& spec) {
  if (!spec.adaptive && spec.faults.adaptive_holes + spec.faults.adaptive_loops == 0) return fabric;
  GroupMaker maker(fabric);
  SimRandom random(spec.seed, SimRandom::Stream::kAdaptive);
  std::vector<PortRef> destinations =
      random.Sample(std::vector(fabric.host_ports().begin(), fabric.host_ports().end()));
  RETURN_IF_ERROR(maker.Plant("adaptive-holes", spec.faults.adaptive_holes, /*to_host=*/true,
                              destinations, random));
  RETURN_IF_ERROR(maker.Plant("adaptive-loops", spec.faults.adaptive_loops, /*to_host=*/false,
                              destinations, random));
  return std::move(maker).Finish();
}

}  // namespace ibaudit::sim
