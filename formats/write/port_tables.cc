// The tables that belong to ports: SL-to-VL maps and GUIDInfo blocks.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "formats/text/conventions.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

using TurnMap = std::pair<std::pair<PortNum, PortNum>, SlToVl>;

void WriteSlToVlSection(const Node& node, const Port& end, const std::vector<TurnMap>& maps,
                        std::ostream& out) {
  const std::string rule = "#" + std::string(56, '-') + "\n";
  std::string text = absl::StrFormat(
      "%s 0x%016x, base LID %d, \"%s\"\n"
      "#in out : 0  1  2  3  4  5  6  7  8  9  10 11 12 13 14 15\n%s",
      OpenSmTypeName(node.type), end.guid.value, end.lid.value, DiagsName(node), rule);
  for (const auto& [turn, map] : maps) {
    absl::StrAppendFormat(&text, "%-3d %-3d :", turn.first.value, turn.second.value);
    for (const uint8_t vl : map) absl::StrAppendFormat(&text, " %-2d", vl);
    text += '\n';
  }
  out << text << rule << "\n";
}

}  // namespace

void WriteSlToVl(const Fabric& fabric, std::ostream& out) {
  std::vector<PortRef> ends;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if (!node.sl_to_vl) continue;
    if (node.is_switch()) {
      ends.push_back({id, PortNum(0)});
    } else {
      for (const auto& [turn, map] : *node.sl_to_vl) ends.push_back({id, turn.second});
    }
  }
  std::ranges::stable_sort(ends, {},
                           [&](PortRef end) { return OpenSmSortKey(fabric.port(end).guid); });
  for (const PortRef end : ends) {
    const Node& node = fabric.node(end.node);
    std::vector<TurnMap> maps;
    for (const auto& [turn, map] : *node.sl_to_vl) {
      if (node.is_switch()) {
        maps.emplace_back(turn, map);
      } else if (turn.second == end.port) {
        maps.push_back({{}, map});
      }
    }
    std::ranges::stable_sort(maps, {}, [](const TurnMap& map) { return map.first.second; });
    WriteSlToVlSection(node, fabric.port(end), maps, out);
  }
}

void WriteGuidTables(const Fabric& fabric, std::ostream& out) {
  constexpr size_t kGuidsInBlock = 8;
  out << "# block, node GUID, port GUID, and the block's eight entries\n";
  for (const auto& [port_guid, table] : fabric.data().guid_tables) {
    const std::optional<PortRef> port = fabric.FindPort(port_guid);
    if (!port || table.unread != Unread::kNo) continue;
    for (size_t first = 0; first < table.entries.size(); first += kGuidsInBlock) {
      out << first / kGuidsInBlock << " " << FormatGuid(fabric.node(port->node).guid) << " "
          << FormatGuid(port_guid);
      for (size_t i = first; i < first + kGuidsInBlock; ++i) {
        out << " " << FormatGuid(i < table.entries.size() ? table.entries[i] : Guid());
      }
      out << "\n";
    }
  }
}

}  // namespace ibaudit::formats
