// PlantFaults(): damage to the tables, cables and addresses of a healthy fabric.

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "fabric/status_macros.h"
#include "tools/sim/paths.h"
#include "tools/sim/random.h"
#include "tools/sim/spec.h"
#include "tools/sim/table_editor.h"

namespace ibaudit::sim {
namespace {

// Hands out candidates in random order, each at most once.
template <typename Candidate>
class FaultSites {
 public:
  FaultSites(std::vector<Candidate> candidates, SimRandom& random)
      : left_(random.Sample(std::move(candidates))) {}

  // `plant` may decline a candidate by returning false.
  template <typename Planter>
  absl::Status Plant(absl::string_view option, int count, Planter plant) {
    int planted = 0;
    for (; planted < count && !left_.empty(); left_.pop_back()) planted += plant(left_.back());
    return planted == count ? absl::OkStatus() : NoRoomFor(option, count, planted);
  }

 private:
  std::vector<Candidate> left_;
};

class FaultPlanter {
 public:
  FaultPlanter(const Fabric& healthy, uint64_t seed)
      : healthy_(healthy), data_(healthy.data()), random_(seed, SimRandom::Stream::kFaults) {}

  absl::StatusOr<Fabric> Plant(const SimFaults& faults) && {
    RETURN_IF_ERROR(DamageRoutes(faults));
    if (faults.random_entries) RandomiseEntries();
    RETURN_IF_ERROR(DamageTrees(faults));
    RETURN_IF_ERROR(DamageCables(faults));
    RETURN_IF_ERROR(DamagePkeys(faults));
    RETURN_IF_ERROR(DamageCounters(faults));
    RETURN_IF_ERROR(DamageAddresses(faults));
    return Fabric(std::move(data_));
  }

 private:
  absl::Status DamageRoutes(const SimFaults& faults) {
    std::vector<Lid> lids;
    for (const PortRef host : healthy_.host_ports()) {
      const Port& port = healthy_.port(host);
      for (int i = 0; i < port.lid_count(); ++i) lids.emplace_back(port.lid.value + i);
    }
    const int share = static_cast<int>(std::ceil(faults.faulty_share * lids.size()));
    FaultSites sites(std::move(lids), random_);
    RETURN_IF_ERROR(sites.Plant("black-holes", faults.black_holes, [&](Lid l) { return Drop(l); }));
    RETURN_IF_ERROR(sites.Plant("loops", faults.loops, [&](Lid lid) { return SendBack(lid); }));
    RETURN_IF_ERROR(
        sites.Plant("misdeliveries", faults.misdeliveries, [&](Lid l) { return Misdeliver(l); }));
    return sites.Plant("faulty", share, [&](Lid lid) {
      const size_t kind = random_.Below(3);
      return (kind == 0 && SendBack(lid)) || (kind == 1 && Misdeliver(lid)) || Drop(lid);
    });
  }

  // The route to `lid` from some other host that crosses at least so many switches, or none.
  std::vector<PortRef> SomeRoute(Lid lid, size_t switches) {
    const absl::Span<const PortRef> hosts = healthy_.host_ports();
    const size_t start = random_.Below(hosts.size());
    for (size_t i = 0; i < hosts.size(); ++i) {
      const PortRef source = hosts[(start + i) % hosts.size()];
      if (std::ranges::count(healthy_.Owners(lid), source) > 0) continue;
      auto exits = FollowRoute(data_, source, lid);
      if (exits && exits->size() >= switches) return *std::move(exits);
    }
    return {};
  }

  bool Drop(Lid lid) {
    const std::vector<PortRef> route = SomeRoute(lid, 1);
    if (!route.empty()) tables_.lft(random_.Pick(route).node).Set(lid, kNoRoute);
    return !route.empty();
  }

  bool SendBack(Lid lid) {
    const std::vector<PortRef> route = SomeRoute(lid, 2);
    if (route.empty()) return false;
    const PortRef arrival = *data_.port(route[random_.Below(route.size() - 1)]).peer;
    tables_.lft(arrival.node).Set(lid, arrival.port);
    return true;
  }

