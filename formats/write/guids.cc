#include "fabric/names.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {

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
