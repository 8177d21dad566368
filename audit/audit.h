// The whole audit: a pure function of a fabric, run on TBB. The result does not depend on the
// number of threads.
//
//   AuditResult result = Audit(fabric, {.sl = 0});
//   Verdict verdict = Judge(result.findings);

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/finding.h"
#include "audit/outcome.h"
#include "fabric/fabric.h"
#include "fabric/read_plan.h"

namespace ibaudit {

struct AuditOptions {
  // All traffic uses this SL.
  std::optional<uint8_t> sl;
  // Look for dropped SLs on every turn in use, even if no map that is there drops one.
  bool check_lanes = false;
  // Compare multicast trees with the members that the SA names.
  bool check_members = false;
  std::optional<int> expected_hosts;
};

struct UnicastSummary {
  PairCounts host_pairs;
  PairCounts host_switch_pairs;  // both directions
  PairCounts switch_pairs;
  // Delivered host pairs by cables crossed.
  std::map<int, uint64_t> hop_histogram;

  friend bool operator==(const UnicastSummary&, const UnicastSummary&) = default;
};

struct MulticastSummary {
  int groups = 0;
  int with_loop = 0;
  int with_unreached_members = 0;
  int with_duplicates = 0;
  int with_dead_ends = 0;
  int unknown = 0;  // something that they need is unread
  int with_named_members = 0;

  friend bool operator==(const MulticastSummary&, const MulticastSummary&) = default;
};

struct AuditResult {
  UnicastSummary unicast;
  MulticastSummary multicast;
  // Host traffic would have a cycle on a single lane, and the lanes in use break it.
  bool lanes_break_cycle = false;
  std::vector<Finding> findings;  // in report order
  std::vector<std::string> not_checked;
  // Lanes and members that the fabric lacks and that would decide more. A live caller reads them
  // and audits again; what could not be had is asked for again, so the caller bounds the rounds.
  ReadPlan wanted;
};

AuditResult Audit(const Fabric& fabric, const AuditOptions& options = {});

}  // namespace ibaudit
