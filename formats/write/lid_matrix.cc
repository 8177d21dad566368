#include <string>

#include "absl/strings/str_format.h"
#include "formats/opensm_order.h"
#include "formats/write/hop_counts.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {

void WriteLidMatrix(const Fabric& fabric, std::ostream& out) {
  constexpr absl::string_view kDigits = "0123456789abcdef";
  const HopCounts hops(fabric);
  for (const NodeId id : NodesInOpenSmOrder(fabric)) {
    const Node& node = fabric.node(id);
    if (!node.is_switch()) continue;
    std::string text = absl::StrFormat("Switch: guid 0x%016x\n", node.guid.value);
    for (Lid lid(1); lid <= fabric.top_lid(); ++lid.value) {
      if (fabric.Owners(lid).empty()) continue;
      const PortRef owner = fabric.Owners(lid).front();
      const int fewest = hops.From(id, owner);
      if (fewest == HopCounts::kNoPath) continue;
      absl::StrAppendFormat(&text, "0x%04x:", lid.value);
      for (int port = 0; port <= node.port_count(); ++port) {
        const int count = port == 0 ? fewest : hops.Through({id, PortNum(port)}, owner);
        text += {' ', kDigits[count / 16], kDigits[count % 16]};
      }
      absl::StrAppendFormat(&text, " # portguid 0x%016x\n", fabric.port(owner).guid.value);
    }
    if (!(out << text)) return;
  }
}

}  // namespace ibaudit::formats
