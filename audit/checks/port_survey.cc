#include "audit/checks/port_survey.h"

#include <bit>
#include <utility>

namespace ibaudit::audit::checks {
namespace {

bool IsStuck(const Port& port) {
  return port.info_unread == Unread::kNo &&
         (port.state == PortState::kInit || port.state == PortState::kArmed);
}

bool RunsBelowItsBest(const Port& near, const Port& far) {
  return (LaneCount(near.width) != 0 &&
          LaneCount(near.width) < LaneCount(BestCommonWidth(near, far))) ||
         (near.speed != Speed::kUnknown && near.speed < BestCommonSpeed(near, far));
}

void SurveyCable(const Fabric& fabric, PortRef ref, PortSurvey& survey) {
  const Port& near = fabric.port(ref);
  const PortRef far_ref = *near.peer;
  const auto rank = [&](PortRef end) { return std::pair(fabric.node(end.node).is_switch(), end); };
  if (rank(far_ref) < rank(ref)) return;
  const Port& far = fabric.port(far_ref);
  if (IsStuck(near) || IsStuck(far)) {
    survey.stuck.push_back(ref);
  } else if (near.info_unread == Unread::kNo || far.info_unread == Unread::kNo) {
    ++survey.active_cables;
  }
  const bool both_read = near.info_unread == Unread::kNo && far.info_unread == Unread::kNo;
  if (!both_read) return;
  if (RunsBelowItsBest(near, far)) {
    survey.slow.push_back(ref);
  } else if ((near.speeds_enabled == 0 || far.speeds_enabled == 0) &&
             Gigabits(near.width, near.speed) > 0) {
    survey.rated.push_back(ref);
  }
}

// No link is Active, or, as files show it, no port has a LID. Where most ports are unread, the few
// that were seen prove nothing.
bool IsUnconfigured(const Fabric& fabric, const PortSurvey& survey) {
  const size_t unread = survey.info_unread.size() + survey.peer_unread.size();
  if (survey.active_cables == 0) return survey.stuck.size() > unread;
  return fabric.top_lid() == Lid(0) &&
         survey.hosts_without_lid.size() + survey.switches_without_lid.size() > unread;
}

}  // namespace

PortSurvey::PortSurvey(const Fabric& fabric) {
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    for (int number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
      const PortRef ref{id, PortNum(number)};
      const Port& port = node.ports[number];
      const bool is_cabled_host = fabric.IsHost(id) && port.peer;
      cabled_host_ports += is_cabled_host;
      if (port.info_unread != Unread::kNo) {
        info_unread.push_back(ref);
      } else if (port.peer_unread != Unread::kNo) {
        peer_unread.push_back(ref);
      } else if (!port.has_lid() && is_cabled_host) {
        hosts_without_lid.push_back(ref);
      } else if (!port.has_lid() &&
                 (node.is_switch() ? number == 0 : port.peer && !IsStuck(port))) {
        switches_without_lid.push_back(ref);
      }
      if (port.peer) {
        SurveyCable(fabric, ref, *this);
      } else if (number > 0 && IsStuck(port)) {
        stuck.push_back(ref);
      }
    }
  }
  unconfigured = IsUnconfigured(fabric, *this);
}

Width BestCommonWidth(const Port& a, const Port& b) {
  for (Width width : {Width::k12x, Width::k8x, Width::k4x, Width::k2x, Width::k1x}) {
    if ((a.widths_enabled & b.widths_enabled & static_cast<int>(width)) != 0) return width;
  }
  return Width::kUnknown;
}

Speed BestCommonSpeed(const Port& a, const Port& b) {
  return static_cast<Speed>(std::bit_floor<uint16_t>(a.speeds_enabled & b.speeds_enabled));
}

}  // namespace ibaudit::audit::checks
