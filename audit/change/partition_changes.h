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

// `earlier` is how `before` differed from its own baseline. Only the pairs among `hosts`, which
// ascend, count. While `hosts_may_return`, the keys of those that `after` lacks are handed on.
PartitionChanges FindPartitionChanges(const Fabric& before, const PartitionChanges& earlier,
                                      const Fabric& after, absl::Span<const PortRef> hosts,
                                      bool hosts_may_return = false);

}  // namespace ibaudit::audit::change
