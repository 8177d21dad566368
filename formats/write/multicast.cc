// Multicast tables, as opensm.mcfdbs and dump_fts -M have them.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "formats/text/conventions.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

void WritePortRuler(int port_count, std::ostream& out) {
  std::string tens;
  std::string ones;
  for (int port = 0; port <= port_count; ++port) {
    tens += {port % 10 == 0 ? static_cast<char>('0' + port / 10 % 10) : ' ', ' '};
    ones += {static_cast<char>('0' + port % 10), ' '};
  }
  if (port_count > 9) out << "            " << tens << "\n";
  out << "     Ports: " << ones << "\n MLid\n";
}

}  // namespace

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

void WriteMfts(const Fabric& fabric, std::ostream& out) {
  for (const NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    if (!node.mft) continue;
    const std::vector<Lid> groups = node.mft->Groups();
    const int last = std::clamp<int>(kFirstMulticastLid + node.switch_info.mft_capacity - 1,
                                     groups.empty() ? kFirstMulticastLid : groups.back().value,
                                     kMaxMulticastLid);
    out << absl::StreamFormat("Multicast mlids [0x%x-0x%x] of switch Lid %d guid 0x%016x (%s):\n",
                              kFirstMulticastLid, last, node.ports[0].lid.value, node.guid.value,
                              DiagsName(node));
    WritePortRuler(node.port_count(), out);
    for (const Lid mlid : groups) {
      std::string columns(2 * (node.port_count() + 1), ' ');
      for (const PortNum port : node.mft->Ports(mlid)) columns[2 * port.value] = 'x';
      out << absl::StreamFormat("0x%04x      %s\n", mlid.value, columns);
    }
    MarkUnreadMlids(*node.mft, out);
    out << groups.size() << " valid mlids dumped \n";
  }
}

}  // namespace ibaudit::formats
