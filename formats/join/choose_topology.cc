#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/join/subnet.h"

namespace ibaudit::formats {
namespace {

struct TopologyOffer {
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

void BorrowLmcs(const Topology& other, Subnet& subnet) {
  for (NodeId id; id.value < other.data.nodes.size(); ++id.value) {
    for (const PortNum number : other.listed[id.value].lmcs) {
      const Port& port = other.data.port({id, number});
      if (const std::optional<PortRef> end = subnet.FindPort(port.guid)) {
        subnet.data().port(*end).lmc = port.lmc;
        subnet.topology.listed[end->node.value].lmcs.insert(end->port);
      }
    }
  }
}

}  // namespace

absl::StatusOr<Subnet> ChooseTopology(std::vector<FileContents>& files) {
  std::vector<TopologyOffer> offers;
  for (FileContents& file : files) {
    for (Topology& topology : file.topologies) offers.push_back({&topology, file.named});
  }
  if (offers.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "no topology goes with ", std::ranges::find_if(files, &FileContents::has_additions)->name,
        ": add ibnetdiscover's output or a subnet.lst"));
  }
  std::ranges::stable_sort(offers, {}, &TopologyOffer::rank);
  const auto standing = offers.front().standing();
  Subnet subnet(std::move(*offers.front().topology));
  RETURN_IF_ERROR(RequireOneSubnet(subnet));
  subnet.used.insert(subnet.topology.end.file);

  for (const TopologyOffer& offer : absl::MakeSpan(offers).subspan(1)) {
    if (offer.standing() == standing) {
      RETURN_IF_ERROR(RequireAgreement(*offer.topology, subnet));
      BorrowLmcs(*offer.topology, subnet);
      subnet.used.insert(offer.topology->end.file);
    } else if (offer.topology->has_lids) {
      for (const Node& node : offer.topology->data.nodes) subnet.elsewhere.insert(node.guid);
    }
  }
  return subnet;
}

}  // namespace ibaudit::formats
