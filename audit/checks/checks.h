// What a check takes, and the checks. Each is a pure function that adds to an empty result: its
// findings, the kinds that it looked for, and what it wants read. They run side by side.
#pragma once

#include <vector>

#include "audit/checks/audit.h"
#include "audit/checks/port_survey.h"

namespace ibaudit::audit::checks {

struct CheckInput {
  const Fabric& fabric;
  // Of a job, if the audit is limited to one. What can stall everyone comes from its whole().
  const routing::Routing& routing;
  const MulticastTrees& trees;
  const PortSurvey& survey;
  const AuditOptions& options;
};

using Check = void(const CheckInput& input, AuditResult& result);
using Findings = std::vector<Finding>;

Check CheckRoutes, CheckOwnerlessLids, CheckBalance;
Check CheckAdaptiveRouting;
Check CheckMulticast, CheckMembers;
Check CheckCreditLoops, CheckLaneDrops;
Check CheckPartitions, CheckCounters, CheckSmpLoss;
Check CheckLids, CheckGuids;
Check CheckPortStates, CheckLinks, CheckRails;
Check CheckManagers, CheckHostCount, CheckInputs, CheckUnread;

// Adds to `evidence` the LFT blocks on the way from `start` to `lid`, and the PortInfo that gives
// the LID its owner.
void AddRouteEvidence(const routing::SwitchGraph& graph, routing::SwitchIndex start, Lid lid,
                      ReadList& evidence);

}  // namespace ibaudit::audit::checks
