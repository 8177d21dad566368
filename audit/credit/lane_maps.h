// Looks up SL2VL maps, and notes those that are still to be read.

#pragma once

#include <optional>

#include "absl/container/btree_set.h"
#include "fabric/fabric.h"
#include "fabric/read_plan.h"

namespace ibaudit {

class LaneMaps {
 public:
  explicit LaneMaps(const Fabric& fabric) : fabric_(fabric), any_read_(fabric.has_sl_to_vl()) {}

  // Whether Find() answers with SL n on VL n, because the fabric has no map at all.
  bool assumed() const { return !any_read_; }

  // Nullopt if the map is unread.
  std::optional<SlToVl> Find(Turn turn);

  void AddMissingTo(ReadPlan& plan) const {
    plan.turns.insert(plan.turns.end(), missing_.begin(), missing_.end());
  }

 private:
  const Fabric& fabric_;
  bool any_read_;
  absl::btree_set<Turn> missing_;
};

}  // namespace ibaudit
