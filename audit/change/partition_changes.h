// The host pairs that P_Key tables have come to block or to allow since the baseline. Like any
// loss, a change stays open until the tables are put back or it is forgotten.

#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "audit/core/verdict.h"

namespace ibaudit::audit::change {

struct PartitionChanges {
  // By port GUID: the keys in the baseline, of the hosts that show other keys or none.
  absl::btree_map<Guid, std::vector<Pkey>> baseline;
  // The rest describes the later fabric, and is not handed on. A magnitude counts host pairs.
  std::vector<Finding> findings;
  // The ids of the findings that the later fabric can neither show nor rule out.
  std::set<std::string> unseen_ids;

  // Makes the present tables the baseline, if `ids` has all of the findings.
  void Forget(const std::set<std::string>& ids);
};

// `earlier` is how `before` differed from its own baseline.
PartitionChanges FindPartitionChanges(const Fabric& before, const PartitionChanges& earlier,
                                      const Fabric& after);

// Lists changes of partitions as not checked, if only the later fabric has P_Key tables.
void ListUncomparedPartitions(const Fabric& before, const Fabric& after, Coverage& coverage);

}  // namespace ibaudit::audit::change
