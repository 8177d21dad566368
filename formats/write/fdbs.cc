#include <algorithm>
#include <string>

#include "absl/strings/str_format.h"
#include "formats/opensm_order.h"
#include "formats/write/hop_counts.h"
#include "formats/write/words.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

// What follows the port: the hops by it, and whether another port has fewer.
void AppendFdbsHops(const Fabric& fabric, const HopCounts& hops, PortRef exit, Lid lid,
                    std::string& text) {
  const absl::Span<const PortRef> owners = fabric.Owners(lid);
  const int taken = owners.empty() ? HopCounts::kNoPath : hops.Through(exit, owners.front());
  if (taken == HopCounts::kNoPath) {
    text += "HOPS UNKNOWN\n";
    return;
  }
  const int fewest = hops.From(exit.node, owners.front());
  if (taken == fewest) {
    absl::StrAppendFormat(&text, "%02d   : yes\n", taken);
    return;
  }
  PortRef best{exit.node, PortNum(0)};
  while (hops.Through(best, owners.front()) != fewest) ++best.port.value;
  absl::StrAppendFormat(&text, "%02d   : No %d hop path possible via port %d!\n", taken, fewest,
                        best.port.value);
}

}  // namespace

void WriteFdbs(const Fabric& fabric, std::ostream& out) {
  const HopCounts hops(fabric);
  for (const NodeId id : NodesInOpenSmOrder(fabric)) {
    const Node& node = fabric.node(id);
    if (!node.lft) continue;
    std::string text = absl::StrFormat(
        "dump_ucast_routes: Switch 0x%016x\nLID    : Port : Hops : Optimal\n", node.guid.value);
    const Lid top = std::max(node.lft->top(), fabric.top_lid());
    for (Lid lid(1); lid <= top; ++lid.value) {
      const std::optional<PortNum> port = node.lft->Lookup(lid);
      if (port == kNoRoute) {
        absl::StrAppendFormat(&text, "0x%04X : UNREACHABLE\n", lid.value);
      } else if (port) {
        absl::StrAppendFormat(&text, "0x%04X : %03d  : ", lid.value, port->value);
        AppendFdbsHops(fabric, hops, {id, *port}, lid, text);
      }
    }
    if (!(out << text)) return;
    MarkUnreadLids(
        1, top.value, [&](Lid lid) { return node.lft->Lookup(lid).has_value(); }, out);
  }
}

}  // namespace ibaudit::formats
