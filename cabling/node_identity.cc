#include "cabling/node_identity.h"

#include <algorithm>

namespace ibaudit::cabling {

bool LacksNodeInfo(const Node& node) { return node.vendor_id == 0 && node.device_id == 0; }

bool HasCountedGuids(const Node& node) {
  // The count starts at 0x100000, far below any GUID that opens with a company's id.
  const bool in_counted_range = node.guid.value >= 0x100000 && node.guid.value < 0x1000000;
  const auto lacks_address = [](const Port& port) {
    return port.info_unread == Unread::kNotInInput;
  };
  return in_counted_range && LacksNodeInfo(node) && std::ranges::any_of(node.ports, lacks_address);
}

bool BorrowsPortGuid(const Node& node) {
  return !node.is_switch() && LacksNodeInfo(node) &&
         std::ranges::count(node.ports, node.guid, &Port::guid) > 0;
}

}  // namespace ibaudit::cabling
