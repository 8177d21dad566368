// One subnet, immutable and indexed. Any number of threads may read it, and a copy costs a pointer.
//
//   for (NodeId id : fabric.switches()) Use(fabric.node(id).lft);
//
// To change a fabric, make another; the two share their tables:
//
//   FabricData data = fabric.data();
//   data.Disconnect(uplink);
//   Fabric without(std::move(data));

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "fabric/fabric_data.h"

namespace ibaudit {

struct FabricCounts {
  int switches = 0;
  int cas = 0;
  int routers = 0;
  int aggregation_nodes = 0;  // some of the CAs
  int host_ports = 0;
  int links = 0;

  friend bool operator==(const FabricCounts&, const FabricCounts&) = default;
};

class Fabric {
 public:
  // Sorts the nodes by GUID, so that nothing depends on the order in which they were found. NodeIds
  // therefore differ from those in `data`, unless it came from a Fabric and kept its nodes.
  // Every cable in `data` must be listed at both of its ends.
  explicit Fabric(FabricData data);

  const FabricData& data() const { return index_->data; }
  absl::Span<const Node> nodes() const { return data().nodes; }
  const Node& node(NodeId id) const { return data().node(id); }
  const Port& port(PortRef ref) const { return data().port(ref); }
  const FabricCounts& counts() const { return index_->counts; }

  // Whether the node is a CA or a router, other than a SHARP aggregation node.
  bool IsHost(NodeId id) const { return index_->is_host[id.value]; }

  // All ascending. A host port, like an aggregation node's, is cabled and has a unicast LID.
  absl::Span<const NodeId> switches() const { return index_->switches; }
  absl::Span<const PortRef> host_ports() const { return index_->host_ports; }
  absl::Span<const PortRef> aggregation_ports() const { return index_->aggregation_ports; }

  // The port that holds the LID and GUID for `ref`: itself on a host, port 0 on a switch.
  PortRef EndPort(PortRef ref) const {
    return node(ref.node).is_switch() ? PortRef{ref.node, PortNum(0)} : ref;
  }
  // The end ports (port 0 of a switch) whose LID range holds `lid`. Two or more is a fault.
  absl::Span<const PortRef> Owners(Lid lid) const;
  // The highest LID that has an owner, or 0.
  Lid top_lid() const { return Lid(index_->owner_starts.size() - 2); }

  // The first of those that have the GUID.
  std::optional<NodeId> FindNode(Guid guid) const;
  std::optional<PortRef> FindPort(Guid port_guid) const;

  // Whether any switch has such a table.
  bool has_lfts() const { return index_->has_lfts; }
  bool has_mfts() const { return index_->has_mfts; }
  bool has_sl_to_vl() const { return index_->has_sl_to_vl; }

 private:
  struct Index {
    FabricData data;
    FabricCounts counts;
    std::vector<NodeId> switches;
    std::vector<bool> is_host;  // by NodeId
    std::vector<PortRef> host_ports;
    std::vector<PortRef> aggregation_ports;
    std::vector<PortRef> end_ports;  // by port GUID
    std::vector<PortRef> owners;     // by LID
    std::vector<uint32_t> owner_starts;
    bool has_lfts = false;
    bool has_mfts = false;
    bool has_sl_to_vl = false;

    void ListPorts();
    void ListOwners();
  };

  std::shared_ptr<const Index> index_;
};

}  // namespace ibaudit
