// ibdiagnet 2's db_csv and .far, with the sections and columns that ibaudit reads.

#include <algorithm>
#include <optional>
#include <ostream>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "formats/text/conventions.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

constexpr absl::string_view kIbdiagnetBanner = "# Written by ibaudit, in the form of ibdiagnet 2\n";

uint32_t DbCsvSpeedMask(uint16_t speeds) {
  uint32_t mask = 0;
  for (const auto& [speed, bit] : kDbCsvSpeeds) {
    if ((speeds & static_cast<uint16_t>(speed)) != 0) mask |= bit;
  }
  return mask;
}

// A port of unknown cabling is written as up, so that its want of a link reads back as unread.
void WriteDbCsvPort(const Fabric& fabric, PortRef ref, std::ostream& out) {
  const Node& node = fabric.node(ref.node);
  const Port& port = fabric.port(ref);
  const bool unknown = port.peer_unread != Unread::kNo;
  const bool is_port0 = ref.port == PortNum(0);
  if (is_port0 ? !node.is_switch() : !port.peer && !unknown && port.info_unread == Unread::kNo) {
    return;
  }
  out << FormatGuid(node.guid) << "," << FormatGuid(fabric.port(fabric.EndPort(ref)).guid) << ","
      << int{ref.port.value};
  if (port.info_unread != Unread::kNo) {
    out << ",N/A,N/A,N/A,N/A,N/A,N/A,N/A\n";
    return;
  }
  const PortState state = unknown ? std::max(port.state, PortState::kInit) : port.state;
  out << absl::StreamFormat(",%d,%d,%d,%d,%d,%d,%d\n", port.lid.value, port.lmc,
                            is_port0 ? 0 : static_cast<int>(state), static_cast<int>(port.width),
                            port.widths_enabled, DbCsvSpeedMask(static_cast<uint16_t>(port.speed)),
                            DbCsvSpeedMask(port.speeds_enabled));
}

void ForEachPortOf(const Fabric& fabric, auto visit) {
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    for (int number = 0; number <= fabric.node(id).port_count(); ++number) {
      visit(PortRef{id, PortNum(number)});
    }
  }
}

// `table` is null if the switch's groups are unread.
std::string FarTableText(const Node& node, const AdaptiveTable* table) {
  const std::string rule = std::string(45, '-') + "\n";
  std::string text = absl::StrCat("\nSwitch ", FormatGuid(node.guid), "\n\nGroups Definition:\n",
                                  "Group    Sub Group    WHBF    Ports\n", rule);
  for (size_t i = AdaptiveTable::kUnread + 1; table != nullptr && i < table->groups.size(); ++i) {
    absl::StrAppendFormat(&text, "%-8d 0            0       ", table->groups[i].number);
    for (const PortNum port : table->groups[i].ports) absl::StrAppend(&text, port.value, ",");
    text += "\n";
  }
  const Lid top = node.lft->top_unread() ? Lid(kMaxUnicastLid) : node.lft->top();
  absl::StrAppendFormat(&text, "\nLFT Definition:\nPLFT_NUM: 0, top: 0x%x\n", top.value);
  absl::StrAppend(&text, "LID       Static Port    Lid State    Group\n", rule);
  for (Lid lid(1); lid <= top; ++lid.value) {
    const std::optional<PortNum> port = node.lft->Lookup(lid);
    if (!port) continue;
    const uint16_t group = table != nullptr ? table->Lookup(lid) : AdaptiveTable::kUnread;
    const bool adaptive = group > AdaptiveTable::kUnread;
    const char* other = group == AdaptiveTable::kStatic ? "Static" : "Unread";
    absl::StrAppendFormat(&text, "0x%04x    %-14d %-12s %d\n", lid.value, port->value,
                          adaptive ? "Free" : other, adaptive ? table->groups[group].number : 0);
  }
  return text;
}

const AdaptiveTable* GroupsOf(const Fabric& fabric, const Node& node) {
  static const AdaptiveTable all_static;
  const FabricData& data = fabric.data();
  if (const auto found = data.adaptive.find(node.guid); found != data.adaptive.end()) {
    return found->second.get();
  }
  // Only the simulator is known to have no groups when it shows none.
  const bool has_none = data.adaptive.empty() && data.origin.kind == Origin::Kind::kSimulated;
  return has_none ? &all_static : nullptr;
}

}  // namespace

void WriteDbCsv(const Fabric& fabric, std::ostream& out) {
  out << kIbdiagnetBanner << "\nSTART_NODES\n"
      << "NodeDesc,NumPorts,NodeType,SystemImageGUID,NodeGUID,DeviceID,revision,VendorID\n";
  for (const Node& node : fabric.nodes()) {
    out << absl::StreamFormat("\"%s\",%d,%d,%s,%s,%d,%d,%d\n", DiagsName(node), node.port_count(),
                              static_cast<int>(node.type), FormatGuid(node.system_guid),
                              FormatGuid(node.guid), node.device_id, node.revision, node.vendor_id);
  }
  out << "END_NODES\n\nSTART_PORTS\nNodeGuid,PortGuid,PortNum,LID,LMC,PortState,LinkWidthActv,"
         "LinkWidthEn,LinkSpeedActv,LinkSpeedEn\n";
  ForEachPortOf(fabric, [&](PortRef ref) { WriteDbCsvPort(fabric, ref, out); });
  out << "END_PORTS\n\nSTART_SWITCHES\nNodeGUID,LinearFDBCap,MCastFDBCap,ENP0\n";
  for (const NodeId id : fabric.switches()) {
    const SwitchInfo& info = fabric.node(id).switch_info;
    out << absl::StreamFormat("%s,%d,%d,%d\n", FormatGuid(fabric.node(id).guid), info.lft_capacity,
                              info.mft_capacity, info.enhanced_port0 ? 1 : 0);
  }
  out << "END_SWITCHES\n\nSTART_LINKS\nNodeGuid1,PortNum1,NodeGuid2,PortNum2\n";
  ForEachPortOf(fabric, [&](PortRef near) {
    const std::optional<PortRef> far = fabric.port(near).peer;
    if (!far || *far < near) return;
    out << absl::StreamFormat("%s,%d,%s,%d\n", FormatGuid(fabric.node(near.node).guid),
                              near.port.value, FormatGuid(fabric.node(far->node).guid),
                              far->port.value);
  });
  out << "END_LINKS\n";
}

void WriteFar(const Fabric& fabric, std::ostream& out) {
  out << kIbdiagnetBanner << "\nFile version: 2\n";
  for (const NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    if (node.lft && !(out << FarTableText(node, GroupsOf(fabric, node)))) return;
  }
}

Gaps FarGaps(const Fabric& fabric) {
  Gaps gaps = LftGaps(fabric);
  const auto unread = std::ranges::count_if(fabric.switches(), [&](NodeId id) {
    const AdaptiveTable* table = GroupsOf(fabric, fabric.node(id));
    return table == nullptr || std::ranges::count(table->entries, AdaptiveTable::kUnread) > 0;
  });
  if (unread == 0) return gaps;
  gaps.push_back(absl::StrCat("the port groups of ", CountOf(unread, "switch", "switches"),
                              " are not all read: only a .far file gives them"));
  return gaps;
}

}  // namespace ibaudit::formats
