#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/join/join.h"

namespace ibaudit::formats {
namespace {

struct TopologyCandidate {
  Topology* topology;
  bool named;

  // Only topologies of one standing have to agree.
  auto standing() const { return std::pair(!topology->has_lids, !named); }
  auto rank() const {
    return std::tuple(standing(), -topology->cables, !topology->complaints.empty(), topology->form);
  }
};

Guid EndPortGuid(const Topology& topology, PortRef port) {
  return topology.data.port(topology.EndPort(port)).guid;
}

absl::Status TwoSubnets(absl::string_view where) {
  return absl::InvalidArgumentError(absl::StrCat("there are two subnets in ", where,
                                                 ": name the topology and the tables of one"));
}

// No sweep goes through a host, so the switches of one subnet are joined to each other.
absl::Status RequireOneSubnet(Subnet& subnet) {
  const Topology& topology = subnet.topology;
  if (!topology.has_lids || !topology.complaints.empty()) return absl::OkStatus();
  const auto apart = topology.FindUnjoinedSwitches();
  if (!apart) return absl::OkStatus();
  return TwoSubnets(absl::StrCat(topology.end.file, ", as no cables join ",
                                 NodeName(subnet.node(apart->first)), " to ",
                                 NodeName(subnet.node(apart->second))));
}

// Whether the cable at `end` carries data, unless that is unread. States are not compared end by
// end, since a .lst may give one for both.
std::optional<bool> IsActive(const FabricData& data, PortRef end) {
  const Port& near = data.port(end);
  const Port& far = data.port(*near.peer);
  if (near.info_unread != Unread::kNo || far.info_unread != Unread::kNo) return {};
  return near.state == PortState::kActive && far.state == PortState::kActive;
}

// The first thing that `other` says of a node and `subnet` does not, or "".
std::string FindDisagreement(const Topology& other, NodeId id, Subnet& subnet) {
  const Node& node = other.data.node(id);
  for (PortNum number(1); node.has_port(number); ++number.value) {
    const std::optional<PortRef> peer = node.port(number).peer;
    if (!peer) continue;
    const auto cable = [&] { return absl::StrCat(NodeName(node), " port ", number.value); };
    const std::optional<PortRef> end = subnet.FindPort(EndPortGuid(other, {id, number}));
    if (!end || !subnet.node(end->node).has_port(number)) return cable();
    const std::optional<PortRef> chosen = subnet.node(end->node).port(number).peer;
    if (!chosen || chosen->port != peer->port ||
        EndPortGuid(subnet.topology, *chosen) != EndPortGuid(other, *peer)) {
      return cable();
    }
    if (other.has_port_states() && !subnet.data().origin.assumes_active) {
      const std::optional<bool> there = IsActive(other.data, {id, number});
      const std::optional<bool> here = IsActive(subnet.data(), {end->node, number});
      if (there && here && there != here) return "the state of " + cable();
    }
    const Port& address = node.port(end->port);
    if (address.info_unread == Unread::kNo && address.lid != subnet.data().port(*end).lid) {
      return "the LID of " + NodeName(node);
    }
  }
  return "";
}

absl::Status RequireAgreement(const Topology& other, Subnet& subnet) {
  const std::string both = absl::StrCat(subnet.topology.end.file, " and ", other.end.file);
  const auto is_shared_switch = [&](const Node& node) {
    return node.is_switch() && subnet.FindNode(node.guid);
  };
  if (std::ranges::any_of(other.data.nodes, &Node::is_switch) &&
      std::ranges::none_of(other.data.nodes, is_shared_switch)) {
    return TwoSubnets(both);
  }
  std::string what;
  for (NodeId id; what.empty() && id.value < other.data.nodes.size(); ++id.value) {
    what = FindDisagreement(other, id, subnet);
  }
  if (what.empty() && other.complaints.empty() && other.cables != subnet.topology.cables) {
    what = "the number of cables";
  }
  if (what.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(both, " disagree on ", what, ": name the one that goes with the tables"));
}

void BorrowLmcsAndLabels(const Topology& other, Subnet& subnet) {
  for (NodeId id; id.value < other.data.nodes.size(); ++id.value) {
    const Node& node = other.data.node(id);
    if (const auto same = subnet.FindNode(node.guid); same && !node.port_labels.empty()) {
      subnet.node(*same).port_labels = node.port_labels;
    }
    for (const PortNum number : other.listed[id.value].lmcs) {
      const Port& port = other.data.port({id, number});
      if (const std::optional<PortRef> end = subnet.FindPort(port.guid)) {
        subnet.data().port(*end).lmc = port.lmc;
        subnet.topology.listed[end->node.value].lmcs.insert(end->port);
      }
    }
  }
}

// `other` agrees with `subnet`, which thus has all its cables.
void BorrowPortStates(const Topology& other, Subnet& subnet) {
  if (!other.has_port_states() || !subnet.data().origin.assumes_active) return;
  for (NodeId id; id.value < other.data.nodes.size(); ++id.value) {
    const Node& node = other.data.node(id);
    for (PortNum number(1); node.has_port(number); ++number.value) {
      if (!node.port(number).peer) continue;
      const NodeId same = subnet.FindPort(EndPortGuid(other, {id, number}))->node;
      subnet.data().port({same, number}).state = node.port(number).state;
    }
  }
  subnet.data().origin.assumes_active = other.cables < subnet.topology.cables;
}

// The ports that any table routes out of, by the switch's GUID.
using UsedPorts = absl::flat_hash_map<Guid, PortSet>;

UsedPorts FindUsedPorts(const std::vector<FileContents>& files) {
  UsedPorts used;
  for (const FileContents& file : files) {
    for (const LftListing& table : file.lfts) {
      PortSet& ports = used[table.guid];
      for (const uint8_t port : table.ports) ports.insert(PortNum(port));
    }
    for (const auto* tables : {&file.mfts, &file.mcfdbs.tables}) {
      for (const MftListing& table : *tables) {
        for (const MftListing::Row& row : table.rows) {
          for (const PortNum port : row.ports.value_or(PortSet())) used[table.guid].insert(port);
        }
      }
    }
  }
  return used;
}

// A node's own lines stand together, by port number.
bool MayLieOutside(const Topology& topology, PortRef port) {
  const PortRef first = topology.first_port.value_or(port);
  const PortRef last = topology.last_port.value_or(port);
  return topology.listed[port.node.value].ports.empty() ||
         (port.node == first.node && port.port < first.port) ||
         (port.node == last.node && port.port > last.port);
}

// Why the file seems cut, or "".
std::string FindSignOfCut(const Topology& topology, const UsedPorts& used) {
  if (const auto apart = topology.FindUnjoinedSwitches()) {
    return absl::StrCat("no cables join ", NodeName(topology.data.node(apart->first)), " to ",
                        NodeName(topology.data.node(apart->second)));
  }
  // A cable that is really gone has two ends, and one inside the file vouches for one outside.
  int unexplained = 0;
  PortRef example;
  for (NodeId id; id.value < topology.data.nodes.size(); ++id.value) {
    const Node& node = topology.data.node(id);
    const auto ports = used.find(node.guid);
    if (!node.is_switch() || ports == used.end()) continue;
    for (const PortNum port : ports->second) {
      if (port == PortNum(0) || !node.has_port(port) || node.port(port).peer) continue;
      const bool outside = MayLieOutside(topology, {id, port});
      unexplained += outside ? 1 : -1;
      if (outside) example = {id, port};
    }
  }
  if (unexplained <= 0) return "";
  return absl::StrCat("it lacks ", NodeName(topology.data.node(example.node)), " port ",
                      example.port.value, ", which the tables use");
}

}  // namespace

absl::StatusOr<Subnet> ChooseTopology(std::vector<FileContents>& files) {
  std::vector<TopologyCandidate> candidates;
  for (FileContents& file : files) {
    for (Topology& topology : file.topologies) candidates.push_back({&topology, file.named});
  }
  if (candidates.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "no topology goes with ", std::ranges::find_if(files, &FileContents::has_additions)->name,
        ": add ibnetdiscover's output, a subnet.lst or an ibdiagnet2.db_csv",
        ShowUnknownLine(files)));
  }
  std::ranges::stable_sort(candidates, {}, &TopologyCandidate::rank);
  const auto standing = candidates.front().standing();
  Subnet subnet(std::move(*candidates.front().topology));
  RETURN_IF_ERROR(RequireOneSubnet(subnet));
  subnet.used.insert(subnet.topology.end.file);
  subnet.data().origin.assumes_active = !subnet.topology.has_port_states();

  for (const TopologyCandidate& candidate : absl::MakeSpan(candidates).subspan(1)) {
    if (candidate.standing() == standing) {
      RETURN_IF_ERROR(RequireAgreement(*candidate.topology, subnet));
      BorrowLmcsAndLabels(*candidate.topology, subnet);
      BorrowPortStates(*candidate.topology, subnet);
      subnet.used.insert(candidate.topology->end.file);
    } else if (candidate.topology->has_lids) {
      for (const Node& node : candidate.topology->data.nodes) subnet.elsewhere.insert(node.guid);
    }
  }
  return subnet;
}

void LookForCutsInOnceListed(std::vector<FileContents>& files) {
  std::optional<UsedPorts> used;
  for (FileContents& file : files) {
    for (Topology& topology : file.topologies) {
      if (!topology.lists_cables_once || !topology.complaints.empty()) continue;
      if (!used) used = FindUsedPorts(files);
      const std::string sign = FindSignOfCut(topology, *used);
      if (sign.empty()) continue;
      topology.complaints.Add(topology.end, "the file seems cut: " + sign);
      topology.MarkAllUnlistedPortsUnread();
    }
  }
}

}  // namespace ibaudit::formats
