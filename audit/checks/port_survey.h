// One pass over the ports, which several checks share.

#pragma once

#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::audit::checks {

// A cable is listed by one end: the host's, if it has one.
struct PortSurvey {
  explicit PortSurvey(const Fabric& fabric);

  // No SM has configured the subnet.
  bool unconfigured = false;
  int active_cables = 0;
  int cabled_host_ports = 0;
  std::vector<PortRef> stuck;  // in Init or Armed at either end
  std::vector<PortRef> slow;   // below what both ends have enabled
  std::vector<PortRef> rated;  // with a known rate, and an end whose enabled speeds are not
  // Cabled end ports. A SHARP node that is stuck has no more to tell, and is left out.
  std::vector<PortRef> hosts_without_lid;
  std::vector<PortRef> switches_without_lid;
  std::vector<PortRef> info_unread;
  std::vector<PortRef> peer_unread;  // and not in `info_unread`

  // Whether a node, a LID or an SM may exist that the fabric does not show.
  bool has_blind_spots() const { return !info_unread.empty() || !peer_unread.empty(); }
};

// The best that both ends of a cable have enabled, or unknown.
Width BestCommonWidth(const Port& a, const Port& b);
Speed BestCommonSpeed(const Port& a, const Port& b);

}  // namespace ibaudit::audit::checks
