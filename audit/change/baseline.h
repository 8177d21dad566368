// What a fabric lacks of its baseline: hosts, switches, cables, link rates and LIDs. The baseline
// is the earlier fabric together with what that one already lacked, so a loss stays open until it
// is repaired or forgotten.
//
//   Losses losses = FindLosses(last_night, losses_last_night, tonight);
//   AddFindings(LossFindings(losses), audit.findings);

#pragma once

#include <set>
#include <string>
#include <vector>

#include "audit/change/absence.h"
#include "audit/change/partition_changes.h"
#include "audit/core/finding.h"

namespace ibaudit::audit::change {

// What a cable gives. Each is zero where the input does not tell.
struct CableService {
  Width width = Width::kUnknown;
  Speed speed = Speed::kUnknown;
  int host_lids = 0;  // of the host at its end
};

// From whichever end of the cable at `end` was read.
CableService ServiceAt(const Fabric& fabric, PortRef end);

// A cable of the baseline that the fabric does not show as it was.
struct BaselineCable {
  enum class State : uint8_t {
    kInPlace,  // but it gives less, or what it gives is unread
    kLost,
    kMoved,
    kUnseen,  // an end is unread, or is absent and has a finding of its own
  };

  Place near;  // the host, if there is one
  Place far;
  CableService was;

  // The rest describes the later fabric, and is not handed on.
  State state = State::kUnseen;
  CableService is;
  std::string moved_to;  // "leaf1 port 5 now leads to spine2 port 3"
};

struct Losses {
  std::vector<AbsentPort> absent;
  std::vector<BaselineCable> cables;
  PartitionChanges partitions;
};

// `earlier` is what `before` lacked of its own baseline. With the host ports of a `job`, only
// their pairs count as closed or opened.
Losses FindLosses(const Fabric& before, const Losses& earlier, const Fabric& after,
                  absl::Span<const PortRef> job = {});

// Lists as not checked the changes of what only one of the fabrics holds.
void ListUncompared(const Fabric& before, const Fabric& after, Coverage& coverage);

// Nothing that is merely unread gets a finding.
std::vector<Finding> LossFindings(const Losses& losses);

// The ids of the findings about cables that the later fabric can neither show nor rule out.
std::set<std::string> UnseenLossIds(const Losses& losses);

// Makes the present state the baseline for what the findings with these ids report.
void ForgetLosses(const std::set<std::string>& ids, Losses& losses);

}  // namespace ibaudit::audit::change
