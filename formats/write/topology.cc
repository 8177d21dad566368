// Nodes and cables, as ibnetdiscover, ibsim and OpenSM's .lst have them.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "fabric/gaps.h"
#include "fabric/names.h"
#include "formats/text/conventions.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {
namespace {

class TopologyWriter {
 public:
  TopologyWriter(const Fabric& fabric, bool for_ibsim, std::ostream& out)
      : fabric_(fabric), for_ibsim_(for_ibsim), out_(out) {}

  void WriteNode(NodeId id) {
    const Node& node = fabric_.node(id);
    out_ << absl::StreamFormat("\nvendid=0x%x\ndevid=0x%x\n", node.vendor_id, node.device_id);
    if (node.system_guid != Guid()) {
      out_ << absl::StreamFormat("sysimgguid=0x%x\n", node.system_guid.value);
    }
    if (node.is_switch()) {
      out_ << absl::StreamFormat(
          "switchguid=0x%x(%x)\nSwitch\t%d %s\t\t# %s %s port 0%s\n", node.guid.value,
          node.ports[0].guid.value, node.port_count(), QuotedId(node), QuotedName(node),
          node.switch_info.enhanced_port0 ? "enhanced" : "base", OwnAddress(node.ports[0]));
    } else {
      const bool is_ca = node.type == NodeType::kCa;
      out_ << absl::StreamFormat("%sguid=0x%x\n%s\t%d %s\t\t# %s\n", is_ca ? "ca" : "rt",
                                 node.guid.value, is_ca ? "Ca" : "Rt", node.port_count(),
                                 QuotedId(node), QuotedName(node));
    }
    for (int number = 1; number <= node.port_count(); ++number) {
      const Port& port = node.ports[number];
      if (port.peer) {
        WriteCable({id, PortNum(number)}, *port.peer);
      } else if (!for_ibsim_ && IsCablingUnread(port)) {
        out_ << kNotReadMark << "port " << number << "\n";
      }
    }
  }

 private:
  static std::string QuotedId(const Node& node) {
    const char host_letter = node.type == NodeType::kCa ? 'H' : 'R';
    return absl::StrFormat("\"%c-%016x\"", node.is_switch() ? 'S' : host_letter, node.guid.value);
  }

  std::string QuotedName(const Node& node) const {
    std::string name = DiagsName(node);
    // ibsim ends a name at the first quote, and looks for its settings anywhere in a line.
    if (for_ibsim_) {
      absl::StrReplaceAll({{"\"", "'"}, {"lid ", "lid_"}, {"lmc ", "lmc_"}, {"=", "-"}}, &name);
    }
    return absl::StrCat("\"", name, "\"");
  }

  static std::string OwnAddress(const Port& end) {
    if (end.info_unread != Unread::kNo) return "";
    return absl::StrCat(" lid ", end.lid.value, " lmc ", end.lmc);
  }

  std::string PortNumber(PortRef ref) const {
    std::string number = absl::StrCat("[", ref.port.value, "]");
    if (fabric_.node(ref.node).is_switch()) return number;
    return absl::StrFormat("%s(%x) ", number, fabric_.port(ref).guid.value);
  }

  std::string Rate(const Port& port) const {
    const bool has_width = LaneCount(port.width) != 0;
    const bool has_speed = ParseSpeed(Name(port.speed)).has_value();
    if (for_ibsim_) {
      return absl::StrCat(has_width ? Name(port.width) : "4x",
                          has_speed ? Name(port.speed) : "SDR");
    }
    return absl::StrCat(has_width ? Name(port.width) : "?x", has_speed ? Name(port.speed) : "???");
  }

  void WriteCable(PortRef near, PortRef far) {
    const Node& peer = fabric_.node(far.node);
    const Port& peer_end = fabric_.port(fabric_.EndPort(far));
    const bool from_switch = fabric_.node(near.node).is_switch();
    out_ << PortNumber(near) << "\t" << QuotedId(peer) << PortNumber(far) << "\t\t#"
         << (from_switch ? "" : OwnAddress(fabric_.port(near))) << " " << QuotedName(peer);
    if (peer_end.info_unread == Unread::kNo) out_ << " lid " << peer_end.lid.value;
    out_ << " " << Rate(fabric_.port(near)) << "\n";
  }

  const Fabric& fabric_;
  bool for_ibsim_;
  std::ostream& out_;
};

// Switches first, as ibnetdiscover has them.
std::vector<NodeId> InTopologyOrder(const Fabric& fabric) {
  std::vector<NodeId> order(fabric.switches().begin(), fabric.switches().end());
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    if (!fabric.node(id).is_switch()) order.push_back(id);
  }
  return order;
}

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

void WriteTopology(const Fabric& fabric, std::ostream& out) {
  out << "#\n# Topology file: generated by ibaudit\n#\n";
  if (const std::optional<PortRef> start = fabric.data().origin.local_port) {
    out << absl::StreamFormat("# Initiated from node %016x port %016x\n",
                              fabric.node(start->node).guid.value,
                              fabric.port(fabric.EndPort(*start)).guid.value);
  }
  TopologyWriter writer(fabric, /*for_ibsim=*/false, out);
  for (const NodeId id : InTopologyOrder(fabric)) writer.WriteNode(id);
}

void WriteIbsimNet(const Fabric& fabric, std::ostream& out) {
  std::vector<NodeId> order = InTopologyOrder(fabric);
  // Programs attach to the first port of the first node.
  const auto can_attach = [&](NodeId id) {
    const Node& node = fabric.node(id);
    return node.type == NodeType::kCa && node.port_count() >= 1 && node.ports[1].peer;
  };
  const std::optional<PortRef> start = fabric.data().origin.local_port;
  const auto first = start && can_attach(start->node) ? std::ranges::find(order, start->node)
                                                      : std::ranges::find_if(order, can_attach);
  if (first != order.end()) std::rotate(order.begin(), first, first + 1);

  size_t ports = 0;
  for (const Node& node : fabric.nodes()) ports += node.ports.size();
  out << absl::StreamFormat("# ibsim -s -n -N %d -S %d -P %d -L %d FILE\n", order.size() + 1,
                            fabric.switches().size() + 1, ports + 1, kMaxUnicastLid + 1);
  TopologyWriter writer(fabric, /*for_ibsim=*/true, out);
  for (const NodeId id : order) writer.WriteNode(id);
}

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
      } else if (port.peer || IsCablingUnread(port)) {
        out << kNotReadMark << "the cable at " << FormatGuid(fabric.node(id).guid) << " port "
            << number << "\n";
      }
    }
  }
}

}  // namespace ibaudit::formats
