// The whole audit: a pure function of a fabric and its routing, run on TBB. The result does not
// depend on the number of threads.
//
//   AuditResult result = Audit(Routing(fabric), {.sl = 0});
//   Verdict verdict = Judge(result.findings, result.coverage);

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audit/checks/balance.h"
#include "audit/checks/counters.h"
#include "audit/checks/multicast.h"
#include "audit/checks/partitions.h"
#include "audit/core/verdict.h"
#include "audit/routing/adaptive.h"
#include "audit/routing/routing.h"
#include "fabric/fabric.h"
#include "fabric/partition_config.h"
#include "fabric/read_list.h"

namespace ibaudit::audit::checks {

struct AuditOptions {
  // All traffic uses this SL.
  std::optional<uint8_t> sl;
  // Look for dropped SLs on every turn in use, even if no map that is there drops one.
  bool check_lanes = false;
  // Compare multicast trees with the members that the SA names.
  bool check_members = false;
  // The input should hold alias GUIDs.
  bool check_aliases = false;
  // The input should hold port counters.
  bool check_counters = false;
  std::optional<int> expected_hosts;
  // Hold the P_Key tables to this, if it is not null.
  std::shared_ptr<const PartitionConfig> partitions;
};

struct AuditResult {
  routing::UnicastSummary unicast;
  // Set if the input has groups. If it has none though its switches may use some, `static_only` is.
  std::optional<routing::AdaptivePairs> adaptive;
  bool static_only = false;
  routing::LeavesAtRisk leaves_at_risk;
  MulticastSummary multicast;
  // Host traffic would have a cycle on a single lane, and the lanes in use break it.
  bool lanes_break_cycle = false;
  std::vector<Finding> findings;  // in report order
  Coverage coverage;
  // The load of each link, if the routing has measured it.
  std::optional<Balance> balance;
  // Each is set if the fabric has P_Key tables, or counters.
  std::optional<PartitionSummary> partitions;
  std::optional<CounterSummary> counters;
  // Lanes and members that the fabric lacks and that would decide more. A live caller reads them
  // and audits again; what could not be had is asked for again, so the caller bounds the rounds.
  ReadList wanted;
};

AuditResult Audit(const routing::Routing& routing, const AuditOptions& options = {});
inline AuditResult Audit(const Fabric& fabric, const AuditOptions& options = {}) {
  return Audit(routing::Routing(fabric), options);
}

}  // namespace ibaudit::audit::checks
