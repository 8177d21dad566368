// Which node of one fabric is which of another. LIDs play no part.
//
// Nodes are matched by GUID, and hosts failing that by a port GUID, which is all that some files
// give. Nodes that share a GUID are matched in their order.

#pragma once

#include <optional>
#include <vector>

#include "audit/core/finding.h"
#include "fabric/fabric.h"

namespace ibaudit::audit::change {

class Counterparts {
 public:
  Counterparts(const Fabric& from, const Fabric& to);

  // Also matches each adapter that is gone with a new one of its name on its switch port.
  void MatchReplacedAdapters();

  // Each takes something of `from`, and gives the same thing in `to`.
  std::optional<NodeId> operator()(NodeId node) const { return nodes_[node.value]; }
  std::optional<PortRef> operator()(PortRef port) const;
  // Whether `port` is cabled, and to the same port in both.
  bool SameCable(PortRef port) const;

 private:
  Fabric from_;
  Fabric to_;
  std::vector<std::optional<NodeId>> nodes_;
  std::vector<int16_t> port_counts_;  // of `to`'s nodes, which fit in no cache
};

// The port that a place from another run names, or port 0 for a whole node.
std::optional<PortRef> FindPlace(const Fabric& fabric, const Place& place);

}  // namespace ibaudit::audit::change
