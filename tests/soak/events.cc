// Befall(): what happens to fabrics. The manager's own adapter and cable are spared, and its switch
// never dies, since nothing could then be read.

#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/soak/world.h"

namespace ibaudit::soak {
namespace {

using Where = std::optional<std::string>;

void Unplug(World& world, End end) {
  for (WorldPort* port : {&world.port(*world.port(end).cable), &world.port(end)})
    port->lost_cable = std::exchange(port->cable, {});
}

// The link trains again, and waits in Init for the SM.
void Retrain(World& world, End end) {
  world.port(end).active = false;
  if (const std::optional<End> far = world.port(end).cable) world.port(*far).active = false;
}

void Reboot(World& world, int index) {
  WorldNode& node = world.nodes[index];
  for (int port = 0; port <= node.port_count(); ++port) {
    Retrain(world, {index, port});
    node.ports[port].lid = 0;
    node.ports[port].lid_count = 1;
    const std::optional<End> far = node.ports[port].cable;
    if (far && world.nodes[far->node].kind == WorldNode::Kind::kSharp) Reboot(world, far->node);
  }
  node.table.clear();
  node.choices.clear();
  node.trees.assign(node.trees.size(), 0);
}

Where BefallHost(Event event, SimRandom& random, World& world) {
  std::vector<End> hosts = world.HostPorts();
  std::erase_if(hosts, [&](End host) { return host.node == world.manager.node; });
  if (hosts.size() < 2) return {};
  hosts = random.Sample(std::move(hosts), 2);
  const End host = hosts[0];
  WorldPort& port = world.port(host);
  WorldPort& other = world.port(hosts[1]);
  switch (event) {
    case Event::kHostDies:
      world.nodes[host.node].on = false;
      break;
    case Event::kHostUnplugged:
      Unplug(world, host);
      break;
    case Event::kHostReboots:
      Reboot(world, host.node);
      break;
    case Event::kHostLosesLid:
      port.lid = 0;
      break;
    case Event::kHostTakesLid:
      port.lid = other.lid;
      break;
    case Event::kHostsSwapped:
      std::swap(port.cable, other.cable);
      for (const End end : hosts) {
        world.port(*world.port(end).cable).cable = end;
        Retrain(world, end);
      }
      return absl::StrCat(world.Name(host), " and ", world.Name(hosts[1]));
    default:
      if (port.tenant == 0) return {};
      port.enforced_tenant = port.tenant % world.tenants + 1;
      if (event == Event::kTenantChanged) port.tenant = port.enforced_tenant;
  }
  return world.Name(host);
}

// `exit` is a switch's port that leads to another.
Where BefallTable(Event event, SimRandom& random, World& world, End exit) {
  WorldNode& node = world.nodes[exit.node];
  const int any_port = static_cast<int>(random.Below(node.port_count() + 2));
  if (event == Event::kWrongTree) {
    if (world.groups.empty()) return {};
    const size_t group = random.Below(world.groups.size());
    if (any_port <= node.port_count() && (node.trees[group] & Bit(any_port)) != 0) {
      node.trees[group] &= ~Bit(any_port);
      return absl::StrCat("group ", group, " loses ", world.Name({exit.node, any_port}));
    }
    for (const End end : {exit, *world.Link(exit)})
      world.nodes[end.node].trees[group] |= Bit(end.port);
    return absl::StrCat("group ", group, " gains the cable at ", world.Name(exit));
  }
  const WorldPort& owner = world.port(random.Pick(world.HostPorts()));
  const int lid = owner.lid + static_cast<int>(random.Below(owner.lid_count));
  if (owner.lid == 0 || lid >= std::ssize(node.table)) return {};
  if (event == Event::kWrongGroup) {
    if (!world.adaptive) return {};
    node.choices[lid] |= Bit(exit.port);
    return absl::StrCat("LID ", lid, " may take ", world.Name(exit));
  }
  node.table[lid] = random.Pick(std::array{kDrop, any_port, exit.port});
  return absl::StrCat(node.name, " sends LID ", lid, " to port ", node.table[lid]);
}

Where BefallSwitch(Event event, SimRandom& random, World& world) {
  const std::vector<bool> subnet = world.Subnet();
  std::vector<End> exits;
  for (int node = 0; world.nodes[node].is_switch(); ++node) {
    for (int port = 1; subnet[node] && port <= world.nodes[node].port_count(); ++port) {
      const std::optional<End> far = world.Link({node, port});
      if (far && world.nodes[far->node].is_switch()) exits.push_back({node, port});
    }
  }
  if (exits.empty()) return {};
  const End exit = random.Pick(exits);
  WorldNode& node = world.nodes[exit.node];
  switch (event) {
    case Event::kCableDies:
      Unplug(world, exit);
      return world.Name(exit);
    case Event::kCableReseated:
      Retrain(world, exit);
      return world.Name(exit);
    case Event::kSwitchDies:
      if (exit.node == world.Link(world.manager)->node) return {};
      node.on = false;
      return node.name;
    case Event::kSwitchReboots:
      Reboot(world, exit.node);
      return node.name;
    case Event::kSwitchLosesLid:
      node.ports[0].lid = 0;
      return node.name;
    default:
      return BefallTable(event, random, world, exit);
  }
}

}  // namespace

std::optional<std::string> Befall(Event event, SimRandom& random, World& world) {
  if (event == Event::kLmcLowered) {
    if (world.lmc == 0) return {};
    --world.lmc;
    Sweep(world);
    return "at a sweep";
  }
  const bool of_a_host = (event >= Event::kHostDies && event <= Event::kHostTakesLid) ||
                         event == Event::kHostsSwapped || event >= Event::kTenantChanged;
  return of_a_host ? BefallHost(event, random, world) : BefallSwitch(event, random, world);
}

}  // namespace ibaudit::soak