  bool Misdeliver(Lid lid) {
    std::vector<PortRef> wrong_exits;
    for (const PortRef exit : SomeRoute(lid, 1)) {
      for (const Port& port : data_.node(exit.node).ports) {
        if (!port.peer || data_.node(port.peer->node).is_switch()) continue;
        const PortRef to_host = *data_.port(*port.peer).peer;
        if (to_host != exit) wrong_exits.push_back(to_host);
      }
    }
    if (wrong_exits.empty()) return false;
    const PortRef exit = random_.Pick(wrong_exits);
    tables_.lft(exit.node).Set(lid, exit.port);
    return true;
  }

  // Any port of the switch, port 0, or the first that it lacks.
  void RandomiseEntries() {
    for (const NodeId id : healthy_.switches()) {
      if (!data_.node(id).lft) continue;
      Lft& lft = tables_.lft(id);
      const uint64_t choices = data_.node(id).port_count() + 2;
      std::array<uint8_t, Lft::kBlockSize> ports;
      for (int block = 0; block < lft.blocks(); ++block) {
        uint64_t bits = 0;
        for (size_t i = 0; i < ports.size(); ++i, bits >>= 16) {
          if (i % 4 == 0) bits = random_.Next();
          ports[i] = (bits & 0xFFFF) * choices >> 16;
        }
        lft.SetBlock(block, ports);
      }
    }
  }

  absl::Status DamageTrees(const SimFaults& faults) {
    if (faults.multicast_loops + faults.multicast_holes == 0) return absl::OkStatus();
    absl::btree_set<Lid> groups;
    for (const NodeId id : healthy_.switches()) {
      if (!data_.node(id).mft) continue;
      for (const Lid mlid : data_.node(id).mft->Groups()) groups.insert(mlid);
    }
    FaultSites sites(std::vector<Lid>(groups.begin(), groups.end()), random_);
    RETURN_IF_ERROR(sites.Plant("multicast-loops (one for each of groups=N)",
                                faults.multicast_loops, [&](Lid mlid) { return CloseTree(mlid); }));
    return sites.Plant("multicast-holes (one for each of groups=N)", faults.multicast_holes,
                       [&](Lid mlid) { return CutTree(mlid); });
  }

  // The ends of the tree's cables between switches.
  std::vector<PortRef> Branches(Lid mlid) const {
    std::vector<PortRef> branches;
    for (const NodeId id : healthy_.switches()) {
      const Node& node = data_.node(id);
      if (!node.mft) continue;
      for (const PortNum port : node.mft->Ports(mlid)) {
        const std::optional<PortRef>& peer = node.port(port).peer;
        if (peer && data_.node(peer->node).is_switch()) branches.push_back({id, port});
      }
    }
    return branches;
  }

  bool CutTree(Lid mlid) {
    const std::vector<PortRef> branches = Branches(mlid);
    if (branches.empty()) return false;
    const PortRef cut = random_.Pick(branches);
    tables_.mft(cut.node).Remove(mlid, cut.port);
    return true;
  }

  // Joins two switches of the tree by cables that are not in it.
  bool CloseTree(Lid mlid) {
    const auto mask = [&](NodeId id) {
      return data_.node(id).mft ? data_.node(id).mft->Ports(mlid) : PortSet();
    };
    for (const PortRef start : random_.Sample(Branches(mlid))) {
      const SwitchSearch search(data_, start.node,
                                [&](PortRef exit) { return !mask(exit.node).contains(exit.port); });
      const auto end = std::find_if(search.found.begin() + 1, search.found.end(),
                                    [&](NodeId id) { return !mask(id).empty(); });
      if (end == search.found.end()) continue;
      for (NodeId at = *end; at != start.node;) {
        const PortRef back{at, search.towards_root[at.value]};
        tables_.AddBranch(mlid, back);
        at = data_.port(back).peer->node;
      }
      return true;
    }
    return false;
  }

  absl::Status DamageCables(const SimFaults& faults) {
    if (faults.pulled_cables + faults.slow_links == 0) return absl::OkStatus();
    FaultSites sites(SwitchCables(data_), random_);
    RETURN_IF_ERROR(sites.Plant("slow-links", faults.slow_links, [&](PortRef end) {
      data_.port(end).width = data_.port(*data_.port(end).peer).width = Width::k1x;
      return true;
    }));
    const auto reachable = [&](NodeId from) {
      return SwitchSearch(data_, from, [](PortRef) { return true; }).found.size();
    };
    // The fabric stays in one piece, so that a sweep can see all of it.
    return sites.Plant("pulled-cables", faults.pulled_cables, [&](PortRef end) {
      const PortRef peer = *data_.port(end).peer;
      const size_t before = reachable(end.node);
      data_.Disconnect(end);
      if (reachable(end.node) < before) {
        data_.Connect(end, peer);
        return false;
      }
      data_.port(end) = data_.port(peer) = Port();
      return true;
    });
  }

