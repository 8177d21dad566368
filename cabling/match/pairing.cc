#include "cabling/match/pairing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "cabling/match/position.h"
#include "cabling/node_identity.h"
#include "cabling/node_names.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

// A node by its own name needs no port; one by its system's name is picked by the port.
std::optional<int> FindAnchoredNode(const Plan& plan, const Wiring& wiring, const Anchor& anchor) {
  const std::string name = NameKey(Printable(anchor.name));
  const std::string port = NameKey(anchor.port);
  std::vector<int> in_system;
  std::vector<int> with_port;
  for (int i = 0; i < std::ssize(plan.nodes); ++i) {
    const WiredNode& node = wiring[kPlanned][i];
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

absl::Status PairAnchor(const Plan& plan, const Fabric& fabric, const Wiring& wiring,
                        const Anchor& anchor, Pairing& pairing) {
  const auto error = [&](absl::string_view why) {
    return absl::InvalidArgumentError(Printable(absl::StrCat(
        "--anchor ", anchor.name, ":", anchor.port, "=", FormatGuid(anchor.guid), ": ", why)));
  };
  const std::optional<int> planned = FindAnchoredNode(plan, wiring, anchor);
  if (!planned) return error("the plan has no such name and port");
  const std::optional<PortRef> port = fabric.FindPort(anchor.guid);
  const std::optional<NodeId> found = port ? port->node : fabric.FindNode(anchor.guid);
  if (!found) return error("no port or node of the fabric has this GUID");
  const int node = static_cast<int>(found->value);
  if (!RolesAgree(wiring[kPlanned][*planned], wiring[kFound][node])) {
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
Map GroupNodes(const Wiring& wiring, std::string WiredNode::*key, auto wanted) {
  Map groups;
  for (const Side side : kBothSides) {
    for (int i = 0; i < std::ssize(wiring[side]); ++i) {
      const std::string& name = wiring[side][i].*key;
      if (!name.empty() && wanted(side, i)) groups[name][side].push_back(i);
    }
  }
  return groups;
}

// As ClaimsByGuid(), for its name or, where its system has no other node, the system's.
std::vector<int> ClaimsByName(const Wiring& wiring) {
  std::vector<int> claims(wiring[kFound].size(), kNoNode);
  for (const auto key : {&WiredNode::system, &WiredNode::name}) {
    for (const auto& [name, nodes] : GroupNodes<absl::flat_hash_map<absl::string_view, Tie>>(
             wiring, key, [](Side, int) { return true; })) {
      if (nodes[kPlanned].size() == 1 && nodes[kFound].size() == 1 &&
          NamesAgree(wiring[kPlanned][nodes[kPlanned][0]], wiring[kFound][nodes[kFound][0]])) {
        claims[nodes[kFound][0]] = nodes[kPlanned][0];
      }
    }
  }
  return claims;
}

class NodePairer {
 public:
  NodePairer(const Plan& plan, const Fabric& fabric, const Wiring& wiring, Pairing& pairing)
      : wiring_(wiring),
        pairing_(pairing),
        by_guid_(ClaimsByGuid(plan, fabric)),
        by_name_(ClaimsByName(wiring)) {
    for (std::vector<int>* claims : {&by_guid_, &by_name_}) {
      for (size_t found = 0; found < claims->size(); ++found) {
        int& claim = (*claims)[found];
        if (claim != kNoNode && !RolesAgree(wiring[kPlanned][claim], wiring[kFound][found])) {
          claim = kNoNode;
        }
      }
    }
  }

  void Run() {
    PairByIdentity();
    PairSwitchesByPosition(wiring_, pairing_);
    SettleDisputes();
    PairByIdentity();
    PairByPosition(wiring_, Reach::kHostsThatFit, pairing_);
    PairLastAdapters();
    PairByPosition(wiring_, Reach::kAllHosts, pairing_);
    pairing_.ties = TiesByPosition(wiring_, pairing_);
    for (Tie& host : FreeAdapters()) pairing_.ties.push_back(std::move(host));
    for (size_t found = 0; found < by_guid_.size(); ++found) {
      pairing_.identity[found] = by_guid_[found] != kNoNode ? by_guid_[found] : by_name_[found];
    }
  }

 private:
  // It has the GUID of one planned node and the name of another.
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
      if (IsDisputed(found) && VotesFor(wiring_, pairing_, by_guid_[found], found) >=
                                   VotesFor(wiring_, pairing_, by_name_[found], found)) {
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
      const WiredNode& node = wiring_[side][i];
      return !pairing_.paired(side, i) &&
             (side == kFound ? node.is_host() : !node.is_switch() && node.name == node.system);
    };
    std::vector<Tie> hosts;
    for (auto& [name, nodes] :
         GroupNodes<absl::btree_map<absl::string_view, Tie>>(wiring_, &WiredNode::system, wanted)) {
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

  const Wiring& wiring_;
  Pairing& pairing_;
  std::vector<int> by_guid_;  // both by found node
  std::vector<int> by_name_;
};

}  // namespace

Pairing::Pairing(const Wiring& wiring)
    : by(wiring[kPlanned].size()), identity(wiring[kFound].size(), kNoNode) {
  for (const Side side : kBothSides) partner[side].assign(wiring[side].size(), kNoNode);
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

absl::StatusOr<Pairing> PairNodes(const Plan& plan, const Fabric& fabric, const Wiring& wiring,
                                  absl::Span<const Anchor> anchors) {
  Pairing pairing(wiring);
  for (const Anchor& anchor : anchors) {
    RETURN_IF_ERROR(PairAnchor(plan, fabric, wiring, anchor, pairing));
  }
  NodePairer(plan, fabric, wiring, pairing).Run();
  return pairing;
}

}  // namespace ibaudit::cabling
