// Sweep(): a plain subnet manager, with a min-hop engine and an up-then-down one.

#include <algorithm>
#include <bit>
#include <utility>

#include "tests/soak/world.h"

namespace ibaudit::soak {
namespace {

class Manager {
 public:
  explicit Manager(World& world) : world_(world), subnet_(world.Subnet()) {}

  void Run() {
    for (int node = 0; node < world_.size(); ++node) Configure(node);
    const bool is_tree = world_.shape <= World::Shape::kThreeLevels;
    const std::vector<int> depth = HopsTo(switches_[0], [](int, int) { return true; });
    rank_.resize(world_.size());
    for (const int node : switches_) {
      rank_[node] = {is_tree ? world_.nodes[node].level : -depth[node], node};
      world_.nodes[node].table.assign(top_ + 1, kDrop);
      world_.nodes[node].choices.assign(top_ + 1, 0);
      world_.nodes[node].trees.assign(world_.groups.size(), 0);
    }
    std::ranges::sort(switches_, std::greater(), [&](int node) { return rank_[node]; });
    for (const int home : switches_) RouteTo(home);
    for (size_t group = 0; group < world_.groups.size(); ++group) BuildTree(group);
  }

 private:
  static constexpr int kFar = 1000;

  void Configure(int index) {
    WorldNode& node = world_.nodes[index];
    node.swept = subnet_[index];
    if (!node.swept) return;
    if (node.is_switch()) switches_.push_back(index);
    for (int number = 0; number <= node.port_count(); ++number) {
      const std::optional<End> far = world_.Link({index, number});
      const bool linked = far && subnet_[far->node];
      WorldPort& port = node.ports[number];
      if (linked) port.active = true;
      if (node.is_switch() ? number != 0 : !linked) continue;
      port.lid = port.assigned_lid;
      port.lid_count = node.is_switch() ? 1 : 1 << world_.lmc;
      port.enforced_tenant = port.tenant;
      top_ = std::max(top_, port.lid + port.lid_count - 1);
    }
  }

  // The ports of `node` that lead to a switch that is `wanted`.
  PortMask PortsTo(int node, auto wanted) const {
    PortMask ports = 0;
    for (int port = 1; port <= world_.nodes[node].port_count(); ++port) {
      const std::optional<End> far = world_.Link({node, port});
      if (far && world_.nodes[far->node].is_switch() && wanted(far->node)) ports |= Bit(port);
    }
    return ports;
  }

  std::vector<int> HopsTo(int home, auto may_step) const {
    std::vector<int> hops(world_.size(), kFar);
    hops[home] = 0;
    std::vector<int> queue = {home};
    for (size_t i = 0; i < queue.size(); ++i) {
      const int to = queue[i];
      PortsTo(to, [&](int from) {
        if (hops[from] != kFar || !may_step(from, to)) return false;
        hops[from] = hops[to] + 1;
        queue.push_back(from);
        return true;
      });
    }
    return hops;
  }

  static int NthPort(PortMask ports, int n) {
    for (n %= std::popcount(ports); n > 0; --n) ports &= ports - 1;
    return std::countr_zero(ports);
  }

  // A switch that can get there going only down does so, and any other goes up. As with updn, some
  // are left without a route.
  void RouteTo(int home) {
    const auto goes_down = [&](int from, int to) {
      return world_.min_hop || rank_[from] > rank_[to];
    };
    const std::vector<int> down = HopsTo(home, goes_down);
    std::vector<int> hops = down;
    for (const int node : switches_) {
      const bool climbs = down[node] == kFar;
      const auto may_step = [&](int to) {
        return climbs ? !goes_down(node, to) : goes_down(node, to) && down[to] != kFar;
      };
      PortsTo(node, [&](int to) {
        if (climbs && may_step(to)) hops[node] = std::min(hops[node], hops[to] + 1);
        return false;
      });
      Load(node, home,
           PortsTo(node, [&](int to) { return may_step(to) && hops[to] + 1 == hops[node]; }));
    }
  }

  // Enters at `node` the LIDs of the switch `home` and of all that is cabled to it.
  void Load(int node, int home, PortMask best) {
    if (node != home && best == 0) return;
    WorldNode& at = world_.nodes[node];
    for (int port = 0; port <= world_.nodes[home].port_count(); ++port) {
      const std::optional<End> owner = port == 0 ? End{home, 0} : world_.Link({home, port});
      if (!owner || (port != 0 && world_.nodes[owner->node].is_switch())) continue;
      const WorldPort& end = world_.port(*owner);
      for (int lid = end.lid; lid < end.lid + end.lid_count; ++lid) {
        at.table[lid] = node == home ? port : NthPort(best, lid + lid / 4 + node);
        if (world_.adaptive && node != home && port != 0) at.choices[lid] = best;
      }
    }
  }

  void BuildTree(size_t group) {
    std::vector<End>& members = world_.groups[group];
    std::erase_if(members, [&](End member) {
      const std::optional<End> far = world_.Link(member);
      return !far || !subnet_[far->node];
    });
    const std::vector<int> hops =
        HopsTo(switches_[group % switches_.size()], [](int, int) { return true; });
    for (const End member : members) {
      for (End at = *world_.Link(member);;) {
        world_.nodes[at.node].trees[group] |= Bit(at.port);
        if (hops[at.node] == 0) break;
        at.port = NthPort(PortsTo(at.node, [&](int to) { return hops[to] < hops[at.node]; }), 0);
        world_.nodes[at.node].trees[group] |= Bit(at.port);
        at = *world_.Link(at);
      }
    }
  }

  World& world_;
  const std::vector<bool> subnet_;
  std::vector<int> switches_;  // highest first
  std::vector<std::pair<int, int>> rank_;
  int top_ = 0;
};

}  // namespace

void Sweep(World& world) { Manager(world).Run(); }

}  // namespace ibaudit::soak
