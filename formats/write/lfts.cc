#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "formats/opensm_order.h"
#include "formats/write/words.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

// OpenSM's loader finds a row's port by this GUID, so the tables hold even if the LIDs change.
std::vector<std::string> OwnerComments(const Fabric& fabric) {
  std::vector<std::string> comments(kMaxUnicastLid + 1, "unknown node and type");
  for (Lid lid(1); lid <= fabric.top_lid(); ++lid.value) {
    if (fabric.Owners(lid).empty()) continue;
    const PortRef owner = fabric.Owners(lid).front();
    const Node& node = fabric.node(owner.node);
    comments[lid.value] = absl::StrFormat("%s portguid 0x%016x: '%s'", OpenSmTypeName(node.type),
                                          fabric.port(owner).guid.value, DiagsName(node));
  }
  return comments;
}

}  // namespace

void WriteLfts(const Fabric& fabric, std::ostream& out) {
  const std::vector<std::string> comments = OwnerComments(fabric);
  for (const NodeId id : NodesInOpenSmOrder(fabric)) {
    const Node& node = fabric.node(id);
    if (!node.lft) continue;
    const Lid top = std::max(node.lft->top(), fabric.top_lid());
    std::string text =
        absl::StrFormat("Unicast lids [0-%d] of switch Lid %d guid 0x%016x ('%s'):\n", top.value,
                        node.ports[0].lid.value, node.guid.value, DiagsName(node));
    for (Lid lid(1); lid <= top; ++lid.value) {
      const PortNum port = node.lft->Lookup(lid).value_or(kNoRoute);
      if (port == kNoRoute) continue;
      absl::StrAppendFormat(&text, "0x%04x %03d # %s\n", lid.value, port.value,
                            comments[lid.value]);
    }
    if (!(out << text)) return;
    MarkUnreadLids(
        1, top.value, [&](Lid lid) { return node.lft->Lookup(lid).has_value(); }, out);
    out << top.value << " lids dumped\n";
  }
}

}  // namespace ibaudit::formats
