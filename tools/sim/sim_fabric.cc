// BuildSimFabric(): a shape or a file, then its SMs, partitions and multicast groups, then its
// faults.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/load.h"
#include "tools/sim/agent.h"
#include "tools/sim/paths.h"
#include "tools/sim/random.h"
#include "tools/sim/shapes.h"
#include "tools/sim/spec.h"
#include "tools/sim/table_editor.h"

namespace ibaudit::sim {
namespace {

// The first hosts run the SMs, and each takes itself for the master.
void AddManagers(int count, SimShape& shape) {
  FabricData& data = shape.data;
  data.managers.emplace();
  for (int i = 0; i < count; ++i) {
    Port& port = data.port(shape.hosts[i]);
    port.capability_mask |= kSimIsSm;
    data.managers->push_back({.port_guid = port.guid, .state = SubnetManager::State::kMaster});
  }
  const Lid sm_lid = data.port(shape.hosts[0]).lid;
  for (Node& node : data.nodes) node.ports[node.is_switch() ? 0 : 1].sm_lid = sm_lid;
}

// Without tenants, every end port is a full member of the default partition. With them, the hosts
// are dealt out among the tenants in runs, only the first is a full member of the default
// partition, and the switch ports that face hosts enforce their keys.
void AddPartitions(int tenants, SimShape& shape) {
  FabricData& data = shape.data;
  const PkeyTable open{.keys = {Pkey::Full(kDefaultPartition)}, .capacity = 64};
  const PkeyTables of_switch = {{PortNum(0), {.keys = open.keys, .capacity = 8}}};
  const auto shared_by_switches = std::make_shared<PkeyTables>(of_switch);
  const auto shared_by_hosts = std::make_shared<PkeyTables>(PkeyTables{{PortNum(1), open}});
  for (Node& node : data.nodes)
    node.pkeys = node.is_switch() ? shared_by_switches : shared_by_hosts;
  if (tenants == 0) return;
  std::map<NodeId, PkeyTables> leaves;
  for (size_t i = 0; i < shape.hosts.size(); ++i) {
    const PortRef host = shape.hosts[i];
    const std::vector<Pkey> keys = {Pkey::Full(1 + i * tenants / shape.hosts.size()),
                                    i == 0 ? open.keys[0] : Pkey::Limited(kDefaultPartition)};
    data.node(host.node).pkeys =
        std::make_shared<PkeyTables>(PkeyTables{{host.port, {keys, open.capacity}}});
    const PortRef facing = *data.port(host).peer;
    leaves.try_emplace(facing.node, of_switch).first->second[facing.port] = {keys, 32};
  }
  for (auto& [id, tables] : leaves)
    data.node(id).pkeys = std::make_shared<PkeyTables>(std::move(tables));
}

// Sets the masks of the part of `tree` that joins the members, and of no stem above it.
void AddGroupTree(Lid mlid, const std::vector<PortRef>& members, const SwitchSearch& tree,
                  const FabricData& data, TableEditor& tables) {
  std::vector<uint32_t> members_below(data.nodes.size());
  for (const PortRef member : members) {
    tables.AddBranch(mlid, member);
    ++members_below[data.port(member).peer->node.value];
  }
  for (size_t i = tree.found.size() - 1; i > 0; --i) {
    const NodeId id = tree.found[i];
    const uint32_t below = members_below[id.value];
    if (below == 0) continue;
    if (below == members.size()) break;
    const PortRef up{id, tree.towards_root[id.value]};
    tables.AddBranch(mlid, up);
    members_below[data.port(up).peer->node.value] += below;
  }
}

void AddGroups(const SimSpec& spec, SimShape& shape) {
  FabricData& data = shape.data;
  TableEditor tables(data);
  SimRandom random(spec.seed, SimRandom::Stream::kGroups);
  const int roots = static_cast<int>(shape.roots.size());
  for (int root = 0; root < std::min(roots, spec.groups); ++root) {
    const SwitchSearch tree(data, shape.roots[root], [](PortRef) { return true; });
    for (int index = root; index < spec.groups; index += roots) {
      const Lid mlid(kFirstMulticastLid + index);
      std::vector<PortRef> members = shape.hosts;
      if (spec.members > 0) {
        members = random.Sample(std::move(members), spec.members);
        std::ranges::sort(members);
      }
      AddGroupTree(mlid, members, tree, data, tables);
      MulticastGroup& group = data.groups[mlid];
      group.sl = 0;
      group.members.emplace().reserve(members.size());
      for (const PortRef member : members) group.members->push_back({data.port(member).guid});
    }
  }
  for (Node& node : data.nodes) {
    if (node.is_switch()) node.switch_info.mft_top = kFirstMulticastLid + spec.groups - 1;
  }
}

absl::StatusOr<FabricData> BuildShape(const SimSpec& spec) {
  ASSIGN_OR_RETURN(SimShape shape,
                   spec.shape == SimSpec::Shape::kFatTree ? BuildFatTree(spec) : BuildLine(spec));
  if (std::max({spec.members, spec.managers, spec.partitions}) > std::ssize(shape.hosts)) {
    return BadSpec("members, sms and partitions cannot exceed this fabric's ", shape.hosts.size(),
                   " hosts");
  }
  AddManagers(spec.managers, shape);
  AddPartitions(spec.partitions, shape);
  AddGroups(spec, shape);
  shape.data.origin.local_port = shape.hosts[0];
  return std::move(shape.data);
}

void FillInPorts(Node& node) {
  for (int number = 0; number <= node.port_count(); ++number) {
    Port& port = node.ports[number];
    Port& end = node.is_switch() ? node.ports[0] : port;
    if (port.peer && end.guid == Guid()) end.guid = Guid(node.guid.value + number);
    if (port.peer_unread != Unread::kNo && port.state == PortState::kDown) {
      port.state = PortState::kActive;
    }
    if (port.speed >= Speed::kFdr) end.capability_mask |= kSimExtendedSpeeds;
    if (port.speed >= Speed::kXdr) {
      end.capability_mask |= kSimSecondMask;
      end.capability_mask2 |= kSimExtendedSpeeds2;
    }
    if (node.sl_to_vl) end.capability_mask |= kSimSlMapping;
  }
}

void FillInCapacities(Node& node, bool fabric_has_mfts) {
  SwitchInfo& info = node.switch_info;
  if (info.lft_capacity == 0) info.lft_capacity = kMaxUnicastLid + 1;
  if (!fabric_has_mfts) {
    info.mft_capacity = 0;
  } else if (info.mft_capacity == 0) {
    const std::vector<Lid> groups = node.mft ? node.mft->Groups() : std::vector<Lid>();
    info.mft_capacity =
        std::max(1024, groups.empty() ? 0 : groups.back().value - kFirstMulticastLid + 1);
  }
}

std::optional<PortRef> ChooseLocalPort(const Fabric& fabric) {
  if (fabric.data().origin.local_port) return fabric.data().origin.local_port;
  if (!fabric.host_ports().empty()) return fabric.host_ports()[0];
  if (!fabric.switches().empty()) return PortRef{fabric.switches()[0], PortNum(0)};
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) {
      if (port.peer) return port.peer;
    }
  }
  return {};
}

