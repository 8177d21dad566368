#include "cabling/match/pairing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "cabling/node_identity.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

// A node by its own name needs no port; one by its system's name is picked by the port.
std::optional<int> FindAnchoredNode(const Plan& plan, const CableGraphs& graphs,
                                    const Anchor& anchor) {
  const std::string name = NameKey(Printable(anchor.name));
  const std::string port = NameKey(anchor.port);
  std::vector<int> in_system;
  std::vector<int> with_port;
  for (int i = 0; i < std::ssize(plan.nodes); ++i) {
    const GraphNode& node = graphs[kPlanned][i];
    if (node.name == name || node.name == absl::StrCat(name, " ", port)) return i;
    if (node.system != name) continue;
    in_system.push_back(i);
    const auto has_label = [&](const PlanPort& planned) { return NameKey(planned.label) == port; };
    if (std::ranges::any_of(plan.nodes[i].ports, has_label)) with_port.push_back(i);
  }
  if (in_system.size() == 1) return in_system[0];
  if (with_port.size() == 1) return with_port[0];
  return {};
}

absl::Status PairAnchor(const Plan& plan, const Fabric& fabric, const CableGraphs& graphs,
                        const Anchor& anchor, Pairing& pairing) {
  const auto error = [&](absl::string_view why) {
    return absl::InvalidArgumentError(Printable(absl::StrCat(
        "--anchor ", anchor.name, ":", anchor.port, "=", FormatGuid(anchor.guid), ": ", why)));
  };
  const std::optional<int> planned = FindAnchoredNode(plan, graphs, anchor);
  if (!planned) return error("the plan has no such name and port");
  const std::optional<PortRef> port = fabric.FindPort(anchor.guid);
  const std::optional<NodeId> found = port ? port->node : fabric.FindNode(anchor.guid);
  if (!found) return error("no port or node of the fabric has this GUID");
  const int node = static_cast<int>(found->value);
  if (!RolesAgree(graphs[kPlanned][*planned], graphs[kFound][node])) {
    return error("one is a switch and the other is a host");
  }
  pairing.Pair(*planned, node, PairedBy::kAnchor);
  if (pairing.partner[kFound][node] != *planned) return error("it contradicts another anchor");
  return absl::OkStatus();
}

// For each found node, the planned node that has its GUID, where no other node has it too.
std::vector<int> ClaimsByGuid(const Plan& plan, const Fabric& fabric) {
  absl::flat_hash_map<Guid, std::array<int, 2>> uses;
  for (const PlanNode& node : plan.nodes) ++uses[node.guid][kPlanned];
  for (const Node& node : fabric.nodes()) ++uses[node.guid][kFound];
  std::vector<int> claims(fabric.nodes().size(), kNoNode);
  for (int i = 0; i < std::ssize(plan.nodes); ++i) {
    const Guid guid = plan.nodes[i].guid;
    if (guid == Guid() || std::ranges::max(uses[guid]) > 1) continue;
    if (const std::optional<NodeId> node = fabric.FindNode(guid)) {
      claims[node->value] = i;
    } else if (const std::optional<PortRef> port = fabric.FindPort(guid)) {
      claims[port->node.value] = i;
    }
  }
  for (size_t found = 0; found < claims.size(); ++found) {
    if (HasCountedGuids(fabric.nodes()[found])) claims[found] = kNoNode;
  }
  return claims;
}

// The nodes that `wanted` accepts, by one of their names.
template <typename Map>
Map GroupNodes(const CableGraphs& graphs, std::string GraphNode::*key, auto wanted) {
  Map groups;
  for (const Side side : kBothSides) {
    for (int i = 0; i < std::ssize(graphs[side]); ++i) {
      const std::string& name = graphs[side][i].*key;
      if (!name.empty() && wanted(side, i)) groups[name][side].push_back(i);
    }
  }
  return groups;
}

// As ClaimsByGuid(), for its name or, where its system has no other node, the system's.
std::vector<int> ClaimsByName(const CableGraphs& graphs) {
  std::vector<int> claims(graphs[kFound].size(), kNoNode);
  for (const auto key : {&GraphNode::system, &GraphNode::name}) {
    for (const auto& [name, nodes] : GroupNodes<absl::flat_hash_map<absl::string_view, Tie>>(
             graphs, key, [](Side, int) { return true; })) {
      if (nodes[kPlanned].size() == 1 && nodes[kFound].size() == 1 &&
          NamesAgree(graphs[kPlanned][nodes[kPlanned][0]], graphs[kFound][nodes[kFound][0]])) {
        claims[nodes[kFound][0]] = nodes[kPlanned][0];
      }
    }
  }
  return claims;
}

