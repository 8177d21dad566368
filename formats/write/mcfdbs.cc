#include <vector>

#include "absl/strings/str_format.h"
#include "formats/opensm_order.h"
#include "formats/write/words.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {

void WriteMcfdbs(const Fabric& fabric, std::ostream& out) {
  if (!fabric.has_mfts()) return;
  // To leave a switch out would say that it has no entries.
  Mft unread(0);
  unread.MarkUnread(Lid(kFirstMulticastLid), Lid(kMaxMulticastLid), Unread::kNotInInput);
  for (const NodeId id : NodesInOpenSmOrder(fabric)) {
    const Node& node = fabric.node(id);
    if (!node.is_switch()) continue;
    const Mft& mft = node.mft ? *node.mft : unread;
    const std::vector<Lid> groups = mft.Groups();
    if (groups.empty() && mft.unread() == Unread::kNo) continue;
    out << absl::StreamFormat("\nSwitch 0x%016x\nLID    : Out Port(s)\n", node.guid.value);
    for (const Lid mlid : groups) {
      out << absl::StreamFormat("0x%04X :", mlid.value);
      for (const PortNum port : mft.Ports(mlid)) out << absl::StreamFormat(" 0x%03X ", port.value);
      out << "\n";
    }
    MarkUnreadMlids(mft, out);
  }
}

}  // namespace ibaudit::formats
