#include "tests/support/test_fabric.h"

#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"

namespace ibaudit {

TestFabric TestFabric::Ring(int size) {
  TestFabric net;
  for (int i = 0; i < size; ++i) {
    net.Switch(absl::StrCat("s", i), 4).Host(absl::StrCat("h", i), absl::StrCat("s", i), 1);
  }
  for (int i = 0; i < size; ++i) {
    net.Cable(absl::StrCat("s", i), 2, absl::StrCat("s", (i + 1) % size), 3);
  }
  return net;
}

TestFabric TestFabric::LeafSpine(int leaves, int spines, int hosts_per_leaf) {
  TestFabric net;
  for (int spine = 0; spine < spines; ++spine) net.Switch(absl::StrCat("spine", spine), leaves);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    const std::string name = absl::StrCat("leaf", leaf);
    net.Switch(name, hosts_per_leaf + spines);
    for (int host = 0; host < hosts_per_leaf; ++host) {
      net.Host(absl::StrCat("h", leaf, "-", host), name, host + 1);
    }
    for (int spine = 0; spine < spines; ++spine) {
      net.Cable(name, hosts_per_leaf + spine + 1, absl::StrCat("spine", spine), leaf + 1);
    }
  }
  return net;
}

NodeId TestFabric::Add(NodeType type, const std::string& name, int ports) {
  return ids_[name] = data.AddNode(type, Guid(0x1000 * (data.nodes.size() + 1)), ports, name);
}

void TestFabric::AssignLid(Port& port, int lmc) {
  port.lmc = lmc;
  port.lid = Lid((next_lid_ + port.lid_count() - 1) / port.lid_count() * port.lid_count());
  next_lid_ = port.lid.value + port.lid_count();
}

TestFabric& TestFabric::Switch(const std::string& name, int ports) {
  AssignLid(data.node(Add(NodeType::kSwitch, name, ports)).ports[0], 0);
  return *this;
}

TestFabric& TestFabric::LooseHost(const std::string& name, int ports, int lmc) {
  Node& host = data.node(Add(NodeType::kCa, name, ports));
  for (int number = 1; number <= ports; ++number) {
    host.ports[number].guid = Guid(host.guid.value + number);
    AssignLid(host.ports[number], lmc);
  }
  return *this;
}

TestFabric& TestFabric::Host(const std::string& name, const std::string& on_switch, int port,
                             int lmc) {
  return LooseHost(name, 1, lmc).Cable(name, 1, on_switch, port);
}

TestFabric& TestFabric::AggregationNode(const std::string& on_switch) {
  const std::string name = on_switch + "-sharp";
  NodeOf(on_switch).ports.emplace_back();
  Host(name, on_switch, NodeOf(on_switch).port_count());
  NodeOf(name).device_id = 0xcf09;
  return *this;
}

TestFabric& TestFabric::Cable(const std::string& a, int a_port, const std::string& b, int b_port) {
  data.Connect(Ref(a, a_port), Ref(b, b_port));
  return *this;
}

TestFabric& TestFabric::RouteShortestPaths() {
  std::vector<std::shared_ptr<Lft>> lfts(data.nodes.size());
  for (size_t i = 0; i < data.nodes.size(); ++i) {
    if (!data.nodes[i].is_switch()) continue;
    data.nodes[i].lft = lfts[i] = std::make_shared<Lft>(Lid(next_lid_ - 1));
  }
  const auto route_to = [&](const Port& owner, PortRef last_exit) {
    std::map<NodeId, PortNum> exits = {{last_exit.node, last_exit.port}};
    for (std::map<NodeId, PortNum> level = exits; !level.empty();) {
      std::map<NodeId, PortNum> further;
      for (const auto& [id, exit] : level) {
        for (const Port& port : data.node(id).ports) {
          if (!port.peer || !lfts[port.peer->node.value] || exits.contains(port.peer->node))
            continue;
          PortNum& best = further.try_emplace(port.peer->node, port.peer->port).first->second;
          best = std::min(best, port.peer->port);
        }
      }
      exits.insert(further.begin(), further.end());
      level = further;
    }
    for (const auto& [id, exit] : exits) {
      for (int i = 0; i < owner.lid_count(); ++i)
        lfts[id.value]->Set(Lid(owner.lid.value + i), exit);
    }
  };
  for (size_t i = 0; i < data.nodes.size(); ++i) {
    if (lfts[i]) route_to(data.nodes[i].ports[0], {NodeId(i), PortNum(0)});
    for (const Port& port : data.nodes[i].ports) {
      if (!lfts[i] && port.peer && lfts[port.peer->node.value]) route_to(port, *port.peer);
    }
  }
  return *this;
}

TestFabric& TestFabric::Entry(const std::string& at, const std::string& destination, int port) {
  EditLft(at).Set(LidOf(destination), PortNum(port));
  return *this;
}

TestFabric& TestFabric::Multicast(const std::string& at, int mlid,
                                  std::initializer_list<int> ports) {
  // A switch without an MFT would count as unread.
  for (Node& node : data.nodes) {
    if (node.is_switch() && !node.mft) node.mft = std::make_shared<Mft>(node.port_count());
  }
  Mft& mft = EditMft(at);
  for (int port : ports) mft.Add(Lid(mlid), PortNum(port));
  return *this;
}

Lid TestFabric::LidOf(const std::string& name) const {
  const Node& node = data.node(Id(name));
  return node.ports[node.is_switch() ? 0 : 1].lid;
}

Lft& TestFabric::EditLft(const std::string& name) {
  Node& node = NodeOf(name);
  auto copy = std::make_shared<Lft>(node.lft ? *node.lft : Lft(Lid(next_lid_ - 1)));
  node.lft = copy;
  return *copy;
}

Mft& TestFabric::EditMft(const std::string& name) {
  Node& node = NodeOf(name);
  auto copy = std::make_shared<Mft>(node.mft ? *node.mft : Mft(node.port_count()));
  node.mft = copy;
  return *copy;
}

}  // namespace ibaudit