class NodePairer {
 public:
  NodePairer(const Plan& plan, const Fabric& fabric, const CableGraphs& graphs, Pairing& pairing)
      : graphs_(graphs),
        pairing_(pairing),
        by_guid_(ClaimsByGuid(plan, fabric)),
        by_name_(ClaimsByName(graphs)) {
    for (std::vector<int>* claims : {&by_guid_, &by_name_}) {
      for (size_t found = 0; found < claims->size(); ++found) {
        int& claim = (*claims)[found];
        if (claim != kNoNode && !RolesAgree(graphs[kPlanned][claim], graphs[kFound][found])) {
          claim = kNoNode;
        }
      }
    }
  }

  void Run() {
    PairByIdentity();
    PairSwitchesByPosition(graphs_, pairing_);
    SettleDisputes();
    PairByIdentity();
    PairByPosition(graphs_, Reach::kHostsThatFit, pairing_);
    PairLastAdapters();
    PairByPosition(graphs_, Reach::kAllHosts, pairing_);
    pairing_.ties = TiesByPosition(graphs_, pairing_);
    for (Tie& host : FreeAdapters()) pairing_.ties.push_back(std::move(host));
    for (size_t found = 0; found < by_guid_.size(); ++found) {
      pairing_.identity[found] = by_guid_[found] != kNoNode ? by_guid_[found] : by_name_[found];
    }
  }

 private:
  // Whether a found node has the GUID of one planned node and the name of another.
  bool IsDisputed(int found) const {
    return by_guid_[found] != kNoNode && by_name_[found] != kNoNode &&
           by_guid_[found] != by_name_[found];
  }

  void PairByIdentity() {
    for (int found = 0; found < std::ssize(by_guid_); ++found) {
      if (by_guid_[found] == kNoNode || IsDisputed(found)) continue;
      pairing_.Pair(by_guid_[found], found, PairedBy::kGuid);
    }
    for (int found = 0; found < std::ssize(by_name_); ++found) {
      if (by_name_[found] != kNoNode) pairing_.Pair(by_name_[found], found, PairedBy::kName);
    }
  }

  // Either an adapter went to another host or a host got another name, and the cables say which.
  void SettleDisputes() {
    std::vector<int> renamed;
    for (int found = 0; found < std::ssize(by_guid_); ++found) {
      if (IsDisputed(found) && VotesFor(graphs_, pairing_, by_guid_[found], found) >=
                                   VotesFor(graphs_, pairing_, by_name_[found], found)) {
        renamed.push_back(found);
      }
    }
    for (const int found : renamed) {
      const int planned = pairing_.partner[kFound][found];
      if (planned != kNoNode && pairing_.by[planned] == PairedBy::kName) {
        pairing_.Release(kFound, found);
      }
    }
    for (const int found : renamed) pairing_.Pair(by_guid_[found], found, PairedBy::kGuid);
  }

  // The free adapters of each host that the plan names without telling its adapters apart.
  std::vector<Tie> FreeAdapters() const {
    const auto wanted = [&](Side side, int i) {
      const GraphNode& node = graphs_[side][i];
      return !pairing_.paired(side, i) &&
             (side == kFound ? node.is_host() : !node.is_switch() && node.name == node.system);
    };
    std::vector<Tie> hosts;
    for (auto& [name, nodes] :
         GroupNodes<absl::btree_map<absl::string_view, Tie>>(graphs_, &GraphNode::system, wanted)) {
      if (!nodes[kPlanned].empty() && !nodes[kFound].empty()) hosts.push_back(std::move(nodes));
    }
    return hosts;
  }

  void PairLastAdapters() {
    for (const Tie& host : FreeAdapters()) {
      if (host[kPlanned].size() == 1 && host[kFound].size() == 1) {
        pairing_.Pair(host[kPlanned][0], host[kFound][0], PairedBy::kName);
      }
    }
  }

  const CableGraphs& graphs_;
  Pairing& pairing_;
  std::vector<int> by_guid_;  // both by found node
  std::vector<int> by_name_;
};

