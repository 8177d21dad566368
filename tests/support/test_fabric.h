// Small fabrics by name, so that a fault takes a few lines.
//
//   TestFabric net;
//   net.Switch("a").Switch("b").Cable("a", 2, "b", 2).Host("h1", "a", 1).Host("h2", "b", 1);
//   net.RouteShortestPaths().Entry("a", "h2", 255);
//   Audit(net.Build());
//
// GUIDs and LIDs ascend in the order of adding, from 1 for LIDs, so NodeIds survive Build().

#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "fabric/fabric.h"

namespace ibaudit {

class TestFabric {
 public:
  // Switches s0, s1, ... with the host h0, h1, ... on port 1, and port 2 cabled to the next's
  // port 3.
  static TestFabric Ring(int size);
  // Leaves leaf0, ... with hosts h0-0, ... on their first ports, and a cable to each of spine0, ...
  static TestFabric LeafSpine(int leaves, int spines, int hosts_per_leaf);

  TestFabric& Switch(const std::string& name, int ports = 8);
  TestFabric& Host(const std::string& name, const std::string& on_switch, int port, int lmc = 0);
  // A host that is not cabled yet, with a LID on each port.
  TestFabric& LooseHost(const std::string& name, int ports = 1, int lmc = 0);
  // A SHARP node, known by its device id alone, on a further port of the switch.
  TestFabric& AggregationNode(const std::string& on_switch);
  TestFabric& Cable(const std::string& a, int a_port, const std::string& b, int b_port);

  // Gives every switch an LFT with the lowest port that lies on a shortest path.
  TestFabric& RouteShortestPaths();
  // Overwrites the entry for the first LID of `destination`.
  TestFabric& Entry(const std::string& at, const std::string& destination, int port);
  TestFabric& Multicast(const std::string& at, int mlid, std::initializer_list<int> ports);

  NodeId Id(const std::string& name) const { return ids_.at(name); }
  PortRef Ref(const std::string& name, int port) const { return {Id(name), PortNum(port)}; }
  Guid GuidOf(const std::string& name) const { return data.node(Id(name)).guid; }
  Lid LidOf(const std::string& name) const;
  Node& NodeOf(const std::string& name) { return data.node(Id(name)); }
  Port& PortOf(const std::string& name, int port) { return data.port(Ref(name, port)); }
  // Each replaces the switch's table with a copy that the caller may change until Build().
  Lft& EditLft(const std::string& name);
  Mft& EditMft(const std::string& name);

  Fabric Build() const { return Fabric(data); }

  FabricData data;

 private:
  NodeId Add(NodeType type, const std::string& name, int ports);
  void AssignLid(Port& port, int lmc);

  std::map<std::string, NodeId> ids_;
  int next_lid_ = 1;
};

}  // namespace ibaudit