// Fills in what every agent must state and a text file may not: table capacities, port GUIDs,
// capability bits, an SM and a port to attach at. What is unread stays so.
absl::StatusOr<FabricData> LoadServedFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Fabric fabric, formats::LoadFabricFiles({path}));
  FabricData data = fabric.data();
  data.origin.local_port = ChooseLocalPort(fabric);
  if (!data.origin.local_port) {
    return BadSpec(Printable(path), " has no cabled port to attach at");
  }
  const bool has_mfts = fabric.has_mfts();
  for (Node& node : data.nodes) {
    FillInPorts(node);
    if (node.is_switch()) FillInCapacities(node, has_mfts);
  }
  if (!data.managers) {
    const Port local = data.port(*data.origin.local_port);
    data.port(*data.origin.local_port).capability_mask |= kSimIsSm;
    data.managers = {{.port_guid = local.guid, .state = SubnetManager::State::kMaster}};
    for (Node& node : data.nodes) {
      for (Port& port : node.ports) {
        if (port.has_lid()) port.sm_lid = local.lid;
      }
    }
  }
  return data;
}

}  // namespace

absl::StatusOr<Fabric> BuildSimFabric(const SimSpec& spec) {
  ASSIGN_OR_RETURN(FabricData data, spec.shape == SimSpec::Shape::kFile ? LoadServedFile(spec.path)
                                                                        : BuildShape(spec));
  data.origin = {.kind = Origin::Kind::kSimulated,
                 .sources = {spec.text},
                 .local_port = data.origin.local_port};
  ASSIGN_OR_RETURN(const Fabric fabric, WithAdaptiveGroups(Fabric(std::move(data)), spec));
  return PlantFaults(fabric, spec.faults, spec.seed);
}

absl::StatusOr<Fabric> BuildSimFabric(absl::string_view spec) {
  ASSIGN_OR_RETURN(const SimSpec parsed, ParseSimSpec(spec));
  return BuildSimFabric(parsed);
}

}  // namespace ibaudit::sim
