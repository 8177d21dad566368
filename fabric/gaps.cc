#include "fabric/gaps.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

Gaps NodesThatLack(const Fabric& fabric, absl::string_view what,
                   absl::FunctionRef<bool(const Node&)> lacks) {
  const absl::Span<const Node> nodes = fabric.nodes();
  const auto first = std::ranges::find_if(nodes, lacks);
  if (first == nodes.end()) return {};
  const auto others = std::count_if(first + 1, nodes.end(), lacks);
  return {absl::StrCat(what, " of ", NodeName(*first),
                       others == 0 ? "" : " and " + CountOf(others, "other node"),
                       " could not all be read")};
}

}  // namespace

Gaps TopologyGaps(const Fabric& fabric) {
  Gaps gaps = NodesThatLack(fabric, "the ports", [](const Node& node) {
    return std::ranges::any_of(node.ports, [](const Port& port) {
      return port.peer_unread != Unread::kNo || port.info_unread != Unread::kNo;
    });
  });
  for (const Remark& remark : fabric.data().remarks) {
    if (remark.kind == Remark::Kind::kUnread) gaps.push_back(Printable(remark.text));
  }
  return gaps;
}

Gaps LftGaps(const Fabric& fabric) {
  return NodesThatLack(fabric, "the unicast entries", [](const Node& node) {
    return node.is_switch() && (!node.lft || node.lft->unread() != Unread::kNo);
  });
}

Gaps MftGaps(const Fabric& fabric) {
  return NodesThatLack(fabric, "the multicast entries", [](const Node& node) {
    return node.is_switch() && (!node.mft || node.mft->unread() != Unread::kNo);
  });
}

std::vector<Turn> TurnsWithoutMap(const Fabric& fabric) {
  std::vector<Turn> turns;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    const int last_in = node.is_switch() ? node.port_count() : 0;
    for (PortNum out(node.switch_info.enhanced_port0 ? 0 : 1); node.has_port(out); ++out.value) {
      if (out != PortNum(0) && !node.port(out).peer) continue;
      for (PortNum in; in.value <= last_in; ++in.value) {
        if (!node.sl_to_vl || !node.sl_to_vl->contains({in, out})) turns.push_back({id, in, out});
      }
    }
  }
  return turns;
}

Gaps SlToVlGaps(const Fabric& fabric) {
  std::vector<bool> lacks(fabric.nodes().size());
  for (const Turn& turn : TurnsWithoutMap(fabric)) {
    // Not all programs list the turns that no packet between two cables takes.
    const Node& node = fabric.node(turn.node);
    const bool is_used = node.port(turn.in).peer && node.port(turn.out).peer && turn.in != turn.out;
    if (is_used || !node.is_switch()) lacks[turn.node.value] = true;
  }
  return NodesThatLack(fabric, "the SL-to-VL maps", [&](const Node& node) -> bool {
    return lacks[&node - fabric.nodes().data()];
  });
}

Gaps GuidTableGaps(const Fabric& fabric) {
  const auto lacks_table = [&](const Port& port) {
    const auto table = fabric.data().guid_tables.find(port.guid);
    return table == fabric.data().guid_tables.end() || table->second.unread != Unread::kNo;
  };
  return NodesThatLack(fabric, "the GUIDInfo blocks", [&](const Node& node) {
    if (node.is_switch()) return lacks_table(node.ports[0]);
    return std::ranges::any_of(node.ports,
                               [&](const Port& port) { return port.peer && lacks_table(port); });
  });
}

}  // namespace ibaudit
