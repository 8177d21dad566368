// What befalls particular nodes of a simulated fabric, and when. A spec's counts are drawn into a
// script; a test may write its own.
//
//   script.mutes.push_back({leaf, SimAttribute::kLft});
//   script.changes.push_back({100, [=](FabricData& data) { data.Disconnect(uplink); }});

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "tools/sim/agent.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {

struct SimMute {
  NodeId node;
  // Without one, the node answers nothing and passes no SMP on.
  std::optional<SimAttribute> attribute;
};

// An edit that takes effect all at once. It must keep the nodes and their GUIDs.
struct SimChange {
  uint64_t after_smps = 0;
  std::function<void(FabricData&)> edit;

  Fabric ApplyTo(const Fabric& fabric) const;
};

struct SimScript {
  std::vector<SimMute> mutes;
  std::vector<SimChange> changes;  // in order of time
  // By port GUID, in place of the model's.
  absl::btree_map<Guid, uint64_t> m_keys;
};

absl::StatusOr<SimScript> DrawSimScript(const Fabric& fabric, const SimSpec& spec);

}  // namespace ibaudit::sim
