// The parts of CheckHealth(), and the few things that they share.

#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/audit.h"
#include "fabric/fabric.h"

namespace ibaudit::health {

// What one pass over the ports finds. A cable is listed by one end: the host's, if it has one.
struct PortSurvey {
  explicit PortSurvey(const Fabric& fabric);

  int active_cables = 0;
  int cabled_host_ports = 0;
  std::vector<PortRef> stuck;  // in Init or Armed at either end
  std::vector<PortRef> slow;
  std::vector<PortRef> without_lid;  // end ports that are not stuck
  std::vector<PortRef> info_unread;
  std::vector<PortRef> peer_unread;  // and not in `info_unread`

  // Whether a node, a LID or an SM may exist that the fabric does not show.
  bool has_blind_spots() const { return !info_unread.empty() || !peer_unread.empty(); }
};

// The best that both ends of a cable have enabled, or unknown.
Width BestCommonWidth(const Port& a, const Port& b);
Speed BestCommonSpeed(const Port& a, const Port& b);

using Findings = std::vector<Finding>;

void FindUnread(const Fabric& fabric, const PortSurvey& survey, Findings& findings);

void FindDuplicateGuids(const Fabric& fabric, Findings& findings);
void FindDuplicateLids(const Fabric& fabric, Findings& findings);
void FindPortsWithoutLid(const Fabric& fabric, const PortSurvey& survey, Findings& findings);
void FindRepeatedNames(const Fabric& fabric, Findings& findings);

void FindStuckPorts(const Fabric& fabric, const PortSurvey& survey, Findings& findings);
void FindSlowLinks(const Fabric& fabric, const PortSurvey& survey, Findings& findings);
void FindPortStateChanges(const Fabric& fabric, Findings& findings);
void FindFewUplinks(const Fabric& fabric, Findings& findings);

// Up to this many ports with one fault get a finding each, which can be waived and followed from
// night to night. More than that have a common cause.
inline constexpr size_t kMaxSeparateFindings = 5;

// One finding for `ports`, where port 0 stands for its node. The id covers them all, so that a
// waiver never hides a newcomer; `places` keeps the first thousand.
Finding FindingFor(absl::string_view kind, Severity severity, const Fabric& fabric,
                   absl::Span<const PortRef> ports, absl::string_view qualifier = "");

// An end port or a node with a cable that leads to it: "h1 (on leaf1 port 5)".
std::string Whereabouts(const Fabric& fabric, PortRef port);

// "leaf1 port 5 to spine2 port 1".
std::string CableName(const Fabric& fabric, PortRef end);

// A hostlist of the ports' nodes: hosts by machine, switches by their whole name.
std::string NodeList(const Fabric& fabric, absl::Span<const PortRef> ports);

}  // namespace ibaudit::health
