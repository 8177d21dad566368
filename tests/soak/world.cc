#include "tests/soak/world.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ibaudit::soak {
namespace {

class WorldBuilder {
 public:
  explicit WorldBuilder(SimRandom& random) : random_(random) {}

  World Build(bool adaptive) && {
    world_.shape = static_cast<World::Shape>(random_.Below(kShapeNames.size()));
    world_.min_hop = random_.Chance(0.3);
    world_.adaptive = adaptive;
    world_.lmc = random_.Chance(0.3) ? Between(1, 2) : 0;
    world_.rails = random_.Chance(0.3) ? 2 : 1;
    world_.tenants = random_.Chance(0.3) ? Between(2, 3) : 0;
    world_.sharp = random_.Chance(0.35);
    AddSwitches();
    AddHosts();
    FinishSwitches();
    AssignAddresses();
    Sweep(world_);
    return std::move(world_);
  }

 private:
  int Between(int least, int most) {
    return least + static_cast<int>(random_.Below(most - least + 1));
  }

  int Add(WorldNode::Kind kind, std::string name, int level = 0) {
    world_.nodes.push_back({.kind = kind, .name = std::move(name), .level = level});
    return world_.size() - 1;
  }

  std::vector<int> AddRow(const char* name, int count, int level = 0) {
    std::vector<int> row(count);
    for (int& node : row)
      node = Add(WorldNode::Kind::kSwitch, absl::StrCat(name, world_.size()), level);
    return row;
  }

  // Returns the end at `a`.
  End Cable(int a, int b) {
    const End near{a, world_.nodes[a].port_count() + 1};
    const End far{b, world_.nodes[b].port_count() + 1};
    world_.nodes[a].ports.push_back({.cable = far});
    world_.nodes[b].ports.push_back({.cable = near});
    return near;
  }

  void CableAll(const std::vector<int>& lower, const std::vector<int>& upper) {
    for (const int a : lower) {
      for (const int b : upper) Cable(a, b);
    }
  }

  void AddSwitches() {
    switch (world_.shape) {
      case World::Shape::kTwoLevels: {
        leaves_ = AddRow("leaf", Between(2, 5));
        const std::vector<int> spines = AddRow("spine", Between(1, 3), 1);
        for (int bundle = Between(1, 2); bundle > 0; --bundle) CableAll(leaves_, spines);
        break;
      }
      case World::Shape::kThreeLevels: {
        const int width = Between(1, 2);
        const std::array planes = {AddRow("core", width, 2), AddRow("core", width, 2)};
        for (int pod = 0; pod < 2; ++pod) {
          const std::vector<int> leaves = AddRow("leaf", Between(1, 2));
          const std::vector<int> aggs = AddRow("agg", 2, 1);
          CableAll(leaves, aggs);
          for (int plane = 0; plane < 2; ++plane) CableAll({aggs[plane]}, planes[plane]);
          leaves_.insert(leaves_.end(), leaves.begin(), leaves.end());
        }
        break;
      }
      case World::Shape::kTorus: {
        const int columns = Between(3, 4);
        const int count = columns * (columns == 3 ? Between(2, 3) : 2);
        leaves_ = AddRow("sw", count);
        for (int i = 0; i < count; ++i) {
          Cable(i, i - i % columns + (i + 1) % columns);
          Cable(i, (i + columns) % count);
        }
        break;
      }
      case World::Shape::kRing:
        leaves_ = AddRow("sw", Between(3, 7));
        for (const int i : leaves_) Cable(i, (i + 1) % world_.size());
        break;
      case World::Shape::kIrregular: {
        const std::vector<int> all = AddRow("sw", Between(3, 8));
        for (int i = 1; i < world_.size(); ++i) Cable(i, Between(0, i - 1));
        for (int more = Between(0, 4); more > 0; --more) {
          const std::vector<int> ends = random_.Sample(all, 2);
          Cable(ends[0], ends[1]);
        }
        leaves_ = random_.Sample(all, Between(2, world_.size()));
      }
    }
  }

