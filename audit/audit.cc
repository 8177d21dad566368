#include "audit/audit.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "audit/credit/credit_loops.h"
#include "audit/credit/lane_drops.h"
#include "audit/health/health.h"
#include "audit/kinds.h"
#include "audit/multicast/trees.h"
#include "audit/switch_graph.h"
#include "audit/unicast/route_findings.h"
#include "audit/unicast/routes.h"
#include "fabric/names.h"
#include "tbb/parallel_invoke.h"

namespace ibaudit {
namespace {

void AppendFindings(std::vector<Finding> findings, AuditResult& result) {
  std::move(findings.begin(), findings.end(), std::back_inserter(result.findings));
}

void AccountForMembers(const Fabric& fabric, const MulticastTrees& trees,
                       const AuditOptions& options, AuditResult& result) {
  const auto& known = fabric.data().groups;
  Finding unanswered = NewFinding(kinds::kUnread, Severity::kWarning, {}, "members");
  Unread why = Unread::kNo;
  // The SA may have a group of which no switch knows.
  absl::btree_set<Lid> mlids;
  for (const auto& [mlid, switches] : trees.groups) mlids.insert(mlid);
  if (fabric.has_mfts()) {
    for (const auto& [mlid, group] : known) mlids.insert(mlid);
  }
  bool all_answered = true;
  for (const Lid mlid : mlids) {
    const auto group = known.find(mlid);
    if (group != known.end() && group->second.members_unread != Unread::kNo) {
      unanswered.lids.push_back(mlid);
      why = group->second.members_unread;
    } else if (group == known.end() || !group->second.members) {
      all_answered = false;
      if (options.check_members) result.wanted.group_members.push_back(mlid);
    }
  }
  const int unnamed = trees.summary.groups - trees.summary.with_named_members;
  if (why != Unread::kNo) {
    unanswered.undecided = true;
    unanswered.message = absl::StrCat("could not get the members of ",
                                      CountOf(unanswered.lids.size(), "multicast group"),
                                      " from the SA: ", Explain(why));
    unanswered.details = {{"fix", "check that the SM runs, and that --sa-key is its sa_key"}};
    result.findings.push_back(std::move(unanswered));
  } else if (unnamed > 0 && all_answered) {
    result.not_checked.push_back(absl::StrCat("members of ", CountOf(unnamed, "multicast group"),
                                              ": the SA names none in this fabric"));
  } else if (unnamed > 0) {
    result.not_checked.emplace_back("multicast members against the SA's list (--sa-key)");
  }
}

}  // namespace

AuditResult Audit(const Fabric& fabric, const AuditOptions& options) {
  const SwitchGraph graph(fabric);
  UnicastRoutes routes;
  MulticastTrees trees;
  Health health;
  tbb::parallel_invoke([&] { routes = DecideRoutes(graph); }, [&] { trees = CheckTrees(graph); },
                       [&] { health = CheckHealth(fabric, options); });

  AuditResult result{.unicast = routes.summary, .multicast = trees.summary};
  std::vector<Finding> route_findings;
  tbb::parallel_invoke([&] { route_findings = RouteFindings(graph, routes); },
                       [&] { CheckCreditLoops(graph, routes, trees, options, result); });
  AppendFindings(std::move(route_findings), result);
  AppendFindings(std::move(trees.findings), result);
  CheckLaneDrops(graph, trees.groups, options, result);
  AccountForMembers(fabric, trees, options, result);
  AddHealth(fabric, std::move(health), result);
  OrderFindings(result.findings);
  return result;
}

}  // namespace ibaudit
