// Changes the tables of a FabricData, which it shares with other fabrics, copying each only once.

#pragma once

#include <memory>
#include <vector>

#include "fabric/fabric_data.h"

namespace ibaudit::sim {

class TableEditor {
 public:
  explicit TableEditor(FabricData& data)
      : data_(data), lfts_(data.nodes.size()), mfts_(data.nodes.size()) {}

  // The switch must have such a table.
  Lft& lft(NodeId id) { return Own(data_.node(id).lft, lfts_[id.value]); }
  Mft& mft(NodeId id) { return Own(data_.node(id).mft, mfts_[id.value]); }

  // Lets `mlid` cross the cable at `end` both ways.
  void AddBranch(Lid mlid, PortRef end) {
    for (const PortRef side : {end, *data_.port(end).peer}) {
      if (data_.node(side.node).mft) mft(side.node).Add(mlid, side.port);
    }
  }

 private:
  template <typename Table>
  static Table& Own(std::shared_ptr<const Table>& shared, Table*& owned) {
    if (owned == nullptr) {
      auto copy = std::make_shared<Table>(*shared);
      owned = copy.get();
      shared = std::move(copy);
    }
    return *owned;
  }

  FabricData& data_;
  std::vector<Lft*> lfts_;
  std::vector<Mft*> mfts_;
};

}  // namespace ibaudit::sim