  // A machine's second rail is another adapter, or the second port of its only one.
  void AddHosts() {
    const int leaves = static_cast<int>(leaves_.size());
    const int machines = std::max(3, Between(leaves, std::max(leaves, 10)) / world_.rails);
    const bool dual_port = random_.Chance(0.3);
    std::vector<End> hosts;
    for (int machine = 0; machine < machines; ++machine) {
      const int tenant = machine == 0 || world_.tenants == 0 ? 0 : Between(1, world_.tenants);
      for (int rail = 0; rail < world_.rails; ++rail) {
        if (rail == 0 || !dual_port)
          Add(WorldNode::Kind::kHost, absl::StrCat("gpu", machine, " mlx5_", rail));
        hosts.push_back(Cable(world_.size() - 1, leaves_[hosts.size() % leaves]));
        world_.port(hosts.back()).tenant = tenant;
      }
    }
    world_.manager = hosts[0];
    for (int groups = Between(0, 2); groups > 0; --groups) {
      world_.groups.push_back(random_.Sample(hosts, Between(2, static_cast<int>(hosts.size()))));
    }
  }

  void FinishSwitches() {
    for (int node = 0; world_.nodes[node].is_switch(); ++node) {
      // No switch has a single port.
      if (random_.Chance(0.3) || world_.nodes[node].port_count() == 1)
        world_.nodes[node].ports.emplace_back();
      if (!world_.sharp) continue;
      Cable(Add(WorldNode::Kind::kSharp, "Mellanox Technologies Aggregation Node"), node);
    }
  }

  // Neither GUIDs nor LIDs follow the order of the nodes, and LIDs often span two table blocks.
  void AssignAddresses() {
    std::vector<int> order(world_.size());
    std::iota(order.begin(), order.end(), 0);
    uint64_t guid = 0x100000;
    for (const int node : random_.Sample(order)) world_.nodes[node].guid = guid += 16;
    int next = random_.Chance(0.5) ? 1 : Between(2, 60);
    for (const int index : random_.Sample(order)) {
      WorldNode& node = world_.nodes[index];
      if (node.is_switch()) node.ports[0].assigned_lid = next++;
      const int count = 1 << world_.lmc;
      for (int port = 1; !node.is_switch() && port <= node.port_count(); ++port) {
        node.ports[port].assigned_lid = (next + count - 1) / count * count;
        next = node.ports[port].assigned_lid + count;
      }
    }
  }

  SimRandom& random_;
  World world_;
  std::vector<int> leaves_;
};

}  // namespace

std::optional<End> World::Link(End end) const {
  if (end.port > nodes[end.node].port_count()) return {};
  const std::optional<End> far = port(end).cable;
  return far && nodes[end.node].on && nodes[far->node].on ? far : std::nullopt;
}

std::optional<End> World::ActiveLink(End end) const {
  const std::optional<End> far = Link(end);
  return far && port(end).active && port(*far).active ? far : std::nullopt;
}

std::vector<bool> World::Subnet() const {
  std::vector<bool> found(nodes.size());
  for (std::vector<End> exits = {manager}; !exits.empty();) {
    const std::optional<End> far = Link(exits.back());
    exits.pop_back();
    if (!far || found[far->node]) continue;
    found[far->node] = true;
    const WorldNode& node = nodes[far->node];
    for (int port = 1; node.is_switch() && port <= node.port_count(); ++port)
      exits.push_back({far->node, port});
  }
  found[manager.node] = true;
  return found;
}

std::vector<End> World::HostPorts() const {
  const std::vector<bool> subnet = Subnet();
  std::vector<End> hosts;
  for (int node = 0; node < size(); ++node) {
    if (nodes[node].kind != WorldNode::Kind::kHost) continue;
    for (int port = 1; port <= nodes[node].port_count(); ++port) {
      const std::optional<End> far = Link({node, port});
      if (far && subnet[far->node]) hosts.push_back({node, port});
    }
  }
  return hosts;
}

std::string World::Name(End end) const {
  const std::string& name = nodes[end.node].name;
  return end.port == 0 ? name : absl::StrCat(name, " port ", end.port);
}

World DrawWorld(SimRandom& random, bool adaptive) { return WorldBuilder(random).Build(adaptive); }

}  // namespace ibaudit::soak
