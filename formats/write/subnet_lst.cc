#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "formats/not_read_mark.h"
#include "formats/opensm_order.h"
#include "formats/subnet_lst_words.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

absl::string_view LstSpelling(const auto& spellings, auto value) {
  for (const auto& [known, spelling] : spellings) {
    if (known == value) return spelling;
  }
  return "??";
}

bool RunsTheSm(const Fabric& fabric, PortRef end) {
  const Port& port = fabric.port(end);
  if (port.sm_lid != Lid()) return port.sm_lid == port.lid;
  // OpenSM's own dump starts from it.
  const Origin& origin = fabric.data().origin;
  return origin.tables_are_intent && origin.local_port == end;
}

// OpenSM gives the vendor and the device another width in the second end of a line.
std::string LstEndText(const Fabric& fabric, PortRef ref, bool is_second) {
  const Node& node = fabric.node(ref.node);
  const PortRef end = fabric.EndPort(ref);
  std::string name = DiagsName(node);
  // A name must not pass for the rest of the line.
  if (absl::StrContains(name, "LID:")) std::ranges::replace(name, '}', ')');
  const char* host_type = node.type == NodeType::kCa ? "CA" : "Rt";
  return absl::StrFormat(
      "{ %s%s Ports:%02X SystemGUID:%016x NodeGUID:%016x PortGUID:%016x VenID:%0*X DevID:%04X "
      "Rev:%08X {%s} LID:%04X PN:%02X }",
      node.is_switch() ? "SW" : host_type, RunsTheSm(fabric, end) ? "-SM" : "", node.port_count(),
      node.system_guid.value, node.guid.value, fabric.port(end).guid.value, is_second ? 8 : 6,
      node.vendor_id, uint32_t{node.device_id} << (is_second ? 16 : 0), node.revision, name,
      fabric.port(end).lid.value, ref.port.value);
}

// A line has no way to leave out a LID or a state.
bool FitsLstLine(const Fabric& fabric, PortRef ref) {
  return fabric.port(ref).info_unread == Unread::kNo &&
         fabric.port(fabric.EndPort(ref)).info_unread == Unread::kNo;
}

}  // namespace

void WriteSubnetLst(const Fabric& fabric, std::ostream& out) {
  for (const NodeId id : NodesInOpenSmOrder(fabric)) {
    for (int number = 1; number <= fabric.node(id).port_count(); ++number) {
      const PortRef near{id, PortNum(number)};
      const Port& port = fabric.port(near);
      if (port.peer && FitsLstLine(fabric, near) && FitsLstLine(fabric, *port.peer)) {
        out << absl::StreamFormat("%s %s PHY=%s LOG=%s SPD=%s\n", LstEndText(fabric, near, false),
                                  LstEndText(fabric, *port.peer, true),
                                  LaneCount(port.width) == 0 ? "??" : Name(port.width),
                                  LstSpelling(kLstStates, port.state),
                                  LstSpelling(kLstSpeeds, port.speed));
      } else if (port.peer || port.peer_unread != Unread::kNo || port.info_unread != Unread::kNo) {
        out << kNotReadMark << "the cable at " << FormatGuid(fabric.node(id).guid) << " port "
            << number << "\n";
      }
    }
  }
}

}  // namespace ibaudit::formats