  // Takes a key from what a host's switch port enforces.
  absl::Status DamagePkeys(const SimFaults& faults) {
    if (faults.pkey_mismatches == 0) return absl::OkStatus();
    const absl::Span<const PortRef> hosts = healthy_.host_ports();
    FaultSites sites(std::vector(hosts.begin(), hosts.end()), random_);
    return sites.Plant("pkey-mismatches (with partitions=N)", faults.pkey_mismatches,
                       [&](PortRef host) {
                         const PortRef facing = *data_.port(host).peer;
                         Node& node = data_.node(facing.node);
                         const PkeyTable* table = node.FindPkeys(facing.port);
                         if (table == nullptr || table->keys.empty()) return false;
                         auto tables = std::make_shared<PkeyTables>(*node.pkeys);
                         std::vector<Pkey>& keys = (*tables)[facing.port].keys;
                         keys.erase(keys.begin());
                         node.pkeys = std::move(tables);
                         return true;
                       });
  }

  // One end of each bad cable counts a symbol error every second.
  absl::Status DamageCounters(const SimFaults& faults) {
    if (faults.bad_cables == 0) return absl::OkStatus();
    std::vector<PortRef> cables = SwitchCables(data_);
    cables.insert(cables.end(), healthy_.host_ports().begin(), healthy_.host_ports().end());
    FaultSites sites(std::move(cables), random_);
    return sites.Plant("bad-cables", faults.bad_cables, [&](PortRef end) {
      if (random_.Chance(0.5)) end = *data_.port(end).peer;
      const int seconds = std::clamp(60 * faults.bad_minutes, 1, UINT16_MAX);
      PortCounters& counters = data_.counters[{data_.node(end.node).guid, end.port}];
      counters = {.earlier = CounterSample()};
      counters.last.time += absl::Seconds(seconds);
      counters.last[Counter::kSymbolErrors] = seconds;
      return true;
    });
  }

  // Gives `count` ports each what `copy` takes from another that no other fault touches.
  template <typename Copy>
  absl::Status Duplicate(FaultSites<PortRef>& sites, absl::string_view option, int count,
                         Copy copy) {
    std::optional<PortRef> original;
    return sites.Plant(option, count, [&](PortRef site) {
      if (!original || original->node == site.node) {
        original = site;
        return false;
      }
      copy(*std::exchange(original, std::nullopt), site);
      return true;
    });
  }

  absl::Status DamageAddresses(const SimFaults& faults) {
    std::vector<PortRef> hosts(healthy_.host_ports().begin(), healthy_.host_ports().end());
    // The SM's port keeps its address, so that the SA can still be asked.
    std::erase(hosts, data_.origin.local_port);
    std::vector<PortRef> switches;
    for (const NodeId id : healthy_.switches()) switches.push_back({id, PortNum(0)});
    FaultSites host_sites(std::move(hosts), random_);
    FaultSites switch_sites(std::move(switches), random_);
    const auto copy_lid = [&](PortRef from, PortRef to) {
      data_.port(to).lid = data_.port(from).lid;
    };
    const auto copy_guids = [&](PortRef from, PortRef to) {
      data_.node(to.node).guid = data_.node(from.node).guid;
      data_.node(to.node).system_guid = data_.node(from.node).system_guid;
      data_.port(to).guid = data_.port(from).guid;
    };
    RETURN_IF_ERROR(Duplicate(host_sites, "duplicate-lids", faults.duplicate_lids, copy_lid));
    RETURN_IF_ERROR(
        Duplicate(host_sites, "duplicate-host-guids", faults.duplicate_host_guids, copy_guids));
    return Duplicate(switch_sites, "duplicate-switch-guids", faults.duplicate_switch_guids,
                     copy_guids);
  }

  const Fabric& healthy_;
  FabricData data_;
  TableEditor tables_{data_};
  SimRandom random_;
};

}  // namespace

absl::StatusOr<Fabric> PlantFaults(const Fabric& healthy, const SimFaults& faults, uint64_t seed) {
  if (faults == SimFaults()) return healthy;
  return FaultPlanter(healthy, seed).Plant(faults);
}

}  // namespace ibaudit::sim
