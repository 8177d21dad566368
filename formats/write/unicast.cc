// OpenSM's dumps of unicast routing: opensm.fdbs, opensm-lfts.dump and opensm-lid-matrix.dump.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "fabric/fabric.h"
#include "formats/text/conventions.h"
#include "formats/write/writers.h"
#include "tbb/parallel_for.h"

namespace ibaudit::formats {
namespace {

// The fewest cables from a switch to an end port, as OpenSM counts them: Active or not.

class HopCounts {
 public:
  static constexpr int kNoPath = 0xFF;

  // Takes a byte for each pair of switches.
  explicit HopCounts(const Fabric& fabric);

  int From(NodeId from_switch, PortRef owner) const;
  // If the first cable is the one at `exit`, which may be any number.
  int Through(PortRef exit, PortRef owner) const;

 private:
  const Fabric& fabric_;
  std::vector<int> index_;  // by NodeId; negative for a host
  std::vector<std::vector<uint8_t>> between_switches_;
};

HopCounts::HopCounts(const Fabric& fabric)
    : fabric_(fabric),
      index_(fabric.nodes().size(), -1),
      between_switches_(fabric.switches().size()) {
  const int count = static_cast<int>(fabric.switches().size());
  for (int i = 0; i < count; ++i) index_[fabric.switches()[i].value] = i;
  std::vector<std::vector<int>> neighbours(count);
  for (int i = 0; i < count; ++i) {
    for (const Port& port : fabric.node(fabric.switches()[i]).ports) {
      if (port.peer && index_[port.peer->node.value] >= 0) {
        neighbours[i].push_back(index_[port.peer->node.value]);
      }
    }
  }
  tbb::parallel_for(0, count, [&](int start) {
    std::vector<uint8_t>& hops = between_switches_[start];
    hops.assign(count, kNoPath);
    hops[start] = 0;
    std::vector<int> queue = {start};
    for (size_t i = 0; i < queue.size() && hops[queue[i]] + 1 < kNoPath; ++i) {
      for (const int next : neighbours[queue[i]]) {
        if (hops[next] != kNoPath) continue;
        hops[next] = hops[queue[i]] + 1;
        queue.push_back(next);
      }
    }
  });
}

int HopCounts::From(NodeId from_switch, PortRef owner) const {
  const bool is_host = index_[owner.node.value] < 0;
  const int home = index_[(is_host ? *fabric_.port(owner).peer : owner).node.value];
  if (home < 0) return kNoPath;
  return std::min(between_switches_[index_[from_switch.value]][home] + (is_host ? 1 : 0), kNoPath);
}

int HopCounts::Through(PortRef exit, PortRef owner) const {
  if (exit == owner) return 0;
  if (!fabric_.node(exit.node).has_port(exit.port) || !fabric_.port(exit).peer) return kNoPath;
  const PortRef peer = *fabric_.port(exit).peer;
  if (peer == owner) return 1;
  return index_[peer.node.value] < 0 ? kNoPath : std::min(From(peer.node, owner) + 1, kNoPath);
}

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
