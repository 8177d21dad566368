#include "tests/support/naive_walks.h"

#include <algorithm>
#include <random>
#include <vector>

#include "tests/support/naive_walker.h"
#include "tools/sim/spec.h"

namespace ibaudit {
namespace {

// `taken` are the exits of the switches crossed so far.
void WalkOn(const Fabric& fabric, PortRef entry, Lid lid, std::vector<PortRef>& taken,
            NaiveWalks& walks) {
  if (const auto again = std::ranges::find(taken, entry.node, &PortRef::node);
      again != taken.end()) {
    return walks.circled.insert(again, taken.end());
  }
  const Node& node = fabric.node(entry.node);
  std::set<PortNum> ports;
  const std::optional<PortNum> fixed = node.lft ? node.lft->Lookup(lid) : std::nullopt;
  if (fixed) ports.insert(*fixed);
  const auto table = fabric.data().adaptive.find(node.guid);
  const bool has_table = table != fabric.data().adaptive.end();
  walks.unknown |= !fixed || !has_table || table->second->Lookup(lid) == AdaptiveTable::kUnread;
  for (const PortNum port :
       has_table ? table->second->groups[table->second->Lookup(lid)].ports : PortSet()) {
    if (node.has_port(port) &&
        NaiveObstacle(fabric, {entry.node, port}) != routing::Outcome::kBlackHole)
      ports.insert(port);
  }
  for (const PortNum port : ports) {
    const PortRef exit{entry.node, port};
    const bool leaves = port != PortNum(0) && node.has_port(port);
    const auto obstacle = leaves ? NaiveObstacle(fabric, exit) : routing::Outcome::kBlackHole;
    if (obstacle == routing::Outcome::kUnknown) {
      walks.unknown = true;
    } else if (!obstacle && fabric.node(fabric.port(exit).peer->node).is_switch()) {
      if (!taken.empty()) walks.turns.emplace(taken.back(), exit);
      taken.push_back(exit);
      WalkOn(fabric, *fabric.port(exit).peer, lid, taken, walks);
      taken.pop_back();
    } else if (obstacle || fabric.port(exit).peer != fabric.Owners(lid)[0]) {
      walks.losses.insert(exit);
    }
  }
}

}  // namespace

NaiveWalks TryEveryWalk(const Fabric& fabric, PortRef source, Lid destination) {
  const PortRef entry = *fabric.port(source).peer;
  NaiveWalks walks;
  if (fabric.Owners(destination).size() > 1 || NaiveObstacle(fabric, source) ||
      !fabric.node(entry.node).is_switch()) {
    const routing::Outcome outcome = WalkNaively(fabric, source, destination).outcome;
    walks.unknown = outcome == routing::Outcome::kUnknown;
    if (IsBroken(outcome)) walks.losses = {source};
    return walks;
  }
  std::vector<PortRef> taken;
  WalkOn(fabric, entry, destination, taken, walks);
  return walks;
}

Fabric WithDamagedGroups(const Fabric& fabric, uint64_t seed) {
  FabricData data = sim::WithAdaptiveGroups(fabric, {.adaptive = true}).value().data();
  std::mt19937_64 random(seed);
  for (int left = static_cast<int>(random() % 6); left > 0 && !fabric.host_ports().empty();
       --left) {
    const Node& node = fabric.node(fabric.switches()[random() % fabric.switches().size()]);
    const auto found = data.adaptive.find(node.guid);
    if (found == data.adaptive.end()) continue;
    AdaptiveTable table = *found->second;
    const Lid lid = fabric.port(fabric.host_ports()[random() % fabric.host_ports().size()]).lid;
    PortSet ports = table.groups[table.Lookup(lid)].ports;
    for (int tries = 0; tries < 3; ++tries) {
      const PortNum port(1 + random() % std::min(node.port_count() + 1, kMaxPorts));
      if (tries == 2 || (node.has_port(port) && node.port(port).peer)) {
        ports.insert(port);
        break;
      }
    }
    table.groups.push_back({static_cast<uint16_t>(table.groups.size()), ports});
    table.Set(lid, random() % 12 == 0 ? AdaptiveTable::kUnread : table.groups.size() - 1);
    found->second = std::make_shared<AdaptiveTable>(table);
    if (random() % 30 == 0 && data.adaptive.size() > 1) data.adaptive.erase(found);
  }
  return Fabric(std::move(data));
}

}  // namespace ibaudit
