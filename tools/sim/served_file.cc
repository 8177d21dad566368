#include "tools/sim/served_file.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/load.h"
#include "tools/sim/agent.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {
namespace {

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

}  // namespace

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

}  // namespace ibaudit::sim
