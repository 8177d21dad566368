// When something that a fabric does not show may be there all the same.

#pragma once

#include <algorithm>

#include "fabric/fabric.h"

namespace ibaudit {

// Whether a port that shows no cable may have one.
inline bool IsCablingUnread(const Port& port) {
  return !port.peer && (port.peer_unread != Unread::kNo || port.info_unread != Unread::kNo);
}

// A port whose LID is unread makes no pair at all, not even an unknown one.
inline bool HasUnreadLid(const Node& node) {
  if (node.is_switch()) return node.ports[0].info_unread != Unread::kNo;
  return std::ranges::any_of(
      node.ports, [](const Port& port) { return port.peer && port.info_unread != Unread::kNo; });
}

// Whether a file was damaged or a sweep was stopped. The remark does not say what that cost.
inline bool HasUnreadRemark(const Fabric& fabric) {
  return std::ranges::count(fabric.data().remarks, Remark::Kind::kUnread, &Remark::kind) > 0;
}

}  // namespace ibaudit
