// Whether a fabric lacks something, or may hold what it does not show.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "fabric/fabric.h"
#include "fabric/read_list.h"

namespace ibaudit {

// Sentences for people, or none if all is there, for the commands that show a fabric and do not
// audit it.
using Gaps = std::vector<std::string>;

// Cables and addresses, and what the readers remarked on.
Gaps TopologyGaps(const Fabric& fabric);

// Each is for its own kind of table alone.
Gaps LftGaps(const Fabric& fabric);
Gaps MftGaps(const Fabric& fabric);
Gaps SlToVlGaps(const Fabric& fabric);
Gaps GuidTableGaps(const Fabric& fabric);

// The turns that OpenSM programs, from any port to a cabled one, whose SL-to-VL map is not read.
std::vector<Turn> TurnsWithoutMap(const Fabric& fabric);

// Whether a port that shows no cable may have one.
inline bool IsCablingUnread(const Port& port) {
  return !port.peer && (port.peer_unread != Unread::kNo || port.info_unread != Unread::kNo);
}

inline bool HasUnreadCabling(const Fabric& fabric) {
  return std::ranges::any_of(fabric.nodes(), [](const Node& node) {
    return std::ranges::any_of(node.ports, IsCablingUnread);
  });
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
