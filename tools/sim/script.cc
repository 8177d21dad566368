// DrawSimScript(): silent nodes, and tables that are rewritten during a sweep.

#include <algorithm>
#include <utility>

#include "fabric/status_macros.h"
#include "tools/sim/paths.h"
#include "tools/sim/random.h"
#include "tools/sim/simulator.h"
#include "tools/sim/table_editor.h"

namespace ibaudit::sim {
namespace {

absl::Status DrawMutes(const Fabric& fabric, const SimSpec& spec, SimScript& script) {
  SimRandom random(spec.seed, SimRandom::Stream::kSilence);
  // Silence at the local node or its neighbour would leave nothing to sweep.
  const PortRef local = *fabric.data().origin.local_port;
  const NodeId first_hop = fabric.port(local).peer.value_or(local).node;
  std::vector<NodeId> far_switches;
  std::vector<NodeId> far_hosts;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    if (id == local.node || id == first_hop) continue;
    (fabric.node(id).is_switch() ? far_switches : far_hosts).push_back(id);
  }
  const auto mute = [&](absl::string_view option, int count, absl::Span<const NodeId> nodes,
                        std::optional<SimAttribute> attribute) {
    if (count > std::ssize(nodes)) return NoRoomFor(option, count, nodes.size());
    for (const NodeId id : random.Sample(std::vector(nodes.begin(), nodes.end()), count)) {
      script.mutes.push_back({id, attribute});
    }
    return absl::OkStatus();
  };
  const SimModel& model = spec.model;
  if (model.lossy_switches > std::ssize(far_switches))
    return NoRoomFor("lossy-switches", model.lossy_switches, far_switches.size());
  script.lossy = random.Sample(far_switches, model.lossy_switches);
  RETURN_IF_ERROR(mute("mute-switches", model.mute_switches, far_switches, std::nullopt));
  RETURN_IF_ERROR(mute("mute-hosts", model.mute_hosts, far_hosts, std::nullopt));
  RETURN_IF_ERROR(mute("mute-lfts", model.mute_lfts, fabric.switches(), SimAttribute::kLft));
  return mute("mute-mfts", model.mute_mfts, fabric.switches(), SimAttribute::kMft);
}

// Roughly what one sweep sends.
uint64_t SweepLength(const Fabric& fabric) {
  uint64_t smps = 3 * fabric.nodes().size();
  for (const NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    smps += 2 * node.port_count() + (node.lft ? node.lft->blocks() : 0);
  }
  return smps;
}

// Routes `lid` afresh around one cable of its route, as an SM does to drain that cable. The old
// and the new tables both deliver, but a mixture of them can loop.
void RouteAround(FabricData& data, Lid lid, PortRef last_exit, PortRef drained) {
  const SwitchSearch search(data, last_exit.node, [&](PortRef exit) {
    return exit != drained && data.port(exit).peer != drained;
  });
  if (std::ranges::count(search.found, drained.node) == 0) return;
  TableEditor tables(data);
  for (const NodeId id : search.found) {
    const PortNum exit = id == last_exit.node ? last_exit.port : search.towards_root[id.value];
    if (data.node(id).lft && data.node(id).lft->Lookup(lid) != exit) tables.lft(id).Set(lid, exit);
  }
}

void DrawRewrites(const Fabric& fabric, const SimSpec& spec, SimScript& script) {
  if (fabric.host_ports().empty()) return;
  SimRandom random(spec.seed, SimRandom::Stream::kRewrites);
  const uint64_t length = SweepLength(fabric);
  const int attempts = 100 * spec.model.rewrites;
  for (int i = 0, drawn = 0; i < attempts && drawn < spec.model.rewrites; ++i) {
    const Lid lid = fabric.port(random.Pick(fabric.host_ports())).lid;
    const auto route = FollowRoute(fabric.data(), random.Pick(fabric.host_ports()), lid);
    if (!route || route->size() < 2) continue;
    ++drawn;
    const PortRef exit = (*route)[random.Below(route->size() - 1)];
    const uint64_t when = random.Below(length);
    if (random.Below(3) > 0) {
      script.changes.push_back({when, [lid, exit, last = route->back()](FabricData& data) {
                                  RouteAround(data, lid, last, exit);
                                }});
      continue;
    }
    // An entry that is cleared, and written again a while later.
    const auto set_entry = [lid, exit](PortNum port) {
      return [=](FabricData& data) { TableEditor(data).lft(exit.node).Set(lid, port); };
    };
    script.changes.push_back({when, set_entry(kNoRoute)});
    script.changes.push_back({when + 1 + random.Below(length / 2), set_entry(exit.port)});
  }
  std::ranges::stable_sort(script.changes, {}, &SimChange::after_smps);
}

}  // namespace

Fabric SimChange::ApplyTo(const Fabric& fabric) const {
  FabricData data = fabric.data();
  edit(data);
  return Fabric(std::move(data));
}

absl::StatusOr<SimScript> DrawSimScript(const Fabric& fabric, const SimSpec& spec) {
  SimScript script;
  RETURN_IF_ERROR(DrawMutes(fabric, spec, script));
  DrawRewrites(fabric, spec, script);
  return script;
}

}  // namespace ibaudit::sim
