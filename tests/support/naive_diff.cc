#include "tests/support/naive_diff.h"

#include <algorithm>
#include <memory>
#include <random>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/support/naive_walker.h"

namespace ibaudit {
namespace {

using routing::LinkLoad;
using routing::Outcome;

// A port GUID and an LMC offset.
using NamedLid = std::pair<Guid, int>;

std::map<NamedLid, Lid> NameLids(const Fabric& fabric) {
  std::map<NamedLid, Lid> lids;
  for (Lid lid(1); lid <= fabric.top_lid(); ++lid.value) {
    for (PortRef owner : fabric.Owners(lid)) {
      lids[{fabric.port(owner).guid, lid.value - fabric.port(owner).lid.value}] = lid;
    }
  }
  return lids;
}

struct NamedRoute {
  Outcome outcome;
  std::vector<std::tuple<Guid, PortNum, Guid, PortNum>> cables;
};

std::map<std::pair<Guid, NamedLid>, NamedRoute> NameHostRoutes(const Fabric& fabric) {
  std::map<std::pair<Guid, NamedLid>, NamedRoute> routes;
  ForEachPairNaively(fabric, [&](const NaivePair& pair) {
    if (pair.host_ends != 2) return;
    const Port& owner = fabric.port(fabric.Owners(pair.destination)[0]);
    NamedRoute& route = routes[{fabric.port(pair.source).guid,
                                {owner.guid, pair.destination.value - owner.lid.value}}];
    route.outcome = pair.route.outcome;
    if (route.outcome != Outcome::kDelivered) return;
    for (PortRef exit : pair.route.exits) {
      const PortRef far = *fabric.port(exit).peer;
      route.cables.emplace_back(fabric.node(exit.node).guid, exit.port, fabric.node(far.node).guid,
                                far.port);
    }
  });
  return routes;
}

}  // namespace

std::map<PortRef, LinkLoad> LoadLinksNaively(const Fabric& fabric) {
  std::map<PortRef, LinkLoad> loads;
  std::set<std::pair<PortRef, Lid>> seen;
  ForEachPairNaively(fabric, [&](const NaivePair& pair) {
    if (pair.host_ends != 2 || pair.route.outcome != Outcome::kDelivered) return;
    for (size_t i = 1; i + 1 < pair.route.exits.size(); ++i) {
      LinkLoad& load = loads[pair.route.exits[i]];
      ++load.pairs;
      load.lids += seen.emplace(pair.route.exits[i], pair.destination).second;
    }
  });
  return loads;
}

audit::change::PairChanges ComparePairsNaively(const Fabric& before, const Fabric& after) {
  const auto routes_after = NameHostRoutes(after);
  audit::change::PairChanges changes;
  for (const auto& [pair, was] : NameHostRoutes(before)) {
    const auto found = routes_after.find(pair);
    if (found == routes_after.end()) {
      changes.gone += was.outcome == Outcome::kDelivered;
      continue;
    }
    const NamedRoute& is = found->second;
    ++changes.compared;
    changes.unknown += was.outcome == Outcome::kUnknown || is.outcome == Outcome::kUnknown;
    changes.broken += was.outcome == Outcome::kDelivered && routing::IsBroken(is.outcome);
    changes.fixed += routing::IsBroken(was.outcome) && is.outcome == Outcome::kDelivered;
    changes.moved += was.outcome == Outcome::kDelivered && is.outcome == Outcome::kDelivered &&
                     was.cables != is.cables;
  }
  return changes;
}

uint64_t CountChangedEntriesNaively(const Fabric& before, const Fabric& after) {
  const std::map<NamedLid, Lid> lids_after = NameLids(after);
  uint64_t changed = 0;
  for (const auto& [name, lid] : NameLids(before)) {
    if (!lids_after.contains(name)) continue;
    for (NodeId id : before.switches()) {
      const auto other = after.FindNode(before.node(id).guid);
      if (!other || !before.node(id).lft || !after.node(*other).lft) continue;
      const auto was = before.node(id).lft->Lookup(lid);
      const auto is = after.node(*other).lft->Lookup(lids_after.at(name));
      changed += was && is && was != is;
    }
  }
  return changed;
}

Fabric WithShuffledLids(const Fabric& fabric, uint64_t seed) {
  std::vector<PortRef> owners(fabric.host_ports().begin(), fabric.host_ports().end());
  owners.insert(owners.end(), fabric.aggregation_ports().begin(), fabric.aggregation_ports().end());
  for (NodeId id : fabric.switches()) owners.push_back({id, PortNum(0)});
  std::erase_if(owners, [&](PortRef owner) { return !fabric.port(owner).has_lid(); });
  std::ranges::shuffle(owners, std::mt19937_64(seed));

  FabricData data = fabric.data();
  std::vector<std::pair<Lid, Lid>> moves;
  int next = 1;
  for (PortRef owner : owners) {
    Port& port = data.port(owner);
    next = (next + port.lid_count() - 1) / port.lid_count() * port.lid_count();
    for (int i = 0; i < port.lid_count(); ++i) moves.emplace_back(port.lid.value + i, next + i);
    port.lid = Lid(std::exchange(next, next + port.lid_count()));
  }
  for (Node& node : data.nodes) {
    if (!node.lft) continue;
    auto lft = std::make_shared<Lft>(Lid(next - 1));
    for (const auto& [from, to] : moves) {
      if (const auto port = node.lft->Lookup(from)) {
        lft->Set(to, *port);
      } else {
        lft->MarkUnread(to, to, Unread::kNoReply);
      }
    }
    node.lft = lft;
  }
  return Fabric(std::move(data));
}

}  // namespace ibaudit