// Gives `presence` to those of `nodes` that are absent so far, and to all absent ones behind them.
void MarkWithAllBehind(const std::vector<GraphNode>& graph, std::vector<int> nodes,
                       Presence presence, std::vector<Presence>& of) {
  const auto enter = [&](int node) {
    if (of[node] != Presence::kAbsent) return false;
    of[node] = presence;
    return true;
  };
  std::erase_if(nodes, [&](int node) { return !enter(node); });
  Flood(graph, nodes, [&](FarEnd far) { return enter(far.node); });
}

std::vector<int> BehindUnreadPorts(const CableGraphs& graphs, const Pairing& pairing, Side side) {
  std::vector<int> hidden;
  for (int node = 0; node < std::ssize(graphs[side]); ++node) {
    if (!pairing.paired(side, node)) continue;
    const GraphNode& self = graphs[side][node];
    const GraphNode& partner = graphs[OtherSide(side)][pairing.partner[side][node]];
    const bool any_unread = self.any_port && std::ranges::any_of(partner.ports, &FarEnd::unread);
    for (size_t port = 1; port < self.ports.size(); ++port) {
      if (self.ports[port].cabled() && (any_unread || partner.At(port).unread)) {
        hidden.push_back(self.ports[port].node);
      }
    }
  }
  return hidden;
}

std::vector<bool> ChipsWithUnplannedInside(const CableGraphs& graphs, const Pairing& pairing) {
  absl::flat_hash_set<absl::string_view> planned_inside;
  for (const GraphNode& node : graphs[kPlanned]) {
    if (std::ranges::any_of(node.ports, &FarEnd::internal)) planned_inside.insert(node.system);
  }
  std::vector<bool> unplanned(graphs[kFound].size());
  std::vector<int> chips;
  for (int node = 0; node < std::ssize(unplanned); ++node) {
    const int planned = pairing.partner[kFound][node];
    if (planned == kNoNode || planned_inside.contains(graphs[kPlanned][planned].system)) continue;
    unplanned[node] = true;
    chips.push_back(node);
  }
  Flood(graphs[kFound], chips, [&](FarEnd far) {
    if (!far.internal || unplanned[far.node]) return false;
    unplanned[far.node] = true;
    return true;
  });
  return unplanned;
}

}  // namespace

Pairing::Pairing(const CableGraphs& graphs)
    : by(graphs[kPlanned].size()), identity(graphs[kFound].size(), kNoNode) {
  for (const Side side : kBothSides) partner[side].assign(graphs[side].size(), kNoNode);
}

void Pairing::Pair(int planned, int found, PairedBy how) {
  if (paired(kPlanned, planned) || paired(kFound, found)) return;
  partner[kPlanned][planned] = found;
  partner[kFound][found] = planned;
  by[planned] = how;
}

void Pairing::Release(Side side, int node) {
  const int other = std::exchange(partner[side][node], kNoNode);
  if (other != kNoNode) partner[OtherSide(side)][other] = kNoNode;
}

absl::StatusOr<Pairing> PairNodes(const Plan& plan, const Fabric& fabric, const CableGraphs& graphs,
                                  absl::Span<const Anchor> anchors) {
  Pairing pairing(graphs);
  for (const Anchor& anchor : anchors) {
    RETURN_IF_ERROR(PairAnchor(plan, fabric, graphs, anchor, pairing));
  }
  NodePairer(plan, fabric, graphs, pairing).Run();
  return pairing;
}

Presences PresencesOf(const CableGraphs& graphs, const Pairing& pairing) {
  Presences presences{.inside_unplanned = ChipsWithUnplannedInside(graphs, pairing)};
  const auto is_outward = [](FarEnd far) { return far.cabled() && !far.internal; };
  for (const Side side : kBothSides) {
    std::vector<Presence>& of = presences.of[side];
    for (int i = 0; i < std::ssize(graphs[side]); ++i) {
      const GraphNode& node = graphs[side][i];
      const bool inner_chip = side == kFound && presences.inside_unplanned[i] &&
                              std::ranges::none_of(node.ports, is_outward);
      if (pairing.paired(side, i)) {
        of.push_back(Presence::kPaired);
      } else {
        const bool ignored = inner_chip || node.role == GraphNode::Role::kSharp;
        of.push_back(ignored ? Presence::kIgnored : Presence::kAbsent);
      }
    }
    for (const Tie& tie : pairing.ties) {
      MarkWithAllBehind(graphs[side], tie[side], Presence::kTied, of);
    }
    MarkWithAllBehind(graphs[side], BehindUnreadPorts(graphs, pairing, side), Presence::kHidden,
                      of);
  }
  return presences;
}

}  // namespace ibaudit::cabling
